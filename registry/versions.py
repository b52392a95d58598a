"""A plant's registered models: each product's versions, verdicts and champion.

The decisions are the truth. The `champion` alias and the verdict that MLflow shows beside each
version follow from them, and `settle` sets them again after a crash.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path

from cemcast.errors import DamagedFileError
from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.registry.decisions import ALIAS, ALIAS_PENDING, VOID, Registration, tags_of
from cemcast.registry.names import model_name
from cemcast.registry.runs import MODEL_FOLDER, log_candidate, show_verdict
from cemcast.registry.shared import claim_name, connect_shared
from cemcast.registry.tracking import Tracking, connect, has_store
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.journal import load_journal

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import Forecaster
    from cemcast.forecast.promotion.candidate import Candidate

_FORECASTER = "artifacts/forecaster"  # inside a model's folder
_REMEDY = "Restore it from a backup."


class Registry:
    """One workspace's view of MLflow, as of its day. Looking creates no store.

    A model counts as damaged if any of the `damaged` files is in its folder, even one that only
    other programs read.
    """

    keeps_every_model = True

    def __init__(self, workspace: Workspace, damaged: Sequence[Path] = ()) -> None:
        self.workspace, self.damaged = workspace, damaged
        self._stored_as: dict[str, str] = {}
        self._present: dict[str, str] = {}

    def following(self, former_names: Mapping[str, Sequence[str]]) -> Registry:
        """Let a renamed product go on with the model of its former name, unless it has its own."""
        for product, former in former_names.items():
            names = (name for name in (product, *former) if self._registration(name).versions)
            self._stored_as[product] = next(names, product)
            self._present |= dict.fromkeys(former, product)
        return self

    @cached_property
    def tracking(self) -> Tracking:
        return connect_shared(self.workspace) if self.is_shared else connect(self.workspace.root)

    @property
    def is_shared(self) -> bool:
        return self.workspace.settings.mlflow.url_env is not None

    def name(self, product: str) -> str:
        return model_name(self._stored_as.get(product, product), self.workspace.settings)

    def history(self, product: str) -> History:
        """The product's decisions up to the workspace's day, a change made by hand among them."""
        state, registration = self.workspace.state, self._registration(product)
        history = registration.history.until(self.workspace.today)
        day = max(self.workspace.day, state.last_run or self.workspace.day)
        edit = registration.edit_by_hand(history, state.champion.get(self.name(product)), day)
        if edit is None or edit.outcome is Kind.APPROVED:
            edit = self._approval(history, day) or edit
        return (history.add(edit) if edit else history).until(self.workspace.day)

    def _approval(self, history: History, day: date) -> Decision | None:
        """What lets a winner take over: a yes in the journal, or that none is needed any more."""
        if (won := history.awaiting) is None:
            return None
        for yes in load_journal(self.workspace).approvals:
            if (yes.product, yes.version) == (history.product, won.version) and yes.day >= won.day:
                return Decision.approval(day, won.version, f"{yes.who} has approved it")
        if self.workspace.settings.approve_promotions:
            return None
        return Decision.approval(day, won.version, "approve_promotions has been turned off")

    def load(self, product: str, version: int) -> Forecaster:
        """A version's forecaster. Raises `DamagedFileError` if its files are not whole."""
        from cemcast.forecast.forecaster import Forecaster

        stored = self.tracking.client.get_model_version(self.name(product), str(version))
        if not self.is_shared:
            folder = Path(local_file_uri_to_path(stored.source))
            for path in self.damaged:
                if path.is_relative_to(folder):
                    raise DamagedFileError(path, _REMEDY)
            return Forecaster.load(folder / _FORECASTER).renamed(product, self._present)
        with TemporaryDirectory() as scratch:
            files = self.tracking.client.download_artifacts(
                str(stored.run_id), MODEL_FOLDER, scratch
            )
            try:
                return Forecaster.load(Path(files, _FORECASTER)).renamed(product, self._present)
            except DamagedFileError as error:
                on_server = Path(str(stored.source), error.path.relative_to(files))
                raise DamagedFileError(on_server, _REMEDY) from error

    def register(
        self, candidate: Candidate, verdict: Decision, records: pd.DataFrame, reason: str
    ) -> int:
        """Log a candidate, make it the product's next version, and give that version's number."""
        self.workspace.update(last_run=self.workspace.day)
        run_id = log_candidate(self.tracking, self.workspace, candidate, records, reason)
        name, client = self._ensure_model(candidate.forecaster.product), self.tracking.client
        scores = {k: f"{v:.4f}" for k, v in candidate.metrics.items() if k.startswith("gate")}
        pending = {ALIAS_PENDING: "true"} if verdict.outcome is Kind.PROMOTED else {}
        source = f"{client.get_run(run_id).info.artifact_uri}/{MODEL_FOLDER}"
        tags = tags_of(verdict) | scores | pending
        version = client.create_model_version(
            name, source, run_id, tags, description=verdict.detail
        )
        return int(version.version)

    def settle(self, history: History) -> History:
        """Record the decisions that aren't yet, and make all that MLflow shows agree with them."""
        name, registration = self.name(history.product), self._registration(history.product)
        # The alias goes first: after a crash, one that is left behind would look moved by hand.
        if history.champion and registration.alias != history.champion:
            self.tracking.client.set_registered_model_alias(name, ALIAS, str(history.champion))
        elif registration.alias and not history.champion:
            self.tracking.client.delete_registered_model_alias(name, ALIAS)
        for decision in history.unrecorded:
            self._record(history.product, decision)
        for tag, change in registration.changes.items():
            if change["day"] > str(self.workspace.today):
                self.tracking.client.delete_registered_model_tag(name, tag)
        for version in registration.versions.values():
            self._show_standing(version, history)
        others = {model: n for model, n in self.workspace.state.champion.items() if model != name}
        self.workspace.update(
            champion=others | ({name: history.champion} if history.champion else {})
        )
        decisions = tuple(replace(decision, is_recorded=True) for decision in history.decisions)
        return History(history.product, decisions)

    def _record(self, product: str, decision: Decision) -> None:
        self.workspace.update(last_run=decision.day)
        tag = self._registration(product).tag_for(decision)
        self.tracking.client.set_registered_model_tag(self._ensure_model(product), *tag)

    def _show_standing(self, version: ModelVersion, history: History) -> None:
        """Keep a version from being shown as promoted or waiting once it no longer is."""
        client, shown = self.tracking.client, version.tags.get("verdict")
        if ALIAS_PENDING in version.tags:
            client.delete_model_version_tag(version.name, str(version.version), ALIAS_PENDING)
        if version.tags.get("day", "") > str(self.workspace.today):
            wanted = VOID
        elif shown in (None, VOID):
            return
        else:
            wanted = history.standing(int(version.version)) or shown
        if wanted != shown:
            show_verdict(self.tracking, version, wanted)

    def _registration(self, product: str) -> Registration:
        if not self.is_shared and not has_store(self.workspace.root):
            return Registration(product)
        # The versions first, so that a promotion between the two reads can't look like a move.
        found = self.tracking.client.search_model_versions(f"name = '{self.name(product)}'")
        if (model := self._model(product)) is None:
            return Registration(product)
        alias = int(model.aliases[ALIAS]) if ALIAS in model.aliases else None
        return Registration(product, model.tags, {int(v.version): v for v in found}, alias)

    def _ensure_model(self, product: str) -> str:
        if self._model(product) is None:
            self.tracking.client.create_registered_model(self.name(product), {"product": product})
        return self.name(product)

    def _model(self, product: str) -> RegisteredModel | None:
        try:
            return self.tracking.client.get_registered_model(self.name(product))
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None


def open_registry(workspace: Workspace, damaged: Sequence[Path] = ()) -> Registry:
    """The registry for a writer. A store that can't be used is refused here, once for all products.

    On a shared server, the plant's name must be this workspace's.
    """
    registry = Registry(workspace, damaged)
    if registry.is_shared:
        claim_name(workspace)
    elif has_store(workspace.root):
        registry.tracking = connect(workspace.root)
    return registry
