"""Why one period's strength differs from that of the period before it, in parts that add up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.causes.inputs import CHEMISTRY, FINENESS, MILL, causal_inputs, cause_of
from cemcast.causes.lab import LabOffset, lab_offsets
from cemcast.causes.slopes import Slopes, fit_slopes
from cemcast.causes.steady import LAB_WANDER
from cemcast.learning.estimate import Estimate
from cemcast.learning.folds import day_numbers
from cemcast.records.checks.screening import screen
from cemcast.records.repeats import pair_repeats
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

LAB, REST = "lab", "rest"
FEWEST = 3  # results in each period, and values of an input
HISTORY = timedelta(days=365)  # before the earlier period, to learn the slopes from
AROUND = timedelta(days=90)  # of tests on either side, to tell the lab from the cement
BEND = 0.4  # the assumed size of an input's curvature, against that of its slope
# Assumed, for curves and interactions that the fit misses: the share of the scatter's variance that
# may really be a part's, and the share by which a part may be out.
MISSED, DOUBT = 0.3, 0.2
_BEFORE, _NOW = 1, 2  # spells; earlier samples are 0


@dataclass(frozen=True)
class Spell:
    """A product's samples from `first` to `last`. `mean` is of those that have their result."""

    first: date
    last: date
    results: int
    awaited: int
    mean: float


@dataclass(frozen=True)
class Move:
    """An input's mean in each period, and the MPa that go with the difference."""

    column: str
    before: float
    now: float
    mpa: float


@dataclass(frozen=True)
class Breakdown:
    """One product's change in MPa. With too few results, it has no `change` and no parts.

    The values of `parts` add up to that of `change`. A cause that nothing measures in both periods
    is left out, and so lies in the rest. `moves` has the largest effect first.
    """

    product: str
    before: Spell
    now: Spell
    change: Estimate | None
    parts: dict[str, Estimate]
    moves: tuple[Move, ...] = ()
    offsets: tuple[LabOffset, ...] = ()


def break_down(
    records: pd.DataFrame,
    products: Iterable[str],
    first: date,
    last: date,
    as_of: date,
    settings: Settings,
    earlier: date | None = None,
) -> list[Breakdown]:
    """Each product's change from the period that began `earlier`, by default as long as this one.

    Give all products' records.
    """
    earlier = earlier or first - (last - first) - timedelta(days=1)
    known = known_by(records, as_of, settings.delays)
    seen_until = min(as_of, last + timedelta(days=settings.target_age) + AROUND)
    offsets = lab_offsets(known, earlier - AROUND, seen_until, settings)
    spans, found = [(earlier, first - timedelta(days=1)), (first, last)], []
    for product in products:
        own = known[known["product"] == product]
        own = screen(own.drop(pair_repeats(own).index), settings.delays)
        own = own[own["sampled_at"].between(pd.Timestamp(earlier - HISTORY), pd.Timestamp(last))]
        own = own.assign(**{settings.target: own.get(settings.target, np.nan)})
        before, now = (_spell(own, *span, settings.target) for span in spans)
        if min(before.results, now.results) < FEWEST:
            found.append(Breakdown(product, before, now, None, {}))
        else:
            tested = own.dropna(subset=settings.target)
            found.append(_breakdown(tested, before, now, offsets, settings.target))
    return found


def _spell(own: pd.DataFrame, first: date, last: date, target: str) -> Spell:
    results = own.loc[own["sampled_at"].between(pd.Timestamp(first), pd.Timestamp(last)), target]
    return Spell(first, last, int(results.count()), int(results.isna().sum()), results.mean())


def _breakdown(
    tested: pd.DataFrame, before: Spell, now: Spell, offsets: Sequence[LabOffset], target: str
) -> Breakdown:
    days = day_numbers(tested["sampled_at"])
    spells = np.searchsorted(
        day_numbers(np.array([before.first, now.first], "M8[D]")), days, "right"
    )
    contrast = (spells == _NOW) / now.results - (spells == _BEFORE) / before.results
    added = np.reshape([offset.added(tested, target) for offset in offsets], (-1, len(tested)))
    sound = tested[target].to_numpy() - added.sum(axis=0)
    inputs = _comparable(causal_inputs(tested), spells)
    terms = _terms(inputs, spells)
    slopes = fit_slopes(terms.to_numpy(), sound, days, spells)
    moved = contrast @ terms.to_numpy()

    change, of_scatter = now.mean - before.mean, slopes.scatter * contrast @ contrast
    causes = np.array([cause_of(column) for column in terms.columns])
    parts = {
        cause: _part(moved * (causes == cause), slopes, 0 if cause == MILL else MISSED * of_scatter)
        for cause in (FINENESS, CHEMISTRY, MILL)
        if cause in causes
    }
    of_offsets = added @ contrast
    doubts = of_offsets * [offset.step.error / offset.step.size for offset in offsets]
    of_lab = doubts @ doubts + 2 * (LAB_WANDER * before.mean) ** 2
    parts[LAB] = Estimate.normal(of_offsets.sum(), np.sqrt(of_lab))
    rest = _part(moved, slopes, of_scatter + of_lab)
    parts[REST] = rest.about(change - sum(part.value for part in parts.values()))

    means = inputs.groupby(spells).mean()
    mpa = pd.Series(moved * slopes.values, terms.columns).groupby(level=0).sum()
    moves = [Move(c, means[c][_BEFORE], means[c][_NOW], mpa[c]) for c in inputs]
    return Breakdown(
        tested["product"].iloc[0],
        before,
        now,
        Estimate.normal(change, np.sqrt(of_scatter)),
        parts,
        tuple(sorted(moves, key=lambda move: -abs(move.mpa))),
        tuple(offset for offset, own in zip(offsets, added, strict=True) if own[spells > 0].any()),
    )


def _part(moved: np.ndarray, slopes: Slopes, other_variance: float) -> Estimate:
    """The MPa that go with these moves of the terms."""
    mpa = moved @ slopes.values
    variance = moved @ slopes.covariance @ moved + (DOUBT * mpa) ** 2 + other_variance
    return Estimate.normal(mpa, np.sqrt(variance))


def _comparable(inputs: pd.DataFrame, spells: np.ndarray) -> pd.DataFrame:
    """The inputs that were measured in both periods."""
    counts = [inputs[spells == spell].count() for spell in (_BEFORE, _NOW)]
    return inputs.loc[:, (counts[0] >= FEWEST) & (counts[1] >= FEWEST)]


def _terms(inputs: pd.DataFrame, spells: np.ndarray) -> pd.DataFrame:
    """Each input standardised and, under the same name, its square. A gap gets its spell's mean."""
    scores = (inputs - inputs.mean()) / inputs.std()
    squares = scores.loc[:, scores.nunique() > 2] ** 2
    bends = BEND * (squares - squares.mean()) / squares.std()
    filled = (table.fillna(table.groupby(spells).transform("mean")) for table in (scores, bends))
    return pd.concat(filled, axis=1).fillna(0)
