import pytest
from edited_sheets import DAY
from labs import Lab, Plant


@pytest.fixture(scope="module")
def whole_sheet():
    return Lab(0, days=DAY, times=True).sheet()


@pytest.fixture
def sheet(whole_sheet):
    return whole_sheet.drop(columns="time")


@pytest.fixture
def plant(tmp_path, sheet):
    plant = Plant(tmp_path)
    plant.pull(DAY - 1, sheet)
    return plant
