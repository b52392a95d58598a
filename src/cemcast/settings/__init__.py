"""`cemcast.toml`, validated. Every setting has a default, so an empty file is a valid one.

Import its names from here.
"""

from cemcast.settings.plant import (
    FILE_NAME,
    Mlflow,
    Notify,
    Schedule,
    Settings,
    load_settings,
    parse_settings,
)
from cemcast.settings.products import LOOKALIKES, SPECIFIED, Lever, Limits, Product, product_key
from cemcast.settings.section import Section
from cemcast.settings.sources import IGNORE, Exclusion, Input, Source

__all__ = [
    "FILE_NAME",
    "IGNORE",
    "LOOKALIKES",
    "SPECIFIED",
    "Exclusion",
    "Input",
    "Lever",
    "Limits",
    "Mlflow",
    "Notify",
    "Product",
    "Schedule",
    "Section",
    "Settings",
    "Source",
    "load_settings",
    "parse_settings",
    "product_key",
]
