"""Whether a new model is due for a product, and what stands in its way."""

import json
from collections.abc import Mapping
from datetime import date, timedelta
from hashlib import sha256

import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.promotion.gate import why_wait, window
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.readiness import readiness
from cemcast.records.columns import ORDER, value_columns
from cemcast.records.timeline import age_of, known_by, known_on
from cemcast.settings import Settings

RETRAIN_EVERY = timedelta(days=7)


def labelled_hash(records: pd.DataFrame, product: str, settings: Settings) -> str:
    """A fingerprint of all that a candidate learns from: samples with a result, and settings."""
    has_result = records.reindex(columns=[settings.target]).notna().to_numpy()[:, 0]
    rows = records[has_result & (records["product"] == product)].sort_values(ORDER)
    table = {name: rows[name] for name in ORDER}
    for column in sorted(value_columns(rows.columns)):
        early = age_of(column, settings.delays) < settings.target_age
        if (early or column == settings.target) and rows[column].notna().any():
            table |= {column: rows[column], f"{column} on": known_on(rows, column, settings.delays)}
    shaping = settings.model_dump(include={"target_age", "recipe", "seed", "inputs"})
    stages = sorted(set(settings.product(product).stages or settings.stages or ()))
    digest = sha256(json.dumps([shaping, stages, list(table)], sort_keys=True).encode())
    digest.update(pd.util.hash_pandas_object(pd.DataFrame(table), index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]


def retrain_reason(
    records: pd.DataFrame,
    history: History,
    alerts: Mapping[str, date],
    known_through: date | None,
    as_of: date,
    settings: Settings,
) -> str | None:
    """Why a candidate is due today, if one is.

    `alerts` has the day of each alert by its id, and `known_through` is None without a champion.
    """
    unjudged = _alert_after(history.of_kind(Kind.PROMOTED, Kind.WON, Kind.REFUSED), alerts, as_of)
    if known_through is None or not history.candidates:
        reason = "there is no model yet"
    elif alert := _alert_after(history.candidates, alerts, as_of):
        reason = f"the alert of {alert}"
    elif unjudged and not must_wait(records, history, known_through, as_of, settings):
        reason = f"enough results are in to answer the alert of {unjudged}"
    elif as_of - history.candidates[-1].day >= RETRAIN_EVERY:
        reason = "a week has passed"
    else:
        return None
    return None if obstacle(records, history, as_of, settings) else reason


def obstacle(
    records: pd.DataFrame, history: History, as_of: date, settings: Settings
) -> str | None:
    """Why no candidate can be made today, as a clause about the product; None if one can."""
    if settings.product(history.product).reference:
        return "it is the lab's reference cement, which is never forecast"
    ready = readiness(records, history.product, as_of, settings)
    if ready.state == "collecting":
        more = ready.needed - ready.labelled
        return (
            f"it has {ready.labelled} of the {ready.needed} results at {settings.target_age} days "
            f"that a first model needs, so {more} more {'is' if more == 1 else 'are'} needed"
        )
    known = known_by(records[records["product"] == history.product], as_of, settings.delays)
    if ready.state == "dormant":
        return f"it is dormant, with no sample since {known['sampled_at'].max().date()}"
    data = labelled_hash(known, history.product, settings)
    tried = [d.version for d in history.candidates if d.data_hash == data]
    if tried and not history.loss:
        return f"no result has come in since version {tried[-1]}"
    return None


def must_wait(
    records: pd.DataFrame,
    history: History,
    known_through: date | None,
    as_of: date,
    settings: Settings,
) -> str | None:
    """The verdict's words if any candidate of today must be `waiting`, however good it is."""
    if known_through is None:
        return None
    return why_wait(len(window(records, history, known_through, as_of, settings)))


def _alert_after(verdicts: list[Decision], alerts: Mapping[str, date], as_of: date) -> date | None:
    """The day of the latest alert that was raised after all these verdicts, even the same day."""
    seen = {id_ for verdict in verdicts for id_ in verdict.alerts}
    since = max((verdict.day for verdict in verdicts), default=date.min)
    days = (day for id_, day in alerts.items() if id_ not in seen and since <= day <= as_of)
    return max(days, default=None)
