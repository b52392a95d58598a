"""A forecaster as an MLflow model folder, with a declared signature and no pickle."""

import warnings
from collections.abc import Sequence
from importlib.metadata import distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.issuing import early_columns
from cemcast.records.columns import KNOWN_AT, value_columns

# An example would be a copy of the plant's records, and the signature is declared anyway.
warnings.filterwarnings("ignore", r"(?s).*An input example was not provided")

_saving = Lock()  # MLflow hands a model from its code file over through a global


def save_model(
    forecaster: Forecaster, columns: Sequence[str], band: Sequence[float] | None, folder: Path
) -> None:
    """Write a pyfunc that reads records with these columns."""
    with TemporaryDirectory(dir=folder.parent) as scratch, _saving:
        saved = Path(scratch, "forecaster")
        saved.mkdir()
        forecaster.save(saved)
        mlflow.pyfunc.save_model(
            folder,
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"forecaster": str(saved)},
            signature=_signature(forecaster, columns, band),
            # cemcast itself is left out: a package of that name in an index is somebody else's.
            pip_requirements=[f"{name}=={version(name)}" for name in _libraries()],
        )


def _libraries() -> list[str]:
    """Name the installed packages that a model needs. XGBoost comes under one of two names."""
    xgboost = "xgboost-cpu" if any(distributions(name="xgboost-cpu")) else "xgboost"
    return ["catboost", xgboost, "pandas"]


def _signature(
    forecaster: Forecaster, columns: Sequence[str], band: Sequence[float] | None
) -> ModelSignature:
    """Results are of any type, since MLflow refuses whole numbers for a column of doubles."""
    values = value_columns(columns)
    inputs = [
        ColSpec("string", "product"),
        ColSpec("datetime", "sampled_at"),
        ColSpec(AnyType(), "sample_id"),
        ColSpec("datetime", "cast_at", required=False),
        *(ColSpec(AnyType(), column, required=False) for column in values),
        *(ColSpec("datetime", column + KNOWN_AT, required=False) for column in values),
    ]
    outputs = [
        ColSpec("datetime", "sampled_at"),
        *(ColSpec("string", column) for column in ("sample_id", "product")),
        ColSpec("long", "stage"),
        *(ColSpec("double", column) for column in ("forecast", "lower", "upper", "risk")),
        *(ColSpec("double", column) for column in ("spreadsheet", "recent_mean")),
        *(ColSpec("string", column) for column in ("mill", "outside")),
        ColSpec("boolean", "provisional"),
        *(ColSpec("double", c) for age in forecaster.early_ages for c in early_columns(age)),
    ]
    params = [
        ParamSpec("as_of", "string", ""),
        ParamSpec("band", "double", list(band or ()), (-1,)),
    ]
    return ModelSignature(Schema([*inputs]), Schema([*outputs]), ParamSchema(params))
