"""A small trained plant, the app around a copy of it, and people who use that."""

import shutil
from contextlib import ExitStack

import pytest
from apps import DAY, FIRST_RUN, PASSWORD, SETTINGS, Person, history, serving
from argon2 import PasswordHasher
from argon2.profiles import CHEAPEST
from labs import Plant
from typer.testing import CliRunner

from cemcast.cli.main import app as commands
from cemcast.night.sequence import directly, run_night
from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.records.simulation import as_export
from cemcast.registry.tracking import connect
from cemcast.registry.versions import open_registry
from cemcast.reports.plant.morning import publish_page
from cemcast.web.access.policy import Policy
from cemcast.web.access.users import Role, add_user
from cemcast.web.app import create_app
from cemcast.workspace.folder import locked_workspace


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Two cements on two mills after two nights, with real models in a real MLflow. Don't write."""
    lab = Plant(tmp_path_factory.mktemp("web") / "north", SETTINGS)
    lab.save(as_export(history()))
    for day in FIRST_RUN, DAY:
        lab.pull(day)
        with locked_workspace(lab.root, day) as workspace:
            plant = StoredPlant.of(workspace, lab.stored, open_registry(workspace))
            publish_page(PlantView(plant, run_night(plant, directly)))
    return lab.root


@pytest.fixture
def root(original, tmp_path):
    """This test's own copy of the plant. Its pages are under /plants/north/."""
    connect(copy := shutil.copytree(original, tmp_path / "north"))  # which moves MLflow's paths
    return copy


@pytest.fixture(scope="session")
def users(tmp_path_factory):
    path = tmp_path_factory.mktemp("users") / "users.toml"
    with pytest.MonkeyPatch.context() as patch:  # a hash holds its cost, which each login pays
        patch.setattr("cemcast.web.access.users._HASHER", PasswordHasher.from_parameters(CHEAPEST))
        for name, role in ("Eda", Role.EDITOR), ("Emre", Role.EDITOR), ("Rana", Role.READER):
            add_user(path, name, role, PASSWORD)
    return path


@pytest.fixture
def emailed_page():
    """Ask for this to have `report.html` made anew after each form, which is slow."""


@pytest.fixture(autouse=True)
def _no_emailed_page(request, monkeypatch):
    if "emailed_page" not in request.fixturenames:
        monkeypatch.setattr("cemcast.web.plants.Plant.update_page", lambda _: None)


@pytest.fixture
def app(root, users):
    return create_app([root], Policy(users=users), DAY)


@pytest.fixture
def editor(app):
    return Person(app, "Eda")


@pytest.fixture
def reader(app):
    return Person(app, "Rana")


@pytest.fixture(scope="session")
def looker(original, users):
    """A reader of the original plant, whose view is made once: for tests that change nothing."""
    return Person(create_app([original], Policy(users=users), DAY), "Rana")


@pytest.fixture
def runs_at_once(monkeypatch):
    """A run's command is carried out within the request, which saves starting a process."""

    def start(runs, title, who, command):
        done = CliRunner().invoke(
            commands, [*command, f"--workspace={runs._root}", f"--as-of={DAY}"]
        )
        assert done.exit_code == 0, done.exception

    monkeypatch.setattr("cemcast.web.runs.Runs.start", start)


@pytest.fixture
def open_app(browser):
    """Serve plants and follow the printed link. A script's error or an outside request fails."""
    complaints = []
    with ExitStack() as running:

        def opened(*roots, as_of=DAY):
            policy = Policy()
            port = running.enter_context(serving(create_app(roots, policy, as_of)))
            address = f"http://127.0.0.1:{port}"
            page = running.enter_context(browser.new_context(base_url=address)).new_page()
            own = address, "data:"
            page.on("request", lambda r: r.url.startswith(own) or complaints.append(r.url))
            page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))
            for event in "pageerror", "dialog":
                page.on(event, lambda said: complaints.append(str(said)))
            page.goto(policy.link(port))
            return page

        yield opened
    assert complaints == []


@pytest.fixture
def page(open_app, root):
    """A browser on Today, as an editor. Go on with `page.goto("/plants/north/models")`."""
    return open_app(root)
