import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError

OWN = {"inputs": {"index": {"day": 0}}}


@pytest.fixture
def lab():
    """Sixty days, of which the last 28 still await their result."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Date": pd.date_range("2024-01-01", periods=60), "Product": "CEM I 42.5"})
    table["R7"] = random.normal(47, 2, 60).round(1)
    table["R28"] = (table["R7"] + random.normal(11, 1.5, 60)).round(1).where(table.index < 32)
    table["index"] = random.normal(5, 1, 60).round(2)
    return table


def test_flexural_strength_under_a_compressive_header_is_refused(read, lab):
    with pytest.raises(InputError, match=r'"R28", row 2.*CEM I 42.5 are near 8 MPa.*flexural'):
        read(lab.assign(R28=lab["R28"] / 7).to_csv())
    with pytest.raises(InputError, match=r'"R7".*flexural'):
        read(lab.assign(R7=lab["R7"] / 7).to_csv())


def test_swapped_headers_are_refused_even_in_one_row(read):
    with pytest.raises(InputError, match="below those headed as flexural"):
        read("Date,Flexural 28 d,Compressive 28 d\n2024-03-04,58.3,8.4\n")


def test_a_really_weak_result_and_a_masonry_cement_are_kept(read, lab):
    assert read("Date,R28\n2024-03-04,9.5\n").records["strength_28d"].tolist() == [9.5]
    masonry = lab.assign(Product="MC 5", R7=lab["R7"] / 7, R28=lab["R28"] / 7)
    assert len(read(masonry.to_csv()).records) == 60


def test_an_input_that_is_blank_until_the_result_arrives_is_refused(read, lab):
    lab["index"] = lab["index"].where(lab["R28"].notna())
    with pytest.raises(InputError, match='"index": it is blank until the 28-day result'):
        read(lab.to_csv(), OWN)
    with pytest.raises(InputError, match="blank until"):
        read(lab.to_csv(), columns={"index": "c3a"})


def test_an_input_calculated_from_the_result_is_refused(read, lab):
    lab["index"] = lab["R7"] / lab["R28"]
    with pytest.raises(InputError, match="calculated from the 28-day result"):
        read(lab.dropna().to_csv(), OWN)


def test_an_honest_input_is_read_even_if_its_test_has_stopped(read, lab):
    assert read(lab.to_csv(), OWN).records["index"].count() == 60
    lab.loc[25:, "index"] = None
    assert read(lab.to_csv(), OWN).records["index"].count() == 25


@pytest.mark.parametrize("strength", [5, 12])
def test_a_weak_product_beside_an_ordinary_one_is_read(read, lab, strength):
    weak = lab.assign(Product="Rendering", R7=lab["R7"] / 60 * strength, R28=strength - 0.5)
    assert len(read(pd.concat([lab, weak]).to_csv()).records) == 120
