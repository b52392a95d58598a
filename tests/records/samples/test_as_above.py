import pytest

HEAD = "Date,Product,Sample,R28\n"
CLEAN = "2024-03-14,A,1,50\n2024-03-14,A,2,51\n2024-03-15,B,3,52\n2024-03-15,B,4,53\n"


@pytest.mark.parametrize("mark", ['"', "〃", "idem", ""])
def test_a_ditto_mark_or_a_date_typed_once_is_as_above(read, mark):
    rows = f"2024-03-14,A,1,50\n{mark},{mark},2,51\n2024-03-15,B,3,52\n{mark},{mark},4,53\n"
    assert read(f"{HEAD}{rows},,Average,51.5\n").records.equals(read(HEAD + CLEAN).records)


def test_the_later_ages_of_a_sample_need_not_repeat_its_names(read):
    rows = "2024-03-14,1,7,40\n,,28,50\n2024-03-15,2,7,41\n,,28,51\n"
    records = read(f"Date,Sample,Age,Strength\n{rows}").records
    assert records.iloc[:, 3:].to_numpy().tolist() == [[40, 50], [41, 51]]


def test_a_blank_date_is_no_ditto_where_dates_are_typed_again(read):
    export = read(f"{HEAD}{CLEAN},B,5,54\n,B,6,55\n")
    assert (len(export.records), len(export.findings)) == (4, 2)
