"""First start: from an empty folder to a first run, in three steps. Or the demo."""

from datetime import date
from typing import Any

from fastapi import HTTPException, Response

from cemcast.errors import InputError
from cemcast.plant.starting.cements import Answers, Cement, cements_in, changes_for
from cemcast.plant.starting.draft import Draft, Preview
from cemcast.records.columns import CATEGORIES, IDENTITY, strength
from cemcast.records.labels import label
from cemcast.records.parsing.dates import FORMATS
from cemcast.records.parsing.headers import LONG_FORM, TIME_OF_DAY
from cemcast.records.quantities import RESULTS
from cemcast.settings import FILE_NAME, IGNORE, load_settings
from cemcast.settings.editing import Place
from cemcast.web.forms import Done, Form, changes, journal_change, start_run
from cemcast.web.visits import AnyVisiting, Visit, plant_router
from cemcast.wording import capital
from cemcast.workspace.folder import APP_FOLDER
from cemcast.workspace.logbook import plain_text
from cemcast.workspace.setup import is_demo, move_demo_aside

router = plant_router()

LISTS = {
    "encoding": {
        "": "UTF-8, or a workbook",
        "cp1252": "Western Europe, Americas (cp1252)",
        "cp1250": "Central Europe (cp1250)",
        "cp1254": "Turkish (cp1254)",
        "cp1251": "Cyrillic (cp1251)",
        "cp1256": "Arabic (cp1256)",
        "gb18030": "Chinese (gb18030)",
        "utf-16": "Unicode text (UTF-16)",
    },
    "date_format": {
        "": "As the file shows",
        FORMATS["dmy"]: "Day, month, year",
        FORMATS["mdy"]: "Month, day, year",
        FORMATS["ymd"]: "Year, month, day",
    },
    "decimal": {"": "As the file shows", ".": "Point: 52.5", ",": "Comma: 52,5"},
}
_COLUMNS = [
    *IDENTITY,
    TIME_OF_DAY,
    *CATEGORIES,
    *map(strength, (1, 2, 3, 7, 14, 28, 56, 90)),
    *(f"residue_{size}" for size in (32, 45, 63, 75, 90, 200)),
    *RESULTS,
    *LONG_FORM,
]


@router.get("/start")
def welcome(visit: AnyVisiting) -> Response:
    return visit.page("start.html", title="Welcome to cemcast", file=_draft(visit).file)


@changes(router, "/start/file", upload=True, before_set_up=True)
def take_file(visit: Visit, form: Form) -> Done:
    file = form.file("file")
    _draft(visit).take(file.filename or "", file.file)
    return Done(to=visit.url("start/columns"))


@changes(router, "/start/demo", before_set_up=True)
def open_demo(visit: Visit, form: Form) -> Done:
    _draft(visit)
    return start_run(visit, "Making the demo", "demo")


@changes(router, "/start/over")
def leave_demo(visit: Visit, form: Form) -> Done:
    visit.plant.runs.require_idle()
    if not is_demo(visit.plant.root):
        raise InputError("Only a demo can be put aside.")
    move_demo_aside(visit.plant.root)
    return Done("The demo has moved to a folder beside this one.", visit.url("start"))


@router.get("/start/columns")
def columns(visit: AnyVisiting) -> Response:
    draft = _draft_with_file(visit)
    preview = draft.preview()
    return visit.page(
        "start_columns.html",
        title="Check what was recognised",
        draft=draft,
        preview=preview,
        today=visit.plant.as_of or date.today(),
        lists=LISTS,
        meanings=_meanings(preview),
    )


@changes(router, "/start/columns", before_set_up=True)
def correct_columns(visit: Visit, form: Form) -> Done:
    """Only the choices that differ from what was shown are the person's own."""
    draft = _unchanged_draft(visit, form)
    reading: dict[str, Any] = {n: form.text(n) for n in [*LISTS, "product"] if form.text(n)}
    chosen = {
        header: form.text(f"column-{number}")
        for number, header in enumerate(form.typed.get("header", []))
        if form.text(f"column-{number}") != form.text(f"shown-{number}")
    }
    if by_hand := draft.reading.get("columns", {}) | chosen:
        reading["columns"] = by_hand
    if reading != draft.reading:
        draft.read_as(reading)
        return Done("The file was read again. Check it, and then continue.")
    draft.propose()
    return Done(to=visit.url("start/cements"))


@router.get("/start/cements")
def cements(visit: AnyVisiting) -> Response:
    draft = _draft_with_file(visit)
    found = _cements(visit, draft)
    return visit.page("start_cements.html", title="Confirm each cement", draft=draft, cements=found)


@changes(router, "/start/cements", before_set_up=True)
def begin(visit: Visit, form: Form) -> Done:
    draft, confirmed = _unchanged_draft(visit, form), dict[Place, Any]()
    for number, cement in enumerate(_cements(visit, draft)):
        confirmed |= changes_for(cement, _answers(form, number, cement))
    file = draft.file and draft.file.name
    draft.adopt(visit.plant.root, plain_text(form.text("plant")), confirmed)
    journal_change(visit, f"Set the plant up from {file}.")
    return start_run(visit, "The first run", "run")


def _draft(visit: Visit) -> Draft:
    if visit.plant.is_set_up:
        raise HTTPException(303, headers={"Location": visit.url()})
    return Draft(visit.plant.root / APP_FOLDER / "draft", visit.plant.as_of)


def _draft_with_file(visit: Visit) -> Draft:
    if not (draft := _draft(visit)).file:
        raise HTTPException(303, headers={"Location": visit.url("start")})
    return draft


def _unchanged_draft(visit: Visit, form: Form) -> Draft:
    if visit.plant.is_set_up or (draft := _draft(visit)).version != form.text("version"):
        raise InputError("Nothing was saved, since somebody else has changed this meanwhile.")
    return draft


def _meanings(preview: Preview) -> dict[str, str]:
    found = (column.read_as for column in preview.columns if column.read_as)
    words = {name: capital(label(name).replace("_", " ")) for name in [*_COLUMNS, *found]}
    return {IGNORE: ""} | words | {IGNORE: "Not read", "product": "Cement"}


def _cements(visit: Visit, draft: Draft) -> list[Cement]:
    if not (draft.folder / FILE_NAME).exists():
        raise HTTPException(303, headers={"Location": visit.url("start/columns")})
    return cements_in(load_settings(draft.folder / FILE_NAME), draft.as_of)


def _answers(form: Form, number: int, cement: Cement) -> Answers:
    def figure(name: str, what: str, column: str = strength(28)) -> float | None:
        return form.value(f"{name}-{number}", f"{cement.name}, {what}", column)

    levers = {}
    for column in cement.levers:
        if form.text(f"{column}-{number}"):
            ends = "lowest", "highest"
            low, high = (figure(f"{column}-{end}", label(column), column) for end in ends)
            step = form.number(f"{column}-step-{number}", f"{cement.name}, {label(column)}")
            if None in (low, high, step):
                raise InputError(f"{cement.name}, {label(column)}: fill in all three figures.")
            levers[column] = {"range": [low, high], "step": step}
    limit, target = figure("lowest", "lower limit"), figure("target", "target")
    return Answers(form.text(f"class-{number}"), limit, target, levers)
