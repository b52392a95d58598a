from datetime import timedelta

import pytest

from cemcast.evidence.steering import Steering
from cemcast.records.simulation import START, Response, WanderingPlant
from cemcast.records.simulation.wandering import PRODUCT
from cemcast.settings import parse_settings

CALM = {"wander": 0, "early_only": 0, "late_only": 0, "scatter": 0.2, "noise": 0.3}


@pytest.fixture
def steering():
    """A calm simulated plant of 52 MPa, with 90 days of history, whose mills follow at once."""

    def made(levers=None, target=52.0, aims=(), **plant):
        levers = levers or {"clinker": {"range": [80, 94], "step": 1}}
        given = {"target": target, "levers": levers, **dict(aims)}
        settings = parse_settings({"products": {PRODUCT: given}})
        steered = WanderingPlant(**{"days": 200, **CALM, **plant}).steered(Response(1, 1, 0))
        return Steering(steered, PRODUCT, settings, lab_check=None)

    return made


@pytest.fixture
def day():
    return lambda number: START + timedelta(days=90 + number)
