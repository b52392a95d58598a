"""A workspace that only pulls, and a simulated lab that edits its sheet and knows its own truth."""

import copy
import os
import random
from collections import defaultdict
from datetime import date, timedelta

import pandas as pd

from cemcast.workspace.folder import locked_workspace, open_workspace
from cemcast.workspace.pull import accept, collect, store_pull
from cemcast.workspace.store import load_store

FOLDER = '[source]\npath = "exports"\n'
FIRST_DAY = date(2024, 1, 1)
# Each test's age, mean, scatter and decimals, which are as coarse as a lab's.
TESTS = {
    "so3": (0, 3.0, 0.15, 2),
    "loi": (0, 2.5, 0.3, 1),
    "blaine": (0, 400, 12, 0),
    "strength_2d": (2, 30, 1.5, 1),
    "strength_7d": (7, 45, 1.7, 1),
    "strength_28d": (28, 58, 2, 1),
}
NAMES = ["sampled_at", "time", "sample_id", "product", "mill"]
EDITS = ["insert", "delete", "sort", "correct", "rename", "blank", "undo", "rename_product"]


def as_day(day):
    return FIRST_DAY + timedelta(days=day) if isinstance(day, int) else date.fromisoformat(str(day))


class Plant:
    """A workspace with a folder of exports."""

    def __init__(self, root, settings=FOLDER):
        self.root, self.saved = root, 0
        (root / "exports").mkdir(parents=True, exist_ok=True)
        self.configure(settings)

    def configure(self, settings):
        (self.root / "cemcast.toml").write_text(settings, encoding="utf-8")

    def save(self, content, name="exports/lab.csv"):
        """Save a table or a text, later than every file before it."""
        path, self.saved = self.root / name, self.saved + 1
        path.parent.mkdir(exist_ok=True)
        text = content if isinstance(content, str) else content.to_csv(index=False)
        path.write_text(text, encoding="utf-8")
        os.utime(path, (10**9 + self.saved,) * 2)
        return str(path)

    def pull(self, day, content=None, name="exports/lab.csv", file=None):
        if content is not None:
            self.save(content, name)
        with locked_workspace(self.root, as_day(day)) as workspace:
            self.last = collect(workspace, file)
            self.stored, changes = store_pull(workspace, self.last)
        return changes

    def run_file(self, day, content, name="fix.csv"):
        return self.pull(day, file=self.save(content, name))

    def accept(self, day, sample=None):
        (held,) = self.store(day).held
        with locked_workspace(self.root, as_day(day)) as workspace:
            return accept(workspace, held.id, sample)

    def store(self, day="2026-01-01"):
        return load_store(open_workspace(self.root, as_day(day)))

    def records(self, day="2026-01-01"):
        return self.store(day).records

    def changes(self):
        return self.store().changes[["column", "before", "after"]].to_numpy().tolist()

    def files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


