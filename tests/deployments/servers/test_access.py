"""The guard in front of each server, and the links that pass it."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from cemcast.deployments.servers.access import Guard
from cemcast.deployments.servers.endpoint import listen, new_token

APP = Starlette(routes=[Route("/", lambda request: PlainTextResponse(request.url.query))])


def visitor(token="right", port=4200):
    return TestClient(Guard(APP, token), base_url=f"http://127.0.0.1:{port}")


@pytest.mark.parametrize(
    "sent",
    [
        {},
        {"params": {"token": ""}},
        {"params": {"token": "wröng"}},
        {"auth": ("right", "")},
        {"headers": {"Authorization": "Bearer righ"}},
        {"headers": {"Authorization": "Basic right"}},
        {"headers": {"Cookie": "cemcast-4200=right"}},
    ],
)
def test_without_the_token_a_request_is_refused_and_told_what_to_open(sent):
    answer = visitor().get("/", **sent)
    assert answer.status_code == 401
    assert "?token=" in answer.text


def test_a_program_sends_the_token_as_a_bearer_or_a_password():
    assert visitor().get("/", headers={"Authorization": "Bearer right"}).status_code == 200
    assert visitor().get("/", auth=("anyone", "right")).status_code == 200


def test_the_link_trades_the_token_for_a_cookie_that_no_script_can_read():
    browser = visitor()
    answer = browser.get("/?tab=runs&token=right")
    assert answer.text == "tab=runs"
    cookie = answer.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "right" not in cookie
    assert browser.get("/").status_code == 200


def test_a_cookie_opens_neither_another_server_nor_the_next_one_on_its_port():
    browser = visitor()
    browser.get("/?token=right")
    for other in visitor(port=5000), visitor():
        other.cookies = browser.cookies
        assert other.get("/").status_code == 401


def test_each_link_has_a_new_token_unless_the_user_set_one_which_is_never_shown(monkeypatch):
    monkeypatch.delenv("CEMCAST_SERVER_TOKEN", raising=False)
    assert new_token() != new_token()
    generated = listen(new_token())
    with generated.socket:
        assert generated.link == f"{generated.address}/?token={generated.token}"
    monkeypatch.setenv("CEMCAST_SERVER_TOKEN", "s3cret")
    given = listen(new_token())
    with given.socket:
        assert (given.token, given.link) == ("s3cret", given.address)
