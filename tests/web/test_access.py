"""Who gets in. These need no plant: an empty folder's first page is as well guarded as any."""

import ssl
import stat
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from apps import PASSWORD, Person, words
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from processes import free_port
from typer.testing import CliRunner

from cemcast.cli.main import app as commands
from cemcast.errors import InputError
from cemcast.web.access import sessions
from cemcast.web.access.attempts import Attempts
from cemcast.web.access.policy import Policy
from cemcast.web.access.users import Role, add_user, read_users, remove_user
from cemcast.web.app import create_app
from cemcast.web.pages import LARGEST_UPLOAD
from cemcast.web.server import app_server

LOGIN = {"name": "Eda", "password": PASSWORD}


@pytest.fixture
def guarded(tmp_path):
    return lambda **policy: create_app([tmp_path / "north"], Policy(**policy))


def is_in(person):
    return person.get("start").url.path == "/plants/north/start"


def test_the_printed_link_admits_a_browser_and_leaves_the_token_out_of_its_address(guarded):
    browser = Person(app := guarded())
    assert browser.get("/?token=wrong").url.path == "/sign-in"
    answer = browser.get(app.state.policy.link(8000))
    assert str(answer.url) == "http://127.0.0.1:8000/plants/north/start"
    cookie = answer.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert app.state.policy.token not in cookie + answer.text


def test_a_lasting_token_is_not_printed_and_may_be_pasted(guarded, monkeypatch):
    monkeypatch.setenv("CEMCAST_APP_TOKEN", "a lasting word")
    browser = Person(app := guarded())
    assert app.state.policy.link(8000) == "http://127.0.0.1:8000"
    browser.post("/sign-in", data={"password": "a lasting word"})
    assert is_in(browser)


def test_with_named_users_the_token_opens_only_the_interface(guarded, users):
    program = Person(app := guarded(users=users))
    token = app.state.policy.token
    program.get(f"/?token={token}")
    program.post("/sign-in", data={"password": token})
    program.headers["Authorization"] = f"Bearer {token}"
    assert not is_in(program)
    assert program.get("/api/openapi.json").status_code == 200


@pytest.mark.parametrize(
    ("given", "lacking"),
    [
        ({"users": None}, "named users"),
        ({"proxy": None}, "TLS"),
        ({"url": None}, "the address that people will type"),
        ({"url": "http://lab.example"}, "with https"),
        ({"url": "https://lab.example/cemcast"}, "no path"),
        ({"token": "short"}, "could be guessed"),
    ],
)
def test_an_app_for_the_network_does_not_start_unsafely(users, given, lacking):
    safe = {"host": "0.0.0.0", "users": users, "url": "https://lab.example", "proxy": "127.0.0.1"}
    assert Policy(**safe).hosts == ("lab.example",)
    with pytest.raises(InputError, match=lacking):
        Policy(**safe | given)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:5000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_sites_request_is_refused_even_with_a_login(guarded, users, headers):
    editor = Person(guarded(users=users), "Eda")
    assert editor.get("start", headers=headers).status_code in (400, 403)
    assert editor.post("/sign-in", data=LOGIN, headers=headers).status_code in (400, 403)
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert editor.get("start", headers=link).status_code == 200


def test_after_five_wrong_passwords_that_address_must_wait_and_no_other(guarded, users):
    browser = Person(guarded(users=users))
    tries = [browser.post("/sign-in", data=LOGIN | {"password": "wrong"}) for _ in range(5)]
    assert {answer.status_code for answer in tries} == {401}
    assert browser.post("/sign-in", data=LOGIN).status_code == 429
    assert not is_in(browser)
    assert is_in(Person(browser.app, "Rana"))
    assert is_in(Person(browser.app, "Eda", client=("192.0.2.7", 1)))


def test_one_name_cannot_be_tried_from_address_after_address():
    attempts = Attempts()
    for number in range(100):
        assert attempts.allows("Eda", f"192.0.2.{number}")
        attempts.count_failure("Eda", f"192.0.2.{number}")
    assert not attempts.allows("Eda", "192.0.2.200")


def test_one_address_cannot_try_name_after_name(guarded):
    browser = Person(guarded())
    tries = [browser.post("/sign-in", data={"name": str(n)}).status_code for n in range(21)]
    assert tries == [401] * 20 + [429]


