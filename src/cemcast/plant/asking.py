"""The forecasts that a person or a program asks for. Nothing here is stored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from cemcast.conformity.risks import early_ages, with_risks
from cemcast.errors import InputError, suggest
from cemcast.forecast.accuracy import actuals
from cemcast.forecast.aims import band_of, under
from cemcast.forecast.issuing import DECIMALS, early_columns, nothing_issued
from cemcast.forecast.readiness import DORMANT_AFTER
from cemcast.night.plant_day import ProductDay
from cemcast.night.steps import with_champion
from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.records.columns import KEY, ORDER
from cemcast.records.labels import label, with_unit
from cemcast.records.repeats import pair_repeats
from cemcast.settings import Settings
from cemcast.wording import listing
from cemcast.workspace.told.issued import load_issued

if TYPE_CHECKING:
    from cemcast.forecast.answering.analyses import Asked

# The columns of the first release, with which every table of forecasts still starts.
FIRST_COLUMNS = ["sampled_at", "sample_id", "product", "stage", "forecast", "lower", "upper"]
FIRST_COLUMNS += ["risk", "model_version"]
REMARKS = ["mill", "outside", "provisional"]
OF_MOVES = ["moves", "unchanged", "change"]
OF_ISSUED = ["issued_on", "actual"]
RUNNING_WITHIN = timedelta(days=28)  # of a product's last sample, for a mill to count as making it


@dataclass(frozen=True)
class Answer:
    """Forecast rows, oldest sample first, and sentences on what they leave out."""

    rows: pd.DataFrame
    notes: tuple[str, ...] = ()

    def of(self, product: str | None) -> Answer:
        """The rows of one product, if one is named."""
        rows = self.rows[self.rows["product"] == product] if product else self.rows
        none = f"{product} has no such forecast. `cemcast status` shows its samples and its model."
        is_unexplained = product and rows.empty and not self.notes
        return Answer(rows.reset_index(drop=True), (none,) if is_unexplained else self.notes)


@dataclass(frozen=True)
class Question:
    """One product's analyses put to its champion. They are read once, for any number of moves."""

    plant: StoredPlant
    product: ProductDay
    analyses: pd.DataFrame

    def answer(self, moves: Mapping[str, float]) -> Answer:
        if not moves:
            return Answer(self._as_it_is)
        table, unchanged = self._with(moves), self._as_it_is["forecast"]
        samples = table[KEY].merge(self.analyses, on=KEY, how="left")
        table = table.assign(
            moves=[_in_words(sample, moves) for sample in samples.to_dict("records")],
            unchanged=unchanged,
            change=(table["forecast"] - unchanged).round(DECIMALS),
        )
        real = (c for c, value in moves.items() if c not in samples or samples[c].ne(value).any())
        idle = [
            label(c)
            for c in real
            if not self._asked.has_effect(c)
            and self._with({c: moves[c]})["forecast"].equals(unchanged)
        ]
        if not idle:
            return Answer(table)
        note = f"For {self.product.name}, no effect of such a move in {listing(idle)} is known."
        return Answer(table, (note,))

    def _with(self, moves: Mapping[str, float]) -> pd.DataFrame:
        band = band_of(self.plant.records, self.product.name, self.plant.settings)
        measured = self.plant.tried_effects(self.product.name) if moves else {}
        table = self._asked.answer(band, moves, measured).table
        return table.assign(model_version=self.product.history.champion)

    @cached_property
    def _as_it_is(self) -> pd.DataFrame:
        return self._with({})

    @cached_property
    def _asked(self) -> Asked:
        plant, name = self.plant, self.product.name
        if (champion := self.product.champion) is None:
            raise InputError(f"{name} has no model on {plant.day}. `cemcast status` says why.")
        return under(champion, plant.settings).asked(plant.records, self.analyses, plant.day)


def are_forecast_columns(header: list[str]) -> bool:
    """Whether a table has the columns that this or an earlier cemcast gives, and no others."""
    header = list(map(str, header))
    given = [[*_columns(header), *last] for last in ([], OF_MOVES, OF_ISSUED)]
    return header in [FIRST_COLUMNS, *given]


def curing_forecasts(view: PlantView) -> Answer:
    """The latest forecast of each sample that is still curing."""
    rows = _in_order(view.forecasts)
    notes = [
        f"{name} has no forecasts. {loss.detail} `cemcast run` trains a new model."
        for name, product in view.product_days.items()
        if (loss := product.history.loss)
    ]
    if not (notes or view.descriptions):
        notes = [f"No product had a model on {view.as_of}. `cemcast status` says why."]
    elif rows.empty and not notes:
        last = view.records["sampled_at"].max().date()
        notes = [f"No sample is curing on {view.as_of}. For the last ones, add --as-of {last}."]
    return Answer(rows, tuple(notes))


