"""Settings: each cement's aims, limits, levers and prices, written to `cemcast.toml`."""

import re
from contextlib import suppress
from dataclasses import dataclass

from fastapi import Response
from starlette.datastructures import FormData

from cemcast.conformity.requirements import requirements
from cemcast.errors import InputError
from cemcast.plant.changing.configuring import (
    change_settings,
    since_edited_by_hand,
    written_settings,
)
from cemcast.plant.inquiries.what_if import settable
from cemcast.plant.view import PlantView
from cemcast.records.columns import strength, strength_age, strength_ages
from cemcast.reports.periodic.report import named
from cemcast.settings import SPECIFIED, Limits, Settings
from cemcast.settings.editing import Place, value_at
from cemcast.web.forms import Done, Form, changes
from cemcast.web.queries import query_of
from cemcast.web.setting_fields import SHOWN, Field, fields_in
from cemcast.web.visits import Visit, Visiting, plant_router
from cemcast.workspace.logbook import plain_text

router = plant_router()


@dataclass(frozen=True)
class Shown:
    """A field's texts. `clash` says that somebody else changed it while this person did."""

    field: Field
    texts: dict[str, str]
    clash: bool


@router.get("/settings")
def settings(visit: Visiting) -> Response:
    """This works without the view, since a wrong setting may be why there is none."""
    workspace, view = visit.plant.workspace(), None
    with suppress(InputError):
        view = visit.view
    given, written = workspace.settings, written_settings(workspace)
    tables = _tables(given, view)
    name = plain_text(query_of(visit).text("product")) or next(iter(tables), "")
    table = tables.get(name) or given.product_name(name)
    notice = visit.session.notice
    typed = notice.typed if notice and notice.refused_form else {}
    refused = Form(FormData([(key, text) for key, texts in typed.items() for text in texts]))
    earlier = {}
    with suppress(InputError):
        earlier = {field.place: field for field in fields_in(refused)}

    def setting(*place: str) -> Shown:
        """After a refusal, only what the person had changed comes back as they typed it."""
        now, then = Field(place, value_at(written, place)), earlier.get(place)
        if then and then.is_changed_in(refused):
            return Shown(now, {n: refused.text(n) for n in now.texts}, then.value != now.value)
        return Shown(now, now.texts, False)

    asked = requirements(name, view.settings if view else given)
    levers = list(given.product(table).levers)
    inputs = settable(view) if view else []
    return visit.page(
        "settings.html",
        title="Settings",
        names=list(dict.fromkeys([*tables, *filter(None, [name])])),
        name=name,
        table=("products", table),
        age=given.target_age,
        setting=setting,
        shown=SHOWN,
        by_hand=since_edited_by_hand(workspace),
        asked=asked,
        limited={c: str(strength_age(c) or c) for c in _limited(asked.columns, given, view)},
        usual={(own.column, own.setting): own.value for own in asked.all if not own.own},
        sides=list(Limits.model_fields),
        levers=levers,
        others={c: named(c) for c in inputs if c not in map(str.casefold, levers)},
        named=named,
    )


@changes(router, "/settings")
def save(visit: Visit, form: Form) -> Done:
    changed = [field for field in fields_in(form) if field.is_changed_in(form)]
    removed = [field.place for field in changed if field.kind == "removal"]
    changed = [field for field in changed if field.place[:-1] not in removed]
    values: dict[Place, object] = {field.place: field.typed_in(form) for field in changed}
    values |= _new_lever(form)
    seen = dict.fromkeys(values) | {field.place: field.value for field in changed}
    entry = change_settings(visit.plant.workspace_for_entry(), values, seen)
    return Done(f"Saved: {entry.text}" if entry else "Nothing had changed, so nothing was saved.")


def _new_lever(form: Form) -> dict[Place, object]:
    column, step = form.text("input"), form.number("step", "Largest move in a day")
    given = [column, form.text("low"), form.text("high")]
    if not any(given) and step is None:
        return {}
    if not all(given):
        raise InputError("A new lever needs its input, and the lowest and highest value to set.")
    ends = [form.value("low", "Lowest", column), form.value("high", "Highest", column)]
    lever = "products", form.text("product"), "levers", column
    return {(*lever, "range"): ends, (*lever, "step"): step}


def _tables(given: Settings, view: PlantView | None) -> dict[str, str]:
    """By cement, its table in the file. One that was renamed may have its former name's."""
    tables = {}
    for name in [*(p.name for p in view.products), *view.readiness] if view else ():
        former = view.stored.store.former_products.get(name, []) if view else []
        own = (given.product_name(n) for n in (name, *former))
        tables[name] = next((n for n in own if n in given.products), name)
    return tables | {name: name for name in given.products if name not in tables.values()}


def _limited(limited: list[str], given: Settings, view: PlantView | None) -> list[str]:
    """The results that have a limit, or that the lab reports and so could have one."""
    reported = list(view.records) if view else []
    ages = sorted({*strength_ages([*reported, *limited]).values(), given.target_age}, reverse=True)
    others = [c for c in reported if c in SPECIFIED or re.fullmatch(r"residue_\d+", c)]
    return list(dict.fromkeys([*map(strength, ages), *limited, *others]))
