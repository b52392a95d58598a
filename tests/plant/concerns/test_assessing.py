from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest
from plant_views import TODAY

from cemcast.drift.episodes import Check, Episode
from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.plant.concerns.assessing import assess, assess_and_keep
from cemcast.plant.concerns.record import Record, read_record
from cemcast.records.columns import KEY
from cemcast.records.findings import gather
from cemcast.reports.plant.morning import render_plant

BAND = {"band": [51, 59]}
CEM = "CEM I 52.5 N"


def said(view):
    return [(concern.level, concern.text) for concern in assess(view).concerns]


def with_value(records, sample, column, value):
    return records.assign(**{column: records[column].mask(records["sample_id"] == sample, value)})


def alert(opened_on, closed_on=None, product="A", check=Check.INPUT, direction=1):
    given = opened_on, opened_on, "LOI rose.", closed_on
    return Episode(product, check, ("loi",), direction, *given)


def remarked(view, **samples):
    """The view with further columns of the forecasts, given for some samples."""
    more = pd.DataFrame.from_dict(samples, orient="index")
    vars(view)["forecasts"] = view.forecasts.join(more, on="sample_id")
    return view


@pytest.fixture
def kept(tmp_path):
    """The record that a view leaves behind, and its concerns."""

    def keep(view):
        vars(view.stored)["workspace"] = workspace = replace(view.stored.workspace, root=tmp_path)
        concerns = assess_and_keep(view).concerns
        return read_record(workspace), concerns

    return keep


def test_a_steady_plant_is_clear(steady, view_of):
    aims = BAND | {"spec": {28: {"lower": 42.5, "upper": 62.5}, 2: {"single_lower": 18}}}
    found = assess(view_of(steady(), aims))
    assert (found.verdict, found.concerns) == ("clear", ())


def test_weak_cement_calls_for_action_and_strong_cement_for_watching(steady, view_of):
    assert said(view_of(steady(), forecast={"S3": 50.0, "S4": 50.9, "S5": 61.0})) == [
        (
            "act",
            "2 curing samples will probably be too weak for the action band. The riskiest is "
            "sample S3 of 27 Jun: forecast 50.0 MPa, 74% risk of ending below 51.",
        ),
        (
            "watch",
            "1 curing sample will probably be too strong for the action band. It is "
            "sample S5 of 25 Jun: forecast 61.0 MPa, 91% risk of ending above 59.",
        ),
    ]


def test_a_smaller_risk_of_weak_cement_is_told_before_a_large_one_of_strong(steady, view_of):
    weak, strong = said(view_of(steady(), forecast={"S3": 51.2, "S5": 61.0}))
    assert (weak[0], strong[0]) == ("watch", "watch")
    assert "could be too weak" in weak[1] and "45% risk" in weak[1]


def test_a_sample_at_risk_of_a_limit_and_of_the_band_is_named_once(steady, view_of):
    [(level, text)] = said(view_of(steady(), BAND | {"spec": {28: {"lower": 50}}}, {"S3": 50.0}))
    assert (level, text.count("S3")) == ("act", 1)
    assert "too weak for the 28-day limit" in text


def test_the_riskiest_sample_is_named_once_though_more_could_miss_the_band(steady, view_of):
    aims = BAND | {"spec": {28: {"lower": 48}}}
    [(_, text)] = said(view_of(steady(), aims, {"S3": 48.0, "S4": 50.5}))
    assert text.count("S3") == 1
    assert text.endswith("2 curing samples will probably be too weak for the action band.")


def test_a_sample_at_risk_at_two_ages_is_named_once(steady, view_of):
    early = {"forecast_2d": 17.0, "lower_2d": 15.0, "upper_2d": 19.0}
    [(_, text)] = said(remarked(view_of(steady(CEM), forecast={"S0": 49.0}), S0=early))
    assert text.count("S0") == text.count("curing sample") == 1
    assert "The same sample will probably be too weak for the 28-day limit: forecast 49.0" in text


def test_a_limit_at_risk_is_news_after_a_wider_miss_of_the_band(steady, view_of, kept):
    record, (before,) = kept(view_of(steady(), forecast={"S3": 47.0}))
    aims = BAND | {"spec": {28: {"single_lower": 47.5}}}
    (after,) = assess(view_of(steady(), aims, {"S3": 47.0}, record=record)).concerns
    assert (before.level, after.id, after.has_worsened) == ("act", before.id, True)


def test_a_night_without_forecasts_ends_no_concern_about_them(steady, view_of, kept):
    record, _ = kept(view_of(steady(), forecast={"S3": 47.0}))
    blind, _ = kept(view_of(steady(), record=record, forecasts=pd.DataFrame()))
    sound, _ = kept(view_of(steady(), record=record))
    assert (blind.spells[0].closed_on, sound.spells[0].closed_on) == (None, TODAY)


def test_a_cache_that_cannot_be_written_costs_no_concern(steady, view_of, kept, tmp_path):
    (tmp_path / ".cache").touch()
    assert kept(view_of(steady(), forecast={"S3": 47.0}))[1][0].level == "act"


