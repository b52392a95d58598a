"""The forecasts of `asking` for one cement, with their risks and with what a move would cost."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.conformity.risks import held_to
from cemcast.errors import InputError
from cemcast.forecast.aims import levers_of
from cemcast.forecast.beyond.effects import assumed_effect
from cemcast.forecast.risk import chance_outside
from cemcast.plant.asking import Answer, Question, in_full, latest_of_each_mill, with_logged
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView
from cemcast.records.columns import strength_age
from cemcast.records.labels import label
from cemcast.records.moduli import oxides_of
from cemcast.records.quantities import CONSTITUENTS, quantity_of
from cemcast.settings import Lever
from cemcast.wording import capital, listing
from cemcast.workspace.analyses import pasted_analyses, typed_analysis

PRICES = "cost", "co2", "kwh"  # of one unit more of a lever, per tonne of cement
MOST_PASTED = 50  # rows


@dataclass(frozen=True)
class WhatIf:
    """One cement's questions. Keep it for as long as its view, since it reads the records once."""

    product: ProductView

    @cached_property
    def levers(self) -> dict[str, Lever]:
        """What could be moved: the plant's levers, and then the inputs with an assumed effect."""
        own = levers_of(self.product.name, self.product.plant.settings)
        given = dict(zip(own, self.product.aims.levers.values(), strict=False))
        return given | {c: Lever() for c in self.inputs if c not in given and assumed_effect(c)}

    @cached_property
    def inputs(self) -> list[str]:
        """The numbers of an analysis that the model in use reads, with the early strengths last."""
        if not (champion := self.product.plant.product_days[self.product.name].champion):
            return []
        read, columns = set(champion.layout.numbers[:-1]), list(self.product.records)
        for modulus in [c for c in read if oxides_of(c) and set(oxides_of(c)) <= set(columns)]:
            read = read - {modulus} | set(oxides_of(modulus))  # from which it follows
        return sorted((c for c in columns if c in read), key=lambda c: strength_age(c) or 0)

    @cached_property
    def latest(self) -> pd.DataFrame:
        """Each running mill's latest sample, with any logged set point that the lab lacks."""
        plant, name = self.product.plant.stored, self.product.name
        return with_logged(plant, name, latest_of_each_mill(plant.records_of[name]), self.levers)

    def moved(self, moves: Mapping[str, float]) -> Answer:
        """Each mill's latest sample so changed. A price is blank unless every move has one."""
        answer = self._answer(self._of_latest, moves)
        samples = self.latest.to_dict("records")
        now = {(sample["sampled_at"], sample["sample_id"]): sample for sample in samples}
        prices = [
            self._prices(now[key], moves)
            for key in zip(answer.rows["sampled_at"], answer.rows["sample_id"], strict=True)
        ]
        rows = pd.concat([answer.rows, pd.DataFrame(prices)], axis=1)
        return Answer(rows, (*answer.notes, *self._out_of_range(moves)))

    def typed(self, values: Mapping[str, float], mill: str | None) -> Answer:
        """The forecast of one analysis of today."""
        plant = self.product.plant.stored
        rows = typed_analysis(values, mill, plant.store, plant.day, self.product.name)
        return self._answer(self._question(rows), {})

    def pasted(self, text: str) -> Answer:
        """The forecasts of rows that were copied from the lab's sheet, with its headers."""
        plant, name = self.product.plant.stored, self.product.name
        given = pasted_analyses(text, plant.store, plant.day, name)
        if len(given.rows) > MOST_PASTED:
            raise InputError(f"That is {len(given.rows)} analyses. Paste {MOST_PASTED} at most.")
        rows = given.rows[given.rows["product"] == name]
        others = sorted(set(given.rows["product"]) - {name})
        notes = (
            [f"The rows of {listing(others)} are left out. Choose that cement."] if others else []
        )
        if rows.empty:
            raise InputError(f"No row is of {name}. {notes[0]}")
        answer = self._answer(self._question(rows), {})
        return Answer(answer.rows, (*notes, *given.notes, *answer.notes))

    @cached_property
    def _of_latest(self) -> Question:
        return self._question(self.latest)

    def _question(self, analyses: pd.DataFrame) -> Question:
        view = self.product.plant
        return Question(view.stored, view.product_days[self.product.name], analyses)

    def _answer(self, question: Question, moves: Mapping[str, float]) -> Answer:
        """With the `limit_risk` of missing the specification, where it has a limit."""
        settings, given = self.product.plant.settings, question.answer(moves)
        rows = in_full([given.rows], given.notes, settings).rows
        bounds = held_to(self.product.requirements, settings.target_age)
        risk = np.nan if bounds == (None, None) else chance_outside(rows, bounds)
        return Answer(rows.assign(limit_risk=risk), given.notes)

    def _prices(self, sample: Mapping, moves: Mapping[str, float]) -> dict[str, float]:
        by = {column: value - sample.get(column, np.nan) for column, value in moves.items()}
        tonnes, prices = self.product.aims.tonnes_per_year or np.nan, dict[str, float]()
        for price in PRICES:
            each = np.array([getattr(self.levers.get(c), price, None) for c in by], float)
            total = sum(move * own for move, own in zip(by.values(), each, strict=True) if move)
            total = np.nan if np.isnan(each).all() else total
            prices |= {price: total, f"{price}_a_year": total * tonnes}
        return prices

    def _out_of_range(self, moves: Mapping[str, float]) -> Iterator[str]:
        for column, value in moves.items():
            low, high = self.levers.get(column, Lever()).range or (value, value)
            if not low <= value <= high:
                yield f"{capital(label(column))} {value:g} is out of range, {low:g} to {high:g}."


def settable(view: PlantView) -> list[str]:
    """The inputs that could be levers: first those that are, then those with an assumed effect."""
    given: list[str] = []
    for name in view.settings.products:
        with suppress(InputError):  # a misspelt lever must not keep anyone from putting it right
            given += levers_of(name, view.settings)
    numbers = [c for c, kind in view.records.dtypes.items() if kind.kind == "f"]
    reported = [c for c in numbers if c in view.settings.inputs or quantity_of(c)]
    usual = filter(assumed_effect, [*reported, "blaine", *CONSTITUENTS])
    return [c for c in dict.fromkeys([*given, *usual, *reported]) if not strength_age(c)]
