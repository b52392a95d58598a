"""`cemcast serve` and `cemcast ui`, with their real servers."""

import shutil
import signal
import socket
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import psutil
import pytest
from mlflow import MlflowClient
from plants import PRODUCT, SETTINGS, day, export, history, new_plant, receiving, snapshot
from playwright.sync_api import expect, sync_playwright
from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from prefect.states import Scheduled
from processes import environment, eventually, free_port, have_ended, started

from cemcast.deployments.plan import plan_for
from cemcast.deployments.schedule import missed_a_night
from cemcast.deployments.servers.prefect_server import flush_client
from cemcast.flows.nightly import nightly
from cemcast.records.simulation import Shift
from cemcast.registry.versions import Registry
from cemcast.tasks.deployed import DRIFT_EVENT
from cemcast.workspace.folder import open_workspace

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="stops programs with signals")

CALM, DRIFTED = day(130), day(150)
RECORDS = history(151, drifts=[Shift("loi", day(132), 3.0)])
# On leap days, so that the clock starts no run of its own during the tests.
SCHEDULE = 'schedule = {nightly = "0 5 29 2 *", weekly = "0 6 29 2 *", timezone = "Asia/Tokyo"}'


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    root = new_plant(folder / "a%20%25#?" / "north plant", RECORDS[:131], SCHEDULE)
    with receiving() as hook:
        env = environment(CEMCAST_NOTIFY=hook.address, PREFECT_RUNNER_POLL_FREQUENCY=2)
        ports = "--port", free_port(), "--mlflow-port", free_port()
        log = folder / "serve.log"
        with started("cemcast", "serve", "--workspace", root, *ports, log=log, env=env) as serve:
            serve.says("Ctrl-C")
            links = {ui.lower(): serve.says(f"{ui}: (.*)")[1] for ui in ("Prefect", "MLflow")}
            prefect, token = links["prefect"].split("/?token=")
            mlflow, mlflow_token = links["mlflow"].split("/?token=")
            login = f"cemcast:{token}"
            settings = {PREFECT_API_URL: f"{prefect}/api", PREFECT_API_AUTH_STRING: login}
            with SyncPrefectClient(f"{prefect}/api", auth_string=login) as client:
                name = plan_for(root).name
                yield SimpleNamespace(**locals())


def start_run(served, state=None, **parameters):
    deployment = served.client.read_deployment_by_name(f"nightly/nightly-{served.name}")
    return served.client.create_flow_run_from_deployment(
        deployment.id, parameters=parameters, state=state
    )


def runs_of(served, deployment):
    wanted = served.client.read_deployment_by_name(deployment).id
    return [run for run in served.client.read_flow_runs() if run.deployment_id == wanted]


def finished(served, run):
    served.serve.until(lambda: served.client.read_flow_run(run.id).state.is_final())
    return served.client.read_flow_run(run.id).state.is_completed()


@pytest.fixture(scope="module")
def drifted(served):
    """After a first champion, a drifted export was dropped in the folder and the night has run."""
    with temporary_settings(served.settings):
        nightly(served.root, CALM)
    export(served.root, RECORDS[131:], "later.csv")
    assert finished(served, start_run(served, as_of=str(DRIFTED))), served.serve.output
    assert "The drift trigger starts a retrain" in served.serve.output
    (triggered,) = served.serve.until(lambda: runs_of(served, f"retrain/drift-{served.name}"))
    assert finished(served, triggered), served.serve.output
    return served


def test_the_schedules_and_time_zone_are_the_workspaces(served):
    deployments = served.client.read_deployments()
    schedules = {(s.schedule.cron, s.schedule.timezone) for d in deployments for s in d.schedules}
    assert schedules == {("0 5 29 2 *", "Asia/Tokyo"), ("0 6 29 2 *", "Asia/Tokyo")}
    assert [d.parameters["plant"] for d in deployments] == [str(served.root)] * 3


def test_a_drifted_export_brings_an_event_a_retrain_a_verdict_and_one_notification(drifted):
    only_drift = {"filter": {"event": {"name": [DRIFT_EVENT]}}}
    address = f"{drifted.prefect}/api/events/filter"
    login = "cemcast", drifted.token
    (event,) = eventually(lambda: httpx.post(address, json=only_drift, auth=login).json()["events"])
    assert event["payload"]["products"] == [PRODUCT]
    assert event["resource"]["prefect.resource.name"] == f"{PRODUCT} at north plant"
    registry = Registry(open_workspace(drifted.root, DRIFTED))
    version = registry.tracking.client.get_model_version(registry.name(PRODUCT), "2")
    run = registry.tracking.client.get_run(version.run_id)
    assert run.data.tags["reason"] == f"the alert of {DRIFTED}"
    assert version.tags["verdict"] == "waiting"
    (told,) = drifted.hook.messages
    assert "loss on ignition" in told.lower()


