import json
import pickle
import shutil
from dataclasses import fields, make_dataclass

import pytest
from pandas.testing import assert_frame_equal

from cemcast.errors import DamagedFileError, InputError
from cemcast.forecast import storage
from cemcast.forecast.forecaster import Forecaster

FILES = ["forecaster.json", "catboost-1.cbm", "xgboost-4.ubj"]


@pytest.fixture(params=[True, False], ids=["with a manifest", "without one"])
def folder(request, champion, tmp_path):
    champion.save(tmp_path)
    if not request.param:
        (tmp_path / "manifest.json").unlink()
    return tmp_path


def assert_named(path):
    with pytest.raises(DamagedFileError) as raised:
        Forecaster.load(path.parent)
    assert raised.value.path == path
    assert str(pickle.loads(pickle.dumps(raised.value))) == (
        f"{path} is missing or damaged. Restore it from a backup, or train a new model."
    )


def test_a_whole_folder_gives_the_same_forecasts(folder, champion, plant, day):
    loaded = Forecaster.load(folder).forecast(plant, day(400))
    assert_frame_equal(loaded, champion.forecast(plant, day(400)), check_exact=True)


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_anywhere_or_gone_is_named(folder, name):
    path = folder / name
    whole = path.read_bytes()
    size = len(whole)
    for length in [*range(12), *range(12, size, size // 40), *range(size - 40, size)]:
        path.write_bytes(whole[:length])
        assert_named(path)
    path.unlink()
    assert_named(path)


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_zeros_is_named(folder, name):
    path = folder / name
    path.write_bytes(bytes(path.stat().st_size))
    assert_named(path)


@pytest.mark.parametrize("name", FILES)
def test_one_changed_bit_is_noticed(champion, tmp_path, name):
    champion.save(tmp_path)
    data = bytearray((tmp_path / name).read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / name).write_bytes(data)
    assert_named(tmp_path / name)


@pytest.mark.parametrize("text", ["", '{"format": 1, "sha', "{}", "[]"])
@pytest.mark.parametrize("name", ["manifest.json", "forecaster.json"])
def test_json_that_says_something_else_is_named(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    assert_named(folder / name)


def test_a_folder_that_is_gone_is_named(folder):
    shutil.rmtree(folder)
    assert_named(folder / "forecaster.json")


def test_a_newer_format_is_refused_and_not_taken_for_damage(folder):
    (folder / "manifest.json").write_text(json.dumps({"format": 3}), encoding="utf-8")
    with pytest.raises(InputError, match=r"has format 3, .* up to 2\. Upgrade cemcast") as raised:
        Forecaster.load(folder)
    assert not isinstance(raised.value, DamagedFileError)


def test_renaming_a_class_and_its_fields_changes_nothing_that_is_stored(folder, tmp_path_factory):
    renamed = make_dataclass("Renamed", [f"new_{field.name}" for field in fields(Forecaster)])
    again = tmp_path_factory.mktemp("again")
    storage.save(storage.load(renamed, folder), again)
    assert (again / "forecaster.json").read_bytes() == (folder / "forecaster.json").read_bytes()
