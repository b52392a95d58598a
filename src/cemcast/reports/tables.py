"""A plant as tidy tables for Power BI, whose names and columns are the same at every plant."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any

import pandas as pd

from cemcast.advice.following import moves_in
from cemcast.conformity.requirements import requirements
from cemcast.conformity.risks import early_ages
from cemcast.conformity.samples import without_slipped_strengths
from cemcast.drift.episodes import Check
from cemcast.plant.asking import issued_forecasts
from cemcast.plant.view import PlantView
from cemcast.records.columns import CATEGORIES, KEY, strength_age, strength_ages, value_columns
from cemcast.records.labels import label, unit
from cemcast.records.repeats import pair_repeats
from cemcast.records.timeline import known_on
from cemcast.workspace.kept.journal import PlantEvent
from cemcast.workspace.told.advised import is_last_of_day, load_advised

# New columns go at the end, so that a query which names or counts them keeps working.
COLUMNS = {
    "plant": "plant as_of last_run target_age",
    "products": "product state standard target band_lower band_upper model_key",
    "samples": "sample_key product sampled_at sample_id cast_at mill sample_type repeat_of",
    "results": "sample_key age strength tested_on known_on suspect",
    "analyses": "sample_key input name value unit text known_on",
    "forecasts": "sample_key age issue issued_on stage forecast lower upper risk actual "
    "model_key outside provisional last_of_stage latest",
    "models": "model_key product version trained_on verdict in_use detail",
    "limits": "product input name age side applies_to value unit source from_memory",
    "concerns": "concern spell level kind product mill since opened_on closed_on text",
    "alerts": "alert product kind inputs direction since opened_on closed_on text",
    "journal": "entry kind day who written_at date until product mill text concern note "
    "model_key undoes undone_by",
    "set_points": "entry input name value unit",
    "advice": "issued_on product mill lever now advised expected lower upper saving co2_saving "
    "basis last_of_day",
    "moves": "product mill lever since last_advised start advised fate ended",
}
_WHOLE = {"age", "stage", "undoes", "undone_by"}  # a blank among them would make the rest decimals

Rows = Iterable[Mapping[str, Any]]


def plant_tables(view: PlantView) -> dict[str, pd.DataFrame]:
    """Each table by its name, with all its columns even if it has no rows. No model is loaded."""
    records = view.records.assign(sample_key=_sample_keys(view.records))
    advised = load_advised(view.stored.workspace, view.stored.store)
    tables: dict[str, pd.DataFrame | Rows] = {
        "plant": _plant(view),
        "products": _products(view),
        "samples": _samples(records),
        "results": _stacked(_results(records, view)),
        "analyses": _stacked(_analyses(records, view)),
        "forecasts": _stacked(_forecasts(records, view)),
        "models": _models(view),
        "limits": _limits(view),
        "concerns": _concerns(view),
        "alerts": _alerts(view),
        "journal": _journal(view),
        "set_points": _set_points(view),
        "advice": advised.assign(last_of_day=is_last_of_day(advised)),
        "moves": map(vars, moves_in(advised)),
    }
    return {name: _shaped(rows, COLUMNS[name].split()) for name, rows in tables.items()}


def _shaped(rows: pd.DataFrame | Rows, columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows).reindex(columns=columns)
    return table.astype(dict.fromkeys(_WHOLE.intersection(columns), "Int64"))


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The tables as one, sample by sample."""
    filled = [table for table in tables if len(table)]
    return pd.concat(filled).sort_index(kind="stable") if filled else pd.DataFrame()


def _sample_keys(records: pd.DataFrame) -> list[str]:
    """Power BI joins on one column and ignores its case, which a lab's numbers may not."""
    days = records["sampled_at"].dt.strftime("%Y-%m-%d")
    names = zip(records["product"], days, records["sample_id"], strict=True)
    return [f"s{sha256(ascii(name).encode()).hexdigest()[:15]}" for name in names]


def _model_key(product: str | None, version: int | None) -> str | None:
    return f"{product}, version {version}" if version else None


def _named(column: str) -> dict[str, str]:
    return {"input": column, "name": label(column), "unit": unit(column)}


def _plant(view: PlantView) -> Rows:
    days = {"as_of": view.as_of, "last_run": view.last_run}
    yield {"plant": view.name, **days, "target_age": view.settings.target_age}


def _products(view: PlantView) -> Rows:
    for name, ready in view.readiness.items():
        aims = view.settings.product(name)
        yield {
            "product": name,
            "state": "reference" if aims.reference else ready.state,
            "standard": requirements(name, view.settings).standard,
            "target": aims.target,
            **dict(zip(("band_lower", "band_upper"), aims.band or (), strict=False)),
            "model_key": _model_key(name, view.histories[name].champion),
        }


