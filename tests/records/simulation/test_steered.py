from datetime import timedelta

import pytest

from cemcast.records.simulation import START, Response, WanderingPlant


def test_one_mill_reaches_its_set_point_late_and_its_strength_follows():
    plant = WanderingPlant(days=10, mills=2).steered(Response(delay=2, speed=0.5, error=0))
    before = plant.records()
    plant.set(START + timedelta(days=3), "Mill 2", "clinker", 91)
    change = plant.records().select_dtypes("number") - before.select_dtypes("number")
    assert change["clinker"][1::2].tolist()[4:8] == pytest.approx([0, 2, 3, 3.5])
    assert change["strength_28d"][1::2].tolist()[5] == pytest.approx(2 * 0.57, abs=0.05)
    assert not change[::2].any(axis=None)


def test_a_mill_misses_its_set_point_by_a_share_of_the_move():
    plant = WanderingPlant(days=30).steered()
    plant.set(START, "Mill 1", "blaine", 460)
    assert 0 < abs(plant.levers["blaine"][-1] - 460) < 20
