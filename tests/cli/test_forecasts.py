"""`forecast` in all its forms."""

from datetime import timedelta

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from trained_plant import DAY, FIRST_RUN, ONE, OTHER

from cemcast.advice.advising import advise
from cemcast.errors import InputError
from cemcast.records.columns import KEY
from cemcast.records.simulation import START
from cemcast.workspace.kept.journal import EventKind, PlantEvent, add_to_journal

RELEASED = "sampled_at,sample_id,product,stage,forecast,lower,upper,risk,model_version"


def test_the_new_columns_follow_the_released_ones(trained):
    assert ",".join(trained.table("forecast")) == (
        f"{RELEASED},mill,outside,provisional,forecast_2d,lower_2d,upper_2d,risk_2d,"
        "forecast_7d,lower_7d,upper_7d,risk_7d"
    )


def test_the_whole_export_as_a_file_gives_the_curing_samples_their_usual_forecasts(trained):
    before, usual = trained.lab.files(), trained.table("forecast")
    asked = trained.table("forecast", trained.root / "exports/lab.csv")
    assert_frame_equal(usual[KEY].merge(asked)[usual.columns], usual)
    assert trained.lab.files() == before


def test_bare_analyses_are_forecast_and_a_coarse_one_is_far_weaker(trained):
    file = trained.lab.save("Blaine;SO3;LOI\n400;3,0;2,5\n250;3,0;2,5\n", "asked.csv")
    ordinary, coarse = trained.table("forecast", file, "--product", ONE).itertuples()
    assert coarse.forecast < ordinary.forecast - 4
    assert "Blaine" in coarse.outside
    with pytest.raises(InputError, match="names no product"):
        trained.run("forecast", file)


def test_rows_that_cannot_be_forecast_are_named_and_stop_no_others(trained):
    rows = f"product,blaine\n{OTHER},400\nCEM I 52.5 M,400\n"
    done = trained.run("forecast", trained.lab.save(f"{rows}cem i 52.5n,400\n", "asked.csv"))
    assert len(done.stdout.splitlines()) == 2
    assert f"{OTHER} has no model" in done.stderr
    assert f'Did you mean "{ONE}"' in done.stderr
    with pytest.raises(InputError, match="has no model"):
        trained.run("forecast", trained.lab.save(rows, "asked.csv"))


def test_a_file_is_of_the_product_asked_for_and_not_of_the_first_sources(trained):
    trained.lab.configure(f'[source]\npath = "exports"\nproduct = "{OTHER}"')
    file = trained.lab.save("Blaine\n400\n", "asked.csv")
    assert trained.table("forecast", file, "--product", ONE)["product"].tolist() == [ONE]
    with pytest.raises(InputError, match="names no product"):
        trained.run("forecast", file)


def test_a_blank_product_is_the_one_asked_for_and_a_mill_is_known_by_any_spelling(trained):
    file = trained.lab.save(f"Product,Mill,Blaine\n{ONE},CM1,400\n,mill 2,400\n", "asked.csv")
    asked = trained.table("forecast", file, "--product", ONE)
    assert asked["mill"].tolist() == ["Mill 1", "Mill 2"]
    assert asked["outside"].isna().all()


def test_a_move_with_no_known_effect_is_named_even_beside_one_that_has(trained):
    assert "move in MgO is known" in trained.run("forecast", "--set", "blaine=360,mgo=3").stderr
    file = trained.lab.save(f"Product,Blaine\n{ONE},400\n", "asked.csv")
    assert not trained.run("forecast", file, "--set", "blaine=400").stderr


def test_an_empty_table_of_one_product_comes_with_a_word_on_it(trained):
    assert f"{OTHER} has no such forecast" in trained.run("forecast", "--product", OTHER).stderr


