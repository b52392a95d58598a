"""The model that `study fit` saves, and predictions from it.

The file is JSON: the training rows and what was decided about them. The learners are refitted
from it, seeded, in a second or two. So it holds no code and depends on no library's format.
"""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.progress import track
from cemcast.studies.fit.contenders import (
    BLEND,
    WEIGHTS,
    Contenders,
    Tuning,
    fit_contenders,
    fit_processes,
)
from cemcast.studies.fit.extent import Extent
from cemcast.studies.tables.inputs import Inputs
from cemcast.studies.tables.mixes import equal_rows
from cemcast.studies.tables.mixture import DerivedInputs
from cemcast.studies.tables.table import append_columns, usable_table, with_columns

FILE_NAME = "model.json"
FORMAT = 1
MOST_ROWS_TO_PREDICT = 100_000


@dataclass(frozen=True)
class Choice:
    """What was decided for one target: its learner, and the tuned boosters' parameters.

    A 90% range reaches `range_factor` times a row's uncertainty to each side of the prediction.
    `error` is the RMSE on unseen mixes, which a saved model need not state.
    """

    learner: str
    tuning: Tuning
    range_factor: float
    error: float | None = None


@dataclass(frozen=True, eq=False)
class StudyModel:
    """A model for each target, over the same inputs.

    `mixes` numbers each training row's mix. Without it, a mix is the rows whose inputs are equal
    but for the age. `fitted` has the learners that need no refitting.
    """

    training: pd.DataFrame = field(repr=False)
    inputs: Inputs
    age: str | None
    derived: DerivedInputs
    choices: dict[str, Choice]
    mixes: list[int] | None = field(default=None, repr=False)
    fitted: dict[str, Contenders] = field(default_factory=dict, repr=False)

    @cached_property
    def extent(self) -> Extent:
        return Extent(self.training, self.inputs, self.age)

    @cached_property
    def _fitted(self) -> dict[str, Contenders]:
        return {target: self.fitted.get(target) or self._refit(target) for target in self.choices}

    def _refit(self, target: str) -> Contenders:
        rows = self.training.dropna(subset=[target])
        inputs, y = self.matrix(rows), rows[target].to_numpy(float)
        processes = fit_processes(inputs, y, self.mixes_of(target))
        return fit_contenders(inputs, y, processes, self.choices[target].tuning)

    def mixes_of(self, target: str) -> np.ndarray:
        """Number the mix of each training row that has this target."""
        values = self.inputs.encode(self.training)
        amounts = values.drop(columns=[self.age], errors="ignore")
        mixes = np.array(self.mixes or equal_rows(amounts if amounts.size else values))
        return pd.factorize(mixes[self.training[target].notna()])[0]

    def matrix(self, table: pd.DataFrame) -> np.ndarray:
        """Turn rows into the array that the learners take."""
        return self.derived.matrix(self.inputs.encode(table))

    def expected(self, target: str, table: pd.DataFrame) -> np.ndarray:
        """Predict a target, without rounding or a range, for rows with the model's headers."""
        return self._fitted[target].predict(self.choices[target].learner, self.matrix(table))

    def ranged(self, target: str, table: pd.DataFrame) -> pd.DataFrame:
        """Predict a target with its 90% range. Nothing is below zero unless a training value is."""
        middle = self.expected(target, table)
        uncertainty = self._fitted[target].uncertainty(self.matrix(table))
        half = self.choices[target].range_factor * uncertainty
        ends = {target: middle, f"{target}_lower": middle - half, f"{target}_upper": middle + half}
        floor = 0 if self.training[target].min() >= 0 else None
        decimals = 5 - int(np.ceil(np.log10(self.training[target].std())))
        return pd.DataFrame(ends, table.index).clip(lower=floor).round(decimals)

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add predictions and their ranges to a table, and mark the rows outside the data.

        A column that one of these would replace is kept, as `<header>_given`.
        """
        given = usable_table(table, max_rows=MOST_ROWS_TO_PREDICT)
        rows = with_columns(given, self.inputs.columns)
        reasons = self.extent.reasons(rows)
        parts = [self.ranged(target, rows) for target in track(self.choices, "Predicting")]
        added = pd.concat(parts, axis=1).assign(outside=reasons.ne(""), outside_reason=reasons)
        return append_columns(given, added).set_axis(table.index)

    def to_json(self) -> str:
        """Write the model in format 1, whose names stay the same whatever our fields are called."""
        rows = self.training.astype(object).where(self.training.notna(), None)
        inputs, derived = self.inputs, self.derived
        saved = {
            "format": FORMAT,
            "training": rows.to_dict("list"),
            "inputs": {
                "columns": inputs.columns,
                "levels": inputs.levels,
                "left_out": inputs.left_out,
            },
            "age": self.age,
            "derived": {
                "age": derived.age,
                "youngest": derived.youngest,
                "water": derived.water,
                "binders": derived.binders,
            },
            "choices": {
                target: {
                    "learner": choice.learner,
                    "tuning": choice.tuning,
                    "reach": choice.range_factor,
                }
                | ({} if choice.error is None else {"rmse": choice.error})
                for target, choice in self.choices.items()
            },
        }
        saved |= {"mixes": self.mixes} if self.mixes else {}
        return json.dumps(saved, ensure_ascii=False) + "\n"

    @classmethod
    def load(cls, folder: str | Path) -> StudyModel:
        """Open the model in a folder that `study fit` wrote."""
        path = Path(folder) if Path(folder).is_file() else Path(folder) / FILE_NAME
        if not path.is_file():
            raise InputError(
                f"{folder} has no {FILE_NAME}. Give the folder that `study fit --out` wrote."
            )
        try:
            saved = json.loads(path.read_bytes())
            if (written := saved["format"]) <= FORMAT:
                return cls._restore(saved)
        except ValueError, KeyError, TypeError, AttributeError:
            raise InputError(
                f"{path} is damaged, or is not a study's model. Run `cemcast study fit` again."
            ) from None
        raise InputError(
            f"{path} has format {written}, from a newer cemcast; this one reads format {FORMAT}. "
            "Upgrade cemcast."
        )

    @classmethod
    def _restore(cls, saved: dict) -> StudyModel:
        inputs, derived = saved["inputs"], saved["derived"]
        choices = {
            target: Choice(choice["learner"], choice["tuning"], choice["reach"], choice.get("rmse"))
            for target, choice in saved["choices"].items()
        }
        if not {choice.learner for choice in choices.values()} <= {BLEND, *WEIGHTS}:
            raise ValueError("unknown learner")
        return cls(
            pd.DataFrame(saved["training"])[[*inputs["columns"], *choices]],
            Inputs(inputs["columns"], inputs["levels"], inputs.get("left_out", {})),
            saved["age"],
            DerivedInputs(
                derived["age"], derived["youngest"], derived["water"], derived["binders"]
            ),
            choices,
            saved.get("mixes"),
        )


def predict_study(model: StudyModel | str | Path, table: pd.DataFrame) -> pd.DataFrame:
    """Add `<target>`, `<target>_lower`, `<target>_upper`, `outside` and `outside_reason`.

    `model` is a fitted study's `.model`, or the folder that `cemcast study fit` wrote.
    """
    return as_model(model).predict(table)


def as_model(model: StudyModel | str | Path) -> StudyModel:
    """Load the model if given its folder, and otherwise pass it on."""
    return model if isinstance(model, StudyModel) else StudyModel.load(model)
