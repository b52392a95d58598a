"""Every route, with no login, as a reader and as an editor. A new route is walked by itself."""

import re

import pytest
from apps import ONE, Person, words
from fastapi.routing import iter_route_contexts
from plants import snapshot

from cemcast.web.access.gate import PUBLIC
from cemcast.web.access.policy import Policy
from cemcast.web.app import create_app
from cemcast.web.runs import Runs

ROUTES = [
    (method, route.path.replace("{plant}", "north"))
    for route in iter_route_contexts(create_app([], Policy()).routes)
    for method in sorted(route.methods - {"HEAD"})
]
ANYONES = [("POST", "/sign-in"), ("POST", "/sign-out"), ("POST", "/api/forecast")]
READING = [path for method, path in ROUTES if method == "GET"]
CHANGING = [route for route in ROUTES if route[0] != "GET" and route not in ANYONES]


def secret_of(person):
    return re.search(r'name="_secret" value="([^"]*)"', person.get("run").text)[1]


def test_the_walk_finds_the_routes_of_every_router():
    assert {"/", "/plants/north/", "/api/status", "/api/openapi.json"} <= set(READING)
    assert {("POST", "/plants/north/done"), ("POST", "/plants/north/start/file")} <= set(CHANGING)


def test_without_a_login_no_route_shows_or_changes_anything(app, root):
    stranger, before = Person(app, follow_redirects=False), snapshot(root)
    for method, path in [*ROUTES, ("GET", "/docs"), ("GET", "/plants/south/")]:
        answer = stranger.request(method, path)
        assert "North" not in answer.text and ONE not in answer.text, path
        if path.startswith("/api/"):
            assert answer.status_code == 401, path
        elif path not in PUBLIC:
            assert answer.headers["location"].startswith("/sign-in?"), path
    assert snapshot(root) == before


@pytest.mark.parametrize("name", ["Rana", "Eda"])
def test_a_reader_and_an_editor_may_open_every_page(looker, name):
    person = Person(looker.app, name)
    for path in READING:
        answer = person.get(path)
        assert answer.status_code in (200, 422), (path, words(answer))  # some need a query
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        if name == "Rana":
            assert not re.search(r'method="post" action="/plants', answer.text), path


def test_a_reader_can_change_nothing_even_with_a_form_of_their_own(reader, root):
    typed, before = {"_secret": secret_of(reader), "text": "New sand"}, snapshot(root)
    for method, path in CHANGING:
        answer = reader.request(method, path, data=typed)
        assert answer.status_code == 403, path
        assert "You may read these pages" in answer.text
    assert snapshot(root) == before


def test_an_editors_form_needs_the_sessions_secret(editor, app, root):
    another, before = secret_of(Person(app, "Emre")), snapshot(root)
    for method, path in CHANGING:
        for typed in {}, {"_secret": another}:
            assert editor.request(method, path, data=typed).status_code == 403, path
    assert snapshot(root) == before


def test_an_editors_empty_form_always_leads_to_a_page(editor, monkeypatch):
    monkeypatch.setattr(Runs, "start", lambda *_: None)
    typed = {"_secret": secret_of(editor), "_back": "/plants/north/run"}
    for method, path in CHANGING:
        answer = editor.request(method, path, data=typed)
        assert answer.status_code == 200 and answer.history, path
