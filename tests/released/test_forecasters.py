"""Saved forecasters of format 1 are still what is written."""

from cemcast.forecast.forecaster import Forecaster


def test_a_released_forecaster_is_saved_again_under_the_same_names(unpack, tmp_path):
    released = list(unpack("workspace-1").rglob("forecaster.json"))
    assert len(released) == 11
    for number, path in enumerate(released):
        Forecaster.load(path.parent).save(tmp_path / str(number))
        assert (tmp_path / str(number) / path.name).read_bytes() == path.read_bytes()
