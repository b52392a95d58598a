import pytest

from cemcast.errors import InputError
from cemcast.records.parsing.set_points import parse_set_points
from cemcast.settings import parse_settings

COLUMNS = ["sampled_at", "mill", "so3", "blaine", "clinker_free_lime", "strength_28d"]
SETTINGS = parse_settings({"source": {"columns": {"X1": "loi"}}, "inputs": {"Damper": {"day": 0}}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("blaine=380,so3=2,9,loi=3", {"blaine": 380, "so3": 2.9, "loi": 3}),
        ("SO3=2,9; Blaine, cm2/g = 4,120", {"so3": 2.9, "blaine": 412}),
        ("blaine=4200,45 µm residue=6%", {"blaine": 420, "residue_45": 6}),
        ("x1=2.5,damper=-4,", {"loi": 2.5, "Damper": -4}),
        ("clinker=85,Clinker free lime=1,2", {"clinker": 85, "clinker_free_lime": 1.2}),
        ("Glühverlust=3,1", {"loi": 3.1}),
    ],
)
def test_the_labs_spellings_units_and_decimal_commas_are_read(text, expected):
    assert parse_set_points([text], COLUMNS, SETTINGS) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("blane=400", 'Did you mean "blaine"'),
        ("blaine", "no list of inputs"),
        ("blaine=400 so3=3", "no list of inputs"),
        ("blaine=fine", "no number"),
        ("blaine=", "no number"),
        ("blaine=42", "from 150 to 1200 m²/kg"),
        ("so3=+0.2", "new value itself"),
        ("blaine=400,Blaine=410", "twice"),
        ("R28=50", "28-day strength can't be set"),
        ("mill=2", "can't be set"),
        ("grinding_aid=1,200", "could be 1.2 or 1200"),
    ],
)
def test_what_could_be_misread_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_set_points([text], COLUMNS, SETTINGS)
