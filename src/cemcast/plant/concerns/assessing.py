"""The one list of concerns behind the page, `status`, `run`, `fleet` and the notifications."""

from cemcast.errors import InputError
from cemcast.plant.concerns import basis, causes, changes, forecasts, lab, results, running, sheets
from cemcast.plant.concerns.concern import Assessment, Concern, Topic
from cemcast.plant.concerns.record import Record, write_record
from cemcast.plant.recall import remember
from cemcast.plant.view import PlantView
from cemcast.wording import listing
from cemcast.workspace.kept.journal import Acknowledgement, add_to_journal
from cemcast.workspace.logbook import plain_text

_PLANT_RULES = (
    running.failures,
    running.damage,
    basis.fresh_records,
    basis.forecasts,
    basis.limits,
    changes.alerts,
    sheets.questions,
    sheets.undated_rows,
    sheets.suspect_values,
)
_PRODUCT_RULES = (
    running.lost_model,
    running.awaited_approval,
    results.strengths,
    results.other_results,
    results.characteristics,
    forecasts.beyond_experience,
    forecasts.at_risk,
    sheets.overdue,
    sheets.corrections,
)
_FROM_FORECASTS = Topic.OUTSIDE, Topic.CHARACTERISTIC, Topic.WEAK, Topic.STRONG


def assess(plant: PlantView) -> Assessment:
    """The plant's concerns and its verdict. Nothing is stored."""
    return _followed(plant)[1]


def assess_and_keep(plant: PlantView) -> Assessment:
    """The same, noted for the days to come. The caller holds the workspace's lock."""
    record, assessment = _followed(plant)
    write_record(plant.stored.workspace, record.read_on(plant.last_read))
    for view in filter(None, (plant, plant.without_lab)):
        remember(view.stored, view.histories, view.explained, view.is_lab_corrected)
    return assessment


def acknowledge(plant: PlantView, id_: str, note: str = "") -> Acknowledgement:
    """Write to the journal that a person has seen a concern.

    The caller holds the lock, unless the concern `is_on_record`.
    """
    record, assessment = _followed(plant)
    concerns = {concern.id: concern for concern in assessment.concerns}
    wanted = id_.strip(" []").lower()
    if (concern := concerns.get(wanted)) is None:
        has_ended = any(spell.id == wanted for spell in record.spells)
        cause = f"{id_} has ended" if has_ended else f'No concern has the id "{id_}"'
        others = (
            f"Open on {plant.as_of}: {listing(list(concerns), 8)}" if concerns else "None is open"
        )
        raise InputError(f"{cause}. {others}. `cemcast status` describes each open concern.")
    entry = Acknowledgement(
        day=plant.as_of,
        text=concern.text,
        product=concern.product or None,
        concern=concern.id,
        level=concern.level,
        severity=concern.extent.severity,
        note=plain_text(note),
    )
    if not _is_noted(concern.id, record, plant):  # it has opened or worsened since the last run
        write_record(plant.stored.workspace, record)
    return add_to_journal(plant.stored.workspace.root, entry)


def is_on_record(plant: PlantView, id_: str) -> bool:
    """Whether the stored record has an open concern as it now stands."""
    return _is_noted(id_, _followed(plant)[0], plant)


def _is_noted(id_: str, record: Record, plant: PlantView) -> bool:
    return all(spell in plant.record.spells for spell in record.spells if spell.id == id_)


def _followed(plant: PlantView) -> tuple[Record, Assessment]:
    found = [concern for rule in _PLANT_RULES for concern in rule(plant)]
    found += _of_products(plant)
    if plant.lab and plant.without_lab:
        found = lab.with_the_lab_first(found, _of_products(plant.without_lab), plant, plant.lab)
    found = sorted(causes.with_alerts_folded(sorted(found, key=_place), plant), key=_place)
    unjudged = {(kind, p.name) for p in basis.without_forecasts(plant) for kind in _FROM_FORECASTS}
    seen = plant.journal.acknowledgements
    record, concerns = plant.record.follow(found, plant.as_of, seen, unjudged)
    return record, Assessment(plant.name, plant.as_of, tuple(concerns))


def _of_products(plant: PlantView) -> list[Concern]:
    return [c for product in plant.products for rule in _PRODUCT_RULES for c in rule(product)]


def _place(concern: Concern) -> tuple[int, int]:
    return concern.level.rank, list(Topic).index(concern.kind)
