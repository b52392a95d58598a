import pandas as pd
import pytest

from cemcast import InputError
from cemcast.conformity.limits import breaches
from cemcast.conformity.requirements import clinker_share, requirements
from cemcast.conformity.samples import judged
from cemcast.records.products import designation
from cemcast.settings import Limits, parse_settings


def asked(name, **given):
    return requirements(name, parse_settings({"products": {name: given}}))


def pair(found, column):
    limits = found.limits(column)
    return (limits.lower or limits.upper, limits.single_lower or limits.single_upper)


@pytest.mark.parametrize(
    ("grade", "age", "early", "lower", "upper", "setting", "so3"),
    [
        ("32.5 L", 7, (12, 10), (32.5, 30), 52.5, (75, 60), (4.0, 4.5)),
        ("32.5 N", 7, (16, 14), (32.5, 30), 52.5, (75, 60), (3.5, 4.0)),
        ("32.5 R", 2, (10, 8), (32.5, 30), 52.5, (75, 60), (3.5, 4.0)),
        ("42.5 L", 7, (16, 14), (42.5, 40), 62.5, (60, 50), (4.0, 4.5)),
        ("42.5 N", 2, (10, 8), (42.5, 40), 62.5, (60, 50), (3.5, 4.0)),
        ("42.5 R", 2, (20, 18), (42.5, 40), 62.5, (60, 50), (4.0, 4.5)),
        ("52.5 L", 2, (10, 8), (52.5, 50), None, (45, 40), (4.0, 4.5)),
        ("52.5 N", 2, (20, 18), (52.5, 50), None, (45, 40), (4.0, 4.5)),
        ("52.5 R", 2, (30, 28), (52.5, 50), None, (45, 40), (4.0, 4.5)),
    ],
)
def test_each_class_has_the_standards_limits(grade, age, early, lower, upper, setting, so3):
    found = asked(f"CEM I {grade}")
    assert found.by_age == {
        28: Limits(lower=lower[0], single_lower=lower[1], upper=upper),
        age: Limits(lower=early[0], single_lower=early[1]),
    }
    assert (pair(found, "initial_set"), pair(found, "so3")) == (setting, so3)
    assert (pair(found, "soundness"), pair(found, "chloride")) == ((10, 10), (0.1, 0.1))
    assert not any(limit.own or limit.from_memory for limit in found.all)


@pytest.mark.parametrize(
    ("kind", "so3", "loi", "clinker"),
    [
        ("I", 3.5, 5.0, (95, 100)),
        ("II/A-LL", 3.5, None, (80, 94)),
        ("II/A-D", 3.5, None, (90, 94)),
        ("II/A-M (S-L)", 3.5, None, (80, 88)),
        ("II/B-T", 4.5, None, (65, 79)),
        ("II/B-M (T-LL)", 3.5, None, (65, 79)),
        ("III/A", 4.0, 5.0, (35, 64)),
        ("III/C", 4.5, 5.0, None),
        ("IV/B (P)", 3.5, None, None),
        ("V/A (S-V)", 3.5, None, None),
        ("II/C-M (S-LL)", None, None, None),
        ("VI (S-V)", None, None, None),
    ],
)
def test_the_chemical_limits_follow_the_type(kind, so3, loi, clinker):
    found = asked(f"CEM {kind} 32.5 N")
    assert [found.limits(c).upper for c in ("so3", "loi", "insoluble")] == [so3, loi, loi]
    assert clinker_share(found.cement) == clinker


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("cem i 42,5r", "I//42.5R"),
        ("CEMI425R", "I//42.5R"),
        ("CEM 1 42.5 R", "I//42.5R"),
        ("СЕМ І 42,5\u00a0Н", "I//42.5N"),
        ("СЕМ II/А-Ш 32,5Б", "II/A/32.5R"),
        ("CEM İİ/B-M (P-L) 32,5 R", "II/B/32.5R"),
        ("CEMIIAL42.5N", "II/A/42.5N"),
        ("CEM Ⅲ/B 42,5 L-LH/SR (na)", "III/B/42.5L"),
        ("CEM III/A 42.5 LH", "III/A/42.5"),
        ("CEM I 42,5 NA", "I//42.5"),
        ("CEM I 42.5 N-SR 5", "I//42.5N"),
        ("CEM I-SR 3 52.5R(na)", "I//52.5R"),
        ("Bulk CEM ll/A-V 42.5NSR", "II/A/42.5N"),
        ("EN 197-1 CEM_IV_A_32_5_R", "IV/A/32.5R"),
        ("CEM I 52,5 N CE CP2 NF", "I//52.5N"),
        ("CEM 42.5 R", "//42.5R"),
        ("CEM 52.5 N", "//52.5N"),
    ],
)
def test_a_name_is_read_as_labs_type_it(typed, meant):
    read = designation(typed)
    assert f"{read.kind}/{read.level}/{read.strength}{read.early}" == meant and read.is_cem


