"""A plant's registered models: each product's versions, verdicts and champion.

A version is created together with its verdict and a rollback is one tag, so every decision is a
single write. The `champion` alias follows from the decisions, and is set again after a crash.
"""

import json
from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.registry.names import model_name
from cemcast.registry.runs import MODEL_FOLDER, log_candidate
from cemcast.registry.shared import claim_name, connect_shared
from cemcast.registry.tracking import Tracking, connect, has_store
from cemcast.workspace.folder import Workspace

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import Forecaster
    from cemcast.forecast.promotion.candidate import Candidate

ALIAS = "champion"
_ROLLBACK_TAG = "rollback."


class Registry:
    """One workspace's view of MLflow, as of its day. Looking creates no store."""

    keeps_every_model = True

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @cached_property
    def tracking(self) -> Tracking:
        return connect_shared(self.workspace) if self.is_shared else connect(self.workspace.root)

    @property
    def is_shared(self) -> bool:
        return self.workspace.settings.mlflow.url_env is not None

    def name(self, product: str) -> str:
        return model_name(product, self.workspace.settings)

    def history(self, product: str) -> History:
        """The product's decisions up to the workspace's day."""
        model = self._model(product)
        if model is None:
            return History(product)
        versions = self.tracking.client.search_model_versions(f"name = '{model.name}'")
        in_order = {
            (int(version.version), 0): _verdict(int(version.version), version.tags)
            for version in versions
            if "verdict" in version.tags
        }
        for tag, text in model.tags.items():
            if tag.startswith(_ROLLBACK_TAG):
                noted = json.loads(text)
                place = (noted["after"], int(tag.removeprefix(_ROLLBACK_TAG)))
                in_order[place] = _verdict(noted["version"], noted)
        decisions = tuple(in_order[place] for place in sorted(in_order))
        return History(product, decisions).until(self.workspace.day)

    def load(self, product: str, version: int) -> "Forecaster":
        from cemcast.forecast.forecaster import Forecaster

        client = self.tracking.client
        run_id = client.get_model_version(self.name(product), str(version)).run_id or ""
        with TemporaryDirectory() as scratch:
            folder = f"{MODEL_FOLDER}/artifacts/forecaster"
            return Forecaster.load(Path(client.download_artifacts(run_id, folder, scratch)))

    def register(self, candidate: "Candidate", records: pd.DataFrame, reason: str) -> Decision:
        """Log a candidate, and make it the product's next version with its verdict."""
        self.workspace.update(last_run=self.workspace.day)
        run_id = log_candidate(self.tracking, self.workspace, candidate, records, reason)
        product, client = candidate.forecaster.product, self.tracking.client
        if self._model(product) is None:
            client.create_registered_model(self.name(product), {"product": product})
        tags = {
            "day": str(self.workspace.day),
            "verdict": candidate.verdict.value,
            "detail": candidate.detail,
            "data_hash": candidate.data_hash,
            **{k: f"{v:.4f}" for k, v in candidate.metrics.items() if k.startswith("gate")},
        }
        source = f"{client.get_run(run_id).info.artifact_uri}/{MODEL_FOLDER}"
        version = client.create_model_version(
            self.name(product), source, run_id, tags, description=candidate.detail
        )
        return _verdict(int(version.version), tags)

    def roll_back(self, history: History) -> Decision:
        """Make the previous champion the champion again."""
        decision = history.rollback(self.workspace.day)
        noted = {
            "day": str(decision.day),
            "verdict": decision.outcome.value,
            "detail": decision.detail,
            "version": decision.version,
            "after": history.candidates[-1].version,
        }
        self.workspace.update(last_run=decision.day)
        count = len(history.decisions) - len(history.candidates) + 1
        self.tracking.client.set_registered_model_tag(
            self.name(history.product), f"{_ROLLBACK_TAG}{count}", json.dumps(noted)
        )
        self.settle(history.add(decision))
        return decision

    def settle(self, history: History) -> None:
        """Make `models:/<name>@champion` the champion that the history ends with."""
        model = self._model(history.product)
        if model and history.champion and str(model.aliases.get(ALIAS)) != str(history.champion):
            self.tracking.client.set_registered_model_alias(
                model.name, ALIAS, str(history.champion)
            )

    def _model(self, product: str) -> RegisteredModel | None:
        if not self.is_shared and not has_store(self.workspace.root):
            return None
        try:
            return self.tracking.client.get_registered_model(self.name(product))
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None


def _verdict(version: int, tags: dict[str, str]) -> Decision:
    day, outcome = date.fromisoformat(tags["day"]), Kind(tags["verdict"])
    return Decision(day, outcome, version, tags["detail"], tags.get("data_hash", ""))


def open_registry(workspace: Workspace) -> Registry:
    """The registry for a writer. On a shared server, the plant's name must be this workspace's."""
    registry = Registry(workspace)
    if registry.is_shared:
        claim_name(workspace)
    return registry
