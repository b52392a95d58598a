import pytest
from labs import FOLDER, Lab, Plant, as_day

from cemcast.errors import InputError
from cemcast.workspace.kept.journal import Approval, add_to_journal
from cemcast.workspace.logbook import Draft, entry_from, undoing

DAY = as_day(39)
PERIOD = {"kind": "withdrawal", "first": as_day(30), "until": as_day(33)}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """Mill 2 grinds only CEM II."""
    plant = Plant(
        tmp_path_factory.mktemp("logbook"), FOLDER + '[products."CEM I"]\naliases=["OPC"]'
    )
    plant.pull(39, Lab(1).sheet().query("product == 'CEM II' or mill == '1'"))
    return plant


@pytest.fixture(scope="module")
def store(plant):
    return plant.store()


def test_an_entry_takes_the_plants_own_names(store):
    draft = Draft(" Finer\n\x1b now ", product="opc", mill="Mill 1", set_points=["Blaine=420"])
    entry = entry_from(draft, store, DAY)
    assert (entry.kind, entry.date, entry.text) == ("set-point", DAY, "Finer now")
    assert (entry.product, entry.mill, entry.set_points) == ("CEM I", "1", {"blaine": 420})


def test_a_set_point_is_for_the_only_product_of_its_mill(store):
    draft = Draft("Finer", kind="Set point", mill="2", set_points=["blaine=420"])
    assert entry_from(draft, store, DAY).product == "CEM II"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": " "}, "Say what happened"),
        ({"kind": "pres"}, 'Did you mean "press"'),
        ({"product": "CEM III"}, 'Did you mean "CEM II"'),
        ({"product": ""}, "There is no product"),
        ({"mill": "3"}, "Choose from: 1, 2"),
        ({"kind": "set-point"}, "needs its value"),
        ({"set_points": ["blaine=420"]}, "with --product: CEM I, CEM II"),
        ({"kind": "press", "set_points": ["blaine=420"]}, "sets nothing"),
        ({"until": as_day(38)}, "is before"),
        ({"first": as_day("2042-02-01")}, "Check the year"),
        ({"first": as_day("2004-02-01")}, "Check the year"),
        (PERIOD | {"until": None}, "needs --date and --until"),
        (PERIOD | {"until": as_day(90)}, "up to 2024-03-11"),
        (PERIOD | {"mill": "1"}, "for all mills"),
    ],
)
def test_what_fits_no_part_of_the_plant_is_refused(store, given, message):
    with pytest.raises(InputError, match=message):
        entry_from(Draft(**{"text": "Something"} | given), store, DAY)


def test_an_entry_is_undone_once_and_an_approval_only_by_a_rollback(plant, store):
    add_to_journal(plant.root, entry_from(Draft("Press", **PERIOD), store, DAY))
    add_to_journal(plant.root, Approval(day=DAY, text="Yes", version=2))
    add_to_journal(plant.root, undoing(1, "", plant.store(), DAY))
    for number, message in (1, "already"), (2, "rollback"), (3, "again"), (4, "no entry 4"):
        with pytest.raises(InputError, match=message):
            undoing(number, "", plant.store(), DAY)
