"""Whether a product's strength has changed in the cement itself, and not in the lab."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from cemcast.causes.lab import WINDOW, LabOffset, clear_steps, date_of
from cemcast.causes.readings import CEMENT, readings
from cemcast.causes.steps import Cause
from cemcast.settings import Settings
from cemcast.wording import day

TOLD_FOR = 90  # days
ODDS = 3  # to one, before the cement is named


@dataclass(frozen=True)
class CementChange:
    """A lasting step in the cement cast from `since` on, which its analysis does not explain."""

    since: date
    direction: int  # −1 if it is weaker
    evidence: str


def cement_changes(
    records: pd.DataFrame, as_of: date, settings: Settings, lab: LabOffset | None = None
) -> dict[str, CementChange]:
    """By product, the latest change that is clearly the cement's, once the lab's offset is out."""
    sound = lab.taken_out(records) if lab else records
    tests, changes = readings(sound, as_of - timedelta(WINDOW), as_of, settings), {}
    is_made = tests["kind"] == CEMENT
    for product in sorted(set(tests.loc[is_made, "product"])):
        steps = clear_steps(tests[~is_made | (tests["product"] == product)], settings, ODDS)
        lasting = [step for step in steps if step.cause is Cause.CEMENT and step.last is None]
        step = max(lasting, key=lambda step: step.first, default=None)
        if step and (since := date_of(step.first)) >= as_of - timedelta(TOLD_FOR):
            way = "fell" if step.size < 0 else "rose"
            evidence = (
                f"It is the cement and not the lab: the results {way} with the samples of "
                f"about {day(since, as_of)}, whenever they were tested."
            )
            changes[product] = CementChange(since, -1 if step.size < 0 else 1, evidence)
    return changes
