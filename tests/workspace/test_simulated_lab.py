"""A simulated lab edits its sheet and exports it in every way, and the records must follow."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pandas as pd
import pytest
from labs import FOLDER, TESTS, Lab, Plant
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.records.columns import KEY

LIMS = """[source]
url_env = "LIMS"
query = "SELECT * FROM results WHERE sampled_at >= :since"
lookback_days = 32
"""
MISHAPS = ["cut", "filtered", "old"]


def whole(lab):
    return {"lab.csv": lab.sheet()}


def rolling(lab):
    sheet = lab.sheet()
    start = [s for s, row in lab.rows.items() if row["time"] > "12"]  # it starts in mid-day
    first = lab.day - timedelta(days=32)
    is_in = (sheet["sampled_at"] > first) | (
        (sheet["sampled_at"] == first) & pd.Series([s in start for s in lab.rows])
    )
    return {"lab.csv": sheet[is_in]}


def monthly(lab):
    sheet = lab.sheet()
    return {
        f"{month}.csv": own for month, own in sheet.groupby(sheet["sampled_at"].map("{:%B}".format))
    }


def dated(lab):
    return {f"lab {lab.day}.csv": lab.sheet()}


def by_day(lab):
    return {f"changed {lab.day}.csv": lab.sheet(lab.changed)}


def changed_today(lab):
    return {"today.csv": lab.sheet(lab.changed)}


def by_shift(lab):
    early = {s for s, row in lab.rows.items() if row["time"] < "12"}
    return {"morning.csv": lab.sheet(early), "evening.csv": lab.sheet(set(lab.rows) - early)}


def per_result(lab):
    sheet = lab.sheet()
    names = [column for column in sheet if column not in TESTS]
    return {"lab.csv": sheet.melt(names, var_name="test", value_name="result").dropna()}


def lims(lab):
    return {"lims": lab.sheet()}


WHOLE = [whole, dated, per_result, lims, monthly]
PARTIAL = [rolling, by_day, changed_today, by_shift]


class Exporter:
    """Saves a lab's exports in a plant's folder, now and then with a mishap."""

    def __init__(self, plant, way):
        self.plant, self.way, self.earlier = plant, way, []

    def export(self, lab, mishap=None):
        files = (
            self.way(lab) if self.earlier or self.way not in (by_day, changed_today) else whole(lab)
        )
        self.earlier.append(files)
        if mishap == "old":
            files = lab.random.choice(self.earlier)
        for name, table in files.items():
            if mishap == "filtered":
                table = (
                    table[table[lab.random.choice(["mill", "product"])] == table.iloc[0]["mill"]]
                    if lab.random.random() < 0.5
                    else table.sample(frac=0.7, random_state=lab.today).sort_index()
                )
            if name == "lims":
                with closing(sqlite3.connect(self.plant.root / "lims.db")) as database:
                    table.to_sql("results", database, if_exists="replace", index=False)
                continue
            text = table.to_csv(index=False)
            if mishap == "cut":  # at a line's end, since half a number is the reader's concern
                text = "".join(text.splitlines(keepends=True)[: 1 + len(table) * 3 // 4])
            self.plant.save(text, f"exports/{name}")


def comparable(table, lab):
    columns = [column for column in lab.sheet() if column != "time"]
    table = table.assign(sampled_at=pd.to_datetime(table["sampled_at"])).reindex(columns=columns)
    return {tuple(row) for row in table.astype("str").fillna("").to_numpy()}


def assert_changes_are_listed(before, after, listed):
    """A stored value stays on its sample, or else a line of the changes says otherwise."""
    after = after.set_index(KEY)
    named = {(day, number) for day, number in listed[["sampled_at", "sample_id"]].to_numpy()}
    left = set(listed.loc[listed["column"].isin([*KEY, "mill", "sample"]), "before"])
    for key, row in before.set_index(KEY).filter([*TESTS, "mill"]).iterrows():
        if key not in after.index:
            assert left & {key[0], str(key[1].date()), key[2], row["mill"]} or key[1:] in named
            continue
        for column, value in row.dropna().items():
            if after.at[key, column] != value:
                assert key[1:] in named, (key, column)


def follow(root, seed, way, numbers, times, is_careful, days=8):
    """A careful lab makes one edit a day, away from the ends, and its exports have no mishaps."""
    lab = Lab(seed, numbers=numbers, times=times)
    plant = Plant(root, LIMS if way is lims else FOLDER)
    exporter, seen, story = Exporter(plant, way), {}, []
    for night in range(days):
        mishap = None
        if night:
            lab.next_day()
            edits = 1 if is_careful else lab.random.randrange(4)
            story.append([lab.edit(margin=3 * is_careful) for _ in range(edits)])
            mishap = None if is_careful else lab.random.choice([*MISHAPS, *[None] * 6])
            story[-1].append(mishap)
        exporter.export(lab, mishap)
        try:
            plant.pull(lab.day)
        except InputError:
            assert mishap or not (numbers or times), story
            continue
        store = plant.stored
        records = store.records
        for record in records.to_dict("records"):
            assert lab.has_had(record), (record, story)
        if seen:
            listed = store.changes[store.changes["date"] == pd.Timestamp(lab.day)]
            assert_changes_are_listed(seen[max(seen)], records, listed)
        seen[lab.day] = records

        stored, sheet = comparable(records, lab), comparable(lab.sheet(), lab)
        if is_careful and way in (whole, dated, per_result):
            assert (stored - sheet, sheet - stored) == (set(), set()), story
        elif way in (whole, dated, per_result) and not mishap and stored != sheet:
            start = str(lab.sheet()["sampled_at"].min())  # an earlier row may have scrolled off
            is_listed = store.held or len(store.findings)
            assert is_listed or max(row[0] for row in stored ^ sheet) < start, story
    for day, records in seen.items():
        assert_frame_equal(plant.records(day)[list(records)], records)
    return lab, plant


@pytest.mark.parametrize(
    ("way", "numbers", "times", "is_careful"),
    [
        (whole, False, False, True),
        (dated, False, True, True),
        (per_result, True, False, True),
        (whole, True, True, False),
        (monthly, False, False, False),
        (lims, True, False, False),
        (rolling, False, True, False),
        (by_day, False, False, False),
        (changed_today, True, False, False),
        (by_shift, False, False, False),
    ],
)
def test_the_records_follow_the_sheet(tmp_path, monkeypatch, way, numbers, times, is_careful):
    monkeypatch.setenv("LIMS", f"sqlite:///{tmp_path}/lims.db")
    seed = [*WHOLE, *PARTIAL].index(way)
    lab, plant = follow(tmp_path, seed, way, numbers, times, is_careful)
    assert len(plant.records()) > 0.8 * len(lab.rows)
