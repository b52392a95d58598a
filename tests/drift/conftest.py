from datetime import timedelta

import pandas as pd
import pytest

from cemcast.drift.watch import watch
from cemcast.records.moduli import add_moduli
from cemcast.records.simulation import START
from cemcast.records.timeline import known_by
from cemcast.settings import Settings


@pytest.fixture(scope="session")
def nights():
    """Watch a plant on the given days since its start, with champions that are 60 days behind."""

    def run(records, numbers, scored=None, episodes=(), settings=None, **options):
        records, settings, last = add_moduli(records), settings or Settings(), None
        for number in numbers:
            today = START + timedelta(days=number)
            trained = dict.fromkeys(records["product"].unique(), today - timedelta(days=60))
            results = pd.DataFrame()
            if scored is not None:
                results = scored[scored["sampled_at"] <= pd.Timestamp(today - timedelta(days=28))]
            known = known_by(records, today, settings.delays)
            episodes = watch(known, results, episodes, today, settings, trained, last, **options)
            last = today
        return episodes

    return run
