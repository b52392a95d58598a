"""What the rules ask about a few samples: how recent they are, their mill, and their names."""

from datetime import date, timedelta
from typing import Any

import pandas as pd

from cemcast.plant.concerns.concern import NEWS_DAYS
from cemcast.plant.view import PlantView
from cemcast.wording import chance, day, mill_name

OLDEST_NEWS = timedelta(days=35)


def is_news(days: pd.Series, plant: PlantView) -> pd.Series:
    """Mark what came in the last week, or in a break between runs that ended in that week."""
    week_ago = plant.as_of - timedelta(days=NEWS_DAYS)
    last_look = max((seen for seen in plant.record.days if seen <= week_ago), default=week_ago)
    return days > pd.Timestamp(max(last_look, plant.as_of - OLDEST_NEWS))


def mill_of(samples: pd.DataFrame) -> str:
    """The mill that ground them all, if one did."""
    mills = samples["mill"].unique()
    return str(mills[0]) if len(mills) == 1 else ""


def sample_name(row: Any, today: date) -> str:
    origin = f" from {mill_name(row['mill'])}" if row["mill"] else ""
    return f"sample {row['sample_id']} of {day(row['sampled_at'], today)}{origin}"


def odds(risk: float) -> str:
    """A chance in words that a chat service won't take for a link."""
    return chance(risk).replace(">", "over ").replace("<", "under ")