class Lab:
    """Samples two mills most days. `ever` has every value that each sample's row has had."""

    def __init__(self, seed, days=40, numbers=True, times=False, products=("CEM I", "CEM II")):
        self.random, self.today = random.Random(seed), -1
        self.left_out = ["sample_id"] * (not numbers) + ["time"] * (not times)
        self.products, self.rows, self.earlier = list(products), {}, []
        self.ever = defaultdict(lambda: defaultdict(set))
        self.changed, self.tested = set(), set()
        for _ in range(days):
            self.next_day()

    @property
    def day(self):
        return as_day(self.today)

    def next_day(self):
        self.today, self.changed = self.today + 1, set()
        for hour in (6, 14, 22):
            if self.random.random() < 0.7:
                self._add(self.day, hour)
        self._test_what_is_due()

    def edit(self, kind=None, margin=0):
        """Make one edit, at least `margin` days from both ends of its product's and mill's rows."""
        kind, before = kind or self.random.choice(EDITS), copy.deepcopy(self.rows)
        sample = self.random.choice([s for s in self.rows if self._is_inner(s, margin)])
        getattr(self, f"_{kind}")(sample)
        self.earlier = [] if kind in ("undo", "rename_product") else [(before, self.today)]
        self.changed |= {s for s, row in self.rows.items() if before.get(s) != row}
        self._test_what_is_due()
        return kind

    def sheet(self, samples=None):
        rows = [row for s, row in self.rows.items() if samples is None or s in samples]
        return pd.DataFrame(rows, columns=[*NAMES, *TESTS]).drop(columns=self.left_out)

    def has_had(self, record):
        """Whether some one sample has had all of a stored record's values."""
        cells = {c: v for c, v in record.items() if c in (*NAMES, *TESTS) and pd.notna(v)}
        cells["sampled_at"] = cells["sampled_at"].date()
        for column in self.left_out:
            cells.pop(column, None)
        return any(all(v in ever[c] for c, v in cells.items()) for ever in self.ever.values())

    def _add(self, day, hour):
        sample = len(self.ever)
        names = day, f"{hour:02}:{sample % 60:02}", f"K{sample + 100}"
        where = self.random.choice(self.products), self.random.choice("12")
        self.rows[sample] = dict(zip(NAMES, [*names, *where], strict=True))
        self.ever[sample]["sampled_at"].add(day)

    def _value(self, test):
        _, mean, scatter, decimals = TESTS[test]
        return float(round(self.random.gauss(mean, scatter), decimals))

    def _test_what_is_due(self):
        for sample, row in self.rows.items():
            for test, (age, *_) in TESTS.items():
                is_due = (self.day - row["sampled_at"]).days >= age
                if is_due and (sample, test) not in self.tested:
                    self.tested.add((sample, test))
                    row[test] = self._value(test)
                    self.changed.add(sample)
            for column, value in row.items():
                self.ever[sample][column].add(value)

    def _is_inner(self, sample, margin):
        own = self.rows[sample]
        alike = [r for r in self.rows.values() if r["product"] == own["product"]]
        days = sorted({row["sampled_at"] for row in alike if row["mill"] == own["mill"]})
        return margin <= days.index(own["sampled_at"]) < len(days) - margin

    def _insert(self, sample):
        self._add(self.rows[sample]["sampled_at"], 10)
        self._sort(sample)

    def _delete(self, sample):
        del self.rows[sample]

    def _sort(self, _):
        self.rows = dict(self.random.sample(list(self.rows.items()), len(self.rows)))

    def _correct(self, sample):
        test = self.random.choice([test for test in TESTS if test in self.rows[sample]])
        self.rows[sample][test] = self._value(test)

    def _blank(self, sample):
        del self.rows[sample][self.random.choice([t for t in TESTS if t in self.rows[sample]])]

    def _rename(self, sample):
        row = self.rows[sample]
        other = {
            "sampled_at": row["sampled_at"] - timedelta(days=1),
            "time": f"{row['time'][:2]}:{self.random.randrange(60):02}",
            "sample_id": f"{row['sample_id']}b",
            "product": self.random.choice(self.products),
            "mill": "2" if row["mill"] == "1" else "1",
        }
        column = self.random.choice(NAMES)
        row[column] = other[column]

    def _undo(self, _):
        """Put back the rows that the last edit changed, with the results that have come since."""
        for rows, day in self.earlier:
            for sample in set(self.rows) - set(rows):
                if (self.day - self.rows[sample]["sampled_at"]).days > self.today - day:
                    del self.rows[sample]
            for sample, row in rows.items():
                self.rows[sample] = self.rows.get(sample, {}) | row

    def _rename_product(self, sample):
        old, new = self.rows[sample]["product"], f"CEM {self.today}"
        self.products[self.products.index(old)] = new
        for own, row in self.rows.items():
            row["product"] = new if row["product"] == old else row["product"]
            self.ever[own]["product"].add(new)
        for ever in self.ever.values():  # the product is the same, also for a deleted sample
            if old in ever["product"]:
                ever["product"].add(new)
