"""Many files in one folder: each is read as it would be alone, and measurements are joined."""

import pandas as pd
import pytest
from labs import FOLDER, Lab, Plant
from pandas.testing import assert_frame_equal

from cemcast import load_settings, read_records
from cemcast.errors import InputError
from cemcast.records.exports import reading
from cemcast.settings import Settings
from cemcast.workspace.exports import read_files
from cemcast.workspace.history.changes import Changes

HEADER = "date,sample,so3,k2o,strength_7d,strength_28d\n"
STRENGTHS = "date,sample,mill,strength_7d,strength_28d\n" + "".join(
    f"2024-01-{day},K{day},1,45.{day % 10},\n" for day in range(10, 20)
)


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path)


def month(number, row="2.9,0.8,45.1,58.3", date="2024-{month:02}-{day}"):
    days = (date.format(month=number, day=day) for day in range(10, 15))
    return HEADER + "".join(f"{day},{at},{row}\n" for at, day in enumerate(days))


def hourly(column, level, extra=""):
    rows = (
        f"2024-01-{d:02} {h:02}:00,{level + d / 100 + h / 200:.2f}{extra and ','}\n"
        for d in range(1, 20)
        for h in (0, 4)
    )
    return f"date,{column}{extra}\n" + "".join(rows)


def test_daily_files_with_titles_are_read_as_one_table(plant, monkeypatch):
    sheet, reads = Lab(0, days=30).sheet(), []
    for day, rows in sheet.groupby("sampled_at"):
        plant.save(f"Report of {day}\n" + rows.to_csv(index=False), f"exports/{day}.csv")
    one = read_records(plant.save(sheet, "one.csv"))
    original = reading.read_stack
    monkeypatch.setattr(reading, "read_stack", lambda *given: reads.append(1) or original(*given))
    assert_frame_equal(read_records(plant.root / "exports"), one)
    assert len(reads) == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2.9,0.8,6540,8450", "psi"),
        ("2.9,0.8,6.9,8.3", "flexural"),
        ("2.9,0.008,45.1,58.3", "fraction"),
    ],
)
def test_a_file_that_is_refused_alone_is_refused_among_others(plant, row, message):
    for number in range(1, 9):
        plant.save(month(number, row) if number == 5 else month(number), f"exports/{number}.csv")
    assert plant.pull("2024-12-01").samples == 35
    (problem,) = plant.last.problems
    assert problem.startswith("5.csv")
    assert message in problem


def test_a_finding_names_its_own_file_and_row(plant):
    for number in range(1, 4):
        plant.save(month(number).replace("2-12,2,2.9", "2-12,2,oops"), f"exports/{number}.csv")
    found = read_files(plant.root / "exports", Settings()).findings
    assert found[["place", "column", "sample_id"]].to_numpy().tolist() == [
        ["2.csv, row 4", "so3", "2"]
    ]


@pytest.mark.parametrize("same_pull", [True, False])
def test_one_files_date_order_settles_anothers(plant, same_pull):
    plant.save(month(3, date="{day}/03/2024"), "exports/march.csv")
    if not same_pull:
        plant.pull("2024-03-31")
    plant.pull("2024-04-02", "date,r28\n01/04/2024,\n", "exports/april.csv")
    assert plant.records()["sampled_at"].max() == pd.Timestamp("2024-04-01")


def test_files_in_two_date_orders_settle_nothing_for_a_third(plant):
    plant.save(month(3, date="{day}/03/2024"), "exports/a.csv")
    plant.save(HEADER + "01/04/2024,9,2.9,0.8,45.1,58.3\n", "exports/b.csv")
    plant.pull("2024-12-01", month(5, date="05/{day}/2024"), "exports/c.csv")
    assert len(plant.records()) == 10
    assert "b.csv" in plant.last.problems[0]


@pytest.mark.parametrize("extra", ["", ",strength_28d"])
def test_a_table_without_strengths_is_joined_and_makes_no_samples(plant, extra):
    plant.save(hourly("so3", 3, extra), "exports/xrf.csv")
    assert plant.pull(30, STRENGTHS) == Changes(samples=10, measurements=38)
    assert plant.records()["so3"].tolist() == pytest.approx([3.11 + day / 100 for day in range(10)])
    assert plant.store().join_lines == ["Joined xrf.csv to 10 of 10 samples."]
    assert_frame_equal(read_records(plant.root / "exports"), plant.records())


