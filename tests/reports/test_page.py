from datetime import date

import numpy as np
import pandas as pd
import pytest

from cemcast.reports import plots, shap_plots
from cemcast.reports.page import Bullets, Folded, Heading, Note, Table, Tiles, render_page, show

ATTACK = "<script>alert(1)</script> $\\frac{$ 强度\x01"


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (None, "–"),
        (np.nan, "–"),
        (pd.NaT, "–"),
        (np.True_, "yes"),
        (2024, "2024"),
        (-1.234, "−1.23"),
        (-1e-15, "0.00"),
        (0.00012345, "0.000123"),
        (date(2024, 3, 4), "2024-03-04"),
        ("007", "007"),
    ],
)
def test_a_cell_reads_as_a_person_would_write_it(value, shown):
    assert show(value) == shown


def test_a_long_table_is_cut_off_and_says_so():
    html = render_page("T", [Table(pd.DataFrame({"n": range(1500)}), limit=3)])
    assert html.count("<td") == 3
    assert "The first 3 of 1,500 rows." in html


def test_every_block_and_plot_keeps_text_as_text_and_loads_offline(open_page):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=[ATTACK, "_b"])
    first, constant = table[ATTACK], np.ones(30)
    drawn = [
        plots.predicted_against_true(first, constant, ATTACK, ATTACK),
        plots.residuals(first, constant, ATTACK, ATTACK),
        plots.histogram(constant, ATTACK, ATTACK),
        plots.bars(table.head(2), ATTACK, ATTACK),
        plots.bars(table.mean() * np.nan, ATTACK, ATTACK),
        plots.correlation_map(table.assign(same=1.0), ATTACK),
        shap_plots.summary(table.assign(_b=0.0), table.assign(_b="text"), ATTACK, ATTACK),
        shap_plots.waterfall(50, table.head(1), table, ATTACK, ATTACK),
        shap_plots.dependence(table, table, ATTACK, ATTACK),
    ]
    words = [ATTACK, Heading(ATTACK), Note(ATTACK), Bullets([ATTACK]), Tiles({ATTACK: ATTACK})]
    blocks = [*words, Folded(ATTACK, [Table(table.assign(c=ATTACK), ATTACK)]), drawn[0], drawn[1:]]
    page = open_page(render_page(ATTACK, blocks, ATTACK), width=360)
    assert page.locator("script").count() == 0
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * len(drawn)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
