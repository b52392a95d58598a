"""The `cemcast.toml` that `init` writes: short, commented, and for the user to correct."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from cemcast.records.checks.screening import screen
from cemcast.records.products import designation, other_standard
from cemcast.records.stages import stages_of
from cemcast.settings import IGNORE, Settings, Source
from cemcast.settings.editing import as_written

MIN_RESULTS = 10  # fewer say little about where a plant steers
BAND_SDS = 2

# Gives further lines for a product, from the records and its name.
type MoreLines = Callable[[pd.DataFrame, str], list[str]]


def propose_settings(
    records: pd.DataFrame,
    source: Source,
    mapping: Mapping[str, str],
    ignored: Iterable[str],
    more: MoreLines | None = None,
) -> str:
    """Settings for a source, from its first records and the headers that were and weren't read."""
    lines = ["# This plant's settings. docs/engineering/settings.md describes them all.", ""]
    lines += _source(source, mapping, ignored)
    screened = screen(records, {})
    for product in sorted(records["product"].unique()):
        lines += ["", *_product(screened[screened["product"] == product], product)]
        lines += more(records, product) if more else []
    return "\n".join(lines) + "\n"


def _source(source: Source, mapping: Mapping[str, str], ignored: Iterable[str]) -> list[str]:
    given = source.model_dump(exclude_unset=True, exclude_none=True)
    tables = {name: given.pop(name, {}) for name in ("units", "sheets", "files", "columns")}
    tables["columns"] = {**mapping, **tables["columns"]}
    lines = ["[[source]]", *(_line(name, value) for name, value in given.items())]
    if "product" not in {*mapping.values(), *given}:
        lines.append('# product = "CEM I 42.5 R"  # names the cement')
    for name, table in tables.items():
        if table:
            lines += ["", f"[source.{name}]", *(_line(*pair) for pair in table.items())]
    if unread := [header for header in ignored if header not in tables["columns"]]:
        lines.append("# Not read. To use one, remove its # and name its column:")
        lines += [f"# {_line(header, IGNORE)}" for header in unread]
    return lines


def _product(records: pd.DataFrame, name: str) -> list[str]:
    settings = Settings()
    lines = [f"[products.{as_written(name)}]"]
    results = records.reindex(columns=["sampled_at", settings.target]).dropna()
    last_year = results["sampled_at"] > results["sampled_at"].max() - pd.Timedelta(days=365)
    recent = results.loc[last_year, settings.target]
    if len(recent) >= MIN_RESULTS:
        stages = list(stages_of(records, name, settings))
        lines.append(f"{_line('stages', stages)}  # the ages in days at which to forecast")
        lines += _steering(recent)
    else:
        lines.append("# There are too few results to propose these. Enter your own, in MPa:")
        lines += ["# target = 55.0", "# band = [51.0, 59.0]"]
    return lines + _specification(name)


def _specification(name: str) -> list[str]:
    """EN 197-1's limits follow from the name, so they stay out of the file and can't go stale."""
    cement = designation(name)
    lower = cement.strength if cement else 42.5
    if cement and cement.is_cem:
        return [
            "# EN 197-1's limits for the class and type in the name apply. To replace one:",
            f"# spec.28.lower = {lower}",
            "# Likewise upper, single_lower and single_upper, other ages and results: spec.so3",
        ]
    if standard := other_standard(name):
        return [
            f"{_line('standard', standard)}  # going by the name. Enter its limits:",
            f"# spec.28.lower = {lower}  # MPa, for each result",
            "# Likewise upper, other ages and results: spec.3.lower, spec.so3.upper",
        ]
    return [
        f"# spec.28.lower = {lower}  # the characteristic strength that is specified",
        "# Likewise upper, single_lower and single_upper, other ages and results: spec.so3",
        '# standard = "ASTM C150"  # under any but EN 197-1, the limits hold for each result',
    ]


def _steering(results: pd.Series) -> list[str]:
    """The lines for a target and a band, from results clipped so that no failed batch counts."""
    middle = results.median()
    reach = max(1.5 * (results.quantile(0.9) - results.quantile(0.1)), 1.0)
    usual = results.clip(middle - reach, middle + reach)
    target, half = float(usual.mean()), max(BAND_SDS * float(usual.std()), 1.0)
    band = [round(target - half, 1), round(target + half, 1)]
    return [
        f"{_line('target', round(target, 1))}  # MPa: the mean of the last year's results",
        f"{_line('band', band)}  # ± {BAND_SDS} SD; risk is the chance of ending outside it",
    ]


def _line(name: str, value: Any) -> str:
    key = name if name.isascii() and name.isidentifier() else as_written(name)
    return f"{key} = {as_written(value)}"
