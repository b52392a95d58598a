import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cemcast.learning.folds import group_folds, time_folds


@given(st.lists(st.integers(0, 200), max_size=80), st.integers(1, 5), st.integers(0, 40))
def test_a_time_fold_learns_only_from_days_a_gap_before_its_own(days, count, gap):
    days = np.array(days)
    folds = time_folds(days, count, gap, min_train=1)
    for train, scored in folds:
        assert days[scored].min() - days[train].max() >= max(gap, 1)
    scored = [row for _, rows in folds for row in rows]
    assert len(scored) == len(set(scored))


def test_the_gap_is_in_days_not_rows():
    days = np.datetime64("2024-01-01") + np.repeat(np.arange(60), 5)
    [(train, scored)] = time_folds(days, 1, gap=28)
    assert (len(train), len(scored)) == (3 * 5, 30 * 5)


def test_a_group_is_never_split_and_every_row_is_scored_once():
    groups = np.repeat(list("abcdefg"), 3)
    folds = group_folds(groups, 3, seed=1)
    assert sorted(row for _, rows in folds for row in rows) == list(range(21))
    assert not any(set(groups[train]) & set(groups[scored]) for train, scored in folds)


def test_few_groups_are_left_out_one_at_a_time():
    assert [len(scored) for _, scored in group_folds(range(4), 10)] == [1, 1, 1, 1]
