from cemcast.records.simulation import as_export, simulate
from cemcast.settings import parse_settings
from cemcast.studies.effect.source import read_effect_table


def test_a_plants_settings_map_and_exclude_but_a_later_input_is_read_only_by_name(tmp_path):
    export = as_export(simulate(40)).rename(columns={"strength_28d": "Break"})
    export.assign(heat=range(300, 340)).to_csv(tmp_path / "lab.csv", index=False)
    settings = parse_settings(
        {
            "source": {"columns": {"Break": "strength_28d"}},
            "inputs": {"heat": {"day": 3}},
            "exclude": [{"sample_id": "A000001", "reason": "wet"}],
        }
    )
    records = read_effect_table(tmp_path / "lab.csv", ["Break", "blaine"], settings).rows
    assert records["strength_28d"].tolist() == export["Break"].tolist()[1:]
    assert "heat" not in records
    assert "heat" in read_effect_table(tmp_path / "lab.csv", ["heat", "blaine"], settings).rows
