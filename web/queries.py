"""What an address asks for: a cement, a sample, a page of a long list, or a form's fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from starlette.datastructures import FormData

from cemcast.errors import InputError
from cemcast.plant.product import ProductView
from cemcast.web.forms import Form
from cemcast.web.plants import Look
from cemcast.web.visits import Visit

ROWS = 30  # on a page


@dataclass(frozen=True)
class Page:
    """Some rows of a long list, with the addresses of the pages beside it."""

    rows: Sequence[Any]
    first: int
    total: int
    before: str | None
    after: str | None

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        """These rows as a part of the table that they were taken from."""
        return table[self.first - 1 :][: len(self.rows)]


def query_of(visit: Visit) -> Form:
    """The fields of a form that changes nothing, and so is sent in the address."""
    return Form(FormData(list(visit.request.query_params.items())))


def product_of(visit: Visit) -> ProductView:
    """The cement that is asked for, or else the plant's first."""
    if name := query_of(visit).text("product"):
        return visit.product(name)
    if not visit.view.products:
        raise InputError("No sample has been read yet. Start a run on the screen Today.")
    return visit.view.products[0]


def once_for[T](visit: Visit, product: ProductView, make: Callable[[ProductView], T]) -> T:
    """`make(product)`, worked out once for as long as the plant stands so."""
    return visit.look.once(_made, make, product.name)


def _made[T](look: Look, make: Callable[[ProductView], T], name: str) -> T:
    return make(next(product for product in look.view.products if product.name == name))


def sample_url(visit: Visit, row: Mapping[str, Any], **more: Any) -> str:
    day = f"{row['sampled_at']:%Y-%m-%d}"
    return visit.url("cement/sample", product=row["product"], day=day, id=row["sample_id"], **more)


def page_of(visit: Visit, rows: pd.DataFrame | Sequence[Any]) -> Page:
    """The page that is asked for, or the last. A table's rows become mappings, None if blank."""
    asked, pages = query_of(visit).text("page"), max((len(rows) - 1) // ROWS + 1, 1)
    number = min(max(int(asked[:9]), 1), pages) if asked.isdecimal() else 1
    shown = rows[(start := (number - 1) * ROWS) : start + ROWS]
    if isinstance(shown, pd.DataFrame):
        shown = shown.astype(object).where(shown.notna(), None).to_dict("records")

    def address(page: int) -> str | None:
        url = visit.request.url.include_query_params(page=page)
        return f"?{url.query}#list" if 1 <= page <= pages else None

    return Page(shown, start + 1, len(rows), address(number - 1), address(number + 1))
