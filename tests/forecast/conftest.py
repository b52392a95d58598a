"""One simulated plant and its champion, shared by the tests that only read them."""

from datetime import timedelta

import pytest

from cemcast.forecast.training import train
from cemcast.records.simulation import PRODUCTS, START, simulate
from cemcast.settings import Settings


@pytest.fixture(scope="session")
def day():
    """The date so many days into the simulated plant's life."""
    return lambda number: START + timedelta(days=number)


@pytest.fixture(scope="session")
def product():
    return next(iter(PRODUCTS))


@pytest.fixture(scope="session")
def plant():
    return simulate(480, seed=1)


@pytest.fixture(scope="session")
def champion(plant, product, day):
    return train(plant, product, day(300), Settings())
