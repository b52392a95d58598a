from datetime import datetime

import pytest

from cemcast.errors import InputError


@pytest.fixture
def days(read):
    def days(*cells, **source):
        rows = [["Date", "Sample", "R28"], *([cell, f"s{i}", 58] for i, cell in enumerate(cells))]
        records = read({"2024": rows}, **source).records.sort_values("sample_id")
        return records["sampled_at"].dt.strftime("%Y-%m-%d").tolist()

    return days


def test_every_unambiguous_way_of_writing_a_date_is_read(days):
    cells = [
        "2024-03-04",
        "2024-03-04T23:30:00",
        "2024/3/4 6:00",
        "20240304",
        "45355",
        "45355,6",
        "4-Mar-24",
        "March 4th, 2024 2:30 PM",
        "mar. 4 mars 2024 14h30",
        "4 de março de 2024",
        "4 марта 2024 г.",
        "4. März 2024",
        "4 Mart 2024",
        "2024年3月4日",
        "04MAR2024",
        "2024-03-04 08:00:00.123456",
        "04.03.24",
        "04.03.2024 08.30",
    ]
    cells += [45355, 20240304, datetime(2024, 3, 4, 22)]
    assert days(*cells) == ["2024-03-04"] * len(cells)


def test_one_row_settles_the_order_for_the_whole_column(days):
    assert days("03/04/2024", "13/04/2024 08:00") == ["2024-04-03", "2024-04-13"]
    assert days("3/4/24", "4/13/24 8:00 AM") == ["2024-03-04", "2024-04-13"]


def test_another_sheet_settles_the_order(read):
    sheets = {
        "2023": [["Date", "R28"], ["12/31/2023", 58]],
        "2024": [["Date", "R28"], ["1/2/2024", 57]],
    }
    assert read(sheets).records["sampled_at"][1] == datetime(2024, 1, 2)


def test_an_ambiguous_column_names_its_sheet_row_and_setting(days):
    message = 'sheet "2024", column "Date": 03/04/2024 in row 3 could be 3 April 2024 or 4 March'
    with pytest.raises(InputError, match=f"{message}.*date_format"):
        days("01/01/2024", "03/04/2024")


def test_the_setting_settles_it_and_leaves_iso_dates_alone(days):
    assert days("03/04/24 06:00", "2024-03-05", date_format="%m/%d/%Y") == [
        "2024-03-04",
        "2024-03-05",
    ]
    assert days("040324", date_format="%d%m%y") == ["2024-03-04"]
    assert days("24-03-04", date_format="%y/%m/%d") == ["2024-03-04"]


@pytest.mark.parametrize(
    ("cells", "source", "message"),
    [
        (["13/04/2024", "04/14/2024"], {}, "row 2 has the day first.*row 3 has the month first"),
        (["04/14/2024"], {"date_format": "%d/%m/%Y"}, "row 2 doesn't fit date_format"),
        (["24-03-14", "24-03-15", "24-03-16"], {}, "14 March 2024 or 24 March 2014"),
        ([datetime(2024, 11, 3), datetime(2024, 12, 3), "13/03/2024", "14/03/2024"], {}, "swapped"),
    ],
)
def test_dates_that_contradict_each_other_or_the_setting_are_refused(days, cells, source, message):
    with pytest.raises(InputError, match=message):
        days(*cells, **source)
