"""Using the web app as a person would: over HTTP with its own forms, or in a browser."""

import re
import socket
import time
from contextlib import contextmanager
from datetime import timedelta
from html import unescape
from threading import Thread

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from starlette.testclient import TestClient

from cemcast.records.simulation import PRODUCTS, START, simulate

ONE, OTHER = list(PRODUCTS)[:2]
FIRST_RUN, DAY = START + timedelta(days=80), START + timedelta(days=110)
PASSWORD = "a long password"
SETTINGS = f"""plant = "North works"
[source]
path = "exports"
[products."{ONE}"]
target = 58.0 # agreed with sales
band = [55, 63]
[products."{ONE}".levers.blaine]
range = [340, 480]
step = 10
"""
_COLUMNS = "^(sampled_at|sample_id|product|mill|so3|loi|blaine)$|^strength"


def history(days=111, products=2):
    return simulate(days, products=products).filter(regex=_COLUMNS)


def words(response):
    """What a page says, without its markup."""
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


class Person(TestClient):
    """A browser without scripts. A path with no leading slash is one of the plant "north"."""

    def __init__(self, app, name=None, base_url="http://127.0.0.1:8000", **options):
        super().__init__(app, base_url, **options)
        if name:
            typed = {"name": name, "password": PASSWORD}
            assert self.post("/sign-in", data=typed, follow_redirects=False).status_code == 303

    def request(self, method, url, **options):
        is_whole = str(url).startswith(("/", "http"))
        return super().request(method, url if is_whole else f"/plants/north/{url}", **options)

    def read(self, path, **query):
        response = self.get(path, params=query or None)
        assert response.status_code == 200, words(response)
        return words(response)

    def form(self, page, action, key=None):
        """The address and the hidden fields of a page's form for an action."""
        html = self.get(page).text
        for address, body in re.findall(r'<form[^>]* action="([^"]*)".*?>(.*?)</form>', html, re.S):
            fields = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', body)
            hidden = {unescape(name): unescape(value) for name, value in fields}
            path, _, own_key = hidden.get("_form", "").partition(":")
            if path == action and key in (None, own_key):
                return address, hidden
        raise AssertionError(f"{page} has no form for {action}")

    def submit(self, page, action, typed=None, key=None, files=None):
        """Fill in a page's form and send it. Gives the page that follows."""
        address, hidden = self.form(page, action, key)
        return self.post(address, data=hidden | (typed or {}), files=files)


@contextmanager
def serving(app):
    """The app on a port of its own, which this gives."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def tab_to(page, target):
    """Reach an element with the Tab key alone."""
    element = target.element_handle()
    for _ in range(120):
        page.keyboard.press("Tab")
        if element.evaluate("own => own === document.activeElement"):
            return
    raise AssertionError(f"the keyboard does not reach {target}")


def press(page, role, name):
    tab_to(page, page.get_by_role(role, name=name).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def assert_usable(page):
    """The page fits a phone and a desk, and axe finds nothing serious on it."""
    findings = []
    for width in 360, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width, page.url
        if width == 360:  # where tables scroll, and so must take the keyboard's focus
            findings = Axe().run(page).response["violations"]
    serious = [
        (found["id"], [node["html"][:200] for node in found["nodes"][:3]])
        for found in findings
        if found["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
