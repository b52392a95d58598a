from datetime import date

import pytest
from labs import Plant

from cemcast.cli.plant.explain import explain
from cemcast.errors import InputError
from cemcast.records.simulation import Shift, as_export, simulate

TODAY = date(2023, 6, 29)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Plant(tmp_path_factory.mktemp("explain"))
    drifts = [Shift("blaine", date(2023, 5, 1), -40)]
    records = simulate(180, products=2, truth="linear", drifts=drifts)
    lab.pull(str(TODAY), as_export(records).to_csv(index=False))
    return lab


def test_a_period_is_explained_for_the_product_named_and_nothing_changes(cemcast, lab):
    before, days = lab.files(), ("--from", "2023-05-01", "--to", "2023-05-31")
    told = cemcast("explain", *days, "--product", "cem i 52,5N", "--workspace", lab.root).stdout
    assert "1 Apr 2023 to 30 Apr 2023: 30 results" in told and "Blaine fineness from" in told
    assert "CEM II" not in told and lab.files() == before


def test_one_end_gives_that_month_for_every_product(lab, capsys):
    explain(first=date(2023, 5, 1), workspace=lab.root, as_of=TODAY)
    assert capsys.readouterr().out.count("1 May 2023 to 31 May 2023: 31 results") == 2


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({}, "either a sample's number or a period"),
        ({"sample": "A000001", "first": date(2023, 5, 1)}, "either a sample's number or a period"),
        ({"first": date(2023, 5, 2), "last": date(2023, 5, 1)}, "is after --to"),
        ({"first": date(2023, 6, 10)}, "has 0 from 2023-06-10 to 2023-06-29"),
        ({"first": date(2023, 1, 1)}, "0 in the days before, from 2022-12-01"),
        ({"first": date(2023, 5, 1), "products": ["CEM I 52.5 M"]}, 'Did you mean "CEM I 52.5 N"'),
    ],
)
def test_a_period_that_cannot_be_explained_is_refused_with_the_cause(lab, given, remedy):
    with pytest.raises(InputError, match=remedy):
        explain(**given, workspace=lab.root, as_of=TODAY)
