from math import nan, sqrt
from statistics import mean, stdev

import pytest
from works import (
    MAIN,
    SLAG,
    YEAR,
    assert_holds,
    assert_shows,
    figures_of,
)


@pytest.mark.parametrize(
    ("unit", "per_mpa", "products"), [("MPa", 1, (MAIN, SLAG)), ("psi", 145.0377377, ())]
)
def test_every_figure_of_uniformity_equals_a_sum_of_the_tests_own(
    works, report, sheets_of, unit, per_mpa, products
):
    made = report("uniformity", products=products, unit=unit)
    sheets = sheets_of(made)
    assert len(sheets["Summary"]) == 2 * (len(products) or 12)
    for row in sheets["Summary"]:
        name, age = row["Product"], row["Age, days"]
        column, alike = f"strength_{age:.0f}d", {"sample_type": "dispatch"} if name == MAIN else {}
        values = [per_mpa * mpa for mpa in works.values(name, column, *YEAR, **alike)]
        gaps = [
            per_mpa * (repeat[column] - sample[column])
            for sample, repeat in works.repeats
            if sample["product"] == name and sample["sampled_at"] >= YEAR[0]
        ]
        error = sqrt(sum(gap**2 for gap in gaps) / (2 * len(gaps))) if gaps else nan
        rest = stdev(values) ** 2 - error**2
        figures = {"Mean": mean(values), "SD": stdev(values), "Testing error": error}
        figures |= {"Lowest": min(values), "Highest": max(values)}
        figures["Corrected SD"] = sqrt(rest) if rest > 0 else nan
        expected = {f"{figure}, {unit}": value for figure, value in figures.items()}
        expected |= {"Results": len(values), "Repeats": len(gaps)}
        expected["CV, %"] = 100 * stdev(values) / mean(values)
        assert_holds(row, expected)
        assert_shows(figures_of(made, f"{name}: uniformity")[age == 28], expected)
        listed = [r for r in sheets["Results"] if (r["Product"], r["Age, days"]) == (name, age)]
        moving = [nan] * 4 + [mean(values[at - 5 : at]) for at in range(5, len(values) + 1)]
        assert [r[f"Moving average, {unit}"] for r in listed] == pytest.approx(moving, nan_ok=True)
    assert len(sheets["Repeats"]) == 2 * 15
    assert "the testing error is not assessed: no sample has a repeat." in made.html
