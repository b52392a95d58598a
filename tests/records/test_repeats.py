import pytest
from labs import Plant

from cemcast.records.repeats import pair_repeats

HEADER = "Date,Sample no,Sample type,Mill,R28\n"


def paired(records):
    """Each repeat's strength, and that of its sample."""
    mpa = records["strength_28d"]
    return {mpa[row]: mpa.get(sample) for row, sample in pair_repeats(records).fillna(-1).items()}


@pytest.mark.parametrize(
    "row",
    [
        "2024-03-04,007,Repeat,1",
        "2024-03-04,007,dispatch (duplicate),",
        "2024-03-11,7,Wiederholung,",
        "2024-03-04,7R,dispatch,1",
        "2024-03-06,007-dup,,1",
        "2024-03-04,007 (rep 2),повтор,1",
        "2024-03-04,9,duplicado,1",
        "2024-03-04,,repeat,1",
    ],
)
def test_a_repeat_keeps_its_own_result_and_finds_its_sample(read, row):
    samples = "2024-03-04,007,dispatch,1,50\n2024-03-04,8,dispatch,2,55\n"
    records = read(f"{HEADER}{samples}{row},51\n").records
    assert len(records) == 3 and paired(records) == {51: 50}


def test_a_repeat_in_a_table_with_a_row_per_result_replaces_nothing(read):
    rows = "2024-03-04,7,spot,R28,50\n2024-03-04,7,repeat,R28,51\n2024-03-04,7,spot,R2,25\n"
    assert paired(read(f"Date,Sample no,Sample type,Test,Result\n{rows}").records) == {51: 50}


def test_of_numbers_that_start_anew_the_latest_before_the_repeat_counts(read):
    rows = "2024-02-01,1,,,48\n2024-03-01,1,,,50\n2024-03-05,1,repeat,,51\n2024-04-01,1,,,53\n"
    assert paired(read(HEADER + rows).records) == {51: 50}


def test_a_repeat_with_no_sure_sample_is_still_no_sample_and_a_letter_alone_makes_none(read):
    rows = "2024-03-04,1,,,50\n2024-03-04,2,,,52\n2024-03-04,3,repeat,,51\n2024-03-04,4R,,,53\n"
    assert paired(read(HEADER + rows).records) == {51: None}


@pytest.mark.parametrize("kind", ["", "spot"])
def test_a_repeat_that_comes_alone_on_a_later_night_replaces_nothing(tmp_path, kind):
    plant, header = Plant(tmp_path), "Date,Sample no,Sample type,SO3,LOI,Blaine,R2,R28\n"
    rows = [
        f"2024-01-{n:02},{n},{kind},3.{n},2.{n},4{n:02},2{n % 9},5{n % 7}" for n in range(1, 16)
    ]
    plant.pull(50, header + "\n".join(rows) + "\n")
    plant.pull(51, header + "2024-01-09,9,repeat,3.9,2.9,409,20,49\n")
    assert len(plant.records()) == 16 and paired(plant.records()) == {49: 52}
