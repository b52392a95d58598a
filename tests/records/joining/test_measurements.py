import numpy as np
import pandas as pd
import pytest

from cemcast.records.joining import Measurements, join
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

START = pd.Timestamp("2024-03-01")


def day(number):
    return START + pd.to_timedelta(number, "D")


def table(days, **columns):
    return pd.DataFrame({"sampled_at": day(np.array(days)).as_unit("ns"), **columns})


def samples(days, **columns):
    numbers = [str(n + 1) for n in range(len(days))]
    return table(days, **{"sample_id": numbers, "product": "CEM I", **columns})


def joined(records, rows, settings=None, **options):
    return join(records, [Measurements("xrf.csv", rows, **options)], settings or Settings()).records


def values(column):
    return [None if pd.isna(value) else value for value in column]


def test_without_tables_the_records_come_back_as_they_are():
    records = samples([0])
    assert join(records, [], Settings()).records is records


def test_an_empty_table_matches_nothing():
    result = join(samples([0]), [Measurements("a", table([0], so3=[3.0])[:0])], Settings())
    assert result.matches == {"a": 0}
    assert "so3" not in result.records


def test_a_number_joins_within_three_days_and_is_known_on_its_own_date():
    rows = table([2, 9, 24], sample_id=["001", "2", "3"], so3=[2.9, 3.0, 3.1])
    records = joined(samples([0, 10, 20]), rows)
    assert values(records["so3"]) == [2.9, 3.0, None]
    assert values(records["so3_known_at"]) == [day(2), None, None]


def test_a_reused_number_joins_the_nearest_date_of_its_product():
    records = samples([0, 1, 1], sample_id="7", product=["CEM I", "CEM I", "CEM II"])
    rows = table([0, 1, 2], sample_id="7", product=["CEM I", "CEM I", "CEM II"], so3=[2.9, 3, 3.1])
    assert values(joined(records, rows)["so3"]) == [2.9, 3.0, 3.1]


def test_an_own_value_wins_and_then_a_numbered_row_and_then_the_average():
    records = samples([0, 0, 0], so3=[2.9, None, None])
    rows = table([0] * 4, sample_id=["1", "2", None, None], so3=[3.0, 3.05, 2.8, 3.2])
    assert values(joined(records, rows)["so3"]) == [2.9, 3.05, 3.0]