def test_a_corrected_measurement_counts_from_its_arrival(plant):
    plant.save(hourly("so3", 3), "exports/xrf.csv")
    plant.pull(30, STRENGTHS)
    corrected = hourly("so3", 3).replace("10 04:00,3.12", "10 04:00,3.32")
    assert plant.pull(31, corrected, "exports/xrf.csv") == Changes(corrections=1)
    assert [plant.records(day)["so3"][0] for day in (30, 31)] == pytest.approx([3.11, 3.21])


def test_a_daily_file_that_has_no_strength_column_yet_makes_samples(plant):
    plant.pull(20, month(1))
    assert plant.pull(
        21, "date,sample,so3,k2o\n2024-01-21,9,3.0,0.8\n", "exports/b.csv"
    ) == Changes(samples=1)


def test_an_export_that_loses_or_renames_its_final_strength_is_refused(plant):
    sheet = Lab(0).sheet()
    plant.pull(40, sheet)
    for changed in (
        sheet.drop(columns="strength_28d"),
        sheet.rename(columns={"strength_28d": "Bruch B"}),
    ):
        with pytest.raises(InputError, match="28-day compressive"):
            plant.pull(41, changed)


def test_two_tables_that_disagree_are_asked_about_until_one_has_a_prefix(plant):
    plant.save(hourly("so3", 3), "exports/xrf.csv")
    plant.save(hourly("so3", 0.7), "exports/kiln.csv")
    plant.pull(30, STRENGTHS)
    assert "prefix" in plant.store().joined.questions[0]
    with pytest.raises(InputError, match="disagree on SO3"):
        read_records(plant.root / "exports")

    kiln = '[[source]]\nname = "kiln"\npath = "exports/kiln*"\n'
    kiln += 'prefix = "clinker"\ndays_before = [3, 7]\n'
    plant.configure(FOLDER.replace("[source]", "[[source]]") + kiln)
    records = plant.records()
    assert records[["so3", "clinker_so3"]].iloc[0].tolist() == pytest.approx([3.11, 0.76])
    settings = load_settings(plant.root / "cemcast.toml")
    assert_frame_equal(read_records(settings=settings), records)
    with pytest.raises(InputError, match="only measurements"):
        read_records(plant.root / "exports/kiln.csv", settings)
    assert_frame_equal(read_records(plant.save(records, "printed.csv")), records)
    assert read_records(plant.root / "exports/lab.csv", settings)["clinker_so3"].equals(
        records["clinker_so3"]
    )


def test_measurements_that_came_before_any_strength_make_no_samples_in_the_end(plant):
    plant.pull(29, hourly("so3", 3, ",strength_28d"), "exports/xrf.csv")
    plant.pull(30, STRENGTHS)
    assert plant.records()[["so3", "strength_7d"]].count().tolist() == [10, 10]
    assert len(plant.records()) == 10


def test_a_table_that_is_moved_to_a_source_with_a_prefix_disagrees_no_more(plant):
    plant.save(hourly("so3", 3), "exports/xrf.csv")
    plant.save(hourly("so3", 0.7), "exports/kiln.csv")
    plant.pull(30, STRENGTHS)
    (plant.root / "exports/kiln.csv").rename(plant.root / "kiln.csv")
    kiln = '[[source]]\nname = "kiln"\npath = "kiln.csv"\nprefix = "clinker"\n'
    plant.configure(FOLDER.replace("[source]", "[[source]]") + kiln)
    plant.pull(31)
    assert plant.records()[["so3", "clinker_so3"]].iloc[0].tolist() == pytest.approx([3.11, 0.81])


def test_the_measurements_of_a_source_that_is_removed_stay(plant):
    lab = FOLDER.replace("[source]", "[[source]]")
    plant.configure(lab + '[[source]]\nname = "kiln"\npath = "kiln.csv"\nprefix = "clinker"')
    plant.save(hourly("so3", 0.7), "kiln.csv")
    plant.pull(30, STRENGTHS)
    plant.configure(lab)
    assert plant.records()["clinker_so3"].count() == 10


def test_a_file_whose_name_is_not_utf_8_is_read(plant):
    assert plant.pull(30, STRENGTHS, "exports/M\udce4rz.csv") == Changes(samples=10)


def test_measurements_that_go_on_do_not_hide_that_the_samples_have_stopped(plant):
    plant.save(hourly("so3", 3), "exports/xrf.csv")
    plant.pull(30, STRENGTHS.partition("2024-01-15")[0])
    assert plant.store().feeds()["lab"].max() == pd.Timestamp("2024-01-14")
