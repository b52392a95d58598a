"""The compose file, and its commands run as plain processes on a real PostgreSQL."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import sqlalchemy as sql
from alembic.command import downgrade
from mlflow import MlflowClient
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from plants import PRODUCT, day, new_plant, snapshot
from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from processes import environment, free_port, started

from cemcast.deployments.plan import deployments_of, plan_for
from cemcast.deployments.servers.mlflow_upgrade import upgrade_if_due
from cemcast.deployments.servers.prefect_server import flush_client
from cemcast.errors import InputError
from cemcast.flows.nightly import nightly
from cemcast.registry.versions import Registry
from cemcast.tasks.result import RunFailed
from cemcast.web.access.users import Role, add_user
from cemcast.workspace.folder import open_workspace

PROJECT = Path(__file__).parents[2]
VARIABLES = {
    "POSTGRES_PASSWORD": "one",
    "PREFECT_PASSWORD": "two",
    "PLANTS": "/srv/plants",
    "TZ": "Asia/Tokyo",
}
OLDER_SCHEMA = "8b6ad64cb8f5"
REVISION = "SELECT version_num FROM alembic_version"
SHARED = 'plant = "{}"\nmlflow.url_env = "CEMCAST_MLFLOW"\nschedule.nightly = "0 5 29 2 *"\n'
SHARED += 'schedule.weekly = "0 6 29 2 *"\n'


@pytest.fixture(scope="module")
def compose(lacking, tmp_path_factory):
    """Run `docker compose config` with these variables and no others."""
    empty = tmp_path_factory.mktemp("compose") / "env"
    empty.touch()
    for program in ["docker", "compose"], ["docker-compose"]:
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([*program, "version"], check=True, capture_output=True)
            break
    else:
        lacking("Docker Compose isn't installed")

    def config(env_file=empty, **variables):
        command = [
            *program,
            "--env-file",
            env_file,
            "-f",
            PROJECT / "docker/compose.yaml",
            "config",
        ]
        env = {k: v for k, v in environment().items() if k not in VARIABLES} | variables
        return subprocess.run([*command, "--format", "json"], capture_output=True, env=env)

    return config


def test_the_compose_file_is_valid_and_publishes_on_loopback_only(compose):
    services = json.loads(compose(**VARIABLES).stdout)["services"]
    assert set(services) == {"postgres", "prefect", "mlflow", "worker", "app"}
    hosts = [port["host_ip"] for service in services.values() for port in service.get("ports", ())]
    assert hosts == ["127.0.0.1"] * 3


@pytest.mark.parametrize("variable", VARIABLES)
def test_no_password_folder_or_time_zone_has_a_default(compose, variable):
    refused = compose(**VARIABLES | {variable: ""})
    assert refused.returncode
    assert variable in refused.stderr.decode()


def test_a_password_in_single_quotes_keeps_its_dollar(compose, tmp_path):
    quoted = VARIABLES | {"POSTGRES_PASSWORD": "pa$word"}
    (tmp_path / "env").write_text("".join(f"{name}='{text}'\n" for name, text in quoted.items()))
    services = json.loads(compose(tmp_path / "env").stdout)["services"]
    assert services["mlflow"]["environment"]["PGPASSWORD"] == "pa$$word"  # as `config` writes a $


def test_the_image_does_not_run_as_root():
    dockerfile = (PROJECT / "docker/Dockerfile").read_text(encoding="utf-8")
    assert re.findall(r"^USER (.*)", dockerfile.rpartition("FROM")[2], re.MULTILINE) == ["1000"]


def answers(address):
    with suppress(httpx.TransportError):
        return httpx.get(address).is_success


def test_the_apps_command_serves_an_empty_folder_of_plants_to_its_users_alone(compose, tmp_path):
    port = free_port()
    here = {"0.0.0.0": "127.0.0.1", "8000": str(port), "$$": "$"}
    here |= {" /plants/": f" {tmp_path}/", " /users/": f" {tmp_path}/"}
    command = json.loads(compose(**VARIABLES).stdout)["services"]["app"]["command"]
    command = [re.sub("|".join(map(re.escape, here)), lambda m: here[m[0]], w) for w in command]
    add_user(tmp_path / "users.toml", "Eda", Role.EDITOR, "a long password")
    with started(*command, log=tmp_path / "app.log") as app:
        with httpx.Client(base_url=app.says("App: (.*)")[1], follow_redirects=True) as browser:
            assert browser.get("/").url.path == "/sign-in"
            first = browser.post("/sign-in", data={"name": "Eda", "password": "a long password"})
        assert first.url.path == "/plants/plant/start"
        app.process.terminate()
        assert app.process.wait() == 0


def older_store(address):
    """Fill a database as an older image's MLflow would have left it."""
    text = address.render_as_string(hide_password=False)
    store = SqlAlchemyStore(text, "mlflow-artifacts:/")
    store.create_experiment("from before")
    store.engine.dispose()
    downgrade(_get_alembic_config(text), OLDER_SCHEMA)


