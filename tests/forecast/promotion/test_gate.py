import numpy as np
import pytest

from cemcast.events import Kind
from cemcast.forecast.promotion import gate
from cemcast.forecast.promotion.history import Decision, History
from cemcast.settings import Settings


@pytest.mark.parametrize(
    ("samples", "error", "verdict"),
    [
        (20, 0.999, Kind.PROMOTED),
        (20, 1.0, Kind.REFUSED),
        (120, 1.5, Kind.REFUSED),
        (19, 0.0, Kind.WAITING),
    ],
)
def test_only_a_lower_error_on_enough_samples_promotes(samples, error, verdict):
    actual = np.full((samples, 3), 50.0)
    assert gate.judge(actual, actual + 1, actual - error)[0] is verdict


def test_two_errors_that_print_alike_are_told_apart_in_words():
    actual = np.full((20, 1), 50.0)
    assert (
        "a hair below the 1.00 MPa of the model in use"
        in gate.judge(actual, actual + 1, actual + 0.999)[1]
    )


def test_the_window_is_the_latest_results_of_samples_after_all_that_the_champion_knew(
    plant, product, day
):
    def days(history, through, today):
        taken = gate.window(plant, history, day(through), day(today), Settings())["sampled_at"]
        return taken.min().date(), taken.max().date()

    assert days(History(product), 100, 150) == (day(101), day(122))
    assert days(History(product), 100, 400) == (day(253), day(372))
    rolled_back = History(product, (Decision(day(110), Kind.ROLLED_BACK, 1, ""),))
    assert days(rolled_back, 100, 150) == (day(111), day(122))


def test_the_bootstrap_range_tells_a_real_gain_from_luck():
    one, other = np.random.default_rng(0).normal(size=(2, 100, 3))
    luck, gain = (
        gate.gate_metrics(one * 0, one, size * other, 0, np.arange(len(one))) for size in (1, 0.6)
    )
    assert luck["gate_difference_lower"] < 0 < luck["gate_difference_upper"]
    assert gain["gate_difference_upper"] < 0