def test_prefect_shows_what_run_prints_and_names_that_differ_at_the_start(drifted):
    def logged():
        return "\n".join(log.message for log in drifted.client.read_logs())

    eventually(lambda: "Stored 20 new samples" in logged() and "still curing" in logged())
    names = {deployment.name[:5] for deployment in drifted.client.read_deployments()}
    assert names == {"night", "weekl", "drift"}


def test_if_the_event_is_lost_the_next_night_retrains(drifted, tmp_path):
    root = shutil.copytree(
        drifted.root, tmp_path / "lost", ignore=shutil.ignore_patterns("prefect")
    )
    registry = Registry(open_workspace(root, DRIFTED))
    registry.tracking.client.delete_model_version(registry.name(PRODUCT), "2")
    with temporary_settings(drifted.settings):
        events = nightly(root, DRIFTED + timedelta(days=1)).events
    assert [event.event for event in events] == ["waiting"]


def test_of_the_runs_that_piled_up_only_the_first_does_the_work(drifted, tmp_path):
    root = new_plant(tmp_path, history(12))
    now = datetime.now(UTC)
    late = [Scheduled(scheduled_time=now - timedelta(days=ago)) for ago in (2, 1)]
    runs = [start_run(drifted, state, plant=str(root)) for state in late]
    assert all(finished(drifted, run) for run in runs)
    assert drifted.serve.output.count(f"{root.name}: the nightly flow finished") == 1


def is_engine(process):
    with suppress(psutil.NoSuchProcess):  # it may end while we look
        return "prefect.engine" in process.cmdline()
    return False


def test_a_run_whose_process_is_killed_is_told(drifted, tmp_path):
    def engines():
        return [child for child in drifted.serve.process.children() if is_engine(child)]

    eventually(lambda: not engines())
    start_run(drifted, plant=str(new_plant(tmp_path)))
    drifted.serve.until(engines)[0].kill()
    drifted.serve.says("stopped from outside")
    assert "stopped from outside" in drifted.hook.messages.pop()


UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.mark.parametrize("server", ["prefect", "mlflow"])
def test_another_sites_page_cannot_use_the_servers(served, server):
    address = getattr(served, server)
    with httpx.Client(follow_redirects=True) as browser:
        assert browser.get(served.links[server], headers={"Origin": address}).status_code == 200
        foreign = {"Origin": "https://site.example"}
        for headers in foreign, {"Origin": "null"}, {"Host": "site.example"}, foreign | UPGRADE:
            assert browser.get(f"{address}/api/events/in", headers=headers).status_code == 403


def test_another_user_of_the_computer_cannot_use_the_servers(served):
    assert httpx.post(f"{served.prefect}/api/deployments/filter").status_code == 401
    assert httpx.get(f"{served.prefect}/api/events/in", headers=UPGRADE).status_code == 403
    assert httpx.get(f"{served.mlflow}/api/2.0/mlflow/registered-models/search").status_code == 401


