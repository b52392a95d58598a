"""The stored records: what a ledger says on a day, joined and less what is withdrawn."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property

import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.columns import KEY, ORDER
from cemcast.records.exclusions import idle_exclusions, withdraw
from cemcast.records.findings import gather
from cemcast.records.joining import Joined, Measurements, join
from cemcast.records.moduli import add_moduli
from cemcast.records.prefixes import with_prefix
from cemcast.records.quantities import in_order
from cemcast.settings import Exclusion, Settings, Source, product_key
from cemcast.wording import count
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history import attention, former_keys
from cemcast.workspace.history.changes import COLUMNS, changes_in
from cemcast.workspace.history.days import TableOnDay
from cemcast.workspace.history.journal import Journal, load_journal
from cemcast.workspace.history.withdrawn import WithdrawnTests, singles_in
from cemcast.workspace.kept.journal import read_answers
from cemcast.workspace.kept.ledger_file import SavedLedger, ledger_path
from cemcast.workspace.ledger.matching.match import NEARLY_ALL
from cemcast.workspace.ledger.notes import LAB_NUMBER, SAMPLES, Table
from cemcast.workspace.pulling.replay import current_ledger, fingerprint, stored_ledger


@dataclass(frozen=True)
class Store:
    """A ledger as seen from one day. Each part is worked out when it is first asked for."""

    saved: SavedLedger
    settings: Settings
    day: date
    written: Journal = field(default_factory=Journal)  # with products as they were then called

    @cached_property
    def journal(self) -> Journal:
        """What people have written, with each product and mill under its present name."""
        mill = cache(lambda name: former_keys.present_mill(self.views[SAMPLES], name))
        return self.written.renamed(cache(self.present_name), mill)

    @cached_property
    def records(self) -> pd.DataFrame:
        records = add_moduli(withdraw(self.joined.records, self._exclusions))
        return records[in_order(records.columns)]

    @cached_property
    def withdrawn(self) -> WithdrawnTests:
        singles = singles_in(self.written)
        if len(singles):  # each follows its sample as a forecast of its day would
            singles = self.under_present_keys(singles.assign(issued_on=singles["day"]))
        return WithdrawnTests(self.views[SAMPLES], self.journal, singles)

    @cached_property
    def joined(self) -> Joined:
        """The samples with their measurements, and how well those matched."""
        samples = self.withdrawn.remaining.sort_values(ORDER, ignore_index=True)
        samples[self.settings.target] = samples.get(self.settings.target, float("nan"))
        return join(samples, self.measurements, self.settings)

    @cached_property
    def measurements(self) -> list[Measurements]:
        """The tables in the order of their sources. Within one source, the newer leads."""
        order = {source.name: rank for rank, source in enumerate(self.settings.source)}
        names, tables = [name for name in reversed(self.views) if name != SAMPLES], []
        for name in sorted(names, key=lambda name: order.get(self._source(name).name, len(order))):
            rows, source = self.views[name].table, self._source(name)
            rows = rows.drop(columns="sample_id").rename(columns={LAB_NUMBER: "sample_id"})
            rows, shown = self.with_present_products(rows), self._notes(name).name
            tables.append(Measurements(shown, rows, source.prefix, source.days_before))
        return [one for one in tables if not any(_has_moved(one, other) for other in tables)]

    @property
    def join_lines(self) -> list[str]:
        """A sentence for each table of measurements on how many samples found a match in it."""
        samples = count(len(self.joined.records), "sample")
        return [f"Joined {name} to {n:,} of {samples}." for name, n in self.joined.matches.items()]

    @cached_property
    def views(self) -> dict[str, TableOnDay]:
        ledger = self.saved.ledger
        tables = {SAMPLES: ledger.samples, **ledger.entries}
        return {name: TableOnDay(own, self.day, self.settings) for name, own in tables.items()}

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Every correction, move and withdrawal up to the day, of samples and of measurements."""
        tables = []
        for name, view in self.views.items():
            own, prefix = changes_in(view.entries, self.settings.delays), self._source(name).prefix
            if prefix:
                names = {c: with_prefix(c, prefix, self.settings) for c in view.entries}
                own["column"] = own["column"].replace(names)
            tables.append(own[own["date"] <= pd.Timestamp(self.day)])
        tables += self.withdrawn.changes
        return pd.concat(tables).sort_values("date", kind="stable", ignore_index=True)[COLUMNS]

    @cached_property
    def held(self) -> list[attention.Held]:
        """What waits for the user's yes."""
        entries, tables = self.saved.ledger.entries, self.saved.ledger.notes.tables
        every = (attention.held_in(entries[name], tables[name]) for name in entries)
        return [held for own in every for held in own if held.question.asked_on <= self.day]

    @cached_property
    def odd_dates(self) -> pd.DataFrame:
        """The rows whose dates look mistyped, unless the user has excluded them."""
        today = self.settings.schedule.today()
        odd = gather(attention.odd_dates(view.entries, today) for view in self.views.values())
        whole = [exclusion for exclusion in self._exclusions if exclusion.column is None]
        return withdraw(odd, whole) if len(odd) else odd

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The cells and rows that were set aside or disputed, and exclusions that fit no sample."""
        notes, samples = self.saved.ledger.notes, self.views[SAMPLES]
        found = [attention.cell_findings(v, self._notes(name)) for name, v in self.views.items()]
        found += [attention.file_findings(notes), self.odd_dates, *attention.disputes(samples)]
        return gather([*found, idle_exclusions(samples.names, self._exclusions)])

    @cached_property
    def former_products(self) -> Mapping[str, list[str]]:
        """By product, the names that it had before it was renamed, the latest first."""
        return former_keys.former_products(self._former_keys, self.views[SAMPLES].table)

    def tested_on(self, column: str) -> pd.Series:
        """For each row of the records, the day of the test that gave its value in a column."""
        samples = self.views[SAMPLES]
        days = samples.table[KEY].assign(day=samples.tested_on(column))
        return self.records[KEY].merge(days, on=KEY, how="left")["day"]

    def with_journal_of(self, workspace: Workspace) -> Store:
        """The store with the entries that have been written since it was loaded."""
        return replace(self, written=load_journal(workspace))

    def present_name(self, product: str) -> str:
        """The samples' name for a product, which may be given by an alias or a former name."""
        product = self.settings.product_name(product)
        for name in self.views[SAMPLES].table["product"].unique():
            names = name, *self.former_products.get(name, ())
            if product_key(product) in map(product_key, names):
                return str(name)
        return product

    def with_present_products(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with each product under its present name, and blank where they name none."""
        names = {name: self.present_name(name) or None for name in rows["product"].unique()}
        return rows.assign(product=rows["product"].map(names).astype("str"))

    def product_called(self, given: str) -> str:
        """The product that a person means, by any spelling, alias or former name."""
        stored = sorted(self.views[SAMPLES].table["product"].unique())
        known = list(dict.fromkeys([*stored, *self.settings.products]))
        if (name := self.present_name(given)) in known:
            return name
        remedy = suggest(given, known) if known else "Pull the records first, with `cemcast run`."
        raise InputError(f'There is no product "{given}". {remedy}')

    def sample_called(self, product: str, sampled_at: date, sample_id: str) -> pd.DataFrame:
        """The present key of the sample with this one, or that last had it, by its identity."""
        samples = self.views[SAMPLES]
        key = {"sampled_at": pd.Timestamp(sampled_at), "sample_id": sample_id, "product": product}
        for names in samples.table, self._former_keys.set_index("_sample"), samples.names:
            for column, value in key.items():
                names = names[names[column] == value]
            if len(names):
                return samples.names.loc[names.index[-1:]]
        return samples.names[:0]

    def samples_numbered(self, number: str) -> pd.DataFrame:
        """The keys of the samples with a number, in any case, and even if they are excluded."""
        samples = self.views[SAMPLES].table
        is_named = samples["sample_id"].str.lower() == number.strip().lower()
        return samples.loc[is_named, KEY].sort_values(ORDER)

    def are_of_samples(self, rows: pd.DataFrame) -> list[bool]:
        """Whether each row's key is one that a sample has had, rather than a measurement."""
        entries = self.views[SAMPLES].entries
        near = entries.loc[entries["sample_id"].isin(rows["sample_id"]), KEY]
        return list(pd.MultiIndex.from_frame(rows[KEY]).isin(pd.MultiIndex.from_frame(near)))

    def own_numbers(self, cells: pd.DataFrame) -> list[float | None]:
        """For each key and `column`, the sample's own number there, if it has one that counts."""
        samples = self.withdrawn.remaining
        near = samples[samples["sample_id"].isin(cells["sample_id"])].to_dict("records")
        by_key = {tuple(row[name] for name in KEY): row for row in near}
        named = cells[[*KEY, "column"]].itertuples(index=False)
        found = (by_key.get(tuple(key), {}).get(column) for *key, column in named)
        return [n if isinstance(n, float) and pd.notna(n) else None for n in found]

    def under_present_keys(self, issued: pd.DataFrame) -> pd.DataFrame:
        """Issued forecasts, of which those for a sample that has moved have moved with it."""
        return former_keys.under_present_keys(issued, self._former_keys, self.views[SAMPLES].table)

    def feeds(self) -> dict[str, pd.Series]:
        """The dates of each configured source's samples, or if it has none, of its measurements."""
        samples, *others = (view.entries[["_source", "sampled_at"]] for view in self.views.values())
        with_samples = samples["_source"].unique()
        every = pd.concat([samples, *(own[~own["_source"].isin(with_samples)] for own in others)])
        sources = (source.name for source in self.settings.source)
        return {name: every.loc[every["_source"] == name, "sampled_at"] for name in sources}

    @cached_property
    def _former_keys(self) -> pd.DataFrame:
        samples = self.views[SAMPLES]
        return former_keys.former_keys(samples.entries, self.saved.basis.former_keys, samples.names)

    @cached_property
    def _exclusions(self) -> list[Exclusion]:
        if not self.settings.exclude:
            return []
        name = self.settings.product_name
        given = (
            e.model_copy(update={"product": e.product and name(e.product)})
            for e in self.settings.exclude
        )
        return former_keys.following(given, self._former_keys, self.views[SAMPLES].table[KEY])

    def _notes(self, table: str) -> Table:
        return self.saved.ledger.notes.tables.get(table, Table())

    def _source(self, table: str) -> Source:
        """A table's source as it is set now, or as it last was if it has been removed."""
        then = self._notes(table).source
        return next((source for source in self.settings.source if source.name == then.name), then)


def _has_moved(table: Measurements, other: Measurements) -> bool:
    """Whether a table's files have since been given a source with `prefix` or `days_before`."""
    if table.prefix or table.days_before or not (other.prefix or other.days_before):
        return False
    columns = ["sampled_at", *table.rows.select_dtypes(float)]
    if not set(columns) <= set(other.rows):
        return False
    repeated = table.rows[columns].merge(other.rows[columns].drop_duplicates())
    return len(repeated) >= NEARLY_ALL * len(table.rows)


def load_store(workspace: Workspace) -> Store:
    """The store on the workspace's day, or on that of the last pull if that is earlier.

    Under changed settings, the kept exports are replayed in memory.
    """
    saved = stored_ledger(workspace)
    wanted = fingerprint(workspace.settings), len(read_answers(workspace.root))
    if (saved.basis.fingerprint, saved.basis.answers) != wanted:
        saved = current_ledger(workspace, saved)
    last = workspace.state.last_stored or workspace.day
    return Store(saved, workspace.settings, min(workspace.day, last), load_journal(workspace))


def require_store(workspace: Workspace) -> Store:
    """The store, which is refused before the first pull."""
    store = load_store(workspace)
    if not (store.saved.ledger.entries or ledger_path(workspace.root).exists()):
        raise InputError(f"{workspace.root} holds no records yet. Pull them with `cemcast run`.")
    return store
