"""Reaching this computer's own servers on a network whose proxy can't."""

import os
import re
from urllib.request import getproxies, getproxies_environment

# A host has a dot or a port, or follows http. Otherwise the word may be part of a service's key.
_HOST = re.compile(
    r"https?://(?:[^\s/]*@)?([\w.-]+)|://(?:[^\s/]*@)?([\w-]+(?:\.[\w.-]+|(?=:\d+\b)))"
)


def proxy_variables(host: str) -> dict[str, str]:
    """Give the variables that take `host` past the proxy, and leave every other route as it is.

    Prefect's client can be told of an exception only in `no_proxy`. But Python reads the proxy of
    Windows or macOS only while no such variable is set, so that proxy becomes variables too.
    """
    proxies = getproxies()
    if proxies.keys() <= {"no"} or proxies.get("no") == "*":
        return {}
    direct = [proxies.get("no", "")] if getproxies_environment() else _exempted_by_system()
    exceptions = ",".join(filter(None, [*direct, host]))
    variables = {f"{scheme}_proxy": address for scheme, address in proxies.items()}
    return variables | {"no_proxy": exceptions, "NO_PROXY": exceptions}


def _exempted_by_system() -> list[str]:
    """Ask the system about each host that cemcast may call, since `no_proxy` can't hold its rules.

    The addresses of notifications and of a shared MLflow server all come from variables.
    """
    from requests.utils import should_bypass_proxies

    hosts = {"".join(found) for value in os.environ.values() for found in _HOST.findall(value)}
    return sorted(host for host in hosts if should_bypass_proxies(f"http://{host}", None))
