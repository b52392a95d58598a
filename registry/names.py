"""The names of a plant's models and experiments in MLflow."""

import hashlib
import re

from cemcast.settings import Settings

_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\..*)?", re.IGNORECASE)


def model_name(product: str, settings: Settings) -> str:
    """A name that is safe in an address, a query and a path. A shared server adds the plant's."""
    if settings.mlflow.url_env and settings.plant:
        return f"{safe_name(settings.plant)}--{safe_name(product)}"
    return safe_name(product)


def safe_name(text: str) -> str:
    """Plain words stay as they are. Anything else gains a digest, so that no two names meet."""
    words = "-".join(re.findall(r"[A-Za-z0-9]+(?:\.[0-9]+)?", text))[:60]
    if words == text and text != "Default":  # MLflow's own experiment
        return text
    return f"{words or 'product'}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def folder_name(name: str) -> str:
    """A safe name as a folder's. Windows takes AUX, NUL.1 and their like for devices.

    No safe name starts with an underscore, so no two names meet.
    """
    return f"_{name}" if _DEVICE.fullmatch(name) else name
