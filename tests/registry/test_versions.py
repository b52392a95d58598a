import shutil
import sqlite3
from datetime import date, timedelta
from importlib.metadata import version

import mlflow
import pytest

from cemcast.errors import InputError
from cemcast.events import Kind
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import Decision, History
from cemcast.night.rollback import roll_back
from cemcast.plant.stored import StoredPlant
from cemcast.records.simulation import simulate
from cemcast.registry.decisions import ALIAS_PENDING
from cemcast.registry.names import model_name
from cemcast.registry.tracking import address_of, connect, database_of
from cemcast.registry.versions import Registry
from cemcast.settings import Settings
from cemcast.workspace.folder import Workspace
from cemcast.workspace.store import load_store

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
        decision = Decision(registry.workspace.day, verdict, days + 1, "It was tried.")
        registry.register(candidate, decision, RECORDS, "a test")
        registry.settle(registry.history(PRODUCT))
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "a copy, with 100% spaces")


def step_down(registry):
    workspace = registry.workspace
    return roll_back(StoredPlant.of(workspace, load_store(workspace), registry), PRODUCT)


def version_of(registry, number):
    return registry.tracking.client.get_model_version(registry.name(PRODUCT), str(number))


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
        step_down(registry)
        assert registry.history(PRODUCT).champion == alias(registry) == champion
    assert registry.history(PRODUCT).restarted_on == DAY + timedelta(days=10)
    assert registry_at(root, 9).history(PRODUCT).champion == 4
    with pytest.raises(InputError, match="no earlier model"):
        step_down(registry)


def test_a_withdrawn_version_is_no_longer_shown_as_promoted(root):
    registry = registry_at(root, 10)
    step_down(registry)
    version = version_of(registry, 4)
    run = registry.tracking.client.get_run(version.run_id)
    assert version.tags["verdict"] == run.data.tags["verdict"] == "withdrawn"
    assert run.info.run_name == "2023-04-04 withdrawn"
    assert version.description.startswith("Now withdrawn.")
    assert version_of(registry, 2).tags["verdict"] == "promoted"


def test_a_rollback_passes_over_a_damaged_version_and_says_so(root):
    registry = registry_at(root, 10)
    run = version_of(registry, 2).run_id
    next(root.glob(f"mlflow/artifacts/*/{run}/**/forecaster.json")).write_bytes(b"")
    decision = step_down(registry)
    assert decision.version == alias(registry) == 1
    assert "forecaster.json is missing or damaged" in decision.detail


def test_an_alias_left_behind_by_a_crash_is_set_again(root):
    registry, name = registry_at(root, 10), model_name(PRODUCT, Settings())
    registry.tracking.client.set_model_version_tag(name, "4", ALIAS_PENDING, "true")
    registry.tracking.client.set_registered_model_alias(name, "champion", "2")
    assert registry.settle(registry.history(PRODUCT)).champion == alias(registry) == 4
    assert ALIAS_PENDING not in version_of(registry, 4).tags


@pytest.mark.parametrize("chosen", [2, 3])
def test_an_alias_moved_by_hand_is_honoured_and_recorded_once(root, chosen):
    registry = registry_at(root, 10)
    registry.tracking.client.set_registered_model_alias(registry.name(PRODUCT), "champion", chosen)
    assert registry.history(PRODUCT).champion == chosen
    assert registry_at(root, 2).history(PRODUCT).champion == 2
    registry.settle(registry.history(PRODUCT))
    later = registry_at(root, 20).history(PRODUCT)
    assert later.champion == alias(registry) == chosen
    assert [(d.day, d.is_recorded) for d in later.of_kind(Kind.ROLLED_BACK)] == [
        (DAY + timedelta(days=10), True)
    ]
    assert version_of(registry, 4).tags["verdict"] == "withdrawn"


def test_an_alias_moved_back_to_a_withdrawn_version_restores_it(root):
    registry = registry_at(root, 10)
    step_down(registry)
    registry.tracking.client.set_registered_model_alias(registry.name(PRODUCT), "champion", "4")
    assert registry.settle(registry.history(PRODUCT)).champions == [1, 2, 4]
    assert version_of(registry, 4).tags["verdict"] == "promoted"


@pytest.mark.parametrize("whole_model", [False, True])
def test_a_deleted_champion_is_a_loss_that_is_recorded_once(root, whole_model):
    registry, name = registry_at(root, 10), model_name(PRODUCT, Settings())
    client = registry.tracking.client
    client.delete_registered_model(name) if whole_model else client.delete_model_version(name, "4")
    for _ in range(2):
        history = registry.settle(registry.history(PRODUCT))
        assert history.champion is None
        assert [loss.detail for loss in history.of_kind(Kind.LOST)] == [
            "Version 4 can no longer be used, since it was deleted in MLflow."
        ]


def test_a_champion_that_is_deleted_after_the_alias_was_moved_is_no_loss(root):
    registry, name = registry_at(root, 10), model_name(PRODUCT, Settings())
    registry.tracking.client.set_registered_model_alias(name, "champion", "2")
    registry.tracking.client.delete_model_version(name, "4")
    history = registry.settle(registry.history(PRODUCT))
    assert (history.champion, history.of_kind(Kind.LOST)) == (2, [])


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


def test_a_model_requires_the_very_packages_that_are_installed(root):
    required = next(root.glob("mlflow/artifacts/**/model/requirements.txt")).read_text("utf-8")
    pins = dict(line.split("==") for line in required.splitlines())
    assert any(name.startswith("xgboost") for name in pins)
    assert pins == {name: version(name) for name in pins}


def test_products_that_look_alike_get_safe_names_of_their_own():
    products = ["a b", "a-b", "a/b", "../x", "x", "=1+1", "水泥", "ЦЕМ", "Default", "n" * 400]
    names = [model_name(product, Settings()) for product in products]
    assert len(set(names)) == len(products)
    assert all(n.isascii() and n[0].isalnum() and len(n) < 80 and "/" not in n for n in names)
