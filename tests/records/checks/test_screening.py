from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from cemcast.records.checks.screening import screen
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.moduli import add_moduli
from cemcast.records.quantities import RESULTS, quantity_of
from cemcast.records.timeline import known_by
from cemcast.settings import Settings
from cemcast.workspace.exports import read_files

USUAL = {"cao": 63, "sio2": 21, "al2o3": 4.5, "fe2o3": 3.5, "so3": 2.9, "mgo": 1, "loi": 2}
USUAL |= {"blaine": 438, "residue_45": 2, "residue_90": 0.1, "limestone": 3, "d50": 12}
USUAL |= {"strength_2d": 30, "strength_7d": 46, "strength_28d": 58}


def plant(**changes):
    """Sixty steady days, with `column={row: value}` changed."""
    random = np.random.default_rng(0)
    records = pd.DataFrame({"sampled_at": pd.date_range("2024-01-01", periods=60, unit="ns")})
    records = records.assign(sample_id=records.index.astype("str"), product="CEM I")
    for column, usual in USUAL.items():
        records[column] = usual * random.normal(1, 0.005, 60)
    for column, cells in changes.items():
        records.loc[list(cells), column] = list(cells.values())
    return records


def blanked(records):
    gone = (screen(records, {}).isna() & records.notna()).stack()
    return set(gone.index[gone])


def listed(records):
    found = find_suspects(records, Settings())
    return set(zip(found["sample_id"], found["column"], strict=True))


def test_moduli_follow_their_formulas_and_leave_the_labs_own():
    records = pd.DataFrame([USUAL, USUAL]).assign(sm=[None, 2.5]).astype(float)
    records["so3_known_at"] = pd.to_datetime(["2024-01-09", None])
    derived = add_moduli(records)
    assert derived.loc[0, ["lsf", "sm", "am"]].tolist() == pytest.approx(
        [91.72, 2.625, 1.286], abs=0.005
    )
    assert derived["sm"][1] == 2.5
    assert derived["lsf_known_at"][0] == pd.Timestamp("2024-01-09")
    assert "sm_known_at" not in derived


def test_every_result_has_a_quantity():
    assert all(map(quantity_of, RESULTS))


def test_a_slip_is_blanked_with_its_moduli_and_listed_once():
    records = add_moduli(plant(fe2o3={20: 0.35, 21: 0.35}, loi={30: 20}, strength_7d={40: 4.6}))
    moduli = {(row, column) for row in (20, 21) for column in ("fe2o3", "lsf", "sm", "am")}
    assert blanked(records) == {*moduli, (30, "loi"), (40, "strength_7d")}
    assert listed(records) == {
        ("20", "fe2o3"),
        ("21", "fe2o3"),
        ("30", "loi"),
        ("40", "strength_7d"),
    }


def test_a_slip_in_a_products_first_sample_is_listed_in_hindsight():
    assert listed(plant(mgo={0: 0.1})) == {("0", "mgo")}


@pytest.mark.parametrize(
    ("odd", "witness"),
    [
        ({"residue_45": 15}, {"blaine": 250}),
        ({"residue_45": 15}, {"residue_90": 2.5}),
        ({"residue_45": 15}, {"d50": 21}),
        ({"residue_45": 0.2}, {"blaine": 600}),
        ({"blaine": 170}, {"residue_45": 9}),
        ({"loi": 14}, {"sio2": 15.5}),
        ({"loi": 14}, {"limestone": 30}),
        ({"limestone": 25}, {"loi": 11}),
    ],
)
def test_an_odd_value_is_kept_only_if_another_input_bears_it_out(odd, witness):
    def sample(row, values):
        return plant(**{column: {row: value} for column, value in values.items()})

    assert blanked(sample(40, odd)) == {(40, *odd)}
    assert blanked(sample(40, odd | witness)) == set()
    assert not {("0", *odd)} & listed(sample(0, odd | witness))


@pytest.mark.parametrize("blaine", [600, 420, 43.8, np.nan])
def test_a_witness_that_went_the_other_way_hardly_moved_or_slipped_bears_nothing_out(blaine):
    assert (40, "residue_45") in blanked(plant(residue_45={40: 20}, blaine={40: blaine}))


