"""After a file is cut short or deleted, the next run recovers or names the file and the remedy."""

import shutil

import pytest
from plants import PRODUCT, day, history, new_plant, receiving, view
from prefect.settings import PREFECT_API_URL, temporary_settings

from cemcast.errors import InputError
from cemcast.flows.nightly import nightly
from cemcast.flows.retrain import retrain
from cemcast.plant.concerns.assessing import assess
from cemcast.records.simulation import Shift
from cemcast.registry.versions import Registry
from cemcast.tasks.result import RunFailed
from cemcast.workspace.folder import open_workspace

OTHER = "CEM II/A-L 42.5 R"
LAST, NEXT = day(92), day(93)
MODEL = "mlflow/artifacts/CEM-I-52.5-N*/*/artifacts/model"

# Each kind of file, and what the run after its loss does.
SILENTLY_REWRITTEN = [
    "report.html",
    ".inventory.json",
    ".lock",
    "notifications/news/*",
    ".cache/*.parquet",
]
NAMED_AND_PASSED = [  # each list is harmed at once
    [
        "records/ledger.parquet",
        "forecasts/2023-04.parquet",
        "alerts/*.html",
        "mlflow/artifacts/*/*/artifacts/*.png",
    ],
    ["alerts/episodes.json", "mlflow/artifacts/*/*/artifacts/evidently.html"],
]
CHAMPIONS = [f"{MODEL}/MLmodel", f"{MODEL}/artifacts/forecaster/forecaster.json"]
REFUSED = {"records/exports.db": "records", "mlflow/mlflow.db": "mlflow"}


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def delete(path):
    path.unlink()


either_harm = pytest.mark.parametrize("harm", [cut, delete])


@pytest.fixture(scope="module")
def whole(prefect_api, tmp_path_factory):
    """Two products with a champion each, an open alert, an impossible cell and a notification."""
    records = history(95, products=2, drifts=[Shift("loi", day(78), 4.0, product=OTHER)])
    records.loc[5, "so3"] = 99
    root = new_plant(tmp_path_factory.mktemp("whole"), records)
    with (
        temporary_settings({PREFECT_API_URL: prefect_api}),
        receiving() as hook,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("CEMCAST_NOTIFY", hook.address)
        assert "alert" in {event.event for event in nightly(root, LAST).events}
    return root


@pytest.fixture
def root(whole, on_prefect, tmp_path):
    return shutil.copytree(whole, tmp_path / "plant")


def harmed(root, pattern, harm):
    harm(path := min(root.glob(pattern)))
    return path


def assert_sound(root):
    plant = view(root, NEXT)
    assert plant.forecasts.groupby("product").size().to_dict() == {PRODUCT: 3, OTHER: 3}
    assert (plant.stored.issued["issued_on"] == str(NEXT)).sum() >= 2
    assert (root / "report.html").read_text(encoding="utf-8").rstrip().endswith("</html>")


@either_harm
def test_files_that_hold_nothing_of_their_own_are_written_again(root, harm):
    for pattern in SILENTLY_REWRITTEN:
        harmed(root, pattern, harm)
    assert "damaged" not in "".join(nightly(root, NEXT).lines)
    assert_sound(root)


@either_harm
@pytest.mark.parametrize("patterns", NAMED_AND_PASSED)
def test_files_that_a_run_can_do_without_are_named_once_and_rebuilt(root, patterns, harm, receiver):
    paths = [harmed(root, pattern, harm) for pattern in patterns]
    told, page = nightly(root, NEXT).lines, (root / "report.html").read_text(encoding="utf-8")
    for notice in (f"{path} is missing or damaged." for path in paths):
        assert notice in "".join(told)
        assert notice in receiver.messages[0]
        assert notice in page
    assert_sound(root)
    plant = view(root, NEXT)
    (page,) = plant.drift_pages.values()
    assert (root / page).read_text(encoding="utf-8").rstrip().endswith("</html>")
    assert plant.stored.store.findings["column"].tolist() == ["so3"]
    assert "damaged" not in "".join(retrain(root, NEXT, only_due=True).lines)


@either_harm
@pytest.mark.parametrize("pattern", CHAMPIONS)
def test_a_damaged_champion_is_a_concern_and_is_replaced_that_night(root, pattern, harm, receiver):
    path = harmed(root, pattern, harm)
    events = nightly(root, LAST).events  # with no new result since it was trained
    assert [(event.product, event.event) for event in events] == [
        (PRODUCT, "lost"),
        (PRODUCT, "promoted"),
    ]
    assert events[1].detail.startswith("It replaces the lost model.")
    assert "Version 1 can no longer be used" in receiver.messages[0]
    (concern,) = (c for c in assess(view(root, LAST)).concerns if str(path) in c.text)
    assert concern.text.endswith("Version 2 is in use now.")
    assert nightly(root, NEXT).events == ()
    assert_sound(root)


def test_a_damaged_champion_costs_no_other_products_forecasts(cemcast, root):
    path = harmed(root, CHAMPIONS[1], cut)
    done = cemcast("forecast", "--workspace", root, "--as-of", LAST)
    assert (done.stdout.count(OTHER), done.stdout.count(PRODUCT)) == (3, 0)
    assert f"{path} is missing or damaged" in done.stderr


def test_a_champion_that_was_deleted_in_mlflow_is_a_concern_and_is_replaced(root):
    registry = Registry(open_workspace(root))
    registry.tracking.client.delete_model_version(registry.name(PRODUCT), "1")
    (concern,) = (c for c in assess(view(root, LAST)).concerns if "deleted in MLflow" in c.text)
    assert concern.level == "act"
    assert [event.event for event in nightly(root, NEXT).events] == ["lost", "promoted"]
    assert_sound(root)


@either_harm
@pytest.mark.parametrize(("name", "folder"), REFUSED.items())
def test_a_file_that_cannot_be_rebuilt_is_named_with_a_remedy_that_works(root, name, folder, harm):
    path = harmed(root, name, harm)
    with pytest.raises(RunFailed, match=r"from a backup\. Or rename the folder") as failure:
        nightly(root, NEXT)
    (problem,) = failure.value.result.problems
    assert problem.startswith(str(path))
    (root / folder).rename(root / "aside")
    nightly(root, NEXT)
    assert_sound(root)


def test_a_damaged_state_is_named_and_told_and_a_deleted_one_is_written_again(root, receiver):
    path = harmed(root, "workspace.json", cut)
    with pytest.raises(InputError, match=r"workspace\.json is missing or damaged.*or delete it"):
        nightly(root, NEXT)
    assert "workspace.json is missing or damaged" in receiver.messages[0]
    path.unlink()
    nightly(root, NEXT)
    assert_sound(root)


@either_harm
def test_damaged_settings_are_named(root, harm):
    harmed(root, "cemcast.toml", harm)
    with pytest.raises((InputError, RunFailed), match=r"cemcast\.toml"):
        nightly(root, NEXT)
