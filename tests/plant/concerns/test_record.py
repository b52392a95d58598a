from dataclasses import replace
from datetime import date, timedelta

from cemcast.plant.concerns.concern import Concern, Extent, Level, Topic
from cemcast.plant.concerns.record import Record, read_record, set_aside_if_damaged, write_record
from cemcast.settings import Settings
from cemcast.workspace.folder import Workspace
from cemcast.workspace.kept.journal import Acknowledgement

WEAK = Concern(Level.ACT, Topic.WEAK, "Weak", "It is weak.", "A")


def day(number):
    return date(2024, 6, 1) + timedelta(days=number)


def weak(severity=0.0, cases=(), newest=None, **changes):
    return replace(WEAK, extent=Extent(severity, cases, newest), **changes)


def nights(*found):
    """The record after a night for each concern or None, and each night's concern."""
    record, told = Record(), []
    for number, concern in enumerate(found):
        record, followed = record.follow([concern] if concern else [], day(number), {})
        told += followed
    return record, told


def occasions(*found):
    return len({concern.occasion for concern in nights(*found)[1]})


def test_a_concern_keeps_its_id_and_its_first_day_while_its_words_change():
    _, told = nights(WEAK, weak(text="Other words.", mill="2"), None, WEAK)
    assert len({concern.id for concern in told}) == 1
    assert [concern.since for concern in told] == [day(0), day(0), day(3)]


def test_a_concern_is_news_again_only_if_it_came_back_or_worsened():
    assert occasions(weak(1), weak(1.9), weak(0), weak(1.5)) == 1
    assert occasions(WEAK, None, WEAK) == 2
    assert occasions(weak(1), weak(1.6), weak(2.2)) == 2
    assert occasions(weak(level=Level.WATCH), WEAK, weak(9, level=Level.WATCH)) == 2
    assert occasions(weak(cases=("a", "b")), weak(cases=("b",)), weak(cases=("b", "c"))) == 2


def test_a_new_weak_sample_is_news_after_a_week_without_one():
    assert occasions(*(weak(newest=day(n)) for n in (0, 5, 10, 15))) == 1
    assert occasions(*(weak(newest=day(n)) for n in (0, 0, 8, 9))) == 2


def test_a_case_that_was_told_once_is_no_news_when_it_returns():
    assert occasions(*(weak(cases=(case,)) for case in "abab")) == 2


def test_a_concern_that_is_back_on_the_day_that_it_ended_has_never_ended():
    record, (before,) = nights(WEAK, None)
    record, (after,) = record.follow([WEAK], day(1), {})
    assert (after, [spell.closed_on for spell in record.spells]) == (before, [None])


def test_a_past_day_does_not_know_that_a_concern_eased_later():
    record, (then, *_) = nights(WEAK, WEAK, weak(level=Level.WATCH))
    assert record.on(day(1)).follow([WEAK], day(1), {})[1] == [then]


def test_a_renamed_product_keeps_its_concerns():
    record, (before,) = nights(WEAK)
    _, (after,) = record.renamed(lambda _: "B").follow([weak(product="B")], day(1), {})
    assert (after.id, after.since, after.occasion) == (before.id, before.since, before.occasion)


def test_an_acknowledged_concern_stays_and_comes_back_if_it_worsens_or_returns():
    record, (concern,) = nights(WEAK)
    entry = Acknowledgement(day=day(0), text="", concern=concern.id, level="act", who="lab")

    def seen_by(record, concern):
        return record.follow([concern], day(2), {entry.concern: entry})[1][0].acknowledged_by

    assert seen_by(record, weak(0.9)) == "lab"
    assert seen_by(record, weak(1.0)) == ""
    assert seen_by(record.follow([], day(1), {})[0], WEAK) == ""


def test_a_period_lists_the_concerns_that_were_open_in_it_as_they_then_stood():
    record, _ = nights(weak(level=Level.WATCH), weak(text="Worse."), None, None, WEAK)
    (first,) = record.between(day(0), day(0))
    assert (first.level, first.closed_on) == ("watch", None)
    (first,) = record.between(day(1), day(3))
    assert (first.level, first.text, first.closed_on) == ("act", "Worse.", day(2))
    assert [spell.since for spell in record.between(day(3), day(9))] == [day(4)]


def test_the_record_is_read_as_it_was_written_and_set_aside_if_it_is_cut(tmp_path):
    workspace, (record, _) = Workspace(tmp_path, Settings(), day(9)), nights(weak(1, ("a",)), None)
    write_record(workspace, record)
    assert (read_record(workspace), set_aside_if_damaged(workspace)) == (record, ())
    (tmp_path / "concerns/record.json").write_text('{"spells": [', encoding="utf-8")
    assert "record.json is missing or damaged" in set_aside_if_damaged(workspace)[0]
    assert read_record(workspace) == Record()
