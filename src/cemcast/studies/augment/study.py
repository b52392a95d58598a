"""Self-training on virtual compositions, kept only if real validation rows show that it helps.

Each round draws virtual compositions, labels them with the last round's network, and trains on
them and the real rows. Pattern A draws within the real systems, and pattern B half outside them.
Every fold does this on its own, so no label was made by a network that saw the fold's validation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.learning.cores import serial_algebra
from cemcast.learning.metrics import scores
from cemcast.learning.shapley import sampled_shap
from cemcast.progress import step, track
from cemcast.studies.augment.compositions import virtual_samples
from cemcast.studies.augment.constrained_effects import local_effects, permutation_importance
from cemcast.studies.augment.network import START, Networks, TrainingFold, tune_networks
from cemcast.studies.augment.rows import RealRows, real_rows
from cemcast.studies.result import Study
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.mixture import DerivedInputs
from cemcast.studies.tables.shares import has_fixed_sum
from cemcast.studies.tables.table import Names, usable_table, with_columns
from cemcast.studies.tables.units import Units, squared, with_unit

PLAIN = "plain"
MOST_ROUNDS = 10
MOST_VIRTUAL = 300  # per round and fold; a smaller table gets as many as it has real rows
TRIALS, TRIALS_PER_ROUND = 20, 4
CLEAR_GAIN = 2.0  # standard errors: the best of several rounds beats a lower bar by luck
SHAP_ROWS, SHAP_BACKGROUND = 200, 20


@dataclass(frozen=True)
class Round:
    """One round's networks, and the virtual samples that it added."""

    pattern: str
    number: int
    networks: Networks
    virtual: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Augmentation(Study):
    """The round that was kept: `pattern` is "A", "B", or "plain" for no virtual samples.

    `tables` holds `rounds`, `predictions`, `virtual`, `importance`, `ale` and `shap`.
    """

    pattern: str
    round: int
    real: RealRows = field(repr=False)
    networks: Networks = field(repr=False)

    def predict(self, table: pd.DataFrame) -> pd.Series:
        """The kept model's predictions, blank for a row with a blank input."""
        inputs = self.real.inputs
        rows = inputs.encode(with_columns(usable_table(table, max_rows=len(table)), inputs.columns))
        predicted = pd.Series(self.networks.predict(rows.fillna(0)), name=self.real.target)
        return predicted.where(rows.notna().all(axis=1)).set_axis(table.index)


@serial_algebra()
def augment_study(
    table: pd.DataFrame,
    target: str,
    inputs: Names | None = None,
    components: Names | None = None,
    age: str | None = None,
    rounds: int = 3,
    seed: int = 0,
) -> Augmentation:
    """Compare a plain network with those of each pattern and round, and explain the one kept."""
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"--rounds: give a number from 1 to {MOST_ROUNDS}, not {rounds}.")
    real = real_rows(table, target, inputs, components, age, seed)
    tried = list(_rounds(real, rounds, seed))
    kept = _choose(real, tried)
    scored = pd.DataFrame([_scores(real, each) | {"kept": each is kept} for each in tried])
    with step("Explaining the network"):
        explained = _explain(real, kept.networks, seed)
    figures = scored[scored["kept"]].iloc[0].drop(["pattern", "kept"])
    units = Units.of_table(table)
    return Augmentation(
        summary=_summary(real, kept, scored, len(table), units),
        tables={
            "rounds": scored,
            "predictions": _predictions(real, kept.networks),
            "virtual": pd.concat([each.virtual for each in tried], ignore_index=True),
            **explained,
        },
        params={"target": real.target, "components": real.components, "pattern": kept.pattern}
        | dict(kept.networks.params),
        metrics={str(name): float(value) for name, value in figures.items()},
        pattern=kept.pattern,
        round=kept.number,
        units=units,
        real=real,
        networks=kept.networks,
    )


def _rounds(real: RealRows, count: int, seed: int) -> Iterator[Round]:
    """Train the plain networks, then those of each round of pattern A and of pattern B."""
    x, y = real.values.loc[real.training], real.y[real.training].to_numpy()
    first = [TrainingFold(x.iloc[a], y[a], x.iloc[b], y[b]) for a, b in real.folds(seed)]
    # Age enters as its logarithm. Ratios are left out: a virtual mix may have no binder.
    derived = replace(DerivedInputs.of(x, real.age), water=None)
    plain = tune_networks(first, derived, START, TRIALS, seed)
    yield Round(PLAIN, 0, plain, pd.DataFrame())
    rng = np.random.default_rng(seed)
    has_others = len(virtual_samples(x, real.components, MOST_VIRTUAL, True, rng)) > 0
    for pattern in "AB" if has_others else "A":
        folds, networks = list(first), plain
        for number in track(range(1, count + 1), f"Pattern {pattern}"):
            made = []
            for member, fold in enumerate(folds):
                rows, outside = _draw(first[member].inputs, real.components, pattern, rng)
                labels = networks.predict(rows, member).clip(min=0 if y.min() >= 0 else -np.inf)
                inputs, known = pd.concat([fold.inputs, rows]), np.append(fold.labels, labels)
                folds[member] = replace(fold, inputs=inputs, labels=known)
                about = {"pattern": pattern, "round": number, "fold": member + 1}
                about_rows = pd.DataFrame(about | {"in_system": ~outside, "pseudo_label": labels})
                made.append(pd.concat([about_rows, rows], axis=1))
            start = networks.params
            networks = tune_networks(folds, derived, start, TRIALS_PER_ROUND, seed + number)
            yield Round(pattern, number, networks, pd.concat(made))