def test_an_early_strength_still_to_come_is_held_to_the_limit_of_its_class(steady, view_of):
    early = {"forecast_2d": 17.0, "lower_2d": 15.0, "upper_2d": 19.0}
    [(level, text)] = said(remarked(view_of(steady(CEM)), S0=early))
    assert level == "act"
    assert text.startswith("1 curing sample will probably be too weak for the 2-day limit.")
    assert text.endswith("forecast 17.0 MPa, 79% risk of ending below 18.")


def test_a_failed_result_is_news_for_a_week_and_names_its_mill(steady, view_of):
    aims, records = BAND | {"spec": {2: {"single_lower": 18}}}, steady().assign(mill="2")
    fresh, old = (with_value(records, sample, "strength_2d", 17.2) for sample in ("S8", "S9"))
    (concern,) = assess(view_of(fresh, aims)).concerns
    assert (concern.level, concern.mill, concern.since) == ("act", "2", date(2024, 6, 24))
    assert concern.text == (
        "Sample S8 of 22 Jun from mill 2 reached 17.2 MPa at 2 days, which is below 18, the limit "
        "for a single result."
    )
    assert said(view_of(old, aims)) == []


def test_a_failed_result_that_came_in_a_break_between_runs_is_not_missed(steady, view_of):
    records = with_value(steady(), "S15", "strength_2d", 17.2)
    aims, before = BAND | {"spec": {2: {"single_lower": 18}}}, TODAY - timedelta(days=20)
    assert assess(view_of(records, aims, record=Record(days=(before,)))).verdict == "act"


@pytest.mark.parametrize(("spec", "level"), [({}, "watch"), ({28: {"lower": 52}}, "act")])
def test_one_result_below_the_class_is_watched_unless_the_plant_set_the_limit(
    steady, view_of, spec, level
):
    records = with_value(steady(CEM), "S29", "strength_28d", 51.5)
    [(given, text)] = said(view_of(records, BAND | {"spec": spec}))
    assert given == level
    assert text.endswith("the characteristic limit; one result is no nonconformity.")


def test_so3_past_the_limit_in_the_products_name_calls_for_action(steady, view_of):
    [(level, text)] = said(view_of(with_value(steady(CEM).assign(so3=3.0), "S1", "so3", 4.6)))
    assert level == "act"
    assert text.startswith("SO3 is 4.60% in sample S1 of 29 Jun, which is above 4.5%")


def test_a_measured_characteristic_strength_rules_over_a_better_outlook(steady, view_of):
    aims = {"spec": {28: {"lower": 53.16, "single_lower": 45}}}
    view = view_of(steady(), aims, dict.fromkeys(steady()["sample_id"], 55.0))
    vars(view)["forecasts"] = view.forecasts.assign(lower=54.9, upper=55.1)
    assert view.products[0].characteristics[0].outlook > 53.16
    text = "The lower characteristic strength at 28 days stands at 53.14 MPa, past its limit of"
    assert said(view)[0] == ("act", f"{text} 53.16.")


def test_a_corrected_result_of_long_ago_is_a_correction_and_no_news(steady, view_of):
    records = with_value(steady(days=330), "S300", "strength_28d", 49.0)
    old = records["sample_id"] == "S300"
    records["strength_28d_known_at"] = pd.Series(pd.Timestamp(TODAY), records.index).where(old)
    change = {"date": pd.Timestamp(TODAY), "column": "strength_28d", "before": "54", "after": "49"}
    view = view_of(records, corrections=records.loc[old, KEY].assign(**change))
    text = "The 28-day strength of sample S300 of 4 Sep 2023 was corrected from 54 to 49 MPa on"
    assert said(view) == [("note", f"{text} 30 Jun.")]


def test_an_overdue_result_is_asked_for_after_some_grace(steady, view_of):
    late, just_due = (
        with_value(steady(), sample, "strength_28d", None) for sample in ("S33", "S29")
    )
    assert said(view_of(late)) == [("note", "The 28-day result is overdue for sample S33.")]
    assert said(view_of(just_due)) == []


def test_a_row_with_a_bad_date_is_counted_at_the_top_and_named(steady, view_of):
    row = {"column": "sampled_at", "value": "2020-06-42", "problem": "no date", "place": "row 7"}
    view = view_of(steady(), findings=gather([pd.DataFrame([row])]))
    assert said(view) == [("watch", "row 7 (2020-06-42) has no date.")]
    assert "1 row left out for a bad date" in render_plant(view).partition("<nav>")[0]


def test_an_alert_fades_after_a_month_unless_the_source_is_silent(steady, view_of):
    def levels(*episodes):
        return [level for level, _ in said(view_of(steady(), episodes=episodes))]

    assert levels(alert(date(2024, 6, 20))) == ["watch"]
    assert levels(alert(date(2024, 4, 1))) == ["note"]
    assert levels(alert(date(2024, 4, 1), product="", check=Check.SILENCE)) == ["watch"]
    assert levels(alert(date(2024, 6, 20), closed_on=date(2024, 6, 29))) == []


