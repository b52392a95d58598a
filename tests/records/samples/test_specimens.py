"""A test's result is its specimens' mean, however the lab lays them out."""

from math import nan

import pytest
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError

CLEAN = "Date,Sample,R7,R28\n2024-03-14,A1,34.5,51\n2024-03-15,A2,40,55\n"
SETS = {
    ("2024-03-14", "A1"): {7: (31, 34, 35), 28: (50, 51, 52)},
    ("2024-03-15", "A2"): {7: (39, 40, 41), 28: (54, 55, 56)},
}


def table(head, line, per):
    """A CSV text with a line for each "sample", "age", "specimen" or "number" of a specimen."""
    lines = []
    for (day, name), tests in SETS.items():
        early, late = (",".join(map(str, tests[age])) for age in (7, 28))
        pairs = enumerate(zip(tests[7], tests[28], strict=True), 1)
        rows = {
            "sample": [{"early": early, "late": late}],
            "age": [{"age": 7, "set": early}, {"age": 28, "set": late}],
            "number": [{"n": n, "early": one, "late": other} for n, (one, other) in pairs],
            "specimen": [
                {"age": age, "n": n, "value": value}
                for age, values in tests.items()
                for n, value in enumerate(values, 1)
            ],
        }
        lines += [f"{day},{name},{line.format(**row)}\n" for row in rows[per]]
    return f"Date,Sample,{head}\n{''.join(lines)}"


def columns(*headers):
    return table(
        ",".join(h.format(a) for a in (7, 28) for h in headers), "{early},{late}", "sample"
    )


FORMS = {
    "numbered": columns("{} d 1", "{} d 2", "{} d 3"),
    "lettered": columns("R{}a", "R{}b", "R{}c"),
    "named": columns(*(f"Cube {n} {{}} days (MPa)" for n in (1, 2, 3))),
    "one header thrice": columns("R{}", "R{}", "R{}"),
    "saved by pandas": columns("R{}", "R{}.1", "R{}.2"),
    "two header rows": table("7 d,,,28 d,,\n,,1,2,3,1,2,3", "{early},{late}", "sample"),
    "cubes below": table("R7,,,R28,,\n," + ",Cube 1,Cube 2,Cube 3" * 2, "{early},{late}", "sample"),
    "letters below": table("R7,,,R28,,\n,,A,B,C,A,B,C", "{early},{late}", "sample"),
    "Chinese": columns("{}天抗压强度1", "{}天抗压强度2", "{}天抗压强度3"),
    "a row per age": table("Age,Cube 1,Cube 2,Cube 3", "{age},{set}", "age"),
    "numbered strengths": table("Age,Strength 1,Strength 2,Strength 3", "{age},{set}", "age"),
    "a row per specimen": table("Specimen,R7,R28", "{n},{early},{late}", "number"),
    "ages and specimens": table("Cube no.,Age,Strength", "{n},{age},{value}", "specimen"),
    "repeated ages": table("Test,Age,Strength", "K{n},{age} days,{value}", "specimen"),
    "repeated tests": table("Test,Result", "R{age},{value}", "specimen"),
    "numbered tests": table("Test,Result", "R{age}-{n},{value}", "specimen"),
}


@pytest.mark.parametrize("form", FORMS)
def test_specimens_give_their_mean_without_the_one_far_out(read, form):
    export = read(FORMS[form])
    assert_frame_equal(export.records, read(CLEAN).records)
    logged = export.findings[["sample_id", "column", "value"]].to_numpy().tolist()
    assert logged == [["A1", "strength_7d", "31"]]
    # `init` writes the mapping into the settings.
    assert_frame_equal(read(FORMS[form], columns=export.mapping).records, export.records)