def test_a_move_changes_each_mills_latest_sample_by_the_plants_own_figure(trained):
    trained.lab.configure(f'[products."{ONE}".levers.blaine]\neffect = 0.05\nrange = [300, 500]')
    latest = trained.on().records_of[ONE].groupby("mill").tail(1)
    moved = trained.table("forecast", "--set", "blaine=360")
    usual = trained.table("forecast").set_index("sample_id").loc[latest["sample_id"]]
    assert moved["sample_id"].tolist() == latest["sample_id"].tolist()
    assert moved["mill"].nunique() == 2
    assert moved["unchanged"].tolist() == usual["forecast"].tolist()
    assert moved["change"].tolist() == pytest.approx(list(0.05 * (360 - latest["blaine"])), abs=0.1)
    assert moved.at[0, "moves"] == f"Blaine fineness {latest['blaine'].iloc[0]:g} to 360 m²/kg"


@pytest.mark.parametrize("is_tried", [False, True])
def test_a_move_does_what_the_advice_expects_of_it(trained, is_tried):
    trained.lab.configure(f'[products."{ONE}".levers.clinker]\nrange = [85, 99]')
    first, last = DAY - timedelta(60), DAY - timedelta(47)
    usual = PlantEvent(day=DAY, date=START, text="Recipe", set_points={"clinker": 95})
    add_to_journal(trained.root, usual)
    if is_tried:
        trial = {"kind": EventKind.TRIAL, "date": first, "until": last}
        add_to_journal(
            trained.root, usual.model_copy(update=trial | {"set_points": {"clinker": 88}})
        )
    plant = trained.on()
    (lever,) = advise(plant.records, ONE, DAY, plant.settings, plant.journal).levers
    assert (lever.effect.value < 0.4) == is_tried  # since the cement took no notice
    moved = trained.table("forecast", "--set", "clinker=90")
    assert moved["change"].tolist() == pytest.approx([-5 * lever.effect.value] * 2, abs=0.05)


def test_an_input_that_the_lab_does_not_report_moves_from_its_logged_set_point(trained):
    with pytest.raises(InputError, match="no clinker"):
        trained.run("forecast", "--set", "clinker=90")
    logged = PlantEvent(day=DAY, date=DAY, text="Recipe", set_points={"clinker": 95})
    add_to_journal(trained.root, logged)
    moved = trained.table("forecast", "--set", "clinker=90")
    assert set(moved["moves"]) == {"clinker 95 to 90%"}
    assert (moved["change"] / moved["unchanged"]).between(-0.07, -0.04).all()  # 1.1% a point


def test_all_issued_forecasts_come_with_their_day_and_result_even_from_an_older_version(trained):
    for path in (trained.root / "forecasts").iterdir():
        pd.read_parquet(path)[[*RELEASED.split(","), "issued_on"]].to_parquet(path)
    every = trained.table("forecast", "--all")
    assert set(every["issued_on"]) == {str(FIRST_RUN), str(DAY)}
    samples = trained.on().records.set_index("sample_id").loc[every["sample_id"]]
    assert every["actual"].fillna(0).tolist() == samples["strength_28d"].fillna(0).tolist()
    assert every["actual"].any()
    assert every["mill"].notna().all()
    assert trained.table("forecast", "--all", day=FIRST_RUN)["actual"].isna().all()


def test_out_replaces_a_table_of_any_version_and_form_but_not_one_with_a_users_column(trained):
    out = trained.root / "saved.csv"
    out.write_text(f"{RELEASED}\n")
    for form in ["--set", "blaine=380"], ["--all"], []:
        trained.run("forecast", *form, "--out", out)
    pd.read_csv(out).assign(remark="mine").to_csv(out, index=False)
    with pytest.raises(InputError, match="did not write"):
        trained.run("forecast", "--out", out)


def test_a_workbook_shows_the_early_forecasts_like_the_final_ones(trained):
    for _ in range(2):
        trained.run("forecast", "--out", out := trained.root / "saved.xlsx")
    sheet = openpyxl.load_workbook(out).active
    formats = {column[0].value: column[-1].number_format for column in sheet.columns}
    assert (formats["forecast_2d"], formats["risk_2d"]) == (formats["forecast"], formats["risk"])
