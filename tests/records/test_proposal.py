import tomllib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cemcast.records.proposal import propose_settings
from cemcast.settings import Source, parse_settings, product_key
from cemcast.workspace.exports import read_files


def proposed(export):
    text = propose_settings(export.records, export.source, export.mapping, export.ignored)
    return parse_settings(tomllib.loads(text))


def test_target_and_band_come_from_the_last_year_and_no_limit_of_en_197_is_copied(read):
    lab = pd.DataFrame({"Date": pd.date_range("2022-01-01", periods=100, freq="W"), "R2": 30.0})
    lab = lab.assign(Product="CEM I 42,5 R", R28=[50] * 46 + [57, 59] * 27)
    lab.loc[::10, "R1"] = 18
    product = proposed(read(lab.to_csv())).product("CEM I 42.5R")
    assert (product.target, product.band, product.stages) == (58, (56, 60), (0, 2))
    assert (product.spec, product.standard) == ({}, None)


@pytest.mark.parametrize(
    ("name", "standard"),
    [("P.O 42.5R", "GB 175"), ("OPC 43", "IS 269"), ("Type IL", "ASTM"), ("CPC 42.5", None)],
)
def test_another_standards_class_is_not_proposed_as_a_characteristic_limit(read, name, standard):
    product = proposed(read(f"Date,Product,R28\n2024-03-04,{name},50\n")).product(name)
    assert (product.spec, product.standard) == ({}, standard)


def test_nothing_is_proposed_without_results_or_a_class(read):
    settings = proposed(read("Date,Product,R2,R28\n2024-03-04,CPN50,,\n"))
    assert settings.products["CPN50"].model_dump(exclude_defaults=True) == {}


def test_what_the_first_file_settled_lets_a_daily_export_be_read(read, saved):
    settings = proposed(read("Fecha;Obs;R1;R28\n25/03/2024;x;9,5;58,3\n"))
    daily = saved("FECHA;r1;R28;Blaine\n03/04/2024;8,450;;412\n")
    records = read_files(daily, settings).records
    assert records.loc[0, ["sampled_at", "strength_1d", "blaine"]].tolist() == [
        pd.Timestamp("2024-04-03"),
        8.45,
        412,
    ]


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_header_or_product_name_survives_the_settings_file(name, header):
    records = pd.DataFrame({"sampled_at": [pd.Timestamp("2024-03-04")], "product": name})
    source = Source(path=f"C:\\lab\\{name}", columns={"": "ignore"})
    text = propose_settings(records, source, {header: "so3"}, [name + header])
    settings = parse_settings(tomllib.loads(text))
    assert list(settings.products) == [name]
    assert (settings.source[0].path, settings.source[0].columns[header]) == (source.path, "so3")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("CEM II/A-L 42,5 N", "cem ii a-l 42.5n", True),
        ("CEM I 42.5R", "СЕМ I 42,5\u00a0R ", True),
        ("P.O 42.5", "P·O42.5", True),
        ("CEM I 42.5 R", "CEM I 42.5 N", False),
        ("CEM II/A-L", "CEM II/A-LL", False),
        ("Type I/II", "Type III", False),
        ("../x", "x", False),
    ],
)
def test_only_spellings_of_one_product_share_a_key(one, other, same):
    assert (product_key(one) == product_key(other)) == same
