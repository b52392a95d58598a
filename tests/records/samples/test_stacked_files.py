"""What depends on a row's neighbours never reaches into the next file of a stack."""

from cemcast.records.checks.pooled_products import PooledProductsError
from cemcast.records.exports.export import RawExport
from cemcast.records.exports.habits import Habits
from cemcast.records.exports.reading import read_together
from cemcast.records.sources.delimited import delimited_sheet
from cemcast.settings import Settings, Source


def together(texts):
    sheets = [delimited_sheet(text.encode(), "lab.csv", "utf-8") for text in texts]
    exports = [RawExport("lab.csv", [sheet], Source()) for sheet in sheets]
    return read_together(exports, Settings(), Habits())[0]


def test_a_result_that_several_files_repeat_is_no_set_of_specimens():
    exports = together(f"Date,Sample,Age,Strength\n2024-03-14,A,28,{r}\n" for r in (50, 50, 53))
    assert [export.samples.cells["strength_28d"].item() for export in exports] == [50, 50, 53]


def test_daily_files_are_asked_about_a_label_that_only_all_of_them_show():
    days = (f"2024-03-{day}" for day in range(10, 20))
    outcomes = together(f"Date,Line,R28\n{day},G,45\n{day},W,58\n" for day in days)
    assert {type(outcome) for outcome in outcomes} == {PooledProductsError}
