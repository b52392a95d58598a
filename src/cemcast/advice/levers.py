"""A product's levers, from its settings and the assumed effects."""

from collections.abc import Iterator

import numpy as np

from cemcast.advice.estimating.positions import Positions
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.result import Basis, Lever
from cemcast.forecast.aims import levers_of
from cemcast.forecast.beyond.effects import DOUBT, Effects, family
from cemcast.learning.estimate import Estimate
from cemcast.records.labels import label
from cemcast.records.quantities import CONSTITUENTS
from cemcast.settings import Settings
from cemcast.settings.products import Lever as GivenLever
from cemcast.wording import capital, listing
from cemcast.workspace.history.journal import Journal

SMALLEST_MPA = 0.2  # a move that does less is not worth asking for
UNSTATED_STEP_MPA = 1.0
USUAL_SAMPLES = 365
BLENDED = tuple(name for name in CONSTITUENTS if name not in ("clinker", "gypsum"))


def read_levers(
    samples: MillSamples, product: str, settings: Settings, journal: Journal | None
) -> tuple[list[Lever], list[Positions], list[str]]:
    """The levers that can be steered, where each has stood, and a sentence on each of the rest."""
    figures = levers_of(product, settings)
    effects = Effects(dict(_usual(samples, figures)), _strengths(samples), figures)
    events, today = journal.events_of(product) if journal else [], samples.as_of.toordinal()
    remedy = "Log its set point." if journal else "Give it as a column of the records."
    levers: list[Lever] = []
    positions, needs = [], []
    for column, given in zip(figures, settings.product(product).levers.values(), strict=False):
        name = capital(label(column))
        twin = next((other.column for other in levers if _is_twin(column, other.column)), None)
        if given.range is None:
            needs.append(f"{name} needs a `range`, within which the mill may set it.")
        elif not (by_age := slopes(effects, column))[samples.target_age]:
            needs.append(f"{name} needs an `effect` other than 0, since none is assumed for it.")
        elif twin:
            needs.append(f"{name} is not steered, since it moves with {label(twin)}.")
        else:
            lever = _lever(column, given, given.range, effects.usual[column], by_age)
            own = Positions(column, samples, events, lever.resolution)
            if unknown := [mill for mill in samples.running if np.isnan(own.on(today, mill))]:
                where = f" on {listing(unknown)}" if any(unknown) else ""
                needs.append(f"The latest records don't show {label(column)}{where}. {remedy}")
            if unknown != samples.running:
                levers.append(lever)
                positions.append(own)
    return levers, positions, needs


def _lever(
    column: str,
    given: GivenLever,
    ends: tuple[float, float],
    usual: float,
    by_age: dict[int, float],
) -> Lever:
    effect = by_age[max(by_age)]
    step = given.step or _round_figure(UNSTATED_STEP_MPA / abs(effect))
    resolution = _round_figure(min(SMALLEST_MPA / abs(effect), step))
    basis = Basis.ASSUMED if given.effect is None else Basis.PLANT
    doubted = Estimate.normal(effect, DOUBT * abs(effect))
    prices = given.cost, given.co2, given.kwh
    return Lever(column, ends, step, resolution, doubted, by_age, basis, usual, *prices)


def slopes(effects: Effects, column: str) -> dict[int, float]:
    """The MPa at each age for one unit more than usual, or 0 if no effect is known."""
    usual, nudge = np.array([[effects.usual.get(column, 0.0)]]), 1e-3
    mpa = effects.between([column], usual, usual + nudge).total[0] / nudge
    return dict(zip(effects.strengths, mpa.tolist(), strict=True))


def _usual(samples: MillSamples, figures: dict[str, dict]) -> Iterator[tuple[str, float]]:
    """A lever that is mostly 0 goes by its range, since a sieve's curve has no slope there."""
    for column, own in figures.items():
        values = samples.values(column)
        if len(measured := values[np.isfinite(values)][-USUAL_SAMPLES:]) and np.median(measured):
            yield column, float(np.median(measured))
        elif "range" in own:
            yield column, float(np.mean(own["range"]))


def _strengths(samples: MillSamples) -> dict[int, float]:
    by_age = zip(samples.ages, samples.strengths.T, strict=True)
    return {age: float(np.median(own[np.isfinite(own)][-USUAL_SAMPLES:])) for age, own in by_age}


def _is_twin(one: str, other: str) -> bool:
    """Whether two columns tell of one setting, as clinker and what replaces it do."""
    pair = {one, other}
    return family(one) == family(other) or ("clinker" in pair and not pair.isdisjoint(BLENDED))


def _round_figure(most: float) -> float:
    """The largest of …, 0.5, 1, 2, 5, 10, … that is no more than this.

    >>> _round_figure(5.7), _round_figure(0.36)
    (5.0, 0.2)
    """
    power = int(np.floor(np.log10(most) + 1e-9))
    return max(size for lead in (1, 2, 5) if (size := float(f"{lead}e{power}")) <= most * 1.000001)
