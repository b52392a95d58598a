"""Which route each address takes once the local server is exempted. No request is sent."""

import os
import urllib.request

import pytest
import requests.utils

from cemcast.deployments.servers import proxies

PROXY = "http://proxy.example:8080"


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def system_proxy(monkeypatch):
    """Python's rule on Windows and macOS: the system's settings count while no variable is set."""
    given = urllib.request.getproxies_environment

    def getproxies():
        return given() or {"http": PROXY, "https": PROXY}

    def bypass(host):
        if given():
            return urllib.request.proxy_bypass_environment(host)
        return "." not in host or host.startswith("10.")  # "<local>;10.*"

    monkeypatch.setattr(proxies, "getproxies", getproxies)
    monkeypatch.setattr(requests.utils, "getproxies", getproxies)
    monkeypatch.setattr(requests.utils, "proxy_bypass", bypass)


def routes(*addresses):
    return [
        requests.utils.select_proxy(address, requests.utils.get_environ_proxies(address))
        for address in addresses
    ]


def test_without_a_proxy_no_variable_is_set():
    assert proxies.proxy_variables("127.0.0.1") == {}


def test_the_systems_proxy_and_its_exceptions_still_hold(system_proxy, monkeypatch):
    monkeypatch.setenv("CEMCAST_NOTIFY", "slack://TokenA/TokenB, jsons://me:pw@10.1.2.3/hook")
    monkeypatch.setenv("CEMCAST_MLFLOW", "http://me:pw@mlflow")
    others = "https://hooks.example/x", "https://10.1.2.3/hook", "http://mlflow"
    assert routes("http://127.0.0.1:4200", *others) == [PROXY, PROXY, None, None]
    for name, value in proxies.proxy_variables("127.0.0.1").items():
        monkeypatch.setenv(name, value)
    assert routes("http://127.0.0.1:4200", *others) == [None, PROXY, None, None]
    assert "token" not in os.environ["no_proxy"].lower()


@pytest.mark.parametrize(("given", "then"), [("lims", "lims,127.0.0.1"), ("*", "*")])
def test_the_users_own_exceptions_are_kept(monkeypatch, given, then):
    monkeypatch.setenv("HTTP_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", given)
    for name, value in proxies.proxy_variables("127.0.0.1").items():
        monkeypatch.setenv(name, value)
    assert urllib.request.getproxies() == {"http": PROXY, "no": then}