def _draw(
    real: pd.DataFrame, components: list[str], pattern: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Draw one round's virtual samples, and mark those outside the real systems."""
    count = min(len(real), MOST_VIRTUAL)
    outside = virtual_samples(real, components, count // 2 * (pattern == "B"), True, rng)
    inside = virtual_samples(real, components, count - len(outside), False, rng)
    rows = pd.concat([inside, outside], ignore_index=True)
    return rows, np.arange(len(rows)) >= len(inside)


def _choose(real: RealRows, tried: list[Round]) -> Round:
    """Choose the round of least validation error if it is clearly better, or else the plain one."""
    plain, best = tried[0], min(tried, key=lambda each: each.networks.mse)
    before, after = ((r.networks.validated - real.y[real.training]) ** 2 for r in (plain, best))
    gains = (before - after).groupby(real.mixes).sum()
    return best if gains.mean() > CLEAR_GAIN * gains.sem() else plain


def _scores(real: RealRows, scored: Round) -> dict[str, object]:
    actual, inside = real.y[real.testing], real.in_system[real.testing]
    predicted = scored.networks.predict(real.values.loc[real.testing])
    squares, overall = (actual - predicted) ** 2, scores(actual, predicted)
    return {
        "pattern": scored.pattern,
        "round": scored.number,
        "validation_mse": scored.networks.mse,
        "test_mse": squares.mean(),
        "in_system_mse": squares[inside].mean(),
        "out_of_system_mse": squares[~inside].mean(),
        **{name: overall[name] for name in ("r2", "mae", "mape")},
    }


def _predictions(real: RealRows, networks: Networks) -> pd.DataFrame:
    """Predict every row with networks that never learned from it."""
    predicted = pd.Series(networks.predict(real.values), real.values.index)
    predicted.update(networks.validated)
    role = pd.Series("untested", real.values.index)
    role[real.training], role[real.testing] = "validation", "test"
    table = {"row": real.values.index + 1, "role": role, "in_system": real.in_system}
    return pd.DataFrame(table | {"actual": real.y, "predicted": predicted}).reset_index(drop=True)


def _explain(real: RealRows, networks: Networks, seed: int) -> dict[str, pd.DataFrame]:
    training, testing = real.values.loc[real.training], real.values.loc[real.testing]
    shuffled = training.sample(frac=1, random_state=seed)
    rows, background = shuffled.head(SHAP_ROWS).sort_index(), shuffled.tail(SHAP_BACKGROUND)
    shap, _ = sampled_shap(networks.predict, rows, background, seed)
    shap.insert(0, "row", shap.index + 1, allow_duplicates=True)
    actual = real.y[real.testing].to_numpy()
    return {
        "importance": permutation_importance(
            networks.predict, testing, actual, real.components, seed
        ),
        "ale": local_effects(networks.predict, training, real.components),
        "shap": shap.reset_index(drop=True),
    }


def _summary(
    real: RealRows, kept: Round, scored: pd.DataFrame, given: int, units: Units
) -> list[str]:
    def error(mse: float) -> str:
        return with_unit(f"{mse:.3g}", squared(units.of(real.target)))

    plain, own = scored.iloc[0], scored[scored["kept"]].iloc[0]
    verdict = "Kept the plain network: virtual samples did not clearly lower the validation error."
    if kept.pattern != PLAIN:
        verdict = (
            f"Kept pattern {kept.pattern}, round {kept.number}: validation MSE "
            f"{error(own['validation_mse'])} against the plain network's "
            f"{error(plain['validation_mse'])}, whose test MSE is {error(plain['test_mse'])}."
        )
    outside = int((~real.in_system[real.testing]).sum())
    amounts = real.values[real.components]
    total = "whose total varies, so a virtual sample has that of a real row"
    if has_fixed_sum(amounts):
        total = f"which add up to {amounts.sum(axis=1).median():.4g}"
    dropped = given - len(real.values)
    return [
        verdict,
        f"Test MSE {error(own['test_mse'])} and R² {own['r2']:.2f} on {len(real.testing)} real "
        f"rows, {outside} of them from systems that the {len(real.training)} training rows lack.",
        f"Components, {total}: {'; '.join(map(short, real.components))}.",
        *["Pattern B was not run: the real rows leave no other system within reach."]
        * ("B" not in set(scored["pattern"])),
        *real.inputs.describe(),
        *[f"Rows left out for a blank input: {dropped}."] * bool(dropped),
    ]
