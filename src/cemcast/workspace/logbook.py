"""What a person gives for the journal, checked against the plant and made into an entry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.columns import KEY, strength, value_columns
from cemcast.records.joining import mills_as_spelt_in
from cemcast.records.labels import label
from cemcast.records.parsing.headers import recognise
from cemcast.records.parsing.set_points import parse_set_points
from cemcast.records.parsing.vocabulary import fold
from cemcast.settings import Lever
from cemcast.wording import listing
from cemcast.workspace.kept.journal import (
    Acceptance,
    Approval,
    Deed,
    Entry,
    EventKind,
    PlantEvent,
    ResultWithdrawal,
    Rollback,
    SettingsChange,
    Undoing,
    Withdrawal,
)
from cemcast.workspace.ledger.notes import SAMPLES
from cemcast.workspace.store import Store

WITHDRAWAL = "withdrawal"
KINDS = [*map(str, EventKind), WITHDRAWAL]
MOST_CHARACTERS = 2000
# Dates further from the plant's records than these are taken for slips.
FARTHEST = timedelta(days=366)
WITHDRAWN_AHEAD = timedelta(days=31)
_SYNONYMS = {"withdraw": WITHDRAWAL, "withdrawn": WITHDRAWAL, "calibration": EventKind.LAB}
_INSTEAD_OF_UNDOING = {
    Approval: "`cemcast rollback` goes back to the model before it",
    Acceptance: "Correct the lab's sheet, and the records follow",
    Rollback: "A new model takes over when it wins",
    SettingsChange: "Change the settings again",
    Deed: "It only notes what was done",
    Undoing: "Log the first entry again",
}


@dataclass(frozen=True)
class Draft:
    """An entry as it was typed."""

    text: str
    first: date | None = None
    until: date | None = None
    kind: str | None = None
    product: str | None = None
    mill: str | None = None
    set_points: Sequence[str] = ()
    sample: str | None = None
    result: str | None = None


def entry_from(draft: Draft, store: Store, day: date) -> PlantEvent | Withdrawal | ResultWithdrawal:
    """The entry that a draft stands for on a day. Whatever fits no part of the plant is refused."""
    kind, text = _kind(draft), plain_text(draft.text)
    if not text:
        raise InputError('Say what happened, as in `cemcast log "New batch of sand"`.')
    product = None if draft.product is None else store.product_called(draft.product)
    if _is_of_one_result(draft):
        return _result_withdrawal(draft, text, product, store, day)
    first = draft.first or day
    _check_dates(first, draft.until, store.records, day)
    if kind == WITHDRAWAL:
        return _withdrawal(draft, text, product, day)
    mill = None if draft.mill is None else _mill(draft.mill, store.records)
    points = parse_set_points(draft.set_points, store.records.columns, store.settings)
    if points and product is None:
        product = _only_product(store, mill, first)
    if kind == EventKind.TRIAL:
        _check_trial(draft, points, levers_on(product, store))
    event = PlantEvent(day=day, text=text, kind=EventKind(kind), date=first, until=draft.until)
    return event.model_copy(update={"product": product, "mill": mill, "set_points": points})


def levers_on(product: str | None, store: Store) -> dict[str, Lever]:
    """A product's levers, or those of all, by their names in lower case."""
    settings = store.settings.following(store.former_products)
    products = [settings.product(product)] if product else settings.products.values()
    return {name.strip().casefold(): own for aims in products for name, own in aims.levers.items()}


def undoing(number: int, text: str, store: Store, day: date) -> Undoing:
    """The entry that takes an earlier one back."""
    journal = store.journal
    if (mistaken := journal.numbered.get(number)) is None:
        raise InputError(f"--undo: the journal has no entry {number}. `cemcast log` lists them.")
    if number in journal.undone:
        raise InputError(
            f"--undo: entry {journal.undone[number].number} has undone entry {number} already."
        )
    if remedy := _INSTEAD_OF_UNDOING.get(type(mistaken)):
        raise InputError(f"--undo: entry {number} is not one that can be undone. {remedy}.")
    text = plain_text(text) or "It was a mistake."
    return Undoing(day=day, text=text, product=mistaken.product, undoes=number)


def can_be_undone(entry: Entry) -> bool:
    return type(entry) not in _INSTEAD_OF_UNDOING


def plain_text(text: str) -> str:
    """A person's words on one line, without what a terminal would take for an instruction."""
    words = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split()
    if len(plain := " ".join(words)) > MOST_CHARACTERS:
        raise InputError(f"The text has over {MOST_CHARACTERS:,} characters. Shorten it.")
    return plain


def _kind(draft: Draft) -> str:
    kinds = {fold(kind): kind for kind in KINDS} | _SYNONYMS
    usual = EventKind.SET_POINT if draft.set_points else EventKind.NOTE
    given = draft.kind or (WITHDRAWAL if _is_of_one_result(draft) else usual)
    if (kind := kinds.get(fold(given))) is None:
        raise InputError(f'--kind: "{given}" is unknown. {suggest(given.casefold(), KINDS)}')
    if _is_of_one_result(draft) and kind != WITHDRAWAL:
        raise InputError("--sample and --result name a result to withdraw. Leave out --kind.")
    if kind == EventKind.SET_POINT and not draft.set_points:
        raise InputError("A set point needs its value. Add it, as in --set blaine=420.")
    if draft.set_points and (kind == WITHDRAWAL or EventKind(kind).is_of_the_lab):
        raise InputError(f'--set: an entry of the kind "{kind}" sets nothing. Log each by itself.')
    return kind


