from datetime import date

import pandas as pd

from cemcast.drift.episodes import Check, Episode
from cemcast.plant.concerns import Urgency, concerns

BAND = {"band": [51, 59]}


def said(view):
    return [(concern.urgency, concern.text) for concern in concerns(view)]


def with_value(records, sample, column, value):
    return records.assign(**{column: records[column].mask(records["sample_id"] == sample, value)})


def alert(opened_on, closed_on=None, product="A"):
    return Episode(product, Check.INPUT, ("loi",), 1, opened_on, opened_on, "LOI rose.", closed_on)


def test_a_steady_plant_needs_no_attention(steady, view_of):
    aims = BAND | {"spec": {28: {"lower": 42.5, "upper": 62.5}, 2: {"single_lower": 18}}}
    assert said(view_of(steady(), aims)) == []


def test_weak_cement_calls_for_action_and_strong_cement_for_watching(steady, view_of):
    assert said(view_of(steady(), forecast={"S3": 50.0, "S4": 50.9, "S5": 61.0})) == [
        (
            Urgency.ACT,
            "2 curing samples will probably be too weak for the action band. The riskiest is "
            "sample S3 of 27 Jun: forecast 50.0 MPa, 74% risk of ending outside 51–59.",
        ),
        (
            Urgency.WATCH,
            "1 curing sample will probably be too strong for the action band. It is "
            "sample S5 of 25 Jun: forecast 61.0 MPa, 91% risk of ending outside 51–59.",
        ),
    ]


def test_a_one_in_three_risk_is_worth_watching(steady, view_of):
    [(urgency, text)] = said(view_of(steady(), forecast={"S3": 51.6}))
    assert urgency is Urgency.WATCH
    assert "could miss the action band" in text


def test_a_risk_to_the_specification_is_named_even_without_a_band(steady, view_of):
    view = view_of(steady(), {"spec": {28: {"lower": 52.5, "single_lower": 50}}}, {"S3": 50.0})
    texts = [text for urgency, text in said(view) if urgency is Urgency.ACT]
    assert texts[0].endswith("forecast 50.0 MPa, 50% risk of ending below 50.")
    assert "No risk is given for A" in said(view)[-1][1]


def test_a_sample_near_the_class_limit_is_named_once_and_the_limit_for_what_it_is(steady, view_of):
    [(urgency, text)] = said(view_of(steady(), BAND | {"spec": {28: {"lower": 50}}}, {"S3": 50.0}))
    assert urgency is Urgency.ACT
    assert text.startswith("1 curing sample could miss the characteristic limit.")


def test_a_failed_early_result_is_news_for_a_week(steady, view_of):
    aims = BAND | {"spec": {2: {"single_lower": 18}}}
    fresh, old = (with_value(steady(), sample, "strength_2d", 17.2) for sample in ("S8", "S9"))
    assert said(view_of(fresh, aims)) == [
        (
            Urgency.ACT,
            "Sample S8 of 22 Jun reached 17.2 MPa at 2 days, below the single-result limit (18).",
        )
    ]
    assert said(view_of(old, aims)) == []


def test_a_weak_result_is_named_before_a_stronger_miss(steady, view_of):
    records = with_value(
        with_value(steady(), "S29", "strength_28d", 50.5), "S30", "strength_28d", 66
    )
    [(_, text)] = said(view_of(records))
    assert text.startswith("2 of this week's 7 results at 28 days missed the action band.")
    assert "sample S29" in text


def test_a_characteristic_strength_past_its_limit_calls_for_action(steady, view_of):
    found = said(view_of(steady(), BAND | {"spec": {28: {"lower": 53.5, "single_lower": 45}}}))
    text = "The lower characteristic strength at 28 days is heading for 53.0 MPa, past its limit"
    assert found == [(Urgency.ACT, f"{text} of 53.5.")]


def test_an_overdue_result_is_asked_for_after_some_grace(steady, view_of):
    late, just_due = (
        with_value(steady(), sample, "strength_28d", None) for sample in ("S33", "S29")
    )
    assert said(view_of(late)) == [(Urgency.NOTE, "The 28-day result is overdue for sample S33.")]
    assert said(view_of(just_due)) == []


def test_an_alert_fades_after_a_month_unless_the_source_is_silent(steady, view_of):
    def urgencies(*episodes):
        return [urgency for urgency, _ in said(view_of(steady(), episodes=episodes))]

    assert urgencies(alert(date(2024, 6, 20))) == [Urgency.WATCH]
    assert urgencies(alert(date(2024, 4, 1))) == [Urgency.NOTE]
    assert urgencies(alert(date(2024, 4, 1), product="")) == [Urgency.WATCH]
    assert urgencies(alert(date(2024, 6, 20), closed_on=date(2024, 6, 29))) == []


def test_a_problem_of_the_run_comes_first(steady, view_of):
    view = view_of(steady(), forecast={"S3": 45.0}, problems=["The database was down."])
    assert said(view)[0] == (Urgency.ACT, "The database was down.")


def test_only_products_that_are_still_made_are_listed_as_collecting(steady, view_of):
    records = pd.concat([steady(), steady("New", 35), steady("Trial", 5, date(2020, 1, 1))])
    assert said(view_of(records)) == [(Urgency.NOTE, "Too few results so far to forecast New.")]


def test_a_plant_with_no_recent_sample_is_never_called_clear(steady, view_of):
    [(urgency, text)] = said(view_of(steady(until=date(2023, 1, 1))))
    assert (urgency, text[:29]) == (Urgency.WATCH, "No product has recent samples")
