"""A simulated workspace whose models are kept in memory, and commands run on it in this process."""

import io
import shutil
from dataclasses import dataclass, field
from datetime import timedelta

import pandas as pd
import pytest
from labs import FOLDER, Plant
from typer.testing import CliRunner

from cemcast.cli.main import app
from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.training import train
from cemcast.night.sequence import directly, run_forecasts
from cemcast.plant.stored import StoredPlant
from cemcast.records.simulation import PRODUCTS, START, as_export, simulate
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.store import load_store

ONE, OTHER = list(PRODUCTS)[:2]
FIRST_RUN, DAY = START + timedelta(days=80), START + timedelta(days=90)
INPUTS = ["sampled_at", "sample_id", "product", "mill", "so3", "loi", "blaine"]


@dataclass
class Champions:
    """Stands in for the registry. Each forecaster is its product's version 1."""

    forecasters: dict = field(default_factory=dict)

    def following(self, former_names):
        return self

    def history(self, product):
        first = Decision(FIRST_RUN, Kind.PROMOTED, 1, "The first model.")
        return History(product, (first,) * (product in self.forecasters))

    def load(self, product, version):
        return self.forecasters[product]

    def settle(self, history):
        return history


@dataclass
class TrainedPlant:
    lab: Plant
    models: Champions

    @property
    def root(self):
        return self.lab.root

    def on(self, day=DAY):
        workspace = open_workspace(self.root, day)
        return StoredPlant.of(workspace, load_store(workspace), self.models)

    def run(self, *arguments, day=DAY):
        place = "--workspace", self.root, "--as-of", day
        done = CliRunner().invoke(app, [*map(str, (*arguments, *place))], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    def table(self, *arguments, **options):
        return pd.read_csv(io.StringIO(self.run(*arguments, **options).stdout))


@pytest.fixture(scope="session")
def trained_original(tmp_path_factory):
    """Two products, of which only the first has a model, after runs ten days apart."""
    records = simulate(91, products=2).filter(regex=f"^({'|'.join(INPUTS)})$|^strength")
    lab = Plant(tmp_path_factory.mktemp("trained"), FOLDER + f'[products."{ONE}"]\nband = [57, 63]')
    plant = TrainedPlant(lab, Champions())
    lab.pull(FIRST_RUN, as_export(records))
    first = plant.on(FIRST_RUN)
    plant.models.forecasters[ONE] = train(first.records_of[ONE], ONE, FIRST_RUN, first.settings)
    for day in FIRST_RUN, DAY:
        lab.pull(day)
        run_forecasts(plant.on(day), directly)
    return plant


@pytest.fixture
def trained(trained_original, tmp_path, monkeypatch):
    root = shutil.copytree(trained_original.root, tmp_path / "plant")
    monkeypatch.setattr("cemcast.registry.versions.Registry", lambda _: trained_original.models)
    return TrainedPlant(Plant(root, (root / "cemcast.toml").read_text()), trained_original.models)
