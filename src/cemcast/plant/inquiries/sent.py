"""The forecasts of analyses that a person has sent in a file, or a program as rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cemcast.errors import InputError
from cemcast.plant.asking import Answer, forecasts_of
from cemcast.plant.stored import StoredPlant
from cemcast.workspace.analyses import UNNAMED, read_analyses, sent_analyses


def forecasts_of_file(
    plant: StoredPlant,
    path: str | Path,
    moves: Mapping[str, float],
    product: str | None = None,
    encoding: str | None = None,
) -> Answer:
    """The forecasts of a file's analyses. `product` is theirs if the file names none."""
    if not str(path).strip():
        raise InputError("FILE is empty. Name a file of analyses, or leave it out.")
    if not plant.records_of:
        raise InputError(f"The plant has no records by {plant.day}. Give a later day with --as-of.")
    made, only = _cements(plant)
    given = read_analyses(path, plant.store, plant.day, product or only, encoding)
    rows = given.rows[given.rows["product"] == product] if product else given.rows
    if rows.empty:
        raise InputError(f"{path}: it has no row of {product}. Leave out --product.")
    if rows["product"].eq(UNNAMED).all() and made:
        raise InputError(
            f"{path}: it names no product. Add a column for that, or say which with --product: "
            f"{', '.join(made)}."
        )
    answer = forecasts_of(plant, rows, moves)
    return Answer(answer.rows, (*given.notes, *answer.notes))


def forecasts_of_rows(
    plant: StoredPlant, rows: Sequence[Mapping[str, Any]], product: str | None = None
) -> Answer:
    """Rows that name no product are of `product`, or else of the plant's only one."""
    if not any(value is not None for row in rows for value in row.values()):
        raise InputError("The rows are empty. Give each one's analyses, such as blaine and so3.")
    made, only = _cements(plant)
    given = sent_analyses(rows, plant.store, plant.day, product or only)
    if given.rows["product"].eq(UNNAMED).any():
        raise InputError(f"Give each row its product, which is one of: {', '.join(made)}.")
    answer = forecasts_of(plant, given.rows, {})
    return Answer(answer.rows, (*given.notes, *answer.notes))


def _cements(plant: StoredPlant) -> tuple[list[str], str | None]:
    """The cements that the plant makes, and the one that needs no naming if it makes no other."""
    made = [name for name in plant.records_of if not plant.settings.product(name).reference]
    return made, made[0] if len(made) == 1 else None
