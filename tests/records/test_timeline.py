from datetime import date

import pandas as pd

from cemcast.records.timeline import known_by


def sample(**columns):
    given = {"sampled_at": "2024-01-01", "sample_id": "1", "product": "A", **columns}
    days = [name for name in given if name.endswith("_at")]
    return pd.DataFrame([given]).astype(dict.fromkeys(days, "datetime64[ns]"))


def first_day_with(records, column, delays=None):
    days = pd.date_range("2023-12-30", periods=60).date
    return next(d for d in days if known_by(records, d, delays or {})[column].notna().any())


def test_a_result_is_known_at_its_age():
    records = sample(blaine=400.0, strength_7d=45.0, strength_28d=58.0)
    assert first_day_with(records, "blaine") == date(2024, 1, 1)
    assert first_day_with(records, "strength_7d") == date(2024, 1, 8)
    assert first_day_with(records, "strength_28d") == date(2024, 1, 29)


def test_an_age_counts_from_casting():
    records = sample(cast_at="2024-01-03", blaine=400.0, strength_7d=45.0)
    assert first_day_with(records, "blaine") == date(2024, 1, 1)
    assert first_day_with(records, "strength_7d") == date(2024, 1, 10)


def test_a_late_result_is_known_when_it_arrived():
    records = sample(strength_7d=45.0, strength_7d_known_at="2024-01-20")
    assert first_day_with(records, "strength_7d") == date(2024, 1, 20)


def test_a_users_own_input_is_known_on_its_day():
    assert first_day_with(sample(heat=300.0), "heat", {"heat": 3}) == date(2024, 1, 4)
