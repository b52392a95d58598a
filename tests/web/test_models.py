"""Approving and going back, each for the version that the person saw."""

import pytest
from apps import DAY, ONE, SETTINGS, Person, words

from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision
from cemcast.registry.decisions import tags_of
from cemcast.registry.versions import Registry
from cemcast.web.access.policy import Policy
from cemcast.web.app import create_app
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import read_journal


def history(root):
    return Registry(open_workspace(root, DAY)).history(ONE)


@pytest.fixture
def winner(root):
    """The first model again, as a later version that has won and waits."""
    (root / "cemcast.toml").write_text("approve_promotions = true\n" + SETTINGS)
    registry = Registry(open_workspace(root, DAY))
    client, name = registry.tracking.client, registry.name(ONE)
    first, tags = client.get_model_version(name, "1"), tags_of(Decision(DAY, Kind.WON, 0, "Won."))
    return int(client.create_model_version(name, first.source, first.run_id, tags).version)


def test_a_winner_is_approved_and_gone_back_from_only_once(root, app, editor, winner, runs_at_once):
    editor.submit("models", "models/approve")
    assert f"Version {winner} is in use" in editor.read("models")
    other = Person(app, "Emre")
    address, hidden = other.form("models", "models/roll-back")
    editor.submit("models", "models/roll-back")
    assert "changed since you opened this page" in words(other.post(address, data=hidden))
    assert history(root).champion == 1
    done = [(entry.kind, entry.who) for entry in read_journal(root)]
    assert done == [("approved", "Eda"), ("rolled-back", "Eda")]


def test_each_version_links_into_mlflow_where_that_is_served(original, users):
    links = {"MLflow": "http://127.0.0.1:5000", "Prefect": "http://127.0.0.1:4200"}
    page = Person(create_app([original], Policy(users=users), DAY, links), "Rana").get("models")
    name = Registry(open_workspace(original, DAY)).name(ONE)
    assert f'"http://127.0.0.1:5000/#/models/{name}/versions/1"' in page.text
    assert '"http://127.0.0.1:4200"' in page.text
    assert "of results ended in range" in words(page)
