"""A forecaster as a folder: one JSON file, and each booster in its library's format. No pickle."""

import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from cemcast.learning.learners import Booster

FILE_NAME = "forecaster.json"


def save(value: Any, folder: Path) -> None:
    """Write nested dataclasses of arrays, dates, boosters and plain values."""
    numbers = count(1)

    def encode(item: Any) -> Any:
        if isinstance(item, Booster):
            name = f"{item.learner}-{next(numbers)}"
            item.save(folder / name)
            return {"$": "Booster", "learner": item.learner, "name": name}
        if isinstance(item, np.ndarray):
            layout = {"shape": item.shape, "dtype": item.dtype.name}
            return {"$": "array", **layout, "values": item.ravel().tolist()}
        if is_dataclass(item):
            return {"$": type(item).__name__} | {
                f.name: getattr(item, f.name) for f in fields(item)
            }
        return {"$": "date", "day": item.isoformat()}

    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILE_NAME).write_text(json.dumps(value, default=encode), encoding="utf-8")


def load(folder: Path, classes: Iterable[type]) -> Any:
    """Read what `save` wrote, building no class but the given ones."""
    by_name = {kind.__name__: kind for kind in classes}

    def decode(item: dict[str, Any]) -> Any:
        if not isinstance(kind := item.get("$"), str):
            return item
        if kind == "Booster":
            return Booster.load(item["learner"], folder / item["name"])
        if kind == "array":
            return np.array(item["values"], dtype=item["dtype"]).reshape(item["shape"])
        if kind == "date":
            return date.fromisoformat(item["day"])
        given = {k: tuple(v) if isinstance(v, list) else v for k, v in item.items() if k != "$"}
        return by_name[kind](**given)

    return json.loads((folder / FILE_NAME).read_text(encoding="utf-8"), object_hook=decode)
