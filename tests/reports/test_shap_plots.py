import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from cemcast.reports import shap_plots

DOLLARS = r"$a_b$ in $\frac{$"
SHARES = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=[DOLLARS, "water"])
PLOTS = {
    "summary": shap_plots.summary(SHARES, SHARES, "", "MPa"),
    "waterfall": shap_plots.waterfall(50, SHARES.head(1), SHARES, "", "MPa"),
    "dependence": shap_plots.dependence(SHARES, SHARES, DOLLARS, ""),
}
WITHOUT_A_DISPLAY = """
import sys, matplotlib, numpy, pandas
from cemcast.reports import candidate, shap_plots
assert "shap" not in sys.modules
table = pandas.DataFrame({"a": [1.0, 2.0], "b": [3.0, -1.0]})
numpy.random.seed(1)
shap_plots.summary(table, table, "", "").image()
shap_plots.waterfall(0, table.head(1), table, "", "").image()
shap_plots.dependence(table, table, "a", "").image()
assert matplotlib.pyplot.get_fignums() == []
assert matplotlib.get_backend(auto_select=False) is None
assert numpy.random.random() == numpy.random.RandomState(1).random()
"""


def texts(plot):
    found = ElementTree.fromstring(plot.image("svg")).iterfind(".//{*}text")
    return ["".join(text.itertext()).strip() for text in found]


@pytest.mark.parametrize("name", PLOTS)
def test_a_header_is_drawn_as_typed_and_only_shaps_own_labels_as_mathematics(name):
    drawn = texts(PLOTS[name])
    assert DOLLARS in drawn
    assert not [text for text in drawn if "$" in text and DOLLARS not in text]


def test_plots_drawn_in_several_threads_are_those_drawn_one_by_one():
    plots = list(PLOTS.values())
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda plot: plot.image(), plots * 2))
    assert together == [plot.image() for plot in plots] * 2


def test_drawing_needs_no_display_says_nothing_and_leaves_pyplot_and_numpy_as_they_were():
    environment = {k: v for k, v in os.environ.items() if not k.endswith(("DISPLAY", "MPLBACKEND"))}
    program = [sys.executable, "-c", WITHOUT_A_DISPLAY]
    done = subprocess.run(program, env=environment, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("value", [1.0, np.nan, "wet"])
def test_one_sample_with_one_idle_input_still_gives_a_summary(value):
    plot = shap_plots.summary(
        pd.DataFrame({"cure": [0.0]}), pd.DataFrame({"cure": [value]}), "", ""
    )
    assert "cure" in texts(plot)
