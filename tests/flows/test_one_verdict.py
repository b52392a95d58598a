"""The page, `status`, `fleet` and the notifications agree, night after night."""

import json
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from plants import PRODUCT, SETTINGS, day, export, history
from typer.testing import CliRunner

from cemcast.cli.main import app
from cemcast.errors import InputError
from cemcast.flows.fleet import FleetFailed, fleet
from cemcast.flows.nightly import nightly
from cemcast.forecast.forecaster import Forecaster
from cemcast.records.simulation import Shift
from cemcast.reports.plant.fleet import render_fleet
from cemcast.tasks.run import tell_of_crash

USUAL = round(history()["strength_3d"].mean())


def command(root, night, *arguments):
    given = [*arguments, "--workspace", str(root), "--as-of", str(day(night))]
    return CliRunner().invoke(app, given, catch_exceptions=False).stdout


def status(root, night):
    return json.loads(command(root, night, "status", "--json"))


def acts(state):
    return {concern["id"]: concern for concern in state["concerns"] if concern["level"] == "act"}


def acts_on(html):
    listed = re.findall(r'<li[^>]* class="act[^"]*">(?:(?!</li>).)*?<code>(.*?)</code>', html, re.S)
    return set(listed)


def set_limits(root, lines, product=PRODUCT):
    text = f'{SETTINGS}[products."{product}"]\n{lines}\n'
    (root / "cemcast.toml").write_text(text, encoding="utf-8")


def fleet_page(root, night):
    try:
        results = fleet([root], day(night))
    except FleetFailed as failure:
        results = failure.results
    return render_fleet({root: results[root].assessment}, root.parent)


@settings(max_examples=2)
@given(
    margin=st.integers(-1, 6),
    limit=st.sampled_from(["spec.3.lower = {}", "spec.3.single_lower = {}", "band = [{}, 99]"]),
    fall=st.sampled_from([0, 3, 8]),
    down_on=st.sampled_from([None, 42, 43]),
)
@example(margin=4, limit="spec.3.single_lower = {}", fall=8, down_on=43)
def test_all_four_name_the_same_calls_for_action_and_each_is_told_once(
    settled, receiver, tmp_path_factory, margin, limit, fall, down_on
):
    root = shutil.copytree(settled, tmp_path_factory.mktemp("fleet") / "north")
    set_limits(root, limit.format(USUAL - margin))
    records, before = history(drifts=[Shift("strength", day(38), -fall)]), {}
    for night in 42, 43, 44, 44:
        export(root, records)
        if night == down_on:
            (root / "exports/lab.csv").unlink()
        receiver.messages.clear()
        of_fleet, state = fleet_page(root, night), status(root, night)
        page, now = (root / "report.html").read_text(encoding="utf-8"), acts(state)
        assert acts_on(page) == acts_on(of_fleet) == set(now)
        assert (state["verdict"] == "act") == bool(now)
        assert all(f"<strong>{state['verdict'].capitalize()}<" in own for own in (page, of_fleet))

        told = re.findall(r"Act(, worse)? \[(.*?)\]", "".join(receiver.messages))
        assert max(Counter(id_ for _, id_ in told).values(), default=1) == 1
        assert set(now) - set(before) <= {id_ for _, id_ in told} <= set(now)
        for worse, id_ in told:
            assert now[id_]["text"] in "".join(receiver.messages)
            assert id_ not in before or (worse and now[id_]["text"] != before[id_]["text"])
        assert all(now[id_]["since"] == before[id_]["since"] for id_ in now.keys() & before.keys())
        before = now
    assert told == []


def test_a_run_that_was_killed_shows_on_the_page_as_in_status(plant):
    killed = SimpleNamespace(deployment_id="any", parameters={"plant": str(plant)})
    tell_of_crash(nightly, killed, None)
    state = CliRunner().invoke(app, ["status", "--json", "--workspace", str(plant)]).stdout
    page = (plant / "report.html").read_text(encoding="utf-8")
    assert "stopped from outside" in page and acts_on(page) == set(acts(json.loads(state)))


def test_a_run_that_cannot_read_its_source_still_sends_what_its_page_calls_for(plant, receiver):
    set_limits(plant, "band = [60, 70]")
    (plant / "exports/lab.csv").unlink()
    with pytest.raises(InputError):
        command(plant, 41, "run")
    (told,) = receiver.messages
    shown = acts(status(plant, 41))
    assert set(re.findall(r"Act \[(.*?)\]", told)) == set(shown) and len(shown) == 2


def test_status_loads_no_model_until_a_setting_changes(plant, monkeypatch):
    loads, load = [], Forecaster.load
    monkeypatch.setattr(Forecaster, "load", lambda folder: loads.append(folder) or load(folder))
    assert not acts(status(plant, 41))
    assert loads == []
    set_limits(plant, "band = [60, 70]")
    assert [concern["kind"] for concern in acts(status(plant, 40)).values()] == ["weak"]


def test_an_acknowledged_concern_stays_through_a_renaming_and_comes_back_worse(plant, receiver):
    set_limits(plant, "spec.3.single_lower = 22\nspec.3.lower = 1")
    records = history()
    records.loc[37, "strength_3d"] = 21
    export(plant, records)
    nightly(plant, day(41))
    (id_,) = acts(status(plant, 41))
    with pytest.raises(InputError, match=f'No concern has the id "weak". Open on .*{id_}'):
        command(plant, 41, "acknowledge", "weak")
    command(plant, 41, "acknowledge", id_, "Silo 2 is blocked")
    page = (plant / "report.html").read_text(encoding="utf-8")
    assert "Acknowledged by" in page and "Silo 2 is blocked" in page

    export(plant, records := records.assign(product="CPN 50"))
    nightly(plant, day(42))
    assert acts(status(plant, 42))[id_]["acknowledged"]
    assert len(receiver.messages) == 1

    records.loc[40, "strength_3d"] = 21.5
    export(plant, records)
    nightly(plant, day(43))
    assert not acts(status(plant, 43))[id_]["acknowledged"]
    assert f"Act, worse [{id_}] CPN 50: 2 recent results" in receiver.messages[1]