def test_a_program_reaches_mlflow_with_its_token(drifted, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", drifted.mlflow_token)
    (model,) = MlflowClient(drifted.mlflow, drifted.mlflow).search_registered_models()
    assert model.tags["product"] == PRODUCT


def test_the_links_open_both_uis_in_one_browser_with_their_web_sockets(drifted, chromium):
    follow_events = """() => new Promise(done => {
        const socket = new WebSocket(`ws://${location.host}/api/events/out`, "prefect");
        socket.onopen = () => socket.send(JSON.stringify({type: "auth", token: null}));
        socket.onmessage = message => done(JSON.parse(message.data).type);
        socket.onclose = () => done("closed");
    })"""
    with sync_playwright() as play:
        page = play.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.goto(drifted.prefect)
        expect(page.get_by_text("Open the whole address")).to_be_visible()
        assert page.evaluate(follow_events) == "closed"
        page.goto(drifted.links["prefect"])
        assert drifted.token not in page.url
        page.goto(drifted.links["mlflow"])
        expect(page.get_by_role("link", name="CEM-I-52.5-N").first).to_be_visible()
        page.goto(f"{drifted.prefect}/deployments")
        expect(page.get_by_text(drifted.name).first).to_be_visible()
        assert page.evaluate(follow_events) == "auth_success"


def test_the_app_is_served_too_behind_its_own_token(served):
    link = served.serve.says("App: (.*)")[1]
    with httpx.Client(follow_redirects=True, timeout=None) as browser:
        assert browser.get(link.partition("?")[0]).url.path == "/sign-in"
        assert "<h1>Today</h1>" in browser.get(link).text


def test_a_second_serve_of_one_workspace_is_refused(cemcast, served):
    assert "served already" in cemcast("serve", "--workspace", served.root, code=2).stderr


def test_the_ui_of_a_copy_shows_runs_verdicts_artifacts_and_the_champion(
    drifted, chromium, tmp_path
):
    root = shutil.copytree(drifted.root / "mlflow", tmp_path / "here/a copy %20#?/mlflow").parent
    command = "cemcast", "ui", "--workspace", root, "--port", free_port()
    with started(*command, log=tmp_path / "log", cwd=root.parent) as ui, sync_playwright() as play:
        address = ui.says("MLflow: (.*)")[1]
        page = play.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.goto(address)
        page.get_by_role("button", name="Model training").click()
        page.get_by_role("link", name="CEM-I-52.5-N").first.click()
        expect(page.get_by_text(f"{DRIFTED} alert")).to_be_visible()
        page.get_by_text(f"{DRIFTED} waiting").click()
        page.get_by_role("tab", name="Artifacts").click()
        expect(page.get_by_text("shap_summary.png").first).to_be_visible()
        page.get_by_role("link", name="MLflow", exact=True).click()
        page.get_by_role("link", name="Model registry").click()
        expect(page.get_by_role("table").get_by_text("champion").first).to_be_visible()
        children = ui.process.children(recursive=True)
        ui.process.send_signal(signal.SIGINT)
        assert ui.process.wait() == 0
    eventually(lambda: have_ended(children))
    assert ui.output.splitlines()[1:] == ["Press Ctrl-C to stop.", "Stopped."]
    assert list(root.parent.iterdir()) == [root]


def test_serve_stops_with_its_servers_and_has_shown_no_log_and_no_secret(drifted):
    flush_client()
    children = drifted.serve.process.children(recursive=True)
    commands = str([child.cmdline() for child in children if not have_ended([child])])
    drifted.serve.process.terminate()
    assert drifted.serve.process.wait() == 0
    eventually(lambda: have_ended(children))
    assert drifted.serve.output.endswith("Stopped.\n")
    assert not any(x in drifted.serve.output for x in ("Traceback", "INFO", "Warning", "s3cret"))
    files = b"".join(snapshot(drifted.root).values())
    assert b"s3cret" not in files
    for token in drifted.token, drifted.mlflow_token:
        assert drifted.serve.output.count(token) == 1
        assert token not in commands
        assert token.encode() not in files


@pytest.mark.parametrize("line", ["every night", "0 25 * * *", "0 5 30 2 *"])
def test_a_bad_schedule_gets_one_message_and_changes_nothing(cemcast, tmp_path, line):
    (tmp_path / "cemcast.toml").write_text(f'{SETTINGS}schedule.weekly = "{line}"')
    (told,) = cemcast("serve", "--workspace", tmp_path, code=2).stderr.splitlines()
    assert f'schedule.weekly: "{line}" is no cron schedule' in told
    assert len(list(tmp_path.iterdir())) == 1


def test_a_port_in_use_gets_one_message(cemcast, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        told = cemcast("serve", "--workspace", new_plant(tmp_path), "--port", port, code=2).stderr
    assert told.startswith(f"Port {port} can't be used")


def test_plants_of_one_name_and_copies_get_deployments_of_their_own(tmp_path):
    first = new_plant(tmp_path / "a" / "plant")
    name = plan_for(first).name
    others = new_plant(tmp_path / "b" / "plant"), shutil.copytree(first, tmp_path / "c" / "plant")
    assert len({name, *(plan_for(root).name for root in others)}) == 3
    assert plan_for(first).name == name


def test_only_a_plant_that_was_on_a_schedule_has_missed_nights(tmp_path):
    workspace = open_workspace(new_plant(tmp_path), day(50))
    workspace.update(last_run=day(40))
    workspace.update(scheduled_since=day(50))
    assert not missed_a_night(workspace)
    workspace.update(scheduled_since=day(30))
    assert missed_a_night(workspace)
    workspace.update(last_run=day(50))
    assert not missed_a_night(workspace)