@pytest.mark.parametrize(
    ("specimens", "mean"),
    [
        ("50,51,54,,,", 51.666667),
        ("44,50,55,,,", nan),
        ("50,54,,,,", 52),
        ("40,54,,,,", nan),
        ("50,,,,,", 50),
        ("50,51,52,50,52,44", 51),
        ("50,51,52,50,43,40", nan),
    ],
)
def test_cubes_and_prisms_go_by_their_own_rules(read, specimens, mean):
    head = ",".join(f"R28 #{n}" for n in range(1, 7))
    export = read(f"Date,{head}\n2024-03-14,{specimens}\n")
    assert export.records["strength_28d"].item() == pytest.approx(mean, nan_ok=True)
    assert export.findings["problem"].str.contains("void").any() == (mean is nan)


def test_without_sample_numbers_a_specimen_number_that_comes_again_starts_a_sample(read):
    rows = "".join(
        f"2024-03-14,{n},{value}\n" for n, value in zip("1212", (50, 52, 56, 58), strict=True)
    )
    assert read(f"Date,Specimen,R28\n{rows}").records["strength_28d"].tolist() == [51, 57]


def test_a_test_that_stands_twice_is_a_correction_unless_most_do(read):
    def results(*repeated):
        rows = [(n, 50) for n in range(4)] + [(n, 52) for n in repeated]
        text = "Date,Sample,Test,Result\n" + "".join(f"2024-03-14,{n},R28,{r}\n" for n, r in rows)
        return read(text).records["strength_28d"].tolist()

    assert results(1) == [50, 52, 50, 50]
    assert results(0, 1, 2) == [51, 51, 51, 50]


def test_a_specimen_that_stands_twice_is_corrected(read):
    rows = "".join(f"2024-03-14,A,{cells}\n" for cells in ("1,50", "2,25", "2,52"))
    assert read(f"Date,Sample,Prism,R28\n{rows}").records["strength_28d"].item() == 51


@pytest.mark.parametrize(
    ("head", "rows", "source"),
    [
        ("Age,Strength (MPa)", ["7,37.1", "28,51.1"], {}),
        ("Age at test (h),fc", ["168,37.1", "672,51.1"], {}),
        ("Age,Break", ["7,37.1", "28,51.1"], {"columns": {"Break": "strength_28d"}}),
        ("Days,Result,Unit", ["7,37.1,MPa", "28,51100,kPa"], {}),
        ("Test date,Strength", ["21/03/2024,37.1", "11/04/2024,51.1"], {}),
        ("Age,Cube 1,Cube 2,Mean", ["7,36,38,37.1", "28,50,52,51.1"], {}),
        ("Test,Age,Strength", ["Compressive,7,37.1", "Compressive,28,51.1", "Flexural,28,8"], {}),
    ],
)
def test_a_row_per_age_gives_a_column_per_age(read, head, rows, source):
    text = f"Date,Sample,{head}\n" + "".join(f"14/03/2024,K1,{row}\n" for row in rows)
    records = read(text, **source).records
    assert records.iloc[:, 3:].to_dict("records") == [{"strength_7d": 37.1, "strength_28d": 51.1}]


def test_a_strength_without_its_age_is_logged(read):
    export = read("Date,Sample,Age,Strength\n2024-03-14,1,28,51\n2024-03-14,1,,37\n")
    assert export.findings["value"].tolist() == ["37"]


def test_two_columns_under_one_header_are_not_taken_for_specimens(read):
    with pytest.raises(InputError, match="number them if they are specimens"):
        read("Date,R28,R28\n" + "2024-03-14,50,52\n" * 3)


@pytest.mark.parametrize(
    "text",
    [
        "Report\n" + FORMS["named"],
        "Report\n" + FORMS["ages and specimens"].replace("Strength", "Strength (MPa)"),
        FORMS["ages and specimens"] + "Total,,24,210,541\n",
        ",,,Flexural,Compressive\n" + table("Age,Strength,Strength", "{age},8,{value}", "specimen"),
    ],
)
def test_titles_and_totals_change_nothing(read, text):
    assert_frame_equal(read(text).records, read(CLEAN).records)


def test_a_strength_with_no_age_in_sight_asks_for_the_ages(read):
    with pytest.raises(InputError, match=r'"Strength" states no age.*= "age"'):
        read("Date,Soak,Strength\n2024-03-14,7,37\n")