def _check_dates(first: date, until: date | None, records: pd.DataFrame, day: date) -> None:
    if until and until < first:
        raise InputError(f"--until: {until} is before {first}. Give the first day with --date.")
    if (last := until or first) > day + FARTHEST:
        raise InputError(f"{last} is more than a year after {day}. Check the year.")
    earliest = records["sampled_at"].min().date() if len(records) else day
    if first < earliest - FARTHEST:
        raise InputError(
            f"--date: {first} is more than a year before the records begin, on {earliest}. "
            "Check the year."
        )


def _check_trial(draft: Draft, points: dict[str, float], levers: Mapping[str, Lever]) -> None:
    """A trial with a value is read into its lever's effect, so it must be one that can be."""
    tried = {column: lever for column in points if (lever := levers.get(column.casefold()))}
    if levers and not points:
        raise InputError(
            f"A trial needs the value that is tried, as in --set {next(iter(levers))}=VALUE. Log "
            "any other experiment as a note."
        )
    if tried and len(points) > 1:
        raise InputError(
            "--set: a trial moves one lever, or the effects can't be told apart. Try each on days "
            "of its own."
        )
    if tried and draft.until is None:
        raise InputError("A trial needs its last day, after which the mill goes back. Add --until.")
    for column, lever in tried.items():
        if lever.range and not lever.range[0] <= points[column] <= lever.range[1]:
            raise InputError(
                "--set: {}={:g} is outside that lever's range, {:g} to {:g}. Check the value, or "
                "widen the range in cemcast.toml.".format(column, points[column], *lever.range)
            )


def _withdrawal(draft: Draft, text: str, product: str | None, day: date) -> Withdrawal:
    if not (draft.first and draft.until):
        raise InputError(
            "A withdrawal needs --date and --until: the first and the last day on which the "
            "faulty tests were made, whenever their samples were taken. For one result, give "
            "--sample and --result."
        )
    if draft.mill is not None:
        raise InputError("--mill: a withdrawal is of the lab's tests, for all mills. Leave it out.")
    if draft.until > day + WITHDRAWN_AHEAD:
        raise InputError(
            f"--until: tests can be withdrawn up to {day + WITHDRAWN_AHEAD}. Give an earlier day, "
            "and log another period if the fault lasts."
        )
    return Withdrawal(day=day, text=text, product=product, date=draft.first, until=draft.until)


def _is_of_one_result(draft: Draft) -> bool:
    return draft.sample is not None or draft.result is not None


def _result_withdrawal(
    draft: Draft, text: str, product: str | None, store: Store, day: date
) -> ResultWithdrawal:
    if not (draft.sample and draft.result) or draft.until or draft.mill:
        raise InputError(
            "To withdraw one result, give --sample and --result, as in --sample 1042 --result 28d, "
            "and neither --until nor --mill."
        )
    samples = store.views[SAMPLES].table
    sample = _sample(samples, draft.sample, product, draft.first)
    numbers = sample.dropna(axis=1).select_dtypes(float)
    column = _result(draft.result, value_columns(numbers), draft.sample)
    earlier = store.withdrawn.entries.merge(sample[KEY].assign(column=column))["number"]
    if len(earlier):
        raise InputError(f"Entry {earlier.iloc[0]} has withdrawn that {label(column)} already.")
    named = dict(sample[KEY].iloc[0])
    return ResultWithdrawal(day=day, text=text, column=column, value=sample[column].item(), **named)


def _sample(samples: pd.DataFrame, id_: str, product: str | None, day: date | None) -> pd.DataFrame:
    named = samples[samples["sample_id"] == id_.strip()]
    named = named[named["product"] == product] if product else named
    named = named[named["sampled_at"] == pd.Timestamp(day)] if day else named
    if named.empty:
        which = (f" of {product}" if product else "") + (f" taken on {day}" if day else "")
        raise InputError(f'--sample: there is no sample "{id_}"{which}. Check its number.')
    if len(named) > 1:
        which = listing([f"{s.product} of {s.sampled_at:%Y-%m-%d}" for s in named.itertuples()])
        raise InputError(f'--sample: "{id_}" names {which}. Say which, with --date or --product.')
    return named


def _result(given: str, columns: list[str], sample: str) -> str:
    """A result by its column, by a header that is read as it, or by a strength's age."""
    age, meaning = given.strip().removesuffix("d"), recognise(given)
    for column in given, age.isdecimal() and strength(int(age)), meaning and meaning.column:
        if column in columns:
            return str(column)
    raise InputError(f'--result: sample {sample} has no "{given}". {suggest(given, columns)}')


def _mill(given: str, records: pd.DataFrame) -> str:
    mills = sorted(records["mill"].dropna().unique()) if "mill" in records else []
    if not mills:
        raise InputError("--mill: the records name no mill. Leave it out.")
    if (mill := mills_as_spelt_in(records, pd.Series([given])).item()) in mills:
        return str(mill)
    raise InputError(f'--mill: there is no mill "{given}". {suggest(given, mills)}')


def _only_product(store: Store, mill: str | None, day: date) -> str | None:
    """A set point is one product's, which needs no naming if the plant or mill makes no other."""
    records = store.records[store.records["mill"] == mill] if mill else store.records
    lately = records["sampled_at"] >= min(records["sampled_at"].max(), pd.Timestamp(day)) - FARTHEST
    made = sorted(records.loc[lately, "product"].unique())
    made = [name for name in made if not store.settings.product(name).reference]
    if len(made) > 1:
        raise InputError(f"Say which product is set so, with --product: {', '.join(made)}.")
    return made[0] if made else None
