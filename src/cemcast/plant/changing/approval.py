"""A person's yes to a new model that has won the gate, and their no to the one in use."""

from cemcast.errors import DamagedFileError, InputError
from cemcast.events import Event
from cemcast.night.rollback import roll_back
from cemcast.plant.stored import StoredPlant
from cemcast.workspace.kept.journal import Approval, Rollback, add_to_journal


def approve(plant: StoredPlant, product: str | None = None) -> Approval:
    """Write the approval to the journal, from which the registry follows when it is next settled.

    The product needs no naming if only one has a model that waits.
    """
    names = [plant.store.product_called(product)] if product is not None else plant.records_of
    winners = {name: won for name in names if (won := plant.models.history(name).awaiting)}
    if not winners:
        hint = "`cemcast status` shows the last verdicts."
        if not plant.settings.approve_promotions:
            hint = "One that wins takes over by itself, unless approve_promotions = true is set."
        of = f" of {product}" if product else ""
        raise InputError(f"No new model{of} waits for approval. {hint}")
    if len(winners) > 1:
        raise InputError(f"Say which product with --product: {', '.join(winners)}.")
    ((name, won),) = winners.items()
    refusal = f"Version {won.version} of {name} can't be approved, since "
    try:
        age = plant.models.load(name, won.version).target_age
    except DamagedFileError as error:
        raise InputError(f"{refusal}{error.cause}. Restore it, or wait for the next.") from None
    if age != plant.settings.target_age:
        raise InputError(f"{refusal}it forecasts {age} days. `cemcast run` trains a new model.")
    text = f"It won against the model in use on {won.day}."
    entry = Approval(day=plant.day, text=text, product=name, version=won.version)
    return add_to_journal(plant.workspace.root, entry)


def go_back(plant: StoredPlant, product: str | None = None) -> Event:
    """Roll a product back to its earlier model, and write to the journal who did."""
    names = list(plant.records_of) if product is None else [plant.store.product_called(product)]
    if len(names) != 1:
        raise InputError(f"Say which product with --product: {', '.join(names)}.")
    back = roll_back(plant, name := names[0])
    entry = Rollback(day=plant.day, text=back.detail, product=name, version=back.version)
    add_to_journal(plant.workspace.root, entry)
    return back.event(name)
