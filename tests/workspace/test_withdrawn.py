"""A period's strength tests leave the records on the day of the entry, and no earlier."""

import pandas as pd
import pytest
from labs import Lab, Plant, as_day
from pandas.testing import assert_frame_equal

from cemcast.workspace.kept.journal import Undoing, Withdrawal, add_to_journal

AGES = 2, 7, 28


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path)
    plant.pull(49, Lab(1, days=50).sheet())
    return plant


def withdraw(plant, day, first, last, **more):
    period = {"date": as_day(first), "until": as_day(last)}
    return add_to_journal(plant.root, Withdrawal(day=as_day(day), text="Press", **period, **more))


def undo(plant, day, entry):
    add_to_journal(plant.root, Undoing(day=as_day(day), text="Slip", undoes=entry.number))


def results(records):
    """Each result as its sample, product, age and the number of the day of its test."""
    return {
        (row["sample_id"], row["product"], age, (row["sampled_at"].date() - as_day(0)).days + age)
        for row in records.to_dict("records")
        for age in AGES
        if pd.notna(row[f"strength_{age}d"])
    }


@pytest.mark.parametrize("product", [None, "CEM II"])
def test_the_tests_made_in_the_period_leave_at_every_age_and_past_days_stay(plant, product):
    before = plant.records(49)
    withdraw(plant, 50, 35, 40, product=product)
    faulty = {r for r in results(before) if 35 <= r[3] <= 40 and product in (None, r[1])}
    assert {age for _, _, age, _ in faulty} == set(AGES)
    assert results(plant.records(50)) == results(before) - faulty
    assert_frame_equal(plant.records(50).filter(regex="^[^s]"), before.filter(regex="^[^s]"))
    assert_frame_equal(plant.records(49), before)
    changes = plant.store(50).changes
    assert {(r.sample_id, r.column) for r in changes.itertuples()} == {
        (number, f"strength_{age}d") for number, _, age, _ in faulty
    }
    told = changes[["date", "after", "origin"]].drop_duplicates().to_numpy().tolist()
    assert told == [[pd.Timestamp(as_day(50)), "", "journal, entry 1"]]
    assert plant.store(49).changes.empty


def test_a_result_of_the_period_that_comes_later_is_withdrawn_and_told_of(plant):
    withdraw(plant, 49, 49, 51)
    sheet = Lab(1, days=55).sheet()
    late = {r for r in results(sheet.astype({"sampled_at": "M8[ns]"})) if 49 < r[3] <= 51}
    assert plant.pull(54, sheet).withdrawals == len(late) > 0
    assert not any(49 <= day <= 51 for *_, day in results(plant.records(54)))
    assert plant.pull(55).withdrawals == 0


def test_undoing_gives_back_only_what_no_other_entry_withdraws(plant):
    before = results(plant.records(49))
    wide, _ = withdraw(plant, 50, 30, 40), withdraw(plant, 51, 38, 42)
    undo(plant, 52, wide)
    assert results(plant.records(51)) == {r for r in before if not 30 <= r[3] <= 42}
    assert results(plant.records(52)) == {r for r in before if not 38 <= r[3] <= 42}
    back = plant.store(52).changes.query("origin == 'journal, entry 3'")
    assert len(back) == sum(30 <= day < 38 for *_, day in before)
    assert set(back["before"]) == {""}


def test_a_result_that_came_after_the_undoing_was_never_withdrawn(plant):
    undo(plant, 49, withdraw(plant, 49, 50, 52))
    plant.pull(54, Lab(1, days=55).sheet())
    assert plant.changes() == []


def test_a_test_is_dated_from_the_casting_and_by_its_real_age(tmp_path):
    plant = Plant(tmp_path)
    rows = "A,2024-01-01,2024-01-01,,51", "B,2024-01-01,2024-01-02,52,", "C,2024-01-01,,53,"
    plant.pull(40, "\n".join(["sample_id,sampled_at,cast_at,R28,R29", *rows]) + "\n")
    withdraw(plant, 40, 29, 29)
    assert plant.records().dropna(subset="strength_28d")["sample_id"].tolist() == ["C"]


def test_only_the_forecasts_that_read_a_withdrawn_result_go_unscored(plant):
    sample = plant.records().set_index("sampled_at").loc[["2024-02-04"]].reset_index()[:1]  # day 34
    withdraw(plant, 45, 41, 41)
    issued = pd.concat(
        sample.assign(stage=stage, issued_on=pd.Timestamp(as_day(day)))
        for stage, day in [(2, 36), (7, 41), (7, 45)]
    )
    kept = plant.store().withdrawn.without_misled(issued)
    assert kept["issued_on"].dt.date.tolist() == [as_day(36), as_day(45)]