@pytest.mark.parametrize(("driver", "concerns"), [("loi", 1), ("so3", 2)])
def test_weak_cement_leads_with_the_change_that_caused_it(steady, view_of, driver, concerns):
    view = view_of(steady(), forecast={"S3": 50.0}, episodes=[alert(date(2024, 6, 20))])
    vars(view)["explanations"] = view.forecasts[KEY].assign(column=driver, mpa=-2.0)
    found = assess(view).concerns
    assert (len(found), found[0].text.startswith("LOI rose. 1 curing")) == (concerns, concerns == 1)
    assert found[0].id == assess(view_of(steady(), forecast={"S3": 50.0})).concerns[0].id


@pytest.mark.parametrize(
    ("assumed", "if_real", "level", "words"),
    [
        (-3.0, 0, "act", "is 3.0 lower for it. That effect is assumed"),
        (-0.7, 0, "watch", "is 0.7 lower for it. That effect is assumed"),
        (0.7, 0, "note", "is 0.7 higher for it. That effect is assumed"),
        (0, 0, "note", "No effect is assumed"),
        (0, -4.0, "act", "is real, expect 51.0 MPa and not 55.0"),
    ],
)
def test_a_sample_beyond_experience_is_as_urgent_as_its_assumed_effect(
    steady, view_of, assumed, if_real, level, words
):
    odd = {"outside": "Blaine 250", "beyond": "blaine", "assumed": assumed, "if_real": if_real}
    [(given, text)] = said(remarked(view_of(steady()), S1=odd))
    assert given == level
    assert text.startswith("Sample S1 of 29 Jun: Blaine 250.") and words in text


@pytest.mark.parametrize(("column", "basis"), [("blaine", ", by an assumed effect"), ("k2o", "")])
def test_what_a_slip_would_cost_is_called_assumed_only_if_it_is(steady, view_of, column, basis):
    odd = {"outside": "9 was set aside", "beyond": column, "assumed": 0, "if_real": -1.0}
    [(_, text)] = said(remarked(view_of(steady()), S1=odd))
    assert f"expect 54.0 MPa and not 55.0{basis}. Have the lab check it." in text


def test_samples_beyond_experience_are_one_concern_for_each_mill_and_cause(steady, view_of):
    records = with_value(steady().assign(mill="1"), "S3", "mill", "2")
    causes = {"S0": "blaine", "S1": "residue_45,blaine", "S2": "loi", "S3": "blaine"}
    odd = {s: {"outside": c, "beyond": c, "assumed": -5.0, "if_real": 0} for s, c in causes.items()}
    found = assess(remarked(view_of(records, forecast=dict.fromkeys(odd, 50.0)), **odd)).concerns
    assert [(concern.mill, concern.title) for concern in found] == [
        ("1", "Loss on ignition beyond experience"),
        ("1", "Fineness beyond experience"),
        ("2", "Fineness beyond experience"),
    ]
    assert found[1].text.endswith("74% risk of ending below 51. It is the worst of 2 such samples.")


def test_a_problem_of_the_run_comes_first(steady, view_of):
    view = view_of(steady(), forecast={"S3": 45.0}, problems=["The database was down."])
    assert said(view)[0] == ("act", "The database was down.")


def test_a_model_that_waits_for_approval_is_a_concern(steady, view_of):
    steps = Decision(TODAY, Kind.PROMOTED, 1, ""), Decision(TODAY, Kind.WON, 2, "")
    [(level, text)] = said(view_of(steady(), histories={"A": History("A", steps)}))
    assert level == "watch" and "`cemcast approve`" in text


def test_a_new_cement_leaves_the_others_assessed(steady, view_of):
    records = pd.concat([steady(), steady("New", 35), steady("Trial", 5, date(2020, 1, 1))])
    assert said(view_of(records)) == [("note", "Too few results so far to forecast New (7 of 30).")]


def test_the_reference_cement_has_no_concerns_of_its_own(steady, view_of):
    records = with_value(steady(), "S29", "strength_28d", 45)
    view = view_of(records, BAND | {"reference": True}, episodes=[alert(TODAY)])
    assert [concern.product for concern in assess(view).concerns] == [""]


@pytest.mark.parametrize(
    ("records", "aims", "parts", "why"),
    [
        ({}, {}, {}, "no action band and no strength limit"),
        ({}, BAND | {"sample_type": "dispatch"}, {}, 'is of the type "dispatch"'),
        ({"days": 40}, BAND, {}, "Too few results"),
        ({"until": date(2024, 6, 10)}, BAND, {}, "The newest sample is of 10 Jun, 20 days ago"),
        ({"until": date(2023, 1, 1)}, BAND, {}, "The newest sample is of 1 Jan 2023"),
        ({}, BAND, {"last_read": date(2024, 6, 25)}, "last read on 25 Jun"),
        ({}, BAND, {"forecasts": pd.DataFrame(), "histories": {"A": History("A")}}, "no model"),
    ],
)
def test_a_plant_with_nothing_to_judge_by_is_not_assessed_and_told_why(
    steady, view_of, records, aims, parts, why
):
    found = assess(view_of(steady(**records), aims, **parts))
    assert found.verdict == "not assessed"
    assert why in found.concerns[0].text
