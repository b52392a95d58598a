import re
from math import nan
from statistics import NormalDist, mean, stdev

from scipy.stats import nct
from works import (
    DAYS_APART,
    LONG,
    MAIN,
    MAY,
    OPC,
    OWN,
    SLAG,
    YEAR,
    assert_holds,
    assert_shows,
    figures_of,
)

COLUMNS = {
    "28-day strength, MPa": "strength_28d",
    "7-day strength, MPa": "strength_7d",
    "2-day strength, MPa": "strength_2d",
    "Initial setting time, min": "initial_set",
    "Soundness, mm": "soundness",
    "SO3, %": "so3",
    "Loss on ignition, %": "loi",
    "Insoluble residue, %": "insoluble",
    "Chloride, %": "chloride",
}
TABULATED = {
    20: (2.40, 1.93),
    30: (2.22, 1.78),
    40: (2.13, 1.70),
    50: (2.07, 1.65),
    60: (2.02, 1.61),
    80: (1.97, 1.56),
    100: (1.93, 1.53),
    150: (1.87, 1.48),
    200: (1.84, 1.45),
}


def assessed(values, column, side, limit, single):
    sign, n = -1 if side == "lower" else 1, len(values)

    def result(value):
        return "Fail" if sign * (value - limit) > 0 else "Pass"

    if n < (1 if single else 20):
        return {"Results": n, "Value": nan, "Result": "Not assessed"}
    past = sum(result(value) == "Fail" for value in values)
    known = {"Results": n, "Mean": mean(values), "SD": stdev(values)}
    known["Results past the limit"] = past
    if single:
        worst = max(values, key=lambda value: sign * value)
        return known | {"Value": worst, "Result": result(worst)}
    is_weakness = side == "lower" and column.startswith("strength")
    exact = (
        nct.ppf(0.95, n - 1, NormalDist().inv_cdf(0.95 if is_weakness else 0.9) * n**0.5) / n**0.5
    )
    tabulated = TABULATED[max(band for band in TABULATED if band <= n)][not is_weakness]
    value, by_table = (mean(values) + sign * k * stdev(values) for k in (exact, tabulated))
    known |= {"Exact k": exact, "Value": value, "Result": result(value)}
    return known | {
        "Tabulated k": tabulated,
        "Value by table": by_table,
        "Result by table": result(by_table),
    }


def test_every_figure_of_conformity_equals_a_sum_of_the_tests_own(works, report, sheets_of):
    made, shown = report("conformity"), {}
    rows = sheets_of(made)["Assessment"]
    assert [row["Limit"] for row in rows if row["Product"] == MAIN] == [
        *(42.5, 62.5, 40, 20, 18, 60, 50, 10, 10, 4.0, 4.5, 5.0, 5.0, 0.1, 0.1)
    ]
    for row in rows:
        name, column, single = row["Product"], COLUMNS[row["Property"]], "each" in row["Applies to"]
        alike = {"sample_type": "dispatch"} if name == MAIN and not single else {}
        values = works.values(name, column, *YEAR, **alike)
        expected = assessed(values, column, row["Side"], row["Limit"], single)
        assert_holds(row, expected)
        if expected["Result"] != "Not assessed":
            title = f"{name}: {'single results' if single else 'characteristic values'}"
            if title not in shown:
                shown[title] = figures_of(made, title)
            cells = shown[title].pop(0)
            assert cells["Limit"].split()[1] == f"{row['Limit']:g}"
            assert cells.pop("Result").startswith(expected["Result"])
            worst = {"Worst": expected["Value"], "Outside": expected["Results past the limit"]}
            assert_shows(cells, expected | worst)
    assert len(shown) > 12 and not any(shown.values())
    parts = (works.values(MAIN, column, *YEAR) for column in ("clinker", "gypsum"))
    shares = [100 * clinker / (100 - gypsum) for clinker, gypsum in zip(*parts, strict=True)]
    assert f"{len(shares)} samples averaged {mean(shares):.1f}%. From memory" in made.html


def test_conformity_says_what_failed_and_why_the_rest_is_not_assessed(works, report):
    made = report("conformity")
    summary = {row["Product"]: row for row in figures_of(made, "Summary")}
    assert set(summary) == set(DAYS_APART) - {"Reference"}
    for name, row in summary.items():
        assert int(row["Samples"]) == len(works.values(name, "sample_id", *YEAR))
    assert summary[MAIN]["Result"] == "Fail"
    assert re.match(r"Fails on 28-day strength.* soundness\.", summary[MAIN]["Remark"])
    assert (summary[OWN]["Result"], summary["Masonry"]["Result"]) == ("Pass", "Not assessed")
    assert summary[LONG[0]]["Result"] == "Pass where assessed"
    assert summary[LONG[3]]["Remark"] == "Fails on 28-day strength (too high)."
    assert summary[LONG[4]]["Result"] == "Pass" and "tabulated k" in summary[LONG[4]]["Remark"]
    assert "Not assessed for insoluble residue: not measured in this period." in made.html
    assert "no certificate" in made.html and "These rest on memory" in made.html
    outside = figures_of(made, f"{MAIN}: results outside their limits")
    assert [(row["Sample"], row["Value"]) for row in outside] == [("A101", "39"), ("A33", "12")]

    short = report("conformity", *MAY, (SLAG,))
    assert short.lines[0].startswith(f"{SLAG}: not assessed.")
    assert "results, and a characteristic value needs 20" in short.html
    assert "This period has 31 days." in short.html


def test_another_standard_gets_no_rule_of_en_197(report):
    html = report("conformity", products=(OPC,)).html
    assert not re.search(r"EN 197|[Cc]haracteristic|Exact k", html)
    assert "own limits for IS 269" in html


def test_what_is_left_out_is_listed_with_its_reason(report):
    rows = figures_of(report("conformity"), f"{MAIN}: results left out")
    reasons = {(row["Sample"], row["Property"][:6]): row["Reason"] for row in rows}
    assert reasons["A60", "28-day"] == "Taken for a typing slip"
    assert reasons["A50", "SO3, %"] == "Excluded: mould fell"
    assert reasons["A63", "28-day"] == reasons["A36", "2-day "] == "Withdrawn by lab: press leaked"
    assert len(rows) == 1 + 7 + 4
