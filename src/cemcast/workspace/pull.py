"""A pull: read what is new at the sources, then keep it and save the ledger that follows."""

from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from cemcast.errors import InputError
from cemcast.settings import FILE_NAME
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.changes import Changes, changes_in, count_changes, count_news
from cemcast.workspace.history.journal import load_journal
from cemcast.workspace.kept import format_1
from cemcast.workspace.kept.archive import Archive, Delivery
from cemcast.workspace.kept.journal import Acceptance, add_to_journal
from cemcast.workspace.kept.ledger_file import SavedLedger, ledger_path, write_ledger
from cemcast.workspace.ledger.notes import SAMPLES, Arrival
from cemcast.workspace.ledger.opened import OpenLedger
from cemcast.workspace.pulling.deliveries import Fetch
from cemcast.workspace.pulling.intake import Intake
from cemcast.workspace.pulling.migration import migrate
from cemcast.workspace.pulling.owners import Owners
from cemcast.workspace.pulling.replay import current_ledger, made_anew, stored_ledger
from cemcast.workspace.store import Store


@dataclass(frozen=True)
class Pull:
    """The exports to keep, the ledger with them entered, and what could not be read.

    `last_run` is the day of the run before, and `pulled` are the sources that answered.
    """

    file: str | None
    last_run: date | None
    first_export: int
    deliveries: list[Delivery]
    saved: SavedLedger
    is_saved: bool
    pulled: set[str]
    problems: list[str]


def collect(workspace: Workspace, file: str | None = None) -> Pull:
    """Read the sources, or the given file in their place, and work out what follows.

    If nothing can be read, it is an error. Once there are records, a source's export is kept
    even then, since other settings may read it. Nothing else is written.
    """
    settings, stored = workspace.settings, stored_ledger(workspace)
    if not (file or any(source.path or source.query for source in settings.source)):
        raise InputError(
            f"{workspace.root / FILE_NAME} names no source. Set path under [source], "
            "or give a file: `cemcast run FILE`."
        )
    before, state = current_ledger(workspace, stored), workspace.state
    last_run, state = state.last_run, state.without_days_after(workspace.today)
    first, owners = before.basis.exports + 1, Owners(settings, workspace.root)
    files = {(known.source, known.path): known for known in before.ledger.notes.files}
    seen_on = state.last_run if before.ledger.entries else None  # a first pull may have died
    fetch = Fetch(owners, Arrival(first, first, workspace.day, seen_on), files, state.last_pull)
    if file:
        fetch.from_path(file)
    for source in () if file else settings.source:
        fetch.from_source(source)

    intake = Intake(OpenLedger(before.ledger, settings), owners)
    intake.enter(fetch.deliveries)
    problems = [*fetch.problems, *intake.refused.values()]

    def is_worth_keeping(delivery: Delivery) -> bool:
        known = files.get((delivery.source, delivery.path))
        is_repeat = delivery.is_side or (known is not None and known.digest == delivery.digest)
        return delivery.arrival.export not in intake.refused or not is_repeat

    kept, saved = list(filter(is_worth_keeping, fetch.deliveries)), before
    if kept:
        basis = before.basis.model_copy(update={"exports": kept[-1].arrival.export})
        saved = replace(before, ledger=intake.ledger.closed(), basis=basis)
    pull = Pull(file, last_run, first, kept, saved, saved is stored, fetch.answered, problems)
    if len(fetch.deliveries) == len(intake.refused) and not fetch.unchanged:
        if kept and before.ledger.entries:
            _save(workspace, pull)
        raise InputError("\n".join(problems) or "Every file is set to be ignored under `files`.")
    return pull


