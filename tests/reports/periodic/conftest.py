"""The plant of `works.py` as a workspace, whose rows the tests do their own sums on."""

import io
import random
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from math import nan
from pathlib import Path

import pandas as pd
import pytest
from labs import FOLDER, Plant
from python_calamine import CalamineWorkbook
from works import (
    DAYS_APART,
    HOSTILE,
    LONG,
    MAIN,
    SETTINGS,
    SLAG,
    TESTS,
    TODAY,
    WITHDRAWN,
)

from cemcast.plant.concerns.concern import Concern, Level, Topic
from cemcast.plant.concerns.record import Record, write_record
from cemcast.reports.outputs import WORKBOOK
from cemcast.reports.periodic.books import a_month, a_year, open_books
from cemcast.reports.periodic.conformity import conformity_report
from cemcast.reports.periodic.month import month_report
from cemcast.reports.periodic.uniformity import uniformity_report
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import Acknowledgement, PlantEvent, Withdrawal, add_to_journal
from cemcast.workspace.told.issued import append_issued


@dataclass(frozen=True)
class Works:
    """`samples` and `repeats` hold only the results that count."""

    root: Path
    samples: list[dict]
    repeats: list[tuple[dict, dict]]
    forecasts: list[dict]

    def values(self, product, column, first, last, **alike):
        own = (s for s in self.samples if s["product"] == product and alike.items() <= s.items())
        return [s[column] for s in own if first <= s["sampled_at"] <= last and column in s]


def results(draw, day, columns=TESTS):
    tests = {c: TESTS[c] for c in columns if day + timedelta(TESTS[c][0]) <= TODAY}
    return {c: round(draw.gauss(mean, sd), digits) for c, (_, mean, sd, digits) in tests.items()}


def keep_concerns(workspace):
    """A weakness that opens in May, closes in June and comes back, and others around it."""
    weak = Concern(Level.ACT, Topic.WEAK, "Weak", "3 curing samples could be too weak. " * 3, MAIN)
    strong = Concern(Level.WATCH, Topic.STRONG, "Strong", HOSTILE, LONG[1])
    note = Concern(Level.NOTE, Topic.SUSPECT, "Suspect", "2 suspect lab values.")
    record = Record()
    for day, found, answer in (
        (date(2024, 5, 28), [weak], "finer grinding"),
        (date(2024, 6, 4), [strong, note], None),
        (date(2024, 6, 25), [weak, strong, note], None),
        (date(2024, 7, 2), [replace(strong, level=Level.ACT, text="Worse."), note], None),
    ):
        record, followed = record.follow(found, day, {})
        if answer:
            about = {"concern": followed[0].id, "level": "act", "text": weak.text, "note": answer}
            add_to_journal(workspace.root, Acknowledgement(day=day, who="lab", **about))
    write_record(workspace, record)


@pytest.fixture(scope="session")
def works(tmp_path_factory):
    draw, samples = random.Random(1), []
    for letter, (product, apart) in zip("ABCDEFGHIJKLM", DAYS_APART.items(), strict=True):
        for ago in range(400, -1, -1)[::apart]:
            day, kind = TODAY - timedelta(ago), "mill" if ago % 5 == 1 else "dispatch"
            names = {"sampled_at": day, "sample_id": f"{letter}{ago}", "product": product}
            samples.append(
                names | {"mill": "AB"[ago % 2], "sample_type": kind} | results(draw, day)
            )
    by_number = {sample["sample_id"]: sample for sample in samples}
    by_number["A33"]["soundness"], by_number["A101"]["strength_28d"] = 12.0, 39.0
    by_number["A60"]["strength_28d"] = 5.01  # a slipped decimal point
    repeats = [
        (sample, sample | {"sample_type": "repeat"} | results(draw, sample["sampled_at"]))
        for sample in (by_number[f"A{ago}"] for ago in range(70, 400, 20))
    ]
    plant = Plant(tmp_path_factory.mktemp("works") / "plant", FOLDER + SETTINGS)
    plant.pull(TODAY, pd.DataFrame([*samples, *(repeat for _, repeat in repeats)]))

    forecasts = []
    for sample in (s for s in samples if s["product"] == MAIN and s["sampled_at"].year == 2024):
        for stage in 0, 2:
            mpa, day = round(draw.gauss(50, 1), 2), pd.Timestamp(sample["sampled_at"])
            made = {"sampled_at": day, "issued_on": day + timedelta(stage), "stage": stage}
            rules = {"spreadsheet": 51.0, "recent_mean": 49.5, "risk": 0.1, "model_version": 1}
            forecast = {"forecast": mpa, "lower": mpa - 3, "upper": mpa + 3}
            forecast["outside"] = None if day.month == 1 else ""  # as the first release had
            forecasts.append(
                {k: sample[k] for k in ("product", "sample_id")} | made | forecast | rules
            )
    append_issued(open_workspace(plant.root, TODAY), pd.DataFrame(forecasts))

    keep_concerns(open_workspace(plant.root, TODAY))
    first, last = WITHDRAWN
    for entry in (
        Withdrawal(day=TODAY, who="lab", text="press leaked", date=first, until=last),
        PlantEvent(day=TODAY, who="lab", text=HOSTILE, date=date(2024, 6, 20), product=SLAG),
        PlantEvent(day=TODAY, who="lab", text="new sand", date=date(2024, 7, 1), kind="sand"),
    ):
        add_to_journal(plant.root, entry)
    samples.remove(by_number["A50"])
    del by_number["A60"]["strength_28d"]
    for sample in samples:
        for column, (age, *_) in TESTS.items():
            if age and first <= sample["sampled_at"] + timedelta(age) <= last:
                sample.pop(column, None)
    return Works(plant.root, samples, repeats, forecasts)


@pytest.fixture(scope="session")
def report(works):
    """`report("month", first, last, products)`, made once."""

    @cache
    def made(name, first=None, last=None, products=(), as_of=TODAY, **options):
        choose, make = {
            "month": (a_month, month_report),
            "conformity": (a_year, conformity_report),
            "uniformity": (a_year, uniformity_report),
        }[name]
        books = open_books(open_workspace(works.root, as_of), choose, first, last, products)
        return make(books, **options)

    return made


@pytest.fixture(scope="session")
def sheets_of():
    """A report's workbook as a spreadsheet reads it: the rows of each sheet, by header."""

    def read(report):
        book = CalamineWorkbook.from_filelike(io.BytesIO(report.files()[WORKBOOK]))
        sheets = {}
        for name in book.sheet_names:
            headers, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            cells = ([nan if cell == "" else cell for cell in row] for row in rows)
            sheets[name] = [dict(zip(headers, row, strict=True)) for row in cells]
        return sheets

    return read
