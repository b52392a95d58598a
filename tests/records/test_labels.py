import pytest

from cemcast.records.labels import label, unit


@pytest.mark.parametrize(
    ("column", "words", "symbol"),
    [
        ("loi", "loss on ignition", "%"),
        ("strength_7d", "7-day strength", "MPa"),
        ("residue_45", "45 µm residue", "%"),
        ("sm", "silica modulus", ""),
        ("residue_of_my_own", "residue_of_my_own", ""),
    ],
)
def test_a_column_reads_as_the_lab_says_it(column, words, symbol):
    assert (label(column), unit(column)) == (words, symbol)
