"""The shell that every page shares: one file that opens offline, prints and reads on a phone.

A page is a list of blocks. A string is a paragraph, and a list of plots is laid side by side.
Everything is escaped, so users' text stays text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cemcast import __version__
from cemcast.wording import count

if TYPE_CHECKING:
    from cemcast.reports.plots import Plot

BLANK = "–"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Note:
    """A paragraph that must not be missed, such as a caveat."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Tiles:
    """A few headline figures, each under its label."""

    figures: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """A frame under its own column names, without its index, cut off after `limit` rows.

    `formats` gives a column a format such as ".0%"; other fractions get `digits` decimals, or
    three significant digits if those would hide them. `strong` holds the positions of bold rows.
    """

    frame: pd.DataFrame
    caption: str = ""
    digits: int = 2
    formats: Mapping[str, str] = field(default_factory=dict)
    strong: Sequence[int] = ()
    limit: int = 200

    @property
    def numeric(self) -> list[bool]:
        return [kind.kind in "iuf" for kind in self.frame.dtypes]

    @property
    def rows(self) -> list[list[str]]:
        formats = [self.formats.get(name) for name in self.frame.columns]
        return [
            [show(value, spec, self.digits) for value, spec in zip(row, formats, strict=True)]
            for row in self.frame.head(self.limit).itertuples(index=False, name=None)
        ]

    @property
    def text(self) -> str:
        """The same cells for a terminal, with plain hyphens that scripts can read."""
        lines = pd.DataFrame(self.rows, columns=self.frame.columns).to_string(index=False)
        return lines.replace("−", "-").replace(BLANK, "-")


@dataclass(frozen=True)
class Folded:
    """Detail that stays closed until the reader asks for it."""

    summary: str
    blocks: Sequence[Block]


type Block = str | Heading | Note | Bullets | Tiles | Table | Folded | Plot | Sequence[Plot]


def show(value: Any, spec: str | None = None, digits: int = 2) -> str:
    """One cell as a reader wants it."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return BLANK
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral) and spec is None:
        return str(value)
    number = float(value)
    hidden = 1e-12 < abs(number) < 10**-digits
    spec = spec or (".3g" if hidden else f"z.{digits}f")
    return format(number, spec).replace("-", "−")


def render_page(title: str, blocks: Sequence[Block], subtitle: str = "") -> str:
    """A whole HTML document."""
    return render_template("page.html", title=title, subtitle=subtitle, blocks=blocks)


def render_template(name: str, /, **context: Any) -> str:
    """Fill in a template, for a page that needs more than blocks."""
    return TEMPLATES.get_template(name).render(context)


TEMPLATES = Environment(
    loader=PackageLoader("cemcast.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(show=show, count=count, kind=lambda block: type(block).__name__)
TEMPLATES.globals.update(version=__version__)