@pytest.mark.parametrize("numbers", [np.arange(720) + 1, np.arange(720) % 24 + 1])
def test_an_instruments_running_numbers_are_not_taken_for_the_samples(numbers):
    rows = table(np.arange(720) // 24, sample_id=numbers.astype(str), so3=[2.9, 3.1] * 360)
    assert set(joined(samples(range(30)), rows)["so3"]) == {3.0}


def test_numbers_from_one_register_join_though_most_rows_are_hourly():
    rows = table(np.arange(720) // 24, sample_id=np.arange(720).astype(str), so3=[2.9, 3.1] * 360)
    records = samples(range(30), sample_id=(np.arange(30) * 24).astype(str))
    assert set(joined(records, rows)["so3"]) == {2.9}


@pytest.mark.parametrize("ours", ["2", "CM2", "Mill 2"])
@pytest.mark.parametrize("theirs", ["02", "2.0", "cm-2", "Cement mill No. 2", "Molino II", "BM2"])
def test_a_mill_is_found_under_any_spelling(ours, theirs):
    rows = table([0, 0, 0], mill=["1", theirs, "Raw mill 2"], so3=[2.8, 3.0, 2.0])
    assert values(joined(samples([0], mill=ours), rows)["so3"]) == [3.0]


def test_a_prefixed_table_is_averaged_over_its_days_and_has_moduli_of_its_own():
    rows = table([2, 3, 7, 8], sample_id="1", al2o3=[9, 5.0, 5.4, 9], fe2o3=2.6, strength_2d=20.0)
    records = joined(samples([10]), rows, prefix="clinker", days_before=(3, 7))
    added = records.iloc[0, 3:].to_dict()
    assert added == {"clinker_al2o3": 5.2, "clinker_fe2o3": 2.6, "clinker_am": 2.0}


@pytest.mark.parametrize("hour", [0, 30])
def test_a_slipped_decimal_point_is_left_out_of_the_average(hour):
    rows = table(np.arange(48) // 24, free_lime=np.where(np.arange(48) == hour, 12.0, 1.2))
    assert values(joined(samples([0, 1]), rows)["free_lime"]) == [1.2, 1.2]


def test_an_average_is_known_with_its_last_row():
    late = [pd.NaT, day(5), day(4), day(6)]
    records = joined(samples([0, 1]), table([0, 0, 1, 1], so3=[2.9, 3, 3.1, 3], so3_known_at=late))
    assert values(records["so3"]) == [2.95, 3.05]
    assert values(records["so3_known_at"]) == [day(5), day(6)]


def test_the_users_own_inputs_keep_their_names_and_delays():
    settings = Settings(inputs={"heat": {"day": 3}, "kiln": {"day": 0, "category": True}})
    rows = table([0, 0, 0], heat=[250.0, 260, 270], kiln=["B", "A", "B"])
    records = joined(samples([1]), rows, settings, prefix="clinker", days_before=(1, 1))
    assert records.iloc[0, 3:].to_dict() == {"heat": 260.0, "kiln": "B"}


def analyses(so3, seed):
    return table(range(40), so3=np.random.default_rng(seed).normal(so3, 0.08, 40), mgo=1.5)


def test_tables_that_disagree_are_asked_about_and_not_mixed():
    tables = [Measurements("kiln.csv", analyses(0.8, 0)), Measurements("xrf.csv", analyses(3, 1))]
    result = join(samples(range(40)), tables, Settings())
    assert "so3" not in result.records
    assert result.records["mgo"].notna().all()
    [question] = result.questions
    assert question.startswith("kiln.csv and xrf.csv disagree on SO3 (0.")
    assert 'prefix = "clinker"' in question


@pytest.mark.parametrize("first_day", [0, 20])
def test_the_samples_own_values_settle_which_table_is_of_the_cement(first_day):
    records = samples(range(40), so3=analyses(3, 2)["so3"].where(np.arange(40) < 20))
    kiln, xrf = analyses(0.8, 0)[first_day:], analyses(3, 1)
    result = join(records, [Measurements("kiln", kiln), Measurements("xrf", xrf)], Settings())
    assert result.records["so3"].between(2.6, 3.4).all()
    [question] = result.questions
    assert question.startswith("kiln and the samples' own results disagree on SO3")


def test_tables_that_agree_fill_each_others_gaps():
    tables = [Measurements("a", analyses(3, 0)[:30]), Measurements("b", analyses(3.04, 1)[10:])]
    result = join(samples(range(40)), tables, Settings())
    assert result.records["so3"].notna().all()
    assert (result.matches, result.questions) == ({"a": 30, "b": 30}, ())


def random_lab(seed, numbered):
    rng = np.random.default_rng(seed)
    records = samples(
        np.sort(rng.integers(0, 20, 30)),
        product=rng.choice(["A", "B"], 30),
        mill=rng.choice(["1", "2", None], 30),
        so3=np.where(rng.random(30) < 0.2, rng.normal(3, 0.1, 30), np.nan),
    )
    rows = table(
        rng.integers(-3, 22, 100),
        product=rng.choice(["A", "B", None], 100),
        mill=rng.choice(["1", "2", None], 100),
        sample_id=None,
    )
    if numbered:
        own = records.sample(15, random_state=seed).drop(columns="so3")
        own["sampled_at"] += pd.to_timedelta(rng.integers(-4, 5, 15), "D")
        rows = pd.concat([rows, own], ignore_index=True)
    rows["so3"] = np.where(rng.random(len(rows)) < 0.8, rng.normal(3, 0.1, len(rows)), np.nan)
    came = rows["sampled_at"] + pd.to_timedelta(rng.integers(1, 6, len(rows)), "D")
    return records, rows.assign(so3_known_at=came.where(rng.random(len(rows)) < 0.3))


def naive(records, rows, days_before):
    """Each sample's value and the day it was known, by the rule as the manual words it."""
    records, rows = records.to_dict("records"), rows.dropna(subset="so3").to_dict("records")

    def gap(sample, row):
        return (sample["sampled_at"] - row["sampled_at"]).days

    def is_its_own(sample, row):
        same = sample["sample_id"] == row["sample_id"]
        return days_before is None and same and abs(gap(sample, row)) <= 3

    def fits(sample, row):
        low, high = days_before or (0, 0)
        named = [c for c in ("mill", "product") if pd.notna(sample[c]) and pd.notna(row[c])]
        return low <= gap(sample, row) <= high and all(sample[c] == row[c] for c in named)

    others = [row for row in rows if not any(is_its_own(sample, row) for sample in records)]
    for sample in records:
        found = [r for r in rows if is_its_own(sample, r)] or [r for r in others if fits(sample, r)]
        if pd.notna(sample["so3"]) or not found:
            yield sample["so3"], None
            continue
        days = [
            pd.Series([sample["sampled_at"], r["sampled_at"], r["so3_known_at"]]) for r in found
        ]
        days = [each.max() for each in days]
        mean = np.mean([row["so3"] for row in found])
        yield mean, max(days) if max(days) > sample["sampled_at"] else None


@pytest.mark.parametrize("days_before", [None, (0, 0), (1, 3)])
@pytest.mark.parametrize("seed", range(6))
def test_the_join_equals_a_naive_one(seed, days_before):
    records, rows = random_lab(seed, numbered=True)
    result = joined(records, rows, days_before=days_before)
    means, days = zip(*naive(records, rows, days_before), strict=True)
    np.testing.assert_allclose(result["so3"], means)
    assert values(result.get("so3_known_at", [None] * 30)) == list(days)


@pytest.mark.parametrize("seed", range(6))
def test_changing_a_future_measurement_changes_no_past_joined_value(seed):
    records, rows = random_lab(seed, numbered=True)
    future = rows[["sampled_at", "so3_known_at"]].max(axis=1) > day(10)
    changed = rows.assign(so3=rows["so3"] + 0.05 * future)
    before, after = (joined(records, each) for each in (rows, changed))
    assert not before["so3"].equals(after["so3"])
    pd.testing.assert_frame_equal(known_by(before, day(10), {}), known_by(after, day(10), {}))


@pytest.mark.parametrize("seed", range(6))
def test_a_backtest_sees_no_average_that_the_day_itself_did_not(seed):
    records, rows = random_lab(seed, numbered=False)
    in_hindsight = known_by(joined(records, rows, days_before=(0, 2)), day(10), {})
    then = joined(known_by(records, day(10), {}), known_by(rows, day(10), {}), days_before=(0, 2))
    pd.testing.assert_series_equal(seen := in_hindsight["so3"].dropna(), then["so3"][seen.index])
    assert len(seen) > 3
