"""The forecasts on the last page, kept so that `status` need not load a model to repeat them.

They are recalled only while all that they follow from is the same.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from cemcast import __version__
from cemcast.forecast.promotion.history import History
from cemcast.plant.stored import StoredPlant
from cemcast.records.timeline import due_on
from cemcast.workspace.files import write_parquet

_BASIS, _DAY = b"cemcast.basis", b"cemcast.day"
FRESH_FOR = timedelta(days=1)  # until the next night's run is overdue


def remember(
    plant: StoredPlant,
    histories: Mapping[str, History],
    forecasts: pd.DataFrame,
    is_lab_corrected: bool,
) -> None:
    notes = {_BASIS: _basis(plant, histories), _DAY: plant.day.isoformat()}
    with suppress(OSError):  # it only saves time, and must not cost the page or the news
        write_parquet(_path(plant, is_lab_corrected), forecasts, notes)


def recall(
    plant: StoredPlant, histories: Mapping[str, History], is_lab_corrected: bool
) -> pd.DataFrame | None:
    """None if the records, the settings or a model in use have changed since, or on another day."""
    if not (due_on(plant.records, plant.settings.target_age) >= pd.Timestamp(plant.day)).any():
        return pd.DataFrame()  # nothing is curing
    path = _path(plant, is_lab_corrected)
    days = {day.isoformat().encode() for day in (plant.day, plant.day - FRESH_FOR)}
    with suppress(OSError, ValueError, KeyError):  # the models can always say it again
        notes = pq.read_schema(path).metadata
        if notes[_DAY] in days and notes[_BASIS].decode() == _basis(plant, histories):
            return pd.read_parquet(path)
    return None


def _basis(plant: StoredPlant, histories: Mapping[str, History]) -> str:
    champions = {name: history.champion for name, history in histories.items()}
    given = __version__, plant.settings.model_dump_json(), champions, list(plant.records)
    rows = pd.util.hash_pandas_object(plant.records, index=False).to_numpy()
    return sha256(repr(given).encode() + rows.tobytes()).hexdigest()


def _path(plant: StoredPlant, is_lab_corrected: bool) -> Path:
    name = "forecasts-without-lab" if is_lab_corrected else "forecasts"
    return plant.workspace.root / ".cache" / f"{name}.parquet"