def query(address, statement):
    with sql.create_engine(address, poolclass=sql.NullPool).begin() as database:
        return database.scalars(sql.text(statement)).all()


def stamp(address, revision):
    with sql.create_engine(address, poolclass=sql.NullPool).begin() as database:
        database.execute(
            sql.text(f"CREATE TABLE alembic_version AS SELECT '{revision}' AS version_num")
        )


def backups(address):
    return query(address, f"SELECT datname FROM pg_database WHERE datname ~ '^{address.database}_'")


@pytest.fixture(scope="module")
def stack(compose, postgres_server, tmp_path_factory):
    """The services, with this computer's addresses and folders in place of the containers'."""
    folder = tmp_path_factory.mktemp("stack")
    engine = sql.create_engine(postgres_server, isolation_level="AUTOCOMMIT")
    with engine.connect() as database:
        for statement in (PROJECT / "docker/databases.sql").read_text("utf-8").splitlines():
            database.execute(sql.text(statement))
    older_store(postgres_server.set(database="mlflow"))
    prefect, mlflow = free_port(), free_port()
    here = {
        "postgres:5432": f"127.0.0.1:{postgres_server.port}",
        "prefect:4200": f"127.0.0.1:{prefect}",
        "mlflow:5000": f"127.0.0.1:{mlflow}",
        '"0.0.0.0"': '"127.0.0.1"',
        '"4200"': f'"{prefect}"',
        "--host 0.0.0.0 --port 5000": f"--host 127.0.0.1 --port {mlflow}",
        "destination /artifacts": f"destination {folder / 'artifacts'}",
        "$$": "$",
        "/home/cemcast": folder.as_posix(),
    }
    text = compose(**VARIABLES | {"POSTGRES_PASSWORD": postgres_server.password}).stdout.decode()
    services = json.loads(re.sub("|".join(map(re.escape, here)), lambda m: here[m[0]], text))
    with ExitStack() as running:

        def start(name, *command, **more):
            service = services["services"][name]
            variables = {k: v for k, v in service["environment"].items() if k != "CEMCAST_NOTIFY"}
            env = environment(**variables, PREFECT_HOME=folder / name, **more)
            log = folder / f"{name}{len(command)}.log"
            process = started(*(command or service["command"]), log=log, env=env, cwd=folder)
            return running.enter_context(process)

        api, tracking = f"http://127.0.0.1:{prefect}/api", f"http://127.0.0.1:{mlflow}"
        servers = {f"{api}/health": start("prefect"), f"{tracking}/health": start("mlflow")}
        for health, server in servers.items():
            server.until(lambda health=health: answers(health))
        worker = start("worker")
        client = running.enter_context(SyncPrefectClient(api, auth_string="cemcast:two"))
        worker.until(client.read_work_pools)
        root = new_plant(folder / "north", settings=SHARED.format("north"))
        shutil.copy(PROJECT / "prefect.yaml", folder)
        deploy = start(
            "worker", "prefect", "--no-prompt", "deploy", "--all", CEMCAST_WORKSPACE=root
        )
        assert deploy.process.wait() == 0, deploy.output
        yield SimpleNamespace(api=api, tracking=tracking, client=client, worker=worker, root=root)
        flush_client()


@pytest.fixture
def shared(stack, monkeypatch):
    """Flows that are called in the test use the stack's servers."""
    monkeypatch.delenv("CEMCAST_NOTIFY", raising=False)
    monkeypatch.setenv("CEMCAST_MLFLOW", stack.tracking.replace("//", "//me:s3%2Fcret@"))
    for login in "MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD":
        monkeypatch.setenv(login, "")
    with temporary_settings({PREFECT_API_URL: stack.api, PREFECT_API_AUTH_STRING: "cemcast:two"}):
        yield MlflowClient(stack.tracking, stack.tracking)


def test_prefect_asks_for_its_password(stack):
    assert httpx.post(f"{stack.api}/deployments/filter").status_code == 401


def test_an_older_mlflow_database_is_backed_up_and_upgraded_once(stack, postgres_server):
    address = postgres_server.set(database="mlflow")
    assert MlflowClient(stack.tracking).get_experiment_by_name("from before")
    assert upgrade_if_due(address) is None
    (name,) = backups(address)
    backup = address.set(database=name)
    assert query(backup, REVISION) == [OLDER_SCHEMA] != query(address, REVISION)
    assert "from before" in query(backup, "SELECT name FROM experiments")


