"""A provisional forecaster for a cement that has too few results for a model of its own."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.forecast.aims import levers_of
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.known import known_records
from cemcast.forecast.models.borrowed import Borrowed
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.training import LINE, ModelChoice, Trainer
from cemcast.learning.cores import serial_algebra
from cemcast.records.products import strength_class
from cemcast.records.timeline import known_by
from cemcast.settings import Settings, product_key

LATEST = 100  # samples that say what a lender is like
MOST_APART = 10.0  # standard deviations; one column that differs by more counts no further
WIDER, WEIGHT = 1.2, 15  # the lender's ranges to start with, and the errors that they count for


def choose_lender(
    records: pd.DataFrame,
    product: str,
    models: Mapping[str, Forecaster],
    as_of: date,
    settings: Settings,
) -> str | None:
    """The product's `like`, or the most similar product, among those with a model of their own.

    There is none until the product has a strength at an age that a lender's model knows.
    """
    own = known_records(records, product, as_of, settings.delays).dropna(axis=1, how="all")
    able = [
        name
        for name, model in models.items()
        if not model.is_provisional and own.columns.isin(model.layout.strengths).any()
    ]
    if (like := like_of(records, product, settings)) in able:
        return like

    def distance(name: str) -> float:
        columns = own.columns.intersection(models[name].layout.numbers)
        theirs = known_records(records, name, as_of, settings.delays).reindex(columns=columns)
        latest = theirs.astype(float).tail(LATEST)
        apart = (own[columns].astype(float).median() - latest.median()).abs()
        return float(
            (apart / latest.std().clip(1e-9)).fillna(MOST_APART).clip(upper=MOST_APART).mean()
        )

    return min(able, key=distance, default=None)


def like_of(records: pd.DataFrame, product: str, settings: Settings) -> str | None:
    """The product that the settings say this one is like, under its name in the records."""
    if (like := settings.product(product).like) is None:
        return None
    others = [str(name) for name in records["product"].unique() if name != product]
    for name in others:
        if product_key(settings.product_name(name)) == product_key(settings.product_name(like)):
            return name
    raise InputError(
        f'cemcast.toml says that {product} is like "{like}", which is no other product in the '
        f"records. {suggest(like, others)}"
    )


def borrow(
    records: pd.DataFrame, product: str, lender: Forecaster, as_of: date, settings: Settings
) -> Forecaster:
    """The lender's model, for a product from whose results it has learned nothing."""
    if not isinstance(lender.model, Hybrid):  # it has no slopes to lend, so fit the cautious line
        trainer = Trainer.of(known_by(records, as_of, settings.delays), lender.product, settings)
        with serial_algebra():
            lender = trainer.finish(ModelChoice(LINE))
    assert isinstance(lender.model, Hybrid)
    hybrid = Hybrid(lender.model.backbone, lender.model.boosters)
    first = known_records(records, product, as_of, settings.delays)["sampled_at"].min().date()
    stages = tuple(sorted(set(settings.product(product).stages or lender.stages)))
    scale = WIDER * np.interp(stages, lender.stages, lender.ranges.scale)
    said = f"A provisional model, borrowed from {lender.product} until one of its own does better."
    if (like := like_of(records, product, settings)) not in (None, lender.product):
        said += f" {like} has no model of its own to lend."
    return Forecaster(
        product,
        stages,
        first - timedelta(days=1),
        said,
        {},
        lender.layout,
        Borrowed(lender.product, hybrid, _expected_ratio(product, lender, settings)),
        {},
        replace(lender.ranges, stages=stages, scale=scale, weight=np.full(len(stages), WEIGHT)),
        lender.read(records).assumptions.experience,
        levers_of(product, settings),
    )


def _expected_ratio(product: str, lender: Forecaster, settings: Settings) -> float:
    """The new cement's strength over the lender's, going by its target or else by the classes."""
    usual, own, theirs = lender.layout.usual, *map(strength_class, (product, lender.product))
    by_class = usual + own - theirs if own and theirs and settings.target_age == 28 else usual
    return float(np.clip((settings.product(product).target or by_class) / usual, 0.3, 3))
