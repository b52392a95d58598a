import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from distributed import LocalCluster
from plants import PRODUCT, assert_same_work, day, history, new_plant
from processes import environment, free_port

from cemcast.flows.fleet import FleetFailed, fleet
from cemcast.flows.nightly import nightly
from cemcast.registry.tracking import connect
from cemcast.registry.versions import Registry
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.told.issued import load_issued


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    connect(folder)
    return folder / "mlflow"


def with_store(root, store):
    """Building MLflow's tables would be most of a small plant's first run."""
    return shutil.copytree(store, root / "mlflow").parent


def test_plants_on_dask_give_the_forecasts_of_one_after_another(
    cemcast, on_prefect, prefect_api, empty_store, tmp_path
):
    plants = 5  # more than the cluster has threads, so that one has to wait for its turn
    in_turn, at_once = (
        [new_plant(tmp_path / way / f"plant {n}", history(seed=n)) for n in range(plants)]
        for way in ("in turn", "at once")
    )
    for root in *in_turn, *at_once[2:]:
        with_store(root, empty_store)
    fleet(in_turn, day(40))
    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        told = cemcast(
            *("fleet", tmp_path / "no plant", *at_once),
            *("--dask", cluster.scheduler_address, "--as-of", day(40)),
            env=environment(PREFECT_API_URL=prefect_api),
            cwd=tmp_path,
            code=2,
        ).stderr
        ran = cluster.get_client().run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(ran.values()) == plants + 1
    assert told.count("version 1 forecast the 3 still curing") == plants
    assert told.endswith("Failed: no plant.\n")
    assert (
        re.findall("<h2>(.*?)</h2>", (tmp_path / "fleet.html").read_text("utf-8"))[0] == "no plant"
    )
    for one, other in zip(in_turn, at_once, strict=True):
        assert_same_work(one, other, day(40))
    totals = {load_issued(open_workspace(root, day(40)))["forecast"].sum() for root in at_once}
    assert len(totals) == plants


def test_a_failed_plant_or_product_stops_no_other_and_fails_the_run(plant, empty_store, tmp_path):
    two = with_store(new_plant(tmp_path / "sound", history(products=2)), empty_store)
    nightly(two, day(40))
    with closing(sqlite3.connect(two / "mlflow/mlflow.db")) as store, store:
        broken = Registry(open_workspace(two)).name(PRODUCT)
        store.execute("DELETE FROM model_version_tags WHERE key = 'detail' AND name = ?", [broken])
    with pytest.raises(FleetFailed) as failure:
        fleet([tmp_path / "no plant", two, plant], day(41))
    assert [bool(each.problems) for each in failure.value.results.values()] == [True, True, False]
    for root, product in (two, "CEM II/A-L 42.5 R"), (plant, PRODUCT):
        issued = load_issued(open_workspace(root, day(41)))
        assert set(issued.loc[issued["issued_on"] == str(day(41)), "product"]) == {product}


def test_a_cluster_that_is_down_gets_one_message(cemcast, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    (told,) = cemcast("fleet", tmp_path, "--dask", address, code=2).stderr.splitlines()
    assert told.startswith(f"No Dask scheduler with a worker answers at {address}")
