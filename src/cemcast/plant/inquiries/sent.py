"""The forecasts of rows that a program has sent."""

from collections.abc import Mapping, Sequence
from typing import Any

from cemcast.errors import InputError
from cemcast.plant.asking import Answer, forecasts_of
from cemcast.plant.stored import StoredPlant
from cemcast.workspace.analyses import UNNAMED, sent_analyses


def forecasts_of_rows(
    plant: StoredPlant, rows: Sequence[Mapping[str, Any]], product: str | None = None
) -> Answer:
    """Rows that name no product are of `product`, or else of the plant's only one."""
    if not any(value is not None for row in rows for value in row.values()):
        raise InputError("The rows are empty. Give each one's analyses, such as blaine and so3.")
    made = [name for name in plant.records_of if not plant.settings.product(name).reference]
    only = made[0] if len(made) == 1 else None
    given = sent_analyses(rows, plant.store, plant.day, product or only)
    if given.rows["product"].eq(UNNAMED).any():
        raise InputError(f"Give each row its product, which is one of: {', '.join(made)}.")
    answer = forecasts_of(plant, given.rows, {})
    return Answer(answer.rows, (*given.notes, *answer.notes))
