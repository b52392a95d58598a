import numpy as np
import pandas as pd
import pytest

from cemcast.records.checks.screening import screen
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.labels import label, unit
from cemcast.records.moduli import add_moduli
from cemcast.records.simulation import simulate_three_files
from cemcast.settings import Settings


@pytest.mark.parametrize(
    ("column", "words", "symbol"),
    [
        ("clinker_free_lime", "clinker free lime", "%"),
        ("clinker_lsf", "clinker lime saturation factor", ""),
        ("raw_meal_residue_90", "raw meal 90 µm residue", "%"),
        ("slag_blaine", "slag Blaine fineness", "m²/kg"),
        ("mpa_per_clinker", "mpa_per_clinker", ""),
        ("plant_strength_7d", "plant_strength_7d", ""),
    ],
)
def test_a_prefixed_input_reads_as_its_material_and_its_result(column, words, symbol):
    assert (label(column), unit(column)) == (words, symbol)


def test_a_slip_in_the_clinker_takes_only_the_clinkers_moduli_along():
    records = simulate_three_files(20).by_hand
    records.loc[30, "clinker_sio2"] /= 10
    records = add_moduli(add_moduli(records), "clinker_")
    blank = screen(records, {}).isna().any()
    assert set(blank.index[blank]) == {"clinker_sio2", "clinker_lsf", "clinker_sm"}
    suspects = find_suspects(records, Settings())
    assert [c for c in suspects["column"] if c.startswith("clinker")] == ["clinker_sio2"]


def test_a_short_run_of_the_mill_is_no_slip():
    records = simulate_three_files(20).by_hand.assign(tonnes=np.where(np.arange(40) == 30, 90, 2e3))
    pd.testing.assert_frame_equal(screen(records, {}), records)
