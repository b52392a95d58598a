"""`log`: write to the journal, or list it."""

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, SetPoints, WorkspaceDir, day_option
from cemcast.errors import InputError

if TYPE_CHECKING:
    from cemcast.workspace.folder import Workspace
    from cemcast.workspace.kept.journal import Entry
    from cemcast.workspace.store import Store

app = typer.Typer()

PAGE_WAIT = timedelta(seconds=3)
_KINDS = "note, press, sand, lab, material, maintenance, set-point, trial or withdrawal."


@app.command()
def log(
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="What happened. Without it, list all.")
    ] = None,
    first: Annotated[date | None, day_option("--date", "Today by default.")] = None,
    until: Annotated[date | None, day_option("--until", "The last day, if it lasted.")] = None,
    kind: Annotated[str | None, typer.Option("--kind", metavar="KIND", help=_KINDS)] = None,
    product: Annotated[str | None, typer.Option(metavar="NAME", help="All by default.")] = None,
    mill: Annotated[str | None, typer.Option(metavar="NAME", help="All by default.")] = None,
    set_points: SetPoints = None,
    sample: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="The sample with a result to withdraw.")
    ] = None,
    result: Annotated[
        str | None, typer.Option(metavar="NAME", help="That result, such as 28d or blaine.")
    ] = None,
    undo: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Take back a mistaken entry.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Note an event, or withdraw one result or the tests made in a period."""
    from cemcast.reports.journal import entry_in_words, journal_lines
    from cemcast.workspace.folder import open_for_entry, open_workspace
    from cemcast.workspace.kept.journal import add_to_journal
    from cemcast.workspace.logbook import Draft, entry_from, undoing
    from cemcast.workspace.store import load_store

    draft = Draft(text or "", first, until, kind, product, mill, set_points or (), sample, result)
    is_bare = draft == Draft(draft.text)
    if undo is not None and not is_bare:
        raise InputError("--undo takes only a text. Undo the entry, and then log the right one.")
    is_listing = text is None and undo is None and is_bare
    plant = open_workspace(workspace, as_of) if is_listing else open_for_entry(workspace, as_of)
    with progress_bars():
        store = load_store(plant)
    if is_listing:
        for line in journal_lines(store.journal):
            print(line)
        if not store.journal.entries:
            say(f'The journal has no entry by {plant.day}. Add one with `cemcast log "TEXT"`.')
        return

    day = plant.day
    entry = entry_from(draft, store, day) if undo is None else undoing(undo, draft.text, store, day)
    entry = add_to_journal(plant.root, entry)
    say(f"Entry {entry.number}: {entry_in_words(entry)}")
    _say_effect(entry, store, store.with_journal_of(plant))
    update_page(workspace, as_of)


def update_page(root: Path, as_of: date | None) -> None:
    """Show a new entry on the page. It is kept already, so nothing here fails the command."""
    from cemcast.workspace.folder import BusyError, locked_workspace

    try:
        with progress_bars(), locked_workspace(root, as_of, PAGE_WAIT) as plant:
            page = _published(plant) if (last_run := plant.state.last_run) else None
    except BusyError:
        say("A run is under way, so the report shows this after the next one.")
    except InputError as error:
        say(f"The entry is kept, but the report could not be brought up to date: {error}")
    else:
        if last_run and not as_of and plant.day - last_run > timedelta(days=7):
            say(
                f"It counts from today, although the last run was as of {last_run}. For an entry "
                "that runs as of earlier days should see, add --as-of."
            )
        if page:
            say(f"Report: {page}")


def _published(workspace: Workspace) -> Path:
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.reports.plant.morning import publish_page
    from cemcast.workspace.store import load_store

    plant = StoredPlant.of(workspace, load_store(workspace), Registry(workspace))
    return publish_page(PlantView(plant))


def _say_effect(entry: Entry, before: Store, after: Store) -> None:
    from cemcast.wording import count
    from cemcast.workspace.kept.journal import EventKind, PlantEvent, Withdrawal
    from cemcast.workspace.logbook import levers_on

    gone = len(after.withdrawn.results) - len(before.withdrawn.results)
    if isinstance(entry, Withdrawal):
        say(
            f"Withdrew {count(gone, 'result')}, and any of those days that come later go too. "
            "`cemcast records --changes` lists them, and "
            f"`cemcast log --undo {entry.number}` brings them back."
        )
    elif gone > 0:
        say(f"`cemcast log --undo {entry.number}` brings it back.")
    elif isinstance(entry, PlantEvent) and entry.kind is EventKind.TRIAL:
        if any(column.casefold() in levers_on(entry.product, after) for column in entry.set_points):
            say("Set the mill as logged. `cemcast advise` gives the finding as the results come.")
        else:
            say("It moves no lever of cemcast.toml, so no effect is read from it.")
    elif gone:
        say(f"Brought back {count(-gone, 'result')}.")
