"""One sample's story: its values, the forecasts made of it, and what has been changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import pandas as pd

from cemcast.errors import InputError
from cemcast.forecast.issuing import nothing_issued, to_issue
from cemcast.night.steps import with_champion, with_forecasts
from cemcast.plant.stored import RenamableModels, StoredPlant
from cemcast.plant.view import PlantView
from cemcast.records.columns import KEY, value_columns
from cemcast.records.timeline import due_on
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.changes import COLUMNS, changes_in
from cemcast.workspace.ledger.notes import SAMPLES
from cemcast.workspace.store import Store
from cemcast.workspace.told.issued import load_issued_of


@dataclass(frozen=True)
class Value:
    """A sample's value in one column, as the lab gave it."""

    column: str
    value: float | str
    counts: bool
    is_own: bool  # rather than joined to it, or worked out from its others
    withdrawn_by: int | None = None  # the journal's entry


@dataclass(frozen=True)
class Story:
    """`sample` is one row with the sample's present key, indexed by its identity in the ledger."""

    view: PlantView
    sample: pd.DataFrame

    @classmethod
    def of(cls, view: PlantView, product: str, sampled_at: date, sample_id: str) -> Story:
        """The sample that has this name, or that had it last."""
        sample = view.stored.store.sample_called(product, sampled_at, sample_id)
        if sample.empty:
            raise InputError(f'{product} has no sample "{sample_id}" of {sampled_at}.')
        return cls(view, sample)

    @cached_property
    def record(self) -> pd.DataFrame:
        """Its row of the records, which has gone if the whole sample is withdrawn."""
        return self.own(self.view.records)

    @cached_property
    def values(self) -> list[Value]:
        store = self.view.stored.store
        typed, counted = (
            rows.iloc[0].dropna() if len(rows) else pd.Series()
            for rows in (self.own(store.views[SAMPLES].table), self.record)
        )
        gone = self.own(store.withdrawn.entries)
        entries = dict(zip(gone["column"], gone["number"], strict=True))
        return [
            Value(c, typed.get(c, counted.get(c)), c in counted, c in typed, entries.get(c))
            for c in value_columns(dict.fromkeys([*self.view.records, *typed.index]))
            if c in typed or c in counted
        ]

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Those issued under any of its names, and last today's, if no run has issued that yet."""
        plant = self.view.stored
        issued = load_issued_of(plant.workspace, self._entries["sampled_at"])
        issued = plant.store.under_present_keys(issued if len(issued) else nothing_issued())
        issued = self.own(issued).sort_values("issued_on", kind="stable")
        today = self.own(self.view.forecasts)
        if len(today):
            today = to_issue(today, issued, today["model_version"].item(), plant.day)
        return pd.concat([issued, today.assign(issued_on=pd.NaT)]) if len(today) else issued

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Its corrections, moves and withdrawals, oldest first."""
        store = self.view.stored.store
        of_lab = changes_in(self._entries, store.settings.delays)
        tables = [of_lab[of_lab["date"] <= pd.Timestamp(store.day)]]
        tables += map(self.own, store.withdrawn.changes)
        return pd.concat(tables).sort_values("date", kind="stable")[COLUMNS]

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table's rows that are of this sample."""
        if not set(KEY) <= set(table):
            return self.sample[:0]
        for column in "sampled_at", "sample_id", "product":  # the quickest to compare first
            table = table[table[column] == self.sample[column].item()]
        return table

    @cached_property
    def _entries(self) -> pd.DataFrame:
        entries = self.view.stored.store.views[SAMPLES].entries
        return entries[entries["_sample"] == self.sample.index[0]]


def explained_when_awaited(
    workspace: Workspace,
    store: Store,
    samples: pd.DataFrame,
    models_on: Callable[[Workspace], RenamableModels],
) -> list[pd.DataFrame]:
    """What drove each sample's forecast, on the last night on which the latest was awaited."""
    settings = workspace.settings
    due = due_on(samples, settings.target_age).max().date()
    is_curing = workspace.day <= due and samples[settings.target].tail(1).isna().all()
    last_night = min(due - timedelta(days=1), workspace.state.last_run or due)
    then = workspace if is_curing else replace(workspace, day=last_night)
    known, found = StoredPlant.of(then, replace(store, day=then.day), models_on(then)), []
    for name in sorted(set(samples["product"]) & set(known.records_of)):
        if forecasts := with_forecasts(known, with_champion(known, name)).forecasts:
            parts = forecasts.explanation
            parts = parts[parts["sample_id"].isin(samples["sample_id"])]
            found += [own for _, own in parts.groupby("sampled_at")]
    return found
