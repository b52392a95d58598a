import io

import pytest
from labs import Plant, as_day

from cemcast.errors import InputError
from cemcast.workspace.folder import locked_workspace
from cemcast.workspace.uploads import take_in

LAB = "date,sample,blaine,strength_7d,strength_28d\n2024-01-01,1,400,40.1,55.2\n"
KILN = "date,free lime\n2024-01-01,1.2\n"


def upload(plant, name, text):
    with locked_workspace(plant.root, as_day(40)) as workspace:
        path, is_at_source = take_in(workspace, name, io.BytesIO(text.encode()))
    return path.relative_to(workspace.root).as_posix(), is_at_source


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("exports/**/*.csv", ("exports/lab.csv", True)),
        ("exports/*/*.csv", ("uploads/lab.csv", False)),
        ("exports/new/north/lab.csv", ("exports/new/north/lab.csv", True)),
    ],
)
def test_an_upload_goes_into_a_real_folder_whatever_the_sources_path(tmp_path, source, place):
    plant = Plant(tmp_path, f'[source]\npath = "{source}"\n')
    assert upload(plant, "lab.csv", LAB) == place


@pytest.mark.parametrize("broken", ["", "what,why\nthis,that\n"])
def test_an_upload_replaces_a_second_sources_file_only_if_it_can_be_read(tmp_path, broken):
    lab = '[[source]]\npath = "exports"\n'
    kiln = '[[source]]\nname = "kiln"\npath = "kiln.csv"\nprefix = "clinker"\n'
    plant = Plant(tmp_path, lab + kiln)
    assert upload(plant, "kiln.csv", KILN) == ("kiln.csv", True)
    with pytest.raises(InputError, match="nothing has changed"):
        upload(plant, "kiln.csv", broken)
    assert (tmp_path / "kiln.csv").read_text() == KILN
