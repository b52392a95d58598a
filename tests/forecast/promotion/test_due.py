import numpy as np
import pytest

from cemcast.events import Kind
from cemcast.forecast.promotion.due import labelled_hash, obstacle, retrain_reason
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.readiness import readiness
from cemcast.records.timeline import known_by
from cemcast.settings import Settings


@pytest.fixture
def reason(plant, product, day):
    """Why a retrain is due, with a champion of day 200 and the given later verdicts."""

    def ask(today, later=(), alerts=(), records=plant, after_the_candidate=False):
        history = History(product)
        for version, (number, outcome) in enumerate([(200, Kind.PROMOTED), *later], 1):
            data = labelled_hash(known_by(records, day(number), {}), product, Settings())
            seen = () if after_the_candidate else (str(number),)
            history = history.add(Decision(day(number), outcome, version, "", data, seen))
        alerts = {str(number): day(number) for number in alerts}
        return retrain_reason(records, history, alerts, day(200), day(today), Settings())

    return ask


@pytest.mark.parametrize(
    ("today", "state", "words"),
    [
        (39, "collecting", "12 of the 30 results at 28 days that a first model needs, so 18 more"),
        (57, "active", None),
        (569, "active", None),
        (570, "dormant", "no sample since 2024-04-24"),
    ],
)
def test_only_an_active_product_gets_a_first_model(plant, product, day, today, state, words):
    history, given = History(product), (day(today), Settings())
    assert readiness(plant, product, *given).state == state
    assert bool(retrain_reason(plant, history, {}, None, *given)) == (state == "active")
    assert (
        words in obstacle(plant, history, *given) if words else not obstacle(plant, history, *given)
    )


def test_a_retrain_is_due_a_week_after_the_last_candidate(reason):
    assert reason(206) is None
    assert reason(207) == "a week has passed"
    assert reason(213, [(207, Kind.WAITING)]) is None


def test_an_alert_asks_once_and_again_when_the_window_can_answer(reason):
    assert "alert" in reason(203, alerts=[203])
    assert reason(204, [(203, Kind.WAITING)], alerts=[203]) is None
    assert reason(247, [(245, Kind.WAITING)], alerts=[203]) is None
    assert "enough results" in reason(248, [(245, Kind.WAITING)], alerts=[203])
    assert reason(249, [(248, Kind.REFUSED)], alerts=[203]) is None


def test_an_alert_that_follows_a_candidate_on_the_same_day_still_asks_for_one(reason):
    verdicts = [(203, Kind.WAITING)]
    assert "alert" in reason(204, verdicts, alerts=[203], after_the_candidate=True)
    assert reason(205, [*verdicts, (204, Kind.WAITING)], [203], after_the_candidate=True) is None


def test_the_same_labelled_rows_never_make_a_second_candidate(reason, plant):
    paused = plant.assign(strength_28d=plant["strength_28d"].mask(plant.index > 172))
    assert reason(230, alerts=[220], records=paused) is None


def test_the_hash_follows_what_shapes_a_model_and_nothing_else(plant, product, day):
    records = known_by(plant, day(100), {})

    def data(table=records, **settings):
        return labelled_hash(table, product, Settings(**settings))

    same = [
        data(records[::-1][records.columns[::-1]]),
        data(records.assign(density=np.nan, strength_91d=70.0)),
        data(records.assign(blaine=records["blaine"].mask(records.index > 90))),
        data(products={product: {"band": (55, 62)}}, schedule={"nightly": "0 1 * * *"}),
    ]
    other = [
        data(records.assign(blaine=records["blaine"].mask(records.index == 3))),
        data(seed=1),
        data(recipe="eyd-aibe"),
        data(stages=(0, 7)),
    ]
    assert set(same) == {data()}
    assert len({data(), *other}) == 5
