"""The names of a plant's models and experiments in MLflow."""

import hashlib
import re

from cemcast.settings import Settings

_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\..*)?", re.IGNORECASE)


def model_name(product: str, settings: Settings) -> str:
    """The name of a product's model and experiment. On a shared server the plant's name leads."""
    if settings.mlflow.url_env and settings.plant:
        return f"{safe_name(settings.plant)}--{safe_name(product)}"
    return safe_name(product)


def safe_name(text: str) -> str:
    """A text reduced to letters, digits and hyphens.

    One that this changes gains a digest of the original, so that no two texts get the same name.
    """
    words = "-".join(re.findall(r"[A-Za-z0-9]+(?:\.[0-9]+)?", text))[:60]
    if words == text and text != "Default":  # MLflow's own experiment
        return text
    return f"{words or 'product'}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def folder_name(name: str) -> str:
    """A safe name as a folder's. Windows takes AUX, NUL.1 and their like for devices.

    No safe name starts with an underscore, so no two names get the same folder.
    """
    return f"_{name}" if _DEVICE.fullmatch(name) else name
