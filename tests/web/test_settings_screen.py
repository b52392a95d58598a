"""The settings form writes what was changed, and never another person's change away."""

import re
from html import unescape

import pytest
from apps import DAY, ONE, SETTINGS, Person, history, words
from labs import Plant

from cemcast.errors import InputError
from cemcast.forecast.aims import levers_of
from cemcast.records.simulation import as_export
from cemcast.settings import load_settings, parse_settings

CEMENT = f'products."{ONE}".'


@pytest.fixture
def root(tmp_path):
    lab = Plant(tmp_path / "north", SETTINGS)
    lab.pull(DAY, as_export(history(10)))
    return lab.root


def fields_of(page):
    """What a browser would send, if nothing were typed."""
    form = re.search(r'<form method="post" action="[^"]*/settings".*?</form>', page.text, re.S)[0]
    sent = {}
    for tag in re.findall(r"<input[^>]*>", form):
        if "checkbox" not in tag or " checked" in tag:
            name, value = (
                unescape(re.search(f' {a}="([^"]*)"', tag)[1]) for a in ("name", "value")
            )
            sent.setdefault(name, []).append(value)
    return sent


def save(person, page=None, more=None, **typed):
    """A keyword is one of the cement's settings."""
    changed = {CEMENT + name: text for name, text in typed.items()} | (more or {})
    return person.post("settings", data=fields_of(page or person.get("settings")) | changed)


def aims(root):
    return load_settings(root / "cemcast.toml").product(ONE)


def test_aims_limits_and_prices_reach_the_file_and_the_journal(root, editor):
    assert "nothing was saved" in words(save(editor))
    typed = {"target": "57,5", "spec.28.lower": "54", "levers.blaine.cost": "0.01", "band:0": "54"}
    save(editor, more={"approve_promotions": "yes"}, aliases="OPC; CEM 1 52,5", **typed)
    assert "target = 57.5 # agreed with sales" in (root / "cemcast.toml").read_text()
    now = aims(root)
    assert (now.spec[28].lower, now.levers["blaine"].cost, now.band) == (54, 0.01, (54, 63))
    assert now.aliases == ("OPC", "CEM 1 52,5")
    assert load_settings(root / "cemcast.toml").approve_promotions
    assert re.search(r"target from 58.0 to 57.5.* By Eda on \d{4}", editor.read("journal"))


def test_a_lever_is_added_and_another_removed_with_the_comments_below_it_kept(root, editor):
    (root / "cemcast.toml").write_text(SETTINGS + "\n# Ask IT first\n[schedule]\n")
    new = {"input": "clinker", "low": "90", "high": "95"}
    save(editor, more=new, **{"levers.blaine": "yes", "levers.blaine.step": "5"})
    assert {name: own.range for name, own in aims(root).levers.items()} == {"clinker": (90, 95)}
    assert "# Ask IT first" in (root / "cemcast.toml").read_text()


def test_a_refusal_changes_nothing_and_keeps_what_was_typed(root, editor):
    for name, text, said in [
        ("band:0", "70", "write the lower limit first"),
        ("band:1", "", "give both ends"),
        ("floor", "5 0", "gives no number"),
        ("floor", "505", "is impossible"),
        ("spec.28.lower", "525", "is impossible"),
        ("levers.blaine.step", "1 0", "is not a number"),
        ("tonnes_per_year", "400,000", "no mark between thousands"),
    ]:
        page = save(editor, target="57", **{name: text})
        assert said in words(page)
        assert [fields_of(page)[CEMENT + n] for n in ("target", name)] == [["57"], [text]]
    assert (root / "cemcast.toml").read_text() == SETTINGS


def test_a_clash_is_shown_and_saving_again_keeps_the_others_other_changes(root, app, editor):
    mine = editor.get("settings")
    save(Person(app, "Emre"), target="59", floor="54")
    refused = save(editor, mine, target="56")
    assert "Somebody else has changed this to 59" in words(refused)
    assert aims(root).target == 59
    save(editor, refused)
    assert (aims(root).target, aims(root).floor) == (56, 54)


def test_a_setting_that_stops_every_other_screen_can_be_put_right(root, editor):
    (root / "cemcast.toml").write_text(SETTINGS.replace("levers.blaine", "levers.blain"))
    save(editor, **{"levers.blain": "yes"})
    assert aims(root).levers == {}


def test_a_renamed_cement_goes_on_with_the_table_of_its_former_name(root, editor):
    Plant(root, SETTINGS).pull(DAY, as_export(history(10).replace(ONE, "A new name")))
    save(editor, editor.get("settings?product=A new name"), floor="54")
    assert list(load_settings(root / "cemcast.toml").products) == [ONE]
    assert aims(root).floor == 54


def test_a_levers_range_is_read_in_the_unit_that_it_was_typed_in(root, editor):
    save(editor, floor="50 MPa", **{"levers.blaine.range:0": "3 500"})
    assert (aims(root).floor, aims(root).levers["blaine"].range) == (50, (350, 480))
    save(editor, **{"levers.blaine": "yes"})
    save(editor, more={"input": "blaine", "low": "3700", "high": "4200", "step": "5"})
    lever = aims(root).levers["blaine"]
    assert (lever.range, lever.step) == ((370, 420), 5)


def test_a_range_in_another_unit_in_the_file_is_refused_and_never_steered_to():
    settings = parse_settings({"products": {ONE: {"levers": {"blaine": {"range": [3700, 4200]}}}}})
    with pytest.raises(InputError, match="range is impossible"):
        levers_of(ONE, settings)
