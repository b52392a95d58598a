"""The kept view is never stale, and several plants share one page."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import httpx
from apps import DAY, ONE, Person, history, serving, words
from labs import Plant as Lab
from plants import view

from cemcast.forecast.forecaster import Forecaster
from cemcast.night.sequence import directly, run_forecasts
from cemcast.plant.stored import StoredPlant
from cemcast.records.simulation import as_export
from cemcast.registry.versions import Registry
from cemcast.reports.plant.morning import render_plant
from cemcast.web.access.policy import Policy
from cemcast.web.app import create_app
from cemcast.web.plants import Plant, plants_in
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import PlantEvent, Withdrawal, add_to_journal

LATER = DAY + timedelta(days=2)


def test_a_view_is_kept_until_anything_that_it_follows_from_changes(root, monkeypatch):
    plant = Plant("north", root, DAY)
    first = plant.look()
    assert plant.look() is first

    monkeypatch.setattr(Forecaster, "load", None)  # no model is loaded again
    settings = root / "cemcast.toml"
    settings.write_text(settings.read_text().replace("58.0", "57.0"))
    assert plant.look().view.settings.product(ONE).target == 57
    first.registry.tracking.client.delete_registered_model(first.registry.name(ONE))
    assert ONE not in plant.look().view.descriptions
    plant.as_of = LATER
    assert plant.look().view.as_of == LATER


def test_a_view_that_is_carried_past_new_entries_is_the_view_made_afresh(root):
    plant, today = Plant("north", root, DAY), {"day": DAY, "date": DAY, "text": "Logged"}
    shown = [render_plant(plant.look().view)]
    for entry, is_carried in [
        (PlantEvent(**today, product=ONE, set_points={"blaine": 350}), True),
        (Withdrawal(**today, until=DAY), False),
    ]:
        before = plant.look().view.product_days
        add_to_journal(root, entry)
        assert (plant.look().view.product_days is before) == is_carried
        shown.append(render_plant(plant.look().view))
        assert not is_carried or shown[-1] == render_plant(view(root, DAY))
    assert "350" in shown[1] and len(set(shown)) == 3


def test_twenty_readers_get_no_error_while_a_night_is_written_and_then_see_it(root):
    app = create_app([root], policy := Policy(), LATER)
    lab, records = Lab(root, (root / "cemcast.toml").read_text()), history(113)

    def write():
        lab.pull(LATER, as_export(records))
        workspace = open_workspace(root, LATER)
        run_forecasts(StoredPlant.of(workspace, lab.stored, Registry(workspace)), directly)

    with (
        serving(app) as port,
        httpx.Client(follow_redirects=True, timeout=None) as browser,
        ThreadPoolExecutor(21) as threads,
    ):
        today = browser.get(policy.link(port)).url
        writing = threads.submit(write)

        def read(_):
            seen = {browser.get(today).status_code}
            while wait([writing], timeout=1).not_done:
                seen.add(browser.get(today).status_code)
            return seen

        assert set.union(*threads.map(read, range(20))) == {200}
        writing.result()
        assert records["sample_id"].iloc[-1] in browser.get(today).text


def test_plants_are_listed_worst_first_and_a_broken_one_hides_no_other(users, tmp_path):
    for name, settings in ("north", "seed = 1"), ("south", "seed = "):
        Lab(tmp_path / name, settings)
    roots = [tmp_path / name for name in ("new", "north", "south")]
    reader = Person(create_app(roots, Policy(users=users), DAY), "Rana")
    listed = re.findall(r'<h2><a href="([^"]*)"', reader.get("/").text)
    assert listed == ["/plants/south/", "/plants/north/", "/plants/new/start"]
    assert "1 Act 1 Not assessed" in reader.read("/")
    assert "cemcast.toml" in words(reader.get(listed[0]))
    assert "new, north, south" in reader.get("/api/status").json()["detail"]
    assert reader.get("/api/status?plant=north").json()["verdict"] == "not assessed"


def test_folders_of_one_name_get_an_address_each(tmp_path):
    roots = [tmp_path / "a" / "Works #1", tmp_path / "b" / "works 1", tmp_path / "a" / "Works #1"]
    assert list(plants_in(roots)) == ["works-1", "works-1-2"]
