"""A view after new journal entries, which takes over what those can't have changed.

So whoever acknowledges a concern or logs a set point need not wait for every forecast again. The
parts are listed by name, and one that is not listed is worked out anew.
"""

from dataclasses import replace

from cemcast.plant.view import PlantView
from cemcast.workspace.history.journal import load_journal
from cemcast.workspace.kept.journal import Acknowledgement, Deed, PlantEvent

_LEAVE_THE_RECORDS = Acknowledgement, Deed, PlantEvent
_OF_STORE = "views withdrawn joined records measurements changes findings former_products"
_OF_STORED = "records_of issued scored episodes"
_OF_VIEW = (
    "readiness histories product_days forecasts explained explanations lab without_lab findings"
)
_OF_PRODUCT = "records forecasts risks scored characteristics"


def after_entries(view: PlantView) -> PlantView | None:
    """None if the journal has changed in a way that bears on the records or the models.

    The caller knows that the day, the settings and all that a run stores are as they were.
    """
    before, journal = view.stored.store.written.entries, load_journal(view.stored.workspace)
    kept, added = journal.entries[: len(before)], journal.entries[len(before) :]
    if kept != before or not all(isinstance(entry, _LEAVE_THE_RECORDS) for entry in added):
        return None
    store = _taking(view.stored.store, replace(view.stored.store, written=journal), _OF_STORE)
    stored = _taking(view.stored, replace(view.stored, store=store), _OF_STORED)
    later = _taking(view, replace(view, stored=stored), _OF_VIEW)
    events = [e for e in later.journal.entries[len(before) :] if isinstance(e, PlantEvent)]
    for old, new in zip(view.products, later.products, strict=True):
        _taking(old, new, _OF_PRODUCT)
        if later.last_runs == view.last_runs and not any(e.covers(new.name) for e in events):
            _taking(old, new, "guidance")
    return later


def _taking[T](old: T, new: T, parts: str) -> T:
    """The new one with those of the old one's cached properties that have been worked out."""
    vars(new).update({name: vars(old)[name] for name in parts.split() if name in vars(old)})
    return new
