"""Models: how good a cement's forecasts have been, each verdict, and which model is in use."""

from datetime import timedelta
from urllib.parse import quote

from fastapi import Response

from cemcast.errors import InputError
from cemcast.plant.product import ProductView
from cemcast.reports.accuracy import KEY_TO_TERMS, accuracy
from cemcast.reports.page import Table
from cemcast.reports.plant.morning import product_state
from cemcast.web.forms import Done, Form, changes, start_run
from cemcast.web.queries import once_for, page_of, product_of
from cemcast.web.visits import Visit, Visiting, plant_router

router = plant_router()


@router.get("/models")
def models(visit: Visiting) -> Response:
    product, mlflow = product_of(visit), visit.site.links.get("MLflow")
    name = quote(visit.look.registry.name(product.name))
    return visit.page(
        "models.html",
        title="Models",
        product=product,
        page=page_of(visit, product.history.decisions[::-1]),
        accuracy=once_for(visit, product, _accuracy),
        key_to_terms=KEY_TO_TERMS,
        state=product_state,
        in_mlflow=mlflow and f"{mlflow.rstrip('/')}/#/models/{name}",
        prefect=visit.site.links.get("Prefect"),
    )


@changes(router, "/models/approve")
def approve(visit: Visit, form: Form) -> Done:
    product = visit.product(form.text("product"))
    won = product.history.awaiting
    _require_as_seen(visit, form, won.version if won else None)
    return start_run(visit, "Approving a new model", "approve", f"--product={product.name}")


@changes(router, "/models/roll-back")
def roll_back(visit: Visit, form: Form) -> Done:
    product = visit.product(form.text("product"))
    _require_as_seen(visit, form, product.history.champion or 0)
    return start_run(
        visit, "Going back to an earlier model", "rollback", f"--product={product.name}"
    )


def _accuracy(product: ProductView) -> tuple[str, Table]:
    return accuracy(product.last_year_scored)


def _require_as_seen(visit: Visit, form: Form, version: int | None) -> None:
    """A person decides on the version that they saw, which a run under way could replace."""
    with visit.plant.writing(timedelta(seconds=2)):
        if form.text("version") != str(version):
            raise InputError("The models have changed since you opened this page. Look again.")
