"""Concerns about the lab's sheets: questions, suspect values, late results and corrections."""

from collections.abc import Iterator

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.risks import held_to
from cemcast.plant.concerns.concern import NEWS_DAYS, Concern, Level, Topic
from cemcast.plant.concerns.samples import OLDEST_NEWS, is_news, mill_of, sample_name
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView
from cemcast.records.columns import KEY, strength_age
from cemcast.records.labels import label
from cemcast.records.timeline import due_on
from cemcast.wording import count, day, listing

GRACE_DAYS = 4  # for a result to be typed in
MOST_NAMED = 3


def questions(plant: PlantView) -> Iterator[Concern]:
    for text in dict.fromkeys(plant.questions):
        yield Concern(Level.WATCH, Topic.QUESTION, "A question on the records", text, cause=text)


def undated_rows(plant: PlantView) -> Iterator[Concern]:
    found = plant.findings
    rows = found[(found["column"] == "sampled_at") & found["sampled_at"].isna()]
    if len(rows):
        named = [
            f"{row.place}{row.value and f' ({row.value})'} has {row.problem}."
            for row in rows[::-1][:MOST_NAMED].itertuples()
        ]
        if len(rows) > MOST_NAMED:
            named.append(f"So it is with {count(len(rows) - MOST_NAMED, 'more row')}.")
        text = " ".join(named)
        title = f"{count(len(rows), 'row')} left out for a bad date"
        yield Concern(Level.WATCH, Topic.SUSPECT, title, text, cause="dates", section="cells")


def suspect_values(plant: PlantView) -> Iterator[Concern]:
    first = pd.Timestamp(plant.as_of) - pd.Timedelta(days=plant.settings.target_age + NEWS_DAYS)
    if news := int((pd.to_datetime(plant.findings["sampled_at"]) > first).sum()):
        values = count(news, "suspect lab value")
        yield Concern(
            Level.NOTE, Topic.SUSPECT, values, f"Recent samples have {values}.", section="cells"
        )


def overdue(product: ProductView) -> Iterator[Concern]:
    """These have left the list of curing samples without a result."""
    plant, age = product.plant, product.plant.settings.target_age
    due = due_on(product.records, age)
    waited = (pd.Timestamp(plant.as_of) - due).dt.days - GRACE_DAYS
    blank = ~product.records.index.isin(product.results(age).index)
    blank &= ~plant.journal.withdraws(product.name, due)
    late = product.records[blank & waited.between(0, NEWS_DAYS - 1)]
    if len(late) and plant.journal.result_withdrawals:
        late = late[~plant.stored.store.withdrawn.marks(late, plant.settings.target)]
    if len(late):
        text = f"The {age}-day result is overdue for sample {listing(list(late['sample_id']))}."
        yield Concern(
            Level.NOTE, Topic.OVERDUE, "Result overdue", text, product.name, mill_of(late)
        )


def corrections(product: ProductView) -> Iterator[Concern]:
    """A corrected strength is told as what it is, and watched if it now misses a limit."""
    plant, changes = product.plant, product.plant.corrections
    changes = changes[(changes["product"] == product.name) & is_news(changes["date"], plant)]
    ages = changes["column"].map(strength_age)
    values = pd.to_numeric(changes["after"], errors="coerce")
    changes = changes.assign(age=ages, value=values)[ages.notna() & values.notna()]
    changes = changes.merge(product.records[[*KEY, "mill"]])
    if changes.empty:
        return
    by_age = changes.groupby("age")["value"]
    margins = pd.concat(
        limits.margin(own, held_to(product.requirements, int(age))) for age, own in by_age
    )
    fails = bool((margins < 0).any())
    row = changes.loc[margins.idxmin()] if fails else changes.iloc[-1]
    is_old = (plant.as_of - row["sampled_at"].date()).days - row["age"] > OLDEST_NEWS.days
    before = f"from {row['before']} " if row["before"] else ""
    text = (
        f"The {label(row['column'])} of {sample_name(row, plant.as_of)} was corrected "
        f"{before}to {row['after']} MPa on {day(row['date'], plant.as_of)}"
    )
    text += ", and now misses its limit." if fails else "."
    if len(changes) > 1:
        text += f" `cemcast records --changes` lists {count(len(changes) - 1, 'other')}."
    level = Level.WATCH if fails and is_old else Level.NOTE
    since = changes["date"].min().date()
    yield Concern(level, Topic.CORRECTION, "Result corrected", text, product.name, since=since)