def test_a_witness_that_came_later_does_not_bring_a_value_back():
    records = plant(residue_45={40: 15}, blaine={40: 250})
    records["blaine_known_at"] = records["sampled_at"] + timedelta(1)
    assert blanked(records) == {(40, "residue_45")}


def test_a_constituent_that_is_usually_absent_is_a_witness():
    records = plant(loi={40: 14}).assign(limestone=np.where(np.arange(60) == 40, 28.0, 0.0))
    assert blanked(records) == set()


def test_a_step_and_really_weak_results_are_kept():
    step = dict.fromkeys(range(30, 60), 4.5)
    weak = {
        "strength_2d": {10: 9},
        "strength_7d": {10: 14, 15: 30},
        "strength_28d": {10: 20, 20: 25},
    }
    assert blanked(plant(loi=step, so3=step, **weak)) == set()


def test_a_sample_that_never_hardened_keeps_its_results():
    assert (
        blanked(plant(strength_2d={9: 1.5}, strength_7d={9: 4.6}, strength_28d={9: 5.8})) == set()
    )


def test_each_product_is_judged_by_itself():
    records = plant(mgo=dict.fromkeys(range(0, 60, 5), 9))
    records.loc[::5, "product"] = "CEM III"
    assert blanked(records) == set()


@given(st.integers(0, 10**6), st.integers(5, 80))
def test_a_cells_fate_depends_only_on_what_was_known_by_its_day(seed, day):
    random, records = np.random.default_rng(seed), plant()
    for column in USUAL:
        records[column] *= random.choice([1, 0.1, 3], 60, p=[0.8, 0.1, 0.1])
    late = records["sampled_at"] + pd.to_timedelta(random.integers(8, 20, 60), "D")
    for column in ("so3", "blaine", "sio2", "residue_90", "strength_2d"):
        records[f"{column}_known_at"] = late.where(random.random(60) < 0.3)
    records, then = add_moduli(records), records["sampled_at"][0] + timedelta(day)
    screened = screen(records, {})
    at_the_time = screen(known_by(records, then, {}), {})
    assert_frame_equal(
        at_the_time.select_dtypes(float), known_by(screened, then, {}).select_dtypes(float)
    )


def test_odd_totals_misfits_and_copies_are_listed_but_kept():
    records = plant(cao={10: 57}, strength_7d={20: 34})
    oxides = list(USUAL)[:6]
    records.loc[30, oxides] = records.loc[12, oxides]
    assert listed(records) == {("10", "oxide total"), ("20", "strength_7d"), ("30", "oxides")}
    assert blanked(records) == set()


def test_a_sample_entered_again_with_another_date_or_product_is_pointed_out():
    records = plant()
    again = records.loc[[5, 6]].assign(product=["CEM I", "CEM II"], strength_28d=np.nan)
    again.loc[5, "sampled_at"] += timedelta(3)
    found = find_suspects(pd.concat([records, again]), Settings())
    assert found["sample_id"].tolist() == ["6", "5"]
    assert "sample 5 (CEM I, 2024-01-06) with a corrected date" in found["problem"][1]


def test_a_repeat_is_neither_a_copy_nor_a_doubled_sample():
    records = plant()
    assert listed(pd.concat([records, records.loc[[5]].assign(sample_id="5 repeat")])) == set()


def test_the_real_plants_typos_are_found_among_few_others(reference_data):
    records = read_files(reference_data / "plant_cpn50.csv", Settings()).records
    gone = {(records[column][row], column) for row, column in blanked(records)}
    assert {(0.96, "so3"), (0.04, "k2o"), (2.76, "k2o")} <= gone
    assert not any(column.startswith(("strength", "loi")) for _, column in gone)
    assert len(listed(records)) < 0.05 * len(records)


def test_a_coarse_sample_on_the_real_plant_keeps_its_residue(reference_data):
    records = read_files(reference_data / "plant_cpn50.csv", Settings()).records
    records.loc[records.index[-1], ["blaine", "residue_45"]] = 250, 15
    assert screen(records, {})["residue_45"].iloc[-1] == 15