def _samples(records: pd.DataFrame) -> pd.DataFrame:
    return records.assign(repeat_of=pair_repeats(records).dropna().map(records["sample_key"]))


def _results(records: pd.DataFrame, view: PlantView) -> Iterator[pd.DataFrame]:
    store, believed = view.stored.store, without_slipped_strengths(view.records)
    for column, age in strength_ages(records).items():
        results = records[["sample_key"]].assign(
            age=age,
            strength=records[column],
            tested_on=store.tested_on(column),
            known_on=known_on(records, column, {}),
            suspect=believed[column].isna(),
        )
        yield results.dropna(subset="strength")


def _analyses(records: pd.DataFrame, view: PlantView) -> Iterator[pd.DataFrame]:
    for column in value_columns(view.records.columns):
        if not (strength_age(column) or column in CATEGORIES):
            cells = records[column]
            given = {"value": cells.round(6)} if cells.dtype.kind == "f" else {"text": cells}
            known = known_on(records, column, view.settings.delays)
            rows = records[["sample_key"]].assign(**_named(column), **given, known_on=known)
            yield rows[cells.notna()]


def _forecasts(records: pd.DataFrame, view: PlantView) -> Iterator[pd.DataFrame]:
    """A row for each age of each forecast, if its sample is still in the records."""
    issued, believed = issued_forecasts(view.stored).rows, without_slipped_strengths(view.records)
    samples = believed.filter([*KEY, *strength_ages(believed)]).join(records["sample_key"])
    issued = issued.drop(columns="actual").merge(samples, on=KEY)
    issued["model_key"] = list(
        map(_model_key, issued["product"], issued["model_version"], strict=True)
    )
    issued["issue"] = issued.groupby("sample_key").cumcount() + 1
    shared = issued[issued.columns.intersection(COLUMNS["forecasts"].split())]
    for age in *early_ages(issued), view.settings.target_age:
        suffix = "" if age == view.settings.target_age else f"_{age}d"
        own = {name: issued[name + suffix] for name in ("forecast", "lower", "upper", "risk")}
        rows = shared.assign(**own, age=age, actual=issued.get(f"strength_{age}d"))
        rows = rows.dropna(subset="forecast")
        yield rows.assign(
            last_of_stage=~rows.duplicated(["sample_key", "stage"], keep="last"),
            latest=~rows.duplicated("sample_key", keep="last"),
        )


def _models(view: PlantView) -> Rows:
    for name, history in view.histories.items():
        for decision in history.candidates:
            yield {
                "model_key": _model_key(name, decision.version),
                "product": name,
                "version": decision.version,
                "trained_on": decision.day,
                "verdict": history.standing(decision.version),
                "in_use": decision.version == history.champion,
                "detail": decision.detail,
            }


def _limits(view: PlantView) -> Rows:
    for name in view.readiness:
        asked = requirements(name, view.settings)
        for limit in asked.all:
            yield {
                "product": name,
                **_named(limit.column),
                "age": strength_age(limit.column),
                "side": limit.side,
                "applies_to": "each result" if limit.single else "characteristic value",
                "value": limit.value,
                "source": "settings" if limit.own else asked.standard,
                "from_memory": limit.from_memory,
            }


def _concerns(view: PlantView) -> Rows:
    spells: dict[str, int] = {}
    for spell in view.record.spells:
        spells[spell.id] = spells.get(spell.id, 0) + 1
        yield {
            **vars(spell),
            "concern": spell.id,
            "spell": spells[spell.id],
            "level": spell.level,
            "opened_on": spell.raisings[0].day,
            "text": spell.text,
        }


def _alerts(view: PlantView) -> Rows:
    for episode in view.episodes:
        named: dict[str, Any] = {"alert": episode.id, "kind": episode.check, "text": episode.detail}
        if episode.check in (Check.STOPPED, Check.SILENCE):  # no value rose or fell
            named["direction"] = 0
        yield vars(episode) | named | {"inputs": " ".join(episode.columns)}


def _journal(view: PlantView) -> Rows:
    for entry in view.journal.entries:
        undoing = view.journal.undone.get(entry.number)
        yield dict(entry) | {
            "entry": entry.number,
            "written_at": entry.when.astimezone(view.settings.schedule.zone).strftime("%F %T"),
            "model_key": _model_key(entry.product, dict(entry).get("version")),
            "undone_by": undoing and undoing.number,
        }


def _set_points(view: PlantView) -> Rows:
    for entry in view.journal.entries:
        for column, value in entry.set_points.items() if isinstance(entry, PlantEvent) else ():
            yield {"entry": entry.number, **_named(column), "value": value}
