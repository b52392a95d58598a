"""The ledger that follows from the kept exports, the settings and the journal."""

import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path

from cemcast import progress
from cemcast.errors import DamagedFileError
from cemcast.records.exports.habits import Habits
from cemcast.settings import Settings
from cemcast.wording import count
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.former_keys import Anchor, carried_over, keys_with_anchors
from cemcast.workspace.kept import format_1
from cemcast.workspace.kept.archive import REMEDY, Archive, Delivery
from cemcast.workspace.kept.journal import read_answers
from cemcast.workspace.kept.ledger_file import Basis, SavedLedger, ledger_path, read_ledger
from cemcast.workspace.ledger.notes import Arrival, Ledger
from cemcast.workspace.ledger.opened import OpenLedger
from cemcast.workspace.pulling.intake import Intake
from cemcast.workspace.pulling.owners import Owners

_NOT_READING = {"url_env", "query", "lookback_days", "prefix", "days_before"}


def fingerprint(settings: Settings) -> str:
    """Changes with any setting that changes how the same exports are read."""
    sources = [
        [source.model_dump(mode="json", exclude=_NOT_READING, exclude_unset=True), source.is_joined]
        for source in settings.source
    ]
    names = {name: product.aliases for name, product in settings.products.items()}
    rest = settings.model_dump(include={"inputs", "target_age"}, exclude_defaults=True)
    reading = json.dumps([sources, names, rest, settings.schedule.timezone], sort_keys=True)
    return hashlib.sha256(reading.encode()).hexdigest()[:24]


def stored_ledger(workspace: Workspace) -> SavedLedger:
    """The ledger as it was saved, or an empty one with no basis if it must be made anew.

    Starting afresh could lose results that the sources no longer hold, so if what was said is
    gone too, a person decides.
    """
    root, path = workspace.root, ledger_path(workspace.root)
    archive = Archive(root)
    if not path.exists() and not (path.parent.exists() and workspace.state.last_pull):
        return SavedLedger(Ledger(), Basis())
    try:
        if not path.exists():
            raise DamagedFileError(path, REMEDY)
        return SavedLedger(Ledger(), Basis()) if format_1.is_format_1(path) else read_ledger(path)
    except DamagedFileError as error:
        has_format_1 = format_1.kept_path(root).exists()
        if not (archive.path.exists() or has_format_1):
            raise
        if not (archive.last_number() or has_format_1):
            raise DamagedFileError(archive.path, REMEDY) from error
        notice = f"{error.cause}. It is made anew from the kept exports."
        return SavedLedger(Ledger(), Basis(), (notice,))


def current_ledger(workspace: Workspace, saved: SavedLedger) -> SavedLedger:
    """A ledger with all that was said, under the present settings. Nothing is written."""
    archive, answers = Archive(workspace.root), read_answers(workspace.root)
    last, wanted = archive.last_number(), fingerprint(workspace.settings)
    if last < saved.basis.exports:
        raise DamagedFileError(archive.path, REMEDY)
    basis = saved.basis.model_copy(update={"exports": last, "answers": len(answers)})
    if saved.basis.fingerprint != wanted or saved.basis.answers > len(answers):
        return _replayed(workspace, saved, basis.model_copy(update={"fingerprint": wanted}))
    if basis == saved.basis:
        return saved
    return SavedLedger(_continued(workspace, saved).ledger.closed(), basis)


def _replayed(workspace: Workspace, saved: SavedLedger, basis: Basis) -> SavedLedger:
    """A ledger made from the start, which knows what the `saved` one called its samples."""
    old = _format_1_path(workspace.root, saved.basis)
    start = format_1.read_format_1(old, workspace.settings) if old else Ledger()
    before = saved.ledger.samples
    if old and not saved.basis.fingerprint:  # its products as they were called without aliases
        before = format_1.read_format_1(old, Settings()).samples
    keys = keys_with_anchors(before, workspace.state.last_run or workspace.day)
    anchors = {*zip(keys["_export"], keys["_place"], strict=True)}
    anchors |= {key.anchor for key in saved.basis.former_keys}
    intake = _continued(workspace, SavedLedger(start, Basis()), anchors)
    if (habits := intake.ledger.notes.habits).has_misjudged:
        start.notes.habits = Habits(layouts=habits.with_strengths)
        intake = _continued(workspace, SavedLedger(start, Basis()), anchors)
    ledger = intake.ledger.closed()
    former = carried_over(keys, saved.basis.former_keys, intake.samples, ledger.samples)
    made = {"has_format_1": old is not None, "former_keys": former}
    notices, remade = list(saved.notices), ""
    if old and not (saved.basis.fingerprint or saved.notices):
        remade = f"The records have a new format. The old ones are in {format_1.BACKUP}."
        notices += format_1.doubles_in(start, workspace.settings)
    elif saved.basis.fingerprint not in ("", basis.fingerprint):
        remade = "The settings have changed, so the kept exports were read anew."
    if intake.read_as_before:
        refused = count(intake.read_as_before, "kept export")
        notices.append(f"The settings refuse {refused}, which the earlier settings still read.")
    return SavedLedger(ledger, basis.model_copy(update=made), tuple(notices), remade)


def made_anew(workspace: Workspace, saved: SavedLedger) -> SavedLedger:
    """A current ledger replayed from the start, although the settings are as they were."""
    return _replayed(workspace, saved, saved.basis)


def _continued(
    workspace: Workspace, saved: SavedLedger, anchors: Collection[Anchor] = ()
) -> Intake:
    """Enter the exports and answers that a ledger lacks, each in its turn and on its own day."""
    archive, settings = Archive(workspace.root), workspace.settings
    owners = Owners(settings, workspace.root, archive.sources())
    intake = Intake(OpenLedger(saved.ledger, settings), owners, anchors)
    done, last = saved.basis.exports, archive.last_number()
    latest = max(workspace.state.last_run or workspace.day, workspace.day)
    kept = archive.deliveries(done, latest) if last > done else iter(())
    remaining = progress.track(kept, "Reading the kept exports", last - done)
    for number, yes in enumerate(read_answers(workspace.root)[saved.basis.answers :]):
        if done < yes.after_export:
            intake.enter(_up_to(remaining, done := yes.after_export))
        day = min(yes.day, workspace.today)
        pull = -(saved.basis.answers + number + 1)  # answers count down, and exports up
        arrival = Arrival(pull, yes.export, day, last_run=day)
        intake.ledger.say_yes(yes.export, yes.place, yes.sample, arrival)
    intake.enter(remaining)
    return intake


def _up_to(deliveries: Iterator[Delivery], number: int) -> Iterator[Delivery]:
    for delivery in deliveries:
        yield delivery
        if delivery.arrival.export >= number:
            return


def _format_1_path(root: Path, basis: Basis) -> Path | None:
    """Where a ledger of format 1 is: kept, or still in its place before the first run."""
    kept, ledger = format_1.kept_path(root), ledger_path(root)
    if kept.exists():
        return kept
    if basis.has_format_1:
        raise DamagedFileError(kept, f"Copy {format_1.BACKUP}/records/ledger.parquet there.")
    has_exports = Archive(root).last_number() > 0
    return ledger if not (basis.fingerprint or has_exports) and ledger.exists() else None
