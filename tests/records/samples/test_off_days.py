from datetime import date

import pytest

from cemcast import read_records
from cemcast.records.timeline import known_on

FORMS = {
    "a header": "R{age}\n2024-03-01,1,50",
    "an age": "Age,Strength\n2024-03-01,1,{age},50",
    "a test's name": "Test,Result\n2024-03-01,1,R{age},50",
    "a test date": "Cast date,Test date,Strength\n2024-02-29,1,2024-03-02,2024-03-{day},50",
    "an age beside the result": "R28,Age\n2024-03-01,1,50,{age}",
    "dates beside the result": "Cast date,R28,Test date\n2024-03-01,1,2024-03-02,50,2024-03-{day}",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("age", "expected"), [(27, 50.23), (29, 49.78)])
def test_a_test_a_day_off_counts_as_the_28_day_result(read, form, age, expected):
    text = f"Date,Sample,{FORMS[form]}\n".format(age=age, day=age + 2)
    export = read(text)
    assert export.records.filter(regex=r"\dd$").to_dict("list") == {"strength_28d": [expected]}
    assert f"tested at {age} days" in export.findings["problem"].item()
    assert read(text, columns=export.mapping).records.equals(export.records)


def test_a_test_on_the_day_wins(read):
    export = read("Date,Sample,Age,Strength\n2024-03-01,1,28,50\n2024-03-01,1,29,55\n")
    assert export.records["strength_28d"].item() == 50


def test_the_target_age_is_never_moved(read):
    records = read("Date,R29\n2024-03-01,50\n", {"target_age": 29}).records
    assert records["strength_29d"].item() == 50


def test_a_result_is_not_known_before_the_day_of_its_test(saved):
    path = saved("Date,Sample,Age,Strength\n2024-03-01,1,28,50\n2024-03-01,2,29,55\n")
    on_day_28, later = (read_records(path, as_of=date(2024, 3, day)) for day in (29, 30))
    assert on_day_28["strength_28d"].notna().tolist() == [True, False]
    assert known_on(later, "strength_28d", {}).dt.day.tolist() == [29, 30]
