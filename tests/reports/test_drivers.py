from datetime import date

import pandas as pd

from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import History
from cemcast.records.simulation import simulate
from cemcast.reports.candidate import candidate_plots
from cemcast.reports.drivers import describe
from cemcast.settings import Settings


def test_an_explanation_sums_each_input_over_the_parts_and_adds_up():
    lines = [
        ("base", "", "usual strength", None, 55.0),
        ("level", "", "recent level", None, 0.4),
        ("backbone", "so3", "SO3", 2.5, -1.0),
        ("boosters", "so3", "SO3", 2.5, -0.5),
        ("backbone", "mgo", "MgO", 1.0, 0.004),
        ("backbone", "cao", "CaO", 63.0, 0.004),
    ]
    sample = {
        "product": "A",
        "sampled_at": pd.Timestamp("2024-03-04"),
        "sample_id": "7",
        "stage": 2,
    }
    explanation = pd.DataFrame(lines, columns=["part", "column", "label", "value", "mpa"])
    assert [
        " ".join(line.split()) for line in describe(explanation.assign(**sample)).split("\n")
    ] == [
        "A, sample 7 of 2024-03-04, forecast using the 2-day result",
        "",
        "Value MPa",
        "A typical sample 55.00",
        "SO3 2.5% -1.50",
        "Recent results, not explained by the analysis +0.40",
        "2 other inputs +0.01",
        "Forecast 53.91",
    ]


def test_a_candidate_gets_a_summary_plot_even_as_a_simple_rule():
    records = simulate(250)
    history = History(records["product"][0])
    rule, model = (
        candidate_plots(train_candidate(records, history, None, day, Settings()))
        for day in (date(2023, 3, 10), date(2023, 9, 1))
    )
    assert list(rule) == ["shap_summary.png"]
    assert len(model) == 3
    assert all(image.startswith(b"\x89PNG") for image in [*rule.values(), *model.values()])
