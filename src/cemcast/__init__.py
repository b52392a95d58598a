"""Forecasts of 28-day cement strength from a plant's lab records."""

from importlib import import_module
from typing import Any

from cemcast.environment import set_library_defaults

__version__ = "0.1.0"

set_library_defaults()  # before any of the libraries is imported

# Each name is imported on first use, so that a command loads only the libraries that it needs.
_PUBLIC = {
    "InputError": "errors",
    "Settings": "settings",
    "load_settings": "settings",
    "read_records": "api",
    "forecast_strength": "api",
    "explain": "api",
    "advise": "api",
    "replay": "evidence.replay",
    "compare": "evidence.comparison",
    "read_table": "records.parsing.tables",
    "example_table": "studies.tables.example",
    "fit_study": "studies.fit.study",
    "predict_study": "studies.fit.model",
    "design_study": "studies.design.study",
    "effect_study": "studies.effect.study",
    "augment_study": "studies.augment.study",
    "formula_study": "studies.formula.study",
    "hydrate_study": "studies.hydrate.study",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'cemcast' has no attribute '{name}'")
    return getattr(import_module(f"cemcast.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
