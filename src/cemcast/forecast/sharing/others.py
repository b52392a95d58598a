"""The other products that a product's training looks at, and the slopes that they can lend."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import SampleArrays, thin
from cemcast.forecast.models.backbone import Backbone, fit_backbone
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.records.checks.screening import screen
from cemcast.settings import Settings

MOST_TRIED = 3  # other products: those sampled on the most days lately
HISTORY, LATELY = 730, 180  # days
MOST_TO_FIT = 400  # samples for another product's backbone
MORE_TO_LEND = 2  # times as many results as the borrower has


def other_products(
    known: pd.DataFrame, product: str, settings: Settings
) -> dict[str, SampleArrays]:
    """The recent samples of the products that could tell this one the most."""
    last = known.loc[known["product"] == product, "sampled_at"].max()
    recent = known[known["sampled_at"] > last - pd.Timedelta(days=HISTORY)]
    results = recent.groupby("product")[settings.target].count()
    lately = recent[recent["sampled_at"] > last - pd.Timedelta(days=LATELY)]
    days = (
        lately.groupby("product")["sampled_at"]
        .nunique()
        .sort_values(ascending=False, kind="stable")
    )
    names = [
        name
        for name in days.index
        if name != product
        and results[name] >= MIN_LABELLED
        and not settings.product(name).reference
    ]
    tables = {
        name: screen(known_records(recent, name, None, settings.delays), settings.delays)
        for name in names[:MOST_TRIED]
    }
    return {n: SampleArrays.of(own, ColumnLayout.of(own, settings)) for n, own in tables.items()}


def backbone_of(other: SampleArrays) -> Backbone:
    return fit_backbone(other[thin(other.training_rows(), MOST_TO_FIT)])


def lent_slopes(training: SampleArrays, others: Mapping[str, SampleArrays]) -> list[np.ndarray]:
    """The slopes of each product that has far more results, as `fit_backbone` takes them."""
    ours, lent = training.layout, []
    for other in others.values():
        if min(len(other.training_rows()), MOST_TO_FIT) < MORE_TO_LEND * len(training):
            continue
        backbone, theirs = backbone_of(other), other.layout
        shares = backbone.slopes / np.outer(backbone.mean, backbone.scaler.scale)
        table = pd.DataFrame(shares, theirs.ages, _names(theirs))
        lent.append(table.reindex(index=ours.ages, columns=_names(ours)).fillna(0).to_numpy())
    return lent


def _names(layout: ColumnLayout) -> list[str]:
    return [f"{column} {level}" for column, level in zip(layout.inputs, layout.levels, strict=True)]
