"""Refuses columns that are mapped wrongly: flexural strength, or an input made from the result."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import strength, strength_age, strength_ages
from cemcast.records.parsing.fields import Field
from cemcast.records.parsing.headers import FLEXURAL, recognise
from cemcast.records.products import strength_class
from cemcast.records.timeline import age_of, due_on
from cemcast.settings import Settings

MAX_FLEXURAL = 13.0  # MPa
MIN_RESULTS = 3  # one or two may be really weak, and must then be seen


def refuse_flexural(rows: pd.DataFrame, fields: Mapping[str, Field], settings: Settings) -> None:
    """Refuse a sheet in which a product's compressive strengths are the size of flexural ones."""
    strengths = list(strength_ages(rows))
    if not strengths:
        return
    low = rows.groupby("product")[strengths].quantile(0.8).stack().dropna()
    for (product, column), level in dict(low).items():
        if level >= MAX_FLEXURAL:
            continue
        own, field = rows[rows["product"] == product], fields[column]
        # One column holds one test, so beside an ordinary product this is a weak one.
        may_be_weak = low.xs(column, level=1).max() >= MAX_FLEXURAL and not strength_class(product)
        if reason := _why_flexural(own, column, product, settings, may_be_weak):
            raise InputError(
                f"{field.place}, row {own[column].first_valid_index()}: the results of {product} "
                f"are near {own[column].median():.0f} MPa, {reason}. That looks like flexural "
                "strength, not compressive. Under [source.columns] in cemcast.toml, set "
                f'"{field.header}" = "ignore" and map the compressive column to "{column}". '
                f'If it really is so weak, set its target under [products."{product}"].'
            )


def _why_flexural(
    rows: pd.DataFrame, column: str, product: str, settings: Settings, may_be_weak: bool
) -> str | None:
    age, results = strength_age(column) or 0, rows[column]
    other = rows.get(f"{FLEXURAL}{age}d")
    if other is not None and (other / results).median() > 2:
        return "far below those headed as flexural"
    if may_be_weak or results.count() < MIN_RESULTS:
        return None
    if age >= 28:
        own = settings.product(product)
        masonry = re.search(r"(?i)\b(MC|N?HL)(?![a-z])|masonry|albañil|maçonner|Mauer", product)
        if (masonry and not strength_class(product)) or (own.target or np.inf) < 2 * MAX_FLEXURAL:
            return None
        return f"far too low at {age} days" if results.std() < MAX_FLEXURAL / 2 else None
    share = (results / rows.get(strength(28), np.nan)).dropna()
    if age >= 2 and len(share) >= MIN_RESULTS and share.median() < (0.25 if age >= 7 else 0.12):
        return "far too low beside the 28-day ones"
    return None


def refuse_leaks(records: pd.DataFrame, fields: Mapping[str, Field], settings: Settings) -> None:
    """Refuse an input mapped by hand that can only have been made from the result."""
    for column, field in fields.items():
        usual = recognise(field.header)
        by_hand = column in settings.inputs or (
            field.is_by_hand and field.quantity and not (usual and usual.column == column)
        )
        is_input = age_of(column, settings.delays) < settings.target_age
        if by_hand and is_input and (reason := _why_leak(records, column, settings)):
            raise InputError(
                f"{field.place}: {reason}, so it would give the answer away in training and be "
                f'missing in a forecast. In cemcast.toml, set "{field.header}" = "ignore" under '
                "[source.columns], and remove it from [inputs]."
            )


def _why_leak(records: pd.DataFrame, column: str, settings: Settings) -> str | None:
    result, days = records[settings.target], settings.target_age
    filled, tested = records[column].notna(), result.notna()
    due = due_on(records, age_of(column, settings.delays)) < records["sampled_at"].max()
    if (filled & tested).sum() >= 5 and not (filled & ~tested).any():
        # Judged by the latest results, so that a test which stopped long ago isn't refused.
        share = filled[tested].tail(20).mean()
        waiting = (due & ~tested).sum()
        by_chance = waiting < MIN_RESULTS or (1 - share) ** waiting >= 0.001
        if not by_chance and filled[tested].tail(3).any():
            return f"it is blank until the {days}-day result arrives"
    values = records[column]
    if values.dtype.kind != "f":
        return None
    made = [result]
    earlier = [c for c, age in strength_ages(records).items() if age < days and c != column]
    for early in (records[c] for c in earlier):
        made += [result / early, early / result, result - early]
    if any(_moves_with(values, formula) for formula in made):
        return f"it is calculated from the {days}-day result"
    return None


def _moves_with(one: pd.Series, other: pd.Series) -> bool:
    pair = pd.concat([one, other], axis=1).dropna().to_numpy()
    varies = len(pair) >= 20 and pair.std(axis=0).min() > 1e-9
    return varies and abs(np.corrcoef(pair.T)[0, 1]) > 0.998