def store_pull(workspace: Workspace, pull: Pull) -> tuple[Store, Changes]:
    """Keep a pull's exports, and give the store with them and what they changed."""
    if pull.last_run != workspace.state.last_run:  # a run of the future was taken back since
        pull = collect(workspace, pull.file)
    since = workspace.state.last_stored
    workspace.update(last_run=workspace.day)
    _save(workspace, pull)
    if (saved := pull.saved).ledger.notes.habits.has_misjudged:
        write_ledger(ledger_path(workspace.root), saved := made_anew(workspace, saved))
    # Last, since a pull that died before this point lacked nothing.
    pulled = dict.fromkeys(pull.pulled, workspace.day)
    workspace.update(last_pull=workspace.state.last_pull | pulled, stored_through=workspace.day)
    store = Store(saved, workspace.settings, workspace.day, load_journal(workspace))
    return store, _changes(store, pull.first_export, since)


def accept(workspace: Workspace, id_: str, sample: str | None = None) -> Changes:
    """Say yes to a held row or a large withdrawal. `sample` names the one that a row belongs to."""
    before = current_ledger(workspace, stored_ledger(workspace))
    waiting = {held.id: held for held in Store(before, workspace.settings, workspace.day).held}
    if (held := waiting.get(id_.strip().casefold())) is None:
        raise InputError(f'Nothing is held under "{id_}". `cemcast records --held` lists what is.')
    if sample is not None and sample not in held.samples:
        choices = f"Choose from: {', '.join(held.samples)}." if held.samples else "Leave it out."
        raise InputError(f'--sample: "{sample}" is no sample that this could be. {choices}')
    yes = Acceptance(
        day=workspace.day,
        text=held.fact,
        after_export=before.basis.exports,
        export=held.question.export,
        place=held.question.place,
        sample=sample,
    )
    workspace.update(last_run=workspace.day, stored_through=workspace.day)
    add_to_journal(workspace.root, yes)
    after = current_ledger(workspace, before)
    write_ledger(ledger_path(workspace.root), after)
    pull, new = -after.basis.answers, int(bool(held.samples) and sample is None)
    tables = (changes_in(own, workspace.settings.delays) for own in after.ledger.entries.values())
    changes = pd.concat(table[table["_pull"] == pull] for table in tables)
    return Changes(new, 0, *count_changes(changes))


def take_back_arrivals(workspace: Workspace) -> None:
    """Let all that was kept as of a day that has not come have arrived on the workspace's day."""
    before = current_ledger(workspace, stored_ledger(workspace))
    Archive(workspace.root).take_back(workspace.today, workspace.day)
    format_1.take_back(workspace.root, workspace.today, workspace.day)
    write_ledger(ledger_path(workspace.root), made_anew(workspace, before))


def _save(workspace: Workspace, pull: Pull) -> None:
    """The exports go first, since the ledger can be made again from them."""
    migrate(workspace)
    Archive(workspace.root).keep(pull.deliveries, workspace.settings.source)
    if not pull.is_saved:
        write_ledger(ledger_path(workspace.root), pull.saved)


def _changes(store: Store, pull: int, since: date | None) -> Changes:
    news = {name: count_news(view, pull, since) for name, view in store.views.items()}
    tables = []
    for view in store.views.values():
        is_touched = view.entries["_pull"].to_numpy() >= pull
        touched = view.entries[view.entries["_sample"].isin(view.sample[is_touched])]
        if not is_touched.all():
            changes = changes_in(touched, store.settings.delays)
            tables.append(changes[changes["_pull"] >= pull])
    corrections, moves, withdrawals = count_changes(pd.concat(tables)) if tables else (0, 0, 0)
    arrivals = store.withdrawn.results["known_on"]  # of a period that the journal has withdrawn
    withdrawals += int((arrivals > pd.Timestamp(since or store.day)).sum())
    samples, results = news.pop(SAMPLES)
    measurements = sum(new for new, _ in news.values())
    renames: tuple[tuple[str, str], ...] = ()
    if moves:
        moved = set(pd.concat(tables).query("column == 'product'")["before"])
        former = store.former_products.items()
        renames = tuple((old, new) for new, names in former for old in names if old in moved)
    return Changes(samples, results, corrections, moves, withdrawals, measurements, renames)
