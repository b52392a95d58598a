"""Which curing samples are at risk, of what, and how urgently. The concerns and the page agree."""

from collections.abc import Iterator, Mapping

import pandas as pd

from cemcast.conformity.limits import WORTH_WATCHING_IN_SPEC
from cemcast.conformity.requirements import Requirements
from cemcast.conformity.risks import held_to
from cemcast.forecast.risk import LIKELY, WORTH_WATCHING, Bounds, chance_outside
from cemcast.plant.concerns.concern import Level

NEVER = 2.0  # no risk is as high
# By whether a bound is a limit and whether it is the lower one: the risks that call for watching
# and for action. Cement that is too strong for the band only costs money.
_THRESHOLDS = {
    (True, True): (WORTH_WATCHING_IN_SPEC, WORTH_WATCHING),
    (True, False): (WORTH_WATCHING_IN_SPEC, WORTH_WATCHING),
    (False, True): (WORTH_WATCHING, LIKELY),
    (False, False): (WORTH_WATCHING, NEVER),
}
_FACTS = {"age": 0, "is_limit": True, "is_weak": True, "bound": 0.0, "risk": 0.0, "level": ""}


def risks_of(
    ahead: Mapping[int, pd.DataFrame], asked: Requirements, band: Bounds | None, target_age: int
) -> pd.DataFrame:
    """The risks worth watching, from one product's forecasts by age.

    Each row is a forecast with its `age`, the `bound`, whether that `is_limit` or the band's edge,
    whether the sample `is_weak`, and the `risk` and its `level`.
    """
    found = [
        rows
        for age, forecasts in ahead.items()
        for is_limit, bounds in ((True, held_to(asked, age)), (False, band))
        if bounds and (is_limit or age == target_age)
        for rows in _at_risk(forecasts.assign(age=age, is_limit=is_limit), is_limit, bounds)
        if len(rows)
    ]
    return worst_first(pd.concat(found or [ahead[target_age][:0].assign(**_FACTS)]))


def worst_first(risks: pd.DataFrame) -> pd.DataFrame:
    """Weak before strong, then action before watching, a limit before the band, and by risk."""
    order = {"is_weak": False, "level": True, "is_limit": False, "risk": False, "sampled_at": False}
    return risks.sort_values(list(order), ascending=list(order.values()), ignore_index=True)


def _at_risk(forecasts: pd.DataFrame, is_limit: bool, bounds: Bounds) -> Iterator[pd.DataFrame]:
    for is_weak, bound in zip((True, False), bounds, strict=True):
        if bound is not None and len(forecasts):
            risk = chance_outside(forecasts, (bound, None) if is_weak else (None, bound))
            watch, act = _THRESHOLDS[is_limit, is_weak]
            level = (risk >= act).map({True: Level.ACT.value, False: Level.WATCH.value})
            rows = forecasts.assign(is_weak=is_weak, bound=bound, risk=risk, level=level)
            yield rows[risk >= watch]
