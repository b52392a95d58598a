"""The HTTP interface for programs. It reads and forecasts, and stores nothing."""

import json
from datetime import date
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response, Security
from fastapi.security import HTTPBearer

from cemcast.plant import asking
from cemcast.plant.inquiries.sent import forecasts_of_rows
from cemcast.plant.status import plant_status
from cemcast.plant.steering import require_advice, rows_of
from cemcast.web.access.gate import API
from cemcast.web.api import shapes
from cemcast.web.plants import Look
from cemcast.web.visits import site_of

MOST_ROWS = 5000
NOTES = "Cemcast-Notes"

# The gate checks the token. This only says so in the schema.
_BEARER = HTTPBearer(auto_error=False, description="The value of CEMCAST_APP_TOKEN.")
router = APIRouter(
    prefix=API.rstrip("/"),
    dependencies=[Security(_BEARER)],
    responses={code: {"model": shapes.Refusal} for code in (401, 404, 422)},
)


def _look(
    request: Request,
    plant: Annotated[str | None, Query(description="Needed if the app serves several.")] = None,
) -> Look:
    plants = site_of(request).plants
    slug = next(iter(plants)) if plant is None and len(plants) == 1 else plant
    if slug is None or slug not in plants:
        raise HTTPException(404 if plant else 422, f"Add ?plant= and one of: {', '.join(plants)}.")
    return plants[slug].look()


Looking = Annotated[Look, Depends(_look)]


def _product(
    look: Looking, product: Annotated[str | None, Query(description="All by default.")] = None
) -> str | None:
    return None if product is None else look.view.stored.store.product_called(product)


OneProduct = Annotated[str | None, Depends(_product)]


@router.get("/status", response_model=shapes.Status)
def status(look: Looking) -> Response:
    """The verdict, the concerns, and each product's records and model, as `status --json` gives."""
    state = plant_status(look.view, look.assessment, look.registry.name)
    return Response(json.dumps(state, default=str), media_type="application/json")


@router.get("/forecasts", response_model=list[shapes.Forecast])
def forecasts(look: Looking, product: OneProduct) -> Response:
    """The latest forecast of each sample that is still curing."""
    answer = asking.curing_forecasts(look.view).of(product)
    return _rows(answer.rows, answer.notes)


@router.get("/advice", response_model=list[shapes.SetPoint])
def advice(look: Looking, product: OneProduct) -> Response:
    """Today's set points, with a row for each mill and lever."""
    require_advice(look.view)
    return _rows(_of(rows_of(look.view), product))


@router.get("/records", response_model=list[shapes.Sample])
def records(
    look: Looking,
    product: OneProduct,
    first: Annotated[date | None, Query(alias="from", description="Sampled on or after.")] = None,
    last: Annotated[date | None, Query(alias="to", description="Sampled on or before.")] = None,
) -> Response:
    """The stored records, with a row for each sample."""
    rows = _of(look.view.records, product)
    days = rows["sampled_at"].dt.date
    return _rows(rows[days.between(first or date.min, last or date.max)])


@router.post("/forecast", response_model=list[shapes.Forecast])
def forecast(
    look: Looking,
    product: OneProduct,
    rows: Annotated[
        list[dict[str, float | int | str | None]],
        Body(min_length=1, max_length=MOST_ROWS, examples=[[{"blaine": 410, "so3": 2.9}]]),
    ],
) -> Response:
    """Forecast analyses that are given in cemcast's column names and units.

    The header `Cemcast-Notes` holds a JSON list of sentences on anything that was left out.
    """
    answer = forecasts_of_rows(look.view.stored, rows, product)
    return _rows(answer.rows, answer.notes)


def _of(rows: pd.DataFrame, product: str | None) -> pd.DataFrame:
    return rows[rows["product"] == product] if product else rows


def _rows(table: pd.DataFrame, notes: tuple[str, ...] = ()) -> Response:
    """A list of objects, in which a day is YYYY-MM-DD and what is missing is null."""
    days: dict[str, Any] = {
        name: table[name].dt.strftime("%Y-%m-%d") for name in table.select_dtypes("datetime")
    }
    text = table.assign(**days).to_json(orient="records", force_ascii=False)
    headers = {NOTES: json.dumps([note[:300] for note in notes[:10]])} if notes else None
    return Response(text, headers=headers, media_type="application/json")