def test_an_empty_or_a_newer_mlflow_database_is_left_alone(postgres):
    address = sql.make_url(postgres)
    assert upgrade_if_due(address) is None
    stamp(address, "future")
    with pytest.raises(InputError, match="written by a newer MLflow"):
        upgrade_if_due(address)
    assert not backups(address)


def test_a_failing_upgrade_gives_its_cause_and_one_backup_however_often_it_is_tried(postgres):
    address = sql.make_url(postgres)
    stamp(address, OLDER_SCHEMA)  # and has none of its tables
    for _ in range(2):
        with pytest.raises(InputError, match="use the former image"):
            upgrade_if_due(address)
    assert len(backups(address)) == 1
    assert query(address, REVISION) == [OLDER_SCHEMA]


def test_schedules_run_in_the_time_zone_that_compose_is_given(stack):
    deployments = stack.client.read_deployments()
    assert {s.schedule.timezone for d in deployments for s in d.schedules} == {"Asia/Tokyo"}


def test_prefect_yaml_gives_the_deployments_that_serve_does(stack):
    served = deployments_of(replace(plan_for(stack.root), timezone=VARIABLES["TZ"]))
    assert len(stack.client.read_deployments()) == len(served) == 3
    for ours in served:
        theirs = stack.client.read_deployment_by_name(ours.full_name)
        assert (theirs.entrypoint, theirs.parameters) == (ours.entrypoint, ours.parameters)
        assert [s.schedule for s in theirs.schedules] == [s.schedule for s in ours.schedules or ()]
        made = stack.client.read_resource_related_automations(f"prefect.deployment.{theirs.id}")
        for trigger, automation in zip(ours.triggers, made, strict=True):
            trigger.set_deployment_id(theirs.id)
            meant = trigger.as_automation()
            assert automation.actions == meant.actions
            assert automation.trigger.model_dump() == meant.trigger.model_dump()


def test_the_worker_runs_a_night_whose_champion_lands_on_the_shared_server(stack, shared):
    deployment = stack.client.read_deployment_by_name(
        f"nightly/nightly-{plan_for(stack.root).name}"
    )
    run = stack.client.create_flow_run_from_deployment(
        deployment.id, parameters={"as_of": str(day(40))}
    )
    stack.worker.until(lambda: stack.client.read_flow_run(run.id).state.is_final())
    assert stack.client.read_flow_run(run.id).state.is_completed(), stack.worker.output
    registry = Registry(open_workspace(stack.root, day(40)))
    assert registry.name(PRODUCT).startswith("north--")
    assert shared.get_model_version_by_alias(registry.name(PRODUCT), "champion").version == "1"
    assert registry.load(PRODUCT, 1).product == PRODUCT
    assert not (stack.root / "mlflow").exists()


def test_a_plants_name_belongs_to_one_workspace_which_may_move(cemcast, stack, shared, tmp_path):
    south = new_plant(tmp_path / "south", settings=SHARED.format("south"))
    nightly(south, day(40))
    namesake = new_plant(tmp_path / "namesake", settings=SHARED.format("south"))
    copy = shutil.copytree(south, tmp_path / "copy")
    for other in namesake, copy:
        with pytest.raises(RunFailed, match="belong to the workspace"):
            nightly(other, day(50))
    name = Registry(open_workspace(south)).name(PRODUCT)
    assert len(shared.search_model_versions(f"name = '{name}'")) == 1

    moved = south.rename(tmp_path / "moved")
    nightly(moved, day(50))
    assert len(shared.search_model_versions(f"name = '{name}'")) == 2
    assert cemcast("ui", "--workspace", moved).stderr == f"MLflow: {stack.tracking}\n"
    files = snapshot(tmp_path) | snapshot(stack.root.with_name("artifacts"))
    assert not any(re.search(b"s3(/|%2F)cret", content) for content in files.values())

    shared.delete_experiment(shared.get_experiment_by_name("south").experiment_id)
    nightly(copy, day(50))
    with pytest.raises(RunFailed, match="belong to the workspace"):
        nightly(moved, day(51))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://me:s3cret@127.0.0.1:{}", "does not answer"),
        ("http://me:s3cret/x@127.0.0.1:{}", "write / as %2F"),
        ("", "holds no MLflow server's address"),
    ],
)
def test_a_bad_mlflow_address_is_refused_without_its_password(
    tmp_path, monkeypatch, address, cause
):
    monkeypatch.setenv("CEMCAST_MLFLOW", address.format(free_port()))
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    for login in "MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD":
        monkeypatch.setenv(login, "")
    registry = Registry(open_workspace(new_plant(tmp_path, settings=SHARED.format("west"))))
    with pytest.raises(InputError, match=cause) as refusal:
        registry.history(PRODUCT)
    assert "s3cret" not in str(refusal.value)