def issued_forecasts(plant: StoredPlant) -> Answer:
    """Every forecast as it was issued, with its day and its sample's measured result."""
    issued = load_issued(plant.workspace, since=date.min)
    issued = plant.store.under_present_keys(issued if len(issued) else nothing_issued())
    mills = plant.records.reindex(columns=[*KEY, "mill"])  # older forecasts were kept without
    samples = actuals(plant.records, plant.settings).assign(mill=mills["mill"])
    issued = issued.drop(columns="mill", errors="ignore").merge(samples, on=KEY, how="left")
    return Answer(_in_order(with_risks(issued, plant.settings), *OF_ISSUED))


def forecasts_if_set(
    plant: StoredPlant, moves: Mapping[str, float], product: str | None = None
) -> Answer:
    """Each running mill's latest sample so changed, beside its forecast as it is."""
    latest = [
        latest_of_each_mill(own)
        for name, own in plant.records_of.items()
        if name == product or (product is None and _is_made(plant, name))
    ]
    if not latest:
        raise InputError(
            f"No sample is recent enough on {plant.day} to be changed. Give a file of analyses, or "
            "an earlier day with --as-of."
        )
    return forecasts_of(plant, pd.concat(latest), moves)


def forecasts_of(plant: StoredPlant, analyses: pd.DataFrame, moves: Mapping[str, float]) -> Answer:
    """The champions' forecasts of rows in the records' columns, with any `moves` made in them.

    A product that can't be forecast is left out with a note, unless that leaves nothing.
    """
    tables, notes = [], []
    for name, own in analyses.groupby("product"):
        try:
            answer = _of_product(plant, str(name), own, moves)
        except InputError as error:
            notes.append(str(error))
            continue
        tables.append(answer.rows)
        notes += answer.notes
    return in_full(tables, notes, plant.settings)


def in_full(tables: list[pd.DataFrame], notes: Sequence[str], settings: Settings) -> Answer:
    """The rows that questions gave, with their risks and in order. Having none is refused."""
    if not sum(map(len, tables)):
        raise InputError("\n".join(notes) or "No row is far enough along for its first forecast.")
    rows = with_risks(pd.concat(tables), settings)
    return Answer(_in_order(rows, *(OF_MOVES if "moves" in rows else ())), tuple(notes))


def _of_product(
    plant: StoredPlant, name: str, analyses: pd.DataFrame, moves: Mapping[str, float]
) -> Answer:
    if name not in plant.records_of:
        raise InputError(f'The plant has no product "{name}". {suggest(name, plant.records_of)}')
    analyses = with_logged(plant, name, analyses, moves)
    return Question(plant, with_champion(plant, name), analyses).answer(moves)


def with_logged(
    plant: StoredPlant, name: str, analyses: pd.DataFrame, moves: Collection[str]
) -> pd.DataFrame:
    """The rows with the last logged set point of each input that the lab never reports."""
    reported = plant.records_of[name].filter(list(moves)).dropna(axis=1, how="all").columns
    rows = analyses.reindex(columns=list(dict.fromkeys([*analyses, "mill", *moves])))
    for column in [column for column in moves if column not in reported]:
        logged = [
            plant.journal.set_points(name, None if pd.isna(mill) else mill, plant.day).get(column)
            for mill in rows["mill"]
        ]
        given = rows[column].fillna(pd.Series(logged, rows.index, dtype=float))
        analyses = analyses.assign(**{column: given})
    return analyses


def _is_made(plant: StoredPlant, name: str) -> bool:
    pause = plant.day - plant.records_of[name]["sampled_at"].max().date()
    return pause <= DORMANT_AFTER and not plant.settings.product(name).reference


def latest_of_each_mill(records: pd.DataFrame) -> pd.DataFrame:
    """Samples with no mill, such as those from a silo, count only where no recent one has one."""
    samples = records.drop(pair_repeats(records).dropna().index)
    recent = samples[samples["sampled_at"] >= samples["sampled_at"].max() - RUNNING_WITHIN]
    if "mill" in recent and recent["mill"].notna().any():
        return recent.groupby("mill").tail(1)
    return recent.tail(1)


def _in_words(sample: Mapping[str, Any], moves: Mapping[str, float]) -> str:
    words = []
    for column, value in moves.items():
        now = "" if pd.isna(sample.get(column)) else f"{sample[column]:g} "
        words.append(f"{label(column)} {now}to {with_unit(f'{value:g}', column)}")
    return "; ".join(words)


def _columns(given: list[str]) -> list[str]:
    early = [[*early_columns(age), f"risk_{age}d"] for age in early_ages(given)]
    return [*FIRST_COLUMNS, *REMARKS, *(column for own in early for column in own)]


def _in_order(table: pd.DataFrame, *last: str) -> pd.DataFrame:
    rows = table.reindex(columns=[*_columns(list(table)), *last])
    return rows.sort_values(ORDER, kind="stable", ignore_index=True)