@pytest.mark.parametrize(
    "name",
    [
        "P.O 42.5R",
        "OPC 43",
        "Cement 42.5 R",
        "Duracem 42.5",
        "ЦЕМ I 42,5Н",
        "CEM I",
        "CEM 42.5/52.5",
    ],
)
def test_a_class_is_the_standards_only_after_cem(name):
    assert not asked(name) and asked(name).standard is None


def test_a_missing_early_class_keeps_what_is_sure_and_says_so():
    found = asked("CEM I 42.5")
    assert list(found.by_age) == [28] and "so3" not in found.columns
    assert asked("CEM I 32.5").limits("so3").upper == 3.5
    assert "no early class" in found.gaps[0]


def test_an_alias_or_the_setting_brings_the_standard():
    settings = parse_settings({"products": {"Rapid": {"aliases": ["CEM I 52,5R"]}}})
    assert requirements("rapid", settings).by_age[2].lower == 30
    assert asked("II/A-L 42.5 R", standard="TS EN 197-1:2012").limits("so3").upper == 4.0
    assert asked("42.5 R", standard="en197:2011") and not asked(
        "CEM VI 42.5 N", standard="EN 197-5"
    )
    assert not asked("CEM I 42.5 R", reference=True)


def test_spec_replaces_one_limit_and_leaves_the_rest():
    spec = {"28": {"lower": 45, "upper": 62.5}, "chloride": {"single_upper": 0.2}}
    found = asked("CEM III/A 42.5 N", spec=spec)
    assert found.by_age[28] == Limits(lower=45, upper=62.5, single_lower=40)
    assert [(x.column, x.value) for x in found.all if x.own] == [
        ("strength_28d", 45),
        ("chloride", 0.2),
    ]
    with pytest.raises(InputError, match=r'spec: "s03" is no age in days.*"so3"'):
        asked("A", spec={"s03": {"upper": 3}})


def test_another_standard_holds_each_result_to_the_plants_limits_alone():
    spec = {28: {"lower": 43, "upper": 58}}
    found = asked("CEM I 42.5 R", standard="IS 269", spec=spec)
    assert found.by_age == {28: Limits(single_lower=43, single_upper=58)}
    assert found.columns == ["strength_28d"] and not found.statistical
    unnamed = asked("CPN50", spec=spec)
    assert unnamed.by_age == {28: Limits(lower=43, upper=58)} and unnamed.statistical


def test_an_unsound_cement_is_a_breach_and_a_slipped_strength_is_not():
    days = pd.date_range("2024-01-01", periods=8)
    records = pd.DataFrame({"product": "A", "sampled_at": days, "sample_id": list("abcdefgh")})
    records = records.assign(
        strength_2d=25.0,
        strength_28d=[50, 51, 50, 52, 40, 39.9, 5.1, 50],
        soundness=[1.0] * 7 + [12.0],
    )
    found = breaches(judged(records), asked("CEM I 42.5 R"))
    assert found[["sample_id", "column", "value", "limit"]].to_numpy().tolist() == [
        ["h", "soundness", 12, 10],
        ["f", "strength_28d", 39.9, 40],
    ]
    assert breaches(records[:4], asked("CEM I 42.5 R")).empty
