"""Concerns about the samples still curing: too weak, too strong, or beyond experience."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.effects import assumed_effect, family
from cemcast.forecast.risk import LIKELY
from cemcast.plant.concerns.concern import Concern, Extent, Level, Topic
from cemcast.plant.concerns.samples import mill_of, odds, sample_name
from cemcast.plant.product import ProductView
from cemcast.records.columns import KEY
from cemcast.records.labels import label
from cemcast.wording import capital, count

GRAVE_SHARE = 0.05  # of the strength: a loss beyond experience that calls for action
FURTHER_LOSS = 2.0  # MPa: each such further loss is told again
SMALLEST_LOSS = 0.05  # MPa; less would print as zero


def at_risk(product: ProductView) -> Iterator[Concern]:
    """One concern for weak cement at all ages, and one for strong.

    A sample that calls for action by being beyond experience is told there, with its cause.
    """
    risks, outside = product.risks, outside_samples(product)
    told = risks[KEY].merge(outside.loc[outside["level"] == Level.ACT, [*KEY, "loss"]], "left")
    risks = risks[told["loss"].isna().to_numpy() | ~risks["is_weak"]]
    for is_weak, own in risks.groupby("is_weak"):
        worst = own.iloc[0]
        urgent = own[own["level"] == worst["level"]]
        gap = (urgent["bound"] - urgent["forecast"]) * (1 if is_weak else -1)
        ages = urgent.loc[urgent["is_limit"] & (urgent["level"] == Level.ACT), "age"].unique()
        limits = tuple(f"{age}-day limit" for age in ages)
        yield Concern(
            Level(worst["level"]),
            Topic.WEAK if is_weak else Topic.STRONG,
            f"Forecast too {'weak' if is_weak else 'strong'}",
            " ".join(_sentences(product, own)),
            product.name,
            mill_of(urgent),
            section="curing",
            extent=Extent(gap.max() / FURTHER_LOSS, limits, urgent["sampled_at"].max().date()),
            sample=(worst["sample_id"], worst["sampled_at"].date()),
        )


def _sentences(product: ProductView, risks: pd.DataFrame) -> Iterator[str]:
    """A sentence or two for each bound, unless worse has been said of all its samples."""
    said: set[tuple] = set()
    last_named = ""
    for (age, is_limit), own in risks.groupby(["age", "is_limit"], sort=False):
        samples = set(own[["age", *KEY]].itertuples(index=False, name=None))
        if samples <= said:
            continue
        is_named = (age, *own.iloc[0][KEY]) in said
        said |= samples
        worst, likely = own.iloc[0], int((own["risk"] >= LIKELY).sum())
        what = f"the {age}-day limit" if is_limit else "the action band"
        fate = f"be too {'weak' if worst['is_weak'] else 'strong'} for {what}"
        verb = "will probably" if likely else "could"
        if likely in (0, len(own)):
            head = f"{count(len(own), 'curing sample')} {verb} {fate}"
        else:
            head = f"{count(likely, 'curing sample')} will probably {fate}"
            head += f", and {len(own) - likely} more could be"
        if is_named:
            yield f"{head}."
            continue
        name = sample_name(worst, product.plant.as_of)
        if name != last_named:
            head = f"{head}. {'It' if len(own) == 1 else 'The riskiest'} is {name}"
        elif len(own) == 1:
            head = f"The same sample {verb} {fate}"
        else:
            head = f"{head}. The riskiest is the same sample"
        last_named = name
        yield f"{head}: forecast {worst['forecast']:.1f} MPa, {_risk(worst)}."
    if product.is_provisional:
        yield "These forecasts are provisional."


def _risk(row: Any) -> str:
    side = "below" if row["is_weak"] else "above"
    return f"{odds(row['risk'])} risk of ending {side} {row['bound']:g}"


def outside_samples(product: ProductView) -> pd.DataFrame:
    """The forecasts beyond experience, with the input in the `lead`, `cause`, `loss`, `level`."""
    rows = product.forecasts[product.forecasts["outside"] != ""]
    loss = _loss(rows)
    levels = np.select([is_grave(rows), loss >= SMALLEST_LOSS], ["act", "watch"], "note")
    leads = [_leading_input(row) for _, row in rows.iterrows()]
    return rows.assign(lead=leads, cause=list(map(family, leads)), loss=loss, level=levels)


def is_grave(forecasts: pd.DataFrame) -> pd.Series:
    """Which forecasts lose so much beyond experience, or by a slip if it is real, as to act on."""
    return _loss(forecasts) >= GRAVE_SHARE * (forecasts["forecast"] - forecasts["assumed"])


def _loss(forecasts: pd.DataFrame) -> pd.Series:
    return -forecasts[["assumed", "if_real"]].min(axis=1)


def _leading_input(row: Any) -> str:
    """The first that `outside` names, unless one that was set aside would cost more."""
    columns = row["beyond"].split(",")
    slips = _set_aside(row) if row["if_real"] < min(row["assumed"], 0) else []
    return str((slips or columns)[0])


def _set_aside(row: Any) -> list[str]:
    parts = zip(row["beyond"].split(","), row["outside"].split("; "), strict=False)
    return [column for column, text in parts if "set aside" in text]


def beyond_experience(product: ProductView) -> Iterator[Concern]:
    for (mill, cause), own in outside_samples(product).groupby(["mill", "cause"]):
        worst = own.sort_values(["loss", "sampled_at"]).iloc[-1]
        urgent = own[own["level"] == worst["level"]]
        subject = cause if cause == "fineness" else label(worst["lead"])
        state = "set aside as a slip" if worst["lead"] in _set_aside(worst) else "beyond experience"
        yield Concern(
            Level(worst["level"]),
            Topic.OUTSIDE,
            f"{capital(subject)} {state}",
            " ".join(_beyond(product, worst, len(own))),
            product.name,
            mill,
            cause=f"{mill}: {cause}",
            section="curing",
            extent=Extent(worst["loss"] / FURTHER_LOSS, newest=urgent["sampled_at"].max().date()),
            sample=(worst["sample_id"], worst["sampled_at"].date()),
        )


def _beyond(product: ProductView, worst: Any, samples: int) -> Iterator[str]:
    yield f"{capital(sample_name(worst, product.plant.as_of))}: {worst['outside'].rstrip('.')}."
    forecast, assumed, if_real = worst["forecast"], worst["assumed"], worst["if_real"]
    if abs(assumed) >= SMALLEST_LOSS:
        yield (
            f"The forecast of {forecast:.1f} MPa is {abs(assumed):.1f} "
            f"{'lower' if assumed < 0 else 'higher'} for it. That effect is assumed, since the "
            "records have no such cement."
        )
    if abs(if_real) >= SMALLEST_LOSS:
        basis = ", by an assumed effect" if any(map(assumed_effect, _set_aside(worst))) else ""
        yield (
            f"If the value that was set aside is real, expect {forecast + if_real:.1f} MPa and not "
            f"{forecast:.1f}{basis}. Have the lab check it."
        )
    if max(abs(assumed), abs(if_real)) < SMALLEST_LOSS:
        yield f"No effect is assumed for it, so the forecast of {forecast:.1f} MPa is less sure."
    risks = product.risks.merge(pd.DataFrame([worst[KEY]]).astype(product.risks[KEY].dtypes))
    if worst["level"] == Level.ACT and risks["is_weak"].any():
        risk = risks[risks["is_weak"]].iloc[0]
        yield f"At {count(risk['age'], 'day')}: {_risk(risk)}."
    if samples > 1:
        yield f"It is the worst of {samples} such samples."
