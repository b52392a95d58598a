import numpy as np
import pandas as pd
import pytest

from cemcast.forecast.beyond.effects import Effects

USUAL = {"blaine": 400.0, "residue_45": 5.0, "residue_90": 0.25, "loi": 2.0, "limestone": 4.0}
USUAL |= {"clinker": 80.0, "slag": 10.0}


def added(levers=None, **values):
    """The MPa at 2 and 28 days of a move from the usual values."""
    effects = Effects(USUAL, {2: 25.0, 28: 50.0}, levers or {})
    after = pd.DataFrame([values], dtype=float)
    before = after.assign(**{column: USUAL.get(column, 0.0) for column in values})
    then, now = (effects.readings(table).to_numpy() for table in (before, after))
    return effects.between(list(values), then, now).total[0]


def test_the_assumed_effects_are_shares_of_the_usual_strength():
    assert added(blaine=300) == pytest.approx([25 * (0.75**0.7 - 1), 50 * (0.75**0.25 - 1)])
    assert added(limestone=14) == pytest.approx([-3.0, -5.5])
    assert added(loi=3) == pytest.approx(added(limestone=6.3))


def test_of_two_inputs_that_measure_one_thing_the_larger_loss_counts():
    assert added(blaine=380, residue_45=15) == pytest.approx(added(residue_45=15))
    assert added(loi=6, limestone=8) == pytest.approx(added(loi=6))
    assert added(blaine=500, residue_45=15) == pytest.approx(added(residue_45=15))
    assert added(blaine=300, loi=6) == pytest.approx(added(blaine=300) + added(loi=6))


def test_clinker_that_slag_replaced_costs_what_slag_costs():
    assert added(clinker=70, slag=20) == pytest.approx(added(slag=20))
    assert added(clinker=65, slag=20) == pytest.approx(added(slag=20) + added(clinker=75))
    assert added(clinker=80, slag=20) == pytest.approx(added(slag=20))


def test_another_sieve_stands_in_only_where_the_45_micrometre_residue_is_missing():
    assert added(residue_90=2.25) == pytest.approx(added(residue_45=15))
    assert added(residue_90=2.25, residue_45=5) == pytest.approx([0, 0])


def test_the_plants_own_figures_replace_the_assumed_ones():
    assert added({"clinker": {"effect": 0.55, "early_effect": 0.35}}, clinker=78) == pytest.approx(
        [-0.7, -1.1]
    )
    in_proportion = [-0.5 * (0.7 * 25) / (0.25 * 50), -0.5]
    assert added({"blaine": {"effect": 0.05}}, blaine=390) == pytest.approx(in_proportion)
    assert added({"aid": {"effect": 0.01}}, aid=100) == pytest.approx([0.5, 1.0])
    assert np.all(added(aid=100) == 0)


def test_the_plants_figure_is_for_28_days_whatever_age_is_forecast():
    lever, move = {"blaine": {"effect": 0.05}}, (["blaine"], np.c_[400.0], np.c_[390.0])
    early = Effects(USUAL, {2: 25.0}, lever).between(*move).total[0, 0]
    assert early == pytest.approx(added(lever, blaine=390)[0])