@pytest.mark.parametrize("to", ["https://other.example", "//other.example", "/\\other.example"])
def test_signing_in_leads_to_no_other_site(guarded, users, to):
    answer = Person(guarded(users=users)).post("/sign-in", data=LOGIN | {"next": to})
    assert answer.history[0].headers["location"] == "/"


def test_a_login_expires_and_the_page_says_so(guarded, users, monkeypatch):
    editor = Person(guarded(users=users), "Eda")
    monkeypatch.setattr(sessions, "LIFETIME", timedelta())
    assert "your time ran out or the app was restarted" in words(editor.get("start"))


def test_signing_out_ends_the_session_for_a_copy_of_its_cookie_too(guarded, users):
    editor = Person(guarded(users=users), "Eda")
    copy = Person(editor.app, cookies=dict(editor.cookies))
    assert is_in(copy)
    editor.post("/sign-out", data=editor.form("start", "start/demo")[1])
    assert not is_in(copy)


def test_a_user_who_is_removed_or_changed_is_signed_out_at_once(guarded, users, tmp_path):
    app = guarded(users=(file := users.copy(tmp_path / "users.toml")))
    eda, emre, rana = (Person(app, name) for name in ("Eda", "Emre", "Rana"))
    remove_user(file, "Eda")
    add_user(file, "Emre", Role.READER, PASSWORD)
    assert [is_in(person) for person in (eda, emre, rana)] == [False, False, True]


def test_the_command_keeps_only_a_hash_in_a_private_file(tmp_path):
    file, run = tmp_path / "users.toml", CliRunner().invoke
    add = ["user", "add", "Çağla Öz", "--editor", f"--users={file}"]
    assert "too short" in str(run(commands, add, "short\nshort\n").exception)
    assert run(commands, add, f"{PASSWORD}\n{PASSWORD}\n").exit_code == 0
    assert read_users(file)["Çağla Öz"].password_hash.startswith("$argon2id$")
    assert PASSWORD not in file.read_text("utf-8") and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert run(commands, ["user", "list", f"--users={file}"]).stdout == "Çağla Öz: editor\n"


def test_a_request_past_its_limit_is_refused_before_it_is_read(guarded, users):
    editor, was_read = Person(guarded(users=users), "Eda"), []

    def body():
        was_read.append(True)
        yield b"x"

    for path, size in ("start/file", LARGEST_UPLOAD + 1), ("start/demo", 3 * 2**20):
        headers = {"Content-Length": str(size), "Content-Type": "multipart/form-data; boundary=b"}
        assert editor.post(path, content=body(), headers=headers).status_code == 413
    assert not was_read


def test_behind_a_proxy_only_what_came_through_it_with_tls_is_served(guarded, users):
    through = {"Host": "lab.example", "X-Forwarded-Proto": "https"}
    for proxy, status in ("127.0.0.1", 303), ("127.0.0.2", 403):
        app, port = guarded(users=users, url="https://lab.example", proxy=proxy), free_port()
        with app_server(app, port):
            address = f"http://127.0.0.1:{port}/sign-in"
            answer = httpx.post(address, data=LOGIN, headers=through)
            assert httpx.get(address, headers={"Host": "lab.example"}).status_code == 403
        assert answer.status_code == status
        assert ("Secure" in answer.headers.get("set-cookie", "")) == (status == 303)


def test_with_a_certificate_the_app_serves_tls_itself(guarded, users, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, pem = x509.Name.from_rfc4514_string("CN=localhost"), serialization.Encoding.PEM
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    (certificate := tmp_path / "lab.pem").write_bytes(signed.public_bytes(pem))
    given = {"users": users, "url": f"https://localhost:{(port := free_port())}"}
    with (
        pytest.raises(InputError, match="can't be used with its key"),
        app_server(guarded(certificate=certificate, **given), port),
    ):
        pass
    form = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (tmp_path / "lab.key").write_bytes(key.private_bytes(pem, *form))
    app, trust = guarded(certificate=certificate, key=tmp_path / "lab.key", **given), certificate
    with (
        app_server(app, port) as link,
        httpx.Client(verify=ssl.create_default_context(cafile=trust)) as browser,
    ):
        answer = browser.post(f"{link}/sign-in", data=LOGIN, follow_redirects=True)
    assert answer.url.path == "/plants/north/start"
