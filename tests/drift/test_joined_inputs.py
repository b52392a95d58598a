from cemcast.records.moduli import add_moduli
from cemcast.records.simulation import simulate_three_files


def plant(**changes):
    records = simulate_three_files(330).by_hand.assign(tonnes=lambda r: 2000.0 + r.index % 7 * 50)
    for column, factor in changes.items():
        records.loc[600:, column] *= factor
    return add_moduli(records, "clinker_")


def test_a_change_in_the_clinker_is_told_of_as_the_clinkers(nights):
    [episode] = nights(plant(clinker_fe2o3=1.2), [320])
    assert episode.detail.startswith("Clinker Fe2O3 rose from 3.")
    assert "clinker alumina modulus" in episode.detail


def test_making_less_cement_raises_no_alert(nights):
    assert not nights(plant(tonnes=0.1), [320])
