"""What if: the forecast of a lever that is moved, or of an analysis that is typed or pasted."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from fastapi import Response

from cemcast.errors import InputError
from cemcast.plant.asking import Answer
from cemcast.plant.inquiries.what_if import WhatIf
from cemcast.records.labels import label
from cemcast.reports.accuracy import using
from cemcast.reports.periodic.report import named
from cemcast.reports.plant.charts.sample import Scale
from cemcast.reports.plant.curing import early
from cemcast.reports.plant.margin import rough
from cemcast.web.forms import Form
from cemcast.web.queries import once_for, product_of, query_of
from cemcast.web.visits import Visiting, plant_router
from cemcast.wording import capital, mill_name

router = plant_router()

WAYS = {"lever": "Change a lever", "typing": "Type an analysis", "pasting": "Paste analyses"}
MOST_PASTED = 8000  # characters, which an address can carry
_VALUE = "set."  # before a column, in a field's name


@router.get("/what-if")
def what_if(visit: Visiting) -> Response:
    product, query = product_of(visit), query_of(visit)
    way = query.text("by") if query.text("by") in WAYS else "lever"
    has_model = visit.view.product_days[product.name].champion is not None
    ask = once_for(visit, product, WhatIf)
    answer = refusal = scale = None
    try:
        answer = _answer(ask, way, query) if has_model else None
    except InputError as error:
        refusal = str(error)
    if answer:
        ends = answer.rows.filter(["lower", "upper", "unchanged"])
        scale = Scale.around(ends, product.name, visit.view.settings)
    return visit.page(
        "what_if.html",
        title="What if",
        product=product,
        ways=WAYS,
        way=way,
        query=query,
        has_model=has_model,
        levers=ask.levers,
        inputs=ask.inputs,
        latest=_rows(ask.latest),
        rows=_rows(answer.rows) if answer else [],
        notes=answer.notes if answer else (),
        refusal=refusal,
        scale=scale,
        most_pasted=MOST_PASTED,
        prefix=_VALUE,
        named=named,
        mill_name=mill_name,
        using=using,
        early=early,
        rough=rough,
    )


def _answer(ask: WhatIf, way: str, query: Form) -> Answer | None:
    if way == "lever":
        return ask.moved(_values(query, ask.levers))
    if way == "typing":
        values = _values(query, ask.inputs)
        return ask.typed(values, query.text("mill") or None) if values else None
    text = str(query.data.get("pasted", ""))  # with any blank cell at its start
    if len(text) > MOST_PASTED:
        raise InputError(f"That is over {MOST_PASTED:,} characters. Paste fewer rows.")
    if len(text.strip().splitlines()) == 1:
        raise InputError("Paste the sheet's header row too, with each analysis in a row below it.")
    return ask.pasted(text) if text.strip() else None


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    texts = table.reindex(columns=["mill", "outside"]).astype(object).fillna("")
    return table.assign(**texts).to_dict("records")


def _values(query: Form, columns: Iterable[str]) -> dict[str, float]:
    typed = {c: query.value(_VALUE + c, capital(label(c)), c) for c in columns}
    return {column: value for column, value in typed.items() if value is not None}
