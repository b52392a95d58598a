"""With `approve_promotions`, a winner is the champion only once a person has said so."""

import shutil
from dataclasses import replace

import pytest
from labs import Plant
from plants import PRODUCT, SETTINGS, day, history, new_plant
from typer.testing import CliRunner

from cemcast.cli.main import app
from cemcast.errors import InputError
from cemcast.events import Kind
from cemcast.evidence.replay import replay
from cemcast.forecast.promotion import candidate as candidates
from cemcast.night import steps
from cemcast.night.rollback import roll_back
from cemcast.plant.changing.approval import approve
from cemcast.plant.stored import StoredPlant
from cemcast.registry.versions import Registry
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.store import load_store

ASKING = "approve_promotions = true\n"


def opened(root, number=50):
    workspace = open_workspace(root, day(number))
    return StoredPlant.of(workspace, load_store(workspace), Registry(workspace))


def settled(root, number=50):
    return steps.load_champion(opened(root, number), PRODUCT)


def judged(root, candidate, verdict=Kind.PROMOTED, number=50):
    """Retrain with a ready candidate, which the gate gives this verdict."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            candidates, "train_candidate", lambda *_, **__: replace(candidate, verdict=verdict)
        )
        return steps.retrain_product(opened(root, number), settled(root, number), (), "a test")


def shown(root):
    """The version with the alias, and the verdict that MLflow shows for each."""
    registry = opened(root).models
    client, name = registry.tracking.client, registry.name(PRODUCT)
    versions = client.search_model_versions(f"name = '{name}'", order_by=["version_number"])
    alias = client.get_model_version_by_alias(name, "champion").version
    return int(alias), [version.tags["verdict"] for version in versions]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Version 1 is the champion, and version 2 won on day 47."""
    root = new_plant(tmp_path_factory.mktemp("approval"), settings=ASKING)
    Plant(root, SETTINGS + ASKING).pull(day(40))
    plant = opened(root, 40)
    given = plant.records, plant.models.history(PRODUCT), None, plant.day, plant.settings
    candidate = candidates.train_candidate(*given)
    for number in 40, 47:
        judged(root, candidate, number=number)
    return root, candidate


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "plant")


@pytest.fixture
def candidate(original):
    return original[1]


def test_the_first_model_needs_no_approval_and_the_next_winner_waits(root):
    product = settled(root)
    assert (product.history.champion, product.history.awaiting.version) == (1, 2)
    assert "cemcast approve" in product.history.awaiting.detail
    assert shown(root) == (1, ["promoted", "won"])


def test_an_approval_is_journalled_counts_from_its_day_and_can_be_rolled_back(root):
    yes = approve(opened(root))  # as if the command died here, before the registry was written
    assert opened(root).journal.approvals == [yes]
    (event,) = settled(root).events
    assert (event.event, yes.who in event.detail) == (Kind.APPROVED, True)
    assert shown(root) == (2, ["promoted", "approved"])
    assert opened(root, 49).models.history(PRODUCT).champion == 1
    assert settled(root).events == ()
    roll_back(opened(root), PRODUCT)
    assert (settled(root).history.champion, shown(root)) == (1, (1, ["promoted", "withdrawn"]))
    with pytest.raises(InputError, match="No new model waits"):
        approve(opened(root))


def test_the_command_forecasts_with_the_approved_model_at_once(root):
    Plant(root, SETTINGS + ASKING).pull(day(50))
    done = CliRunner().invoke(app, ["approve", "--workspace", str(root), "--as-of", str(day(50))])
    assert "Version 2 takes over" in done.stderr
    assert set(opened(root).issued["model_version"]) == {2}
    assert "Version 2 takes over" in (root / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("verdict", "waits", "verdicts"),
    [
        (Kind.PROMOTED, 3, ["lapsed", "won"]),
        (Kind.REFUSED, None, ["lapsed", "refused"]),
        (Kind.WAITING, 2, ["won", "waiting"]),
    ],
)
def test_a_later_verdict_on_enough_results_ends_the_wait(root, candidate, verdict, waits, verdicts):
    after = judged(root, candidate, verdict).history
    assert (after.awaiting and after.awaiting.version) == waits
    assert ("Version 2 can no longer be approved" in after.decisions[-1].detail) == (waits != 2)
    assert shown(root) == (1, ["promoted", *verdicts])


def test_a_winner_lapses_when_the_champion_that_it_beat_is_rolled_back(root, candidate):
    approve(opened(root))
    judged(root, candidate)
    assert "Version 3 can no longer be approved" in roll_back(opened(root), PRODUCT).detail
    assert shown(root) == (1, ["promoted", "withdrawn", "lapsed"])


def test_a_lost_champion_is_replaced_without_approval(root, candidate):
    registry = opened(root).models
    registry.tracking.client.delete_model_version(registry.name(PRODUCT), "1")
    assert judged(root, candidate).history.champion == 3
    assert shown(root) == (3, ["lapsed", "promoted"])


def test_turning_the_setting_off_lets_the_winner_take_over(root):
    (root / "cemcast.toml").write_text(SETTINGS)
    assert "turned off" in settled(root).events[0].detail
    assert shown(root) == (2, ["promoted", "approved"])


def test_moving_the_alias_to_the_winner_approves_it(root):
    registry = opened(root).models
    registry.tracking.client.set_registered_model_alias(registry.name(PRODUCT), "champion", "2")
    after = settled(root).history
    assert (after.decisions[-1].outcome, after.restarted_on) == (Kind.APPROVED, None)


def test_a_damaged_winner_is_not_approved(root):
    registry = opened(root).models
    run = registry.tracking.client.get_model_version(registry.name(PRODUCT), "2").run_id
    next(root.glob(f"mlflow/artifacts/*/{run}/**/forecaster.json")).write_bytes(b"")
    with pytest.raises(InputError, match="missing or damaged"):
        approve(opened(root))
    assert not opened(root).journal.entries


def test_a_backtest_waits_for_nobody(root, candidate, monkeypatch):
    monkeypatch.setattr(candidates, "train_candidate", lambda *_, **__: candidate)
    monkeypatch.setattr(steps, "must_wait", lambda *_: None)
    events = replay(history(45), day(40), opened(root).settings).events
    assert events["event"].tolist().count("promoted") == 2
