"""`app` and `user`: the web app, and the named users that it needs beyond this computer."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cemcast.cli.console import say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf
from cemcast.cli.serving import AppPort, until_stopped, wait_forever
from cemcast.errors import InputError

app = typer.Typer()
users = typer.Typer(no_args_is_help=True, help="Add, remove and list the app's named users.")

DEFAULT_USERS = Path("users.toml")
UsersFile = Annotated[Path, typer.Option("--users", metavar="FILE", help="The file of users.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="As the journal is to show it.")]


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


def _address(help: str) -> Any:
    return typer.Option(metavar="ADDRESS", help=help)


@app.command("app")
def web_app(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="The plants' folders, which may be new."),
    ] = None,
    port: AppPort = None,
    host: Annotated[str, _address("Any other needs --users, --url and TLS.")] = "127.0.0.1",
    users: Annotated[Path | None, _file("Admit the users of `cemcast user add`.")] = None,
    url: Annotated[str | None, _address("What people type, as in https://lab.example.")] = None,
    certificate: Annotated[Path | None, _file("Serve TLS with this PEM certificate.")] = None,
    key: Annotated[Path | None, _file("The certificate's key.")] = None,
    proxy: Annotated[str | None, _address("Of the proxy in front that provides TLS.")] = None,
    mlflow_url: Annotated[str | None, _address("Link to MLflow's pages there.")] = None,
    prefect_url: Annotated[str | None, _address("Link to Prefect's pages there.")] = None,
    as_of: AsOf = None,
) -> None:
    """Do the day's work in a browser. In a new folder, set the plant up there."""
    from cemcast.web.access.policy import Policy

    policy = Policy(host, users, url, certificate, key, proxy)
    with until_stopped():
        from cemcast.web.app import create_app
        from cemcast.web.server import app_server

        links = {name: to for name, to in (("MLflow", mlflow_url), ("Prefect", prefect_url)) if to}
        site = create_app(_plants(folders), policy, as_of, links)
        with app_server(site, port) as link:
            say(f"App: {link}\nPress Ctrl-C to stop.")
            wait_forever()


@users.command()
def add(
    name: Name,
    editor: Annotated[bool, typer.Option("--editor", help="Let them change things.")] = False,
    file: UsersFile = DEFAULT_USERS,
) -> None:
    """Add a user who may read, or give one a new password and role. It asks for the password."""
    from cemcast.web.access.users import Role, add_user

    password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    add_user(file, name, role := Role.EDITOR if editor else Role.READER, password)
    say(f"{name} is in {file} as {role}. An app started with --users {file} admits them.")


@users.command()
def remove(name: Name, file: UsersFile = DEFAULT_USERS) -> None:
    """Remove a user, who is signed out at once."""
    from cemcast.web.access.users import remove_user

    remove_user(file, name)
    say(f"Removed {name} from {file}.")


@users.command("list")
def list_users(file: UsersFile = DEFAULT_USERS) -> None:
    """List the users and their roles."""
    from cemcast.web.access.users import read_users

    for user in (found := read_users(file)).values():
        print(f"{user.name}: {user.role}")
    if not found:
        say(f"{file} holds no users. Add one with `cemcast user add NAME`.")


def _plants(given: list[Path] | None) -> list[Path]:
    """A pattern such as plants/* may take in files too. Inside a workspace, that is the default."""
    from cemcast.settings import FILE_NAME

    if not given:
        return [Path() if Path(FILE_NAME).is_file() else DEFAULT_WORKSPACE]
    if folders := [path for path in given if not path.is_file()]:
        return folders
    raise InputError(
        f"{given[0]} is a file. Name a plant's folder, and upload the file in the app."
    )
