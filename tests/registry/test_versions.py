import shutil
import sqlite3
from dataclasses import replace
from datetime import date, timedelta

import mlflow
import pytest

from cemcast.errors import InputError
from cemcast.events import Kind
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import History
from cemcast.records.simulation import simulate
from cemcast.registry.names import model_name
from cemcast.registry.tracking import address_of, connect, database_of
from cemcast.registry.versions import Registry
from cemcast.settings import Settings
from cemcast.workspace.folder import Workspace

PRODUCT = "../<b>CEM I 42,5 R' or '1"
DAY = date(2023, 4, 1)
RECORDS = simulate(95).assign(product=PRODUCT)


def registry_at(root, days=0):
    return Registry(Workspace(root, Settings(), DAY + timedelta(days=days)))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Versions 1, 2 and 4 were promoted, a day apart, and version 3 refused."""
    root = tmp_path_factory.mktemp("original")
    candidate = train_candidate(RECORDS, History(PRODUCT), None, DAY, Settings())
    for days, verdict in enumerate([Kind.PROMOTED, Kind.PROMOTED, Kind.REFUSED, Kind.PROMOTED]):
        registry = registry_at(root, days)
        registry.register(replace(candidate, verdict=verdict), RECORDS, "a test")
        registry.settle(registry.history(PRODUCT))
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "a copy, with 100% spaces")


def alias(registry):
    client = registry.tracking.client
    return int(client.get_model_version_by_alias(registry.name(PRODUCT), "champion").version)


def test_only_a_promotion_changes_the_champion(root):
    assert [registry_at(root, days).history(PRODUCT).champion for days in range(-1, 4)] == [
        None,
        1,
        2,
        2,
        4,
    ]
    assert alias(registry_at(root)) == 4


def test_rollbacks_step_down_the_champions_and_restart_the_window(root):
    registry = registry_at(root, 10)
    for champion in 2, 1:
        registry.roll_back(registry.history(PRODUCT))
        assert registry.history(PRODUCT).champion == alias(registry) == champion
    assert registry.history(PRODUCT).restarted_on == DAY + timedelta(days=10)
    assert registry_at(root, 9).history(PRODUCT).champion == 4
    with pytest.raises(InputError, match="no earlier champion"):
        registry.roll_back(registry.history(PRODUCT))


def test_an_alias_left_behind_by_a_crash_is_set_again(root):
    registry = registry_at(root, 10)
    registry.tracking.client.set_registered_model_alias(registry.name(PRODUCT), "champion", "2")
    registry.settle(registry.history(PRODUCT))
    assert alias(registry) == 4


def test_a_copy_keeps_no_address_of_the_original(original, root):
    connect(root)
    dump = "\n".join(sqlite3.connect(database_of(root)).iterdump())
    assert root.as_uri() in dump
    assert original.name not in dump


def test_the_pyfunc_takes_whole_numbers_and_gives_the_champions_forecasts(root, monkeypatch):
    registry = registry_at(root, 10)
    champion = registry.load(PRODUCT, 4)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address_of(database_of(root)))
    model = mlflow.pyfunc.load_model(f"models:/{registry.name(PRODUCT)}@champion")
    given = model.predict(RECORDS.astype({"blaine": int}), params={"as_of": str(DAY)})
    assert given.equals(champion.forecast(RECORDS, DAY))
    assert list(given) == model.metadata.get_output_schema().input_names()


def test_products_that_look_alike_get_safe_names_of_their_own():
    products = ["a b", "a-b", "a/b", "../x", "x", "=1+1", "水泥", "ЦЕМ", "Default", "n" * 400]
    names = [model_name(product, Settings()) for product in products]
    assert len(set(names)) == len(products)
    assert all(n.isascii() and n[0].isalnum() and len(n) < 80 and "/" not in n for n in names)
