"""A forecaster as a folder of plain files, with no pickle.

`forecaster.json` holds everything but the boosters, which are in their libraries' own formats.
`manifest.json` holds the format number and each other file's digest. A folder without a manifest
is in format 1. Format 2 added fields at the ends of two classes, and a forecaster of format 1
gets their defaults.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from cemcast.errors import DamagedFileError, InputError
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.models.backbone import Backbone
from cemcast.forecast.models.borrowed import Borrowed
from cemcast.forecast.models.hybrid import Hybrid, WeightedBooster
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.level.sibling import Sibling
from cemcast.forecast.models.published import PublishedModel, StageBlend
from cemcast.forecast.models.rules import LineRule
from cemcast.forecast.ranges import Ranges
from cemcast.learning.filling import Scaler
from cemcast.learning.learners import Booster

FORMAT = 2
CONTENTS, MANIFEST = "forecaster.json", "manifest.json"
_REMEDY = "Restore it from a backup, or train a new model."


def _stored_names(forecaster: type) -> dict[str, tuple[type, str]]:
    """For each stored name its class, and the stored names of that class's fields in their order.

    Classes and fields can be renamed freely. Any change to the text here is a new format.
    """
    return {
        "Forecaster": (
            forecaster,
            "product stages trained_through description params layout model rules ranges "
            "experience levers",
        ),
        "Layout": (ColumnLayout, "inputs levels ages delays usual"),
        "Hybrid": (Hybrid, "backbone members offsets sibling"),
        "Sibling": (Sibling, "product layout backbone scale spread lookback coupling"),
        "Borrowed": (Borrowed, "lender hybrid ratio"),
        "Experience": (Experience, "spans strengths mills"),
        "Member": (WeightedBooster, "age weight booster"),
        "Backbone": (Backbone, "scaler mean slopes covariance"),
        "Scaler": (Scaler, "centre scale low high covariance"),
        "Staged": (PublishedModel, "scaler blends"),
        "Blend": (StageBlend, "stage columns weights boosters"),
        "Line": (LineRule, "mean covariance"),
        "Ranges": (Ranges, "stages scale weight"),
    }


def save(forecaster: Any, folder: Path) -> None:
    """Write a forecaster's files, and then their manifest."""
    names = {kind: (name, keys) for name, (kind, keys) in _stored_names(type(forecaster)).items()}
    boosters: list[Path] = []

    def encode(item: Any) -> dict[str, Any]:
        if isinstance(item, Booster):
            name = f"{item.learner}-{len(boosters) + 1}"
            item.save(folder / name)
            boosters.extend(folder.glob(f"{name}.*"))
            return {"$": "Booster", "learner": item.learner, "name": name}
        if isinstance(item, np.ndarray):
            layout = {"shape": item.shape, "dtype": item.dtype.name}
            return {"$": "array", **layout, "values": item.ravel().tolist()}
        if isinstance(item, date):
            return {"$": "date", "day": item.isoformat()}
        name, keys = names[type(item)]
        values = [getattr(item, field.name) for field in fields(item)]
        return {"$": name, **dict(zip(keys.split(), values, strict=True))}

    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONTENTS).write_text(json.dumps(forecaster, default=encode), encoding="utf-8")
    digests = {path.name: _digest(path) for path in [folder / CONTENTS, *boosters]}
    manifest = json.dumps({"format": FORMAT, "sha256": digests})
    (folder / MANIFEST).write_text(manifest, encoding="utf-8")


def load(forecaster: type, folder: Path) -> Any:
    """Build a forecaster of this class from its folder, or raise `DamagedFileError`."""
    # XGBoost crashes the process on some cut files and CatBoost accepts some, so check them first.
    check = _check_manifest if (folder / MANIFEST).exists() else _check_endings
    check(folder)
    classes = _stored_names(forecaster)

    def decode(item: dict[str, Any]) -> Any:
        if not isinstance(name := item.get("$"), str):
            return item
        if name == "Booster":
            return _load_booster(item["learner"], folder / item["name"])
        if name == "array":
            return np.array(item["values"], dtype=item["dtype"]).reshape(item["shape"])
        if name == "date":
            return date.fromisoformat(item["day"])
        kind, keys = classes[name]
        values = [item[key] for key in keys.split() if key in item]
        return kind(*(tuple(value) if isinstance(value, list) else value for value in values))

    with _reading(folder / CONTENTS):
        loaded = json.loads((folder / CONTENTS).read_bytes(), object_hook=decode)
    if not isinstance(loaded, forecaster):
        raise DamagedFileError(folder / CONTENTS, _REMEDY)
    return loaded


def _check_manifest(folder: Path) -> None:
    with _reading(folder / MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"The model in {folder} has format {manifest['format']}, and this version of "
                f"cemcast reads formats up to {FORMAT}. Upgrade cemcast."
            )
        digests = dict(manifest["sha256"])
    for name, digest in digests.items():
        if not (folder / name).is_file() or _digest(folder / name) != digest:
            raise DamagedFileError(folder / name, _REMEDY)


def _check_endings(folder: Path) -> None:
    """Without digests, a booster's file can still be told to be complete."""
    for path in folder.glob("*.cbm"):
        data = path.read_bytes()  # four bytes of name, four of length, and the model
        if len(data) != 8 + int.from_bytes(data[4:8], "little"):
            raise DamagedFileError(path, _REMEDY)
    for path in folder.glob("*.ubj"):
        ending = path.read_bytes()[-30:]  # one object, whose last entry is XGBoost's version
        if b"version[" not in ending or not ending.endswith(b"}"):
            raise DamagedFileError(path, _REMEDY)


def _load_booster(learner: Any, stem: Path) -> Booster:
    from catboost import CatBoostError

    usual = stem.with_suffix(".cbm" if learner == "catboost" else ".ubj")
    with _reading(next(stem.parent.glob(f"{stem.name}.*"), usual), CatBoostError):
        return Booster.load(learner, stem)


@contextmanager
def _reading(path: Path, library_error: type[Exception] = ValueError) -> Iterator[None]:
    """Turn the errors that a missing or garbled file causes into one that names the file."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError, library_error) as error:
        raise DamagedFileError(path, _REMEDY) from error


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
