"""A product's decisions as MLflow's tags hold them, and what a person has changed in its UI.

A verdict is among the tags that its version is created with, and an approval, a rollback or a loss
is one tag of the registered model. So every decision is a single write.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from mlflow.entities.model_registry import ModelVersion

from cemcast.events import Kind
from cemcast.forecast.promotion.history import WITHDRAWN, Decision, History

ALIAS = "champion"
ALIAS_PENDING = "alias_pending"  # tells a run that was cut short from an alias moved by hand
VOID = "void"  # the verdict shown for a version that was trained as of a day that had not come
_NEEDS_APPROVAL = "needs_approval"  # keeps the verdict "won", whatever is shown later
_CHANGE = "rollback."


@dataclass(frozen=True)
class Registration:
    """One registered model: its own tags, its versions by number, and where its alias points."""

    product: str
    tags: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[int, ModelVersion] = field(default_factory=dict)
    alias: int | None = None

    @property
    def history(self) -> History:
        """The recorded decisions. Each change of champion comes `after` the version it names."""
        in_order = {
            (number, 0): decision_of(number, version.tags)
            for number, version in self.versions.items()
            if version.tags.get("verdict", VOID) != VOID
        }
        for tag, change in self.changes.items():
            place = change["after"], int(tag.removeprefix(_CHANGE))
            in_order[place] = decision_of(change["version"], change)
        return History(self.product, tuple(in_order[place] for place in sorted(in_order)))

    @property
    def changes(self) -> dict[str, dict]:
        """The approvals, rollbacks and losses, by their tags."""
        return {tag: json.loads(text) for tag, text in self.tags.items() if tag.startswith(_CHANGE)}

    def tag_for(self, decision: Decision) -> tuple[str, str]:
        """The name and value of the tag that records a change of champion, after all the others."""
        numbers = [int(tag.removeprefix(_CHANGE)) for tag in self.changes]
        after = max([0, *self.versions, *(change["after"] for change in self.changes.values())])
        change = {**tags_of(decision), "version": decision.version, "after": after}
        return f"{_CHANGE}{max(numbers, default=0) + 1}", json.dumps(change)

    def edit_by_hand(self, history: History, last_seen: int | None, day: date) -> Decision | None:
        """What moving the alias or deleting the champion in MLflow's UI amounts to, if either was.

        Deleting a version takes its verdict along, so only the champion `last_seen` shows it.
        """
        champion = history.champion if last_seen in (None, *self.versions) else last_seen
        version = self.versions.get(champion or 0)
        is_ours = any(candidate.version == self.alias for candidate in history.candidates)
        is_pending = version is not None and ALIAS_PENDING in version.tags
        if self.alias and self.alias != champion and is_ours and not is_pending:
            if history.awaiting and history.awaiting.version == self.alias:
                return Decision.approval(day, self.alias, "the alias was moved to it in MLflow")
            detail = f"The alias was moved in MLflow, so version {self.alias} is the champion."
            return Decision(day, Kind.ROLLED_BACK, self.alias, detail, is_recorded=False)
        if champion and version is None:
            return Decision.loss(day, champion, "it was deleted in MLflow")
        return None


def tags_of(decision: Decision) -> dict[str, str]:
    tags = {
        "day": str(decision.day),
        "verdict": decision.outcome.value,
        "detail": decision.detail,
        "data_hash": decision.data_hash,
        "alerts": " ".join(decision.alerts),
        _NEEDS_APPROVAL: "true" if decision.outcome is Kind.WON else "",
    }
    return {name: text for name, text in tags.items() if text}


def decision_of(version: int, tags: Mapping[str, str]) -> Decision:
    shown = Kind.WON if _NEEDS_APPROVAL in tags else tags["verdict"]
    outcome = Kind.PROMOTED if shown == WITHDRAWN else Kind(shown)
    learned_from = tags.get("data_hash", ""), tuple(tags.get("alerts", "").split())
    return Decision(
        date.fromisoformat(tags["day"]), outcome, version, tags["detail"], *learned_from
    )
