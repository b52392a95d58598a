"""A product's advice in full, for the page and for `advise`."""

from collections.abc import Iterator

from cemcast.advice.proposal import lever_settings, proposed_levers
from cemcast.plant.product import ProductView
from cemcast.reports.advice import lever_name, lever_sentences, mill_line
from cemcast.reports.page import Block, Bullets, Folded, Tiles
from cemcast.reports.plant.margin import amounts_saved, margin_sentences, rough, saving_sentences
from cemcast.wording import listing

_SAVED = {  # each tile's label and unit
    "t of clinker": ("Clinker to save a year", " t"),
    "kWh": ("Power to save a year", " kWh"),
    "in money": ("Money to save a year", ""),
    "t of CO2": ("CO2 to save a year", " t"),
}


def steering_blocks(product: ProductView) -> Iterator[Block]:
    """What is given away, what the advice still needs, and what it rests on."""
    if figures := dict(_tiles(product)):
        yield Tiles(figures)
    yield from filter(None, [*_margin(product), " ".join(_needs(product))])
    if levers := _levers(product):
        bases = [f"{lever_name(x.column)} ({x.basis})" for x in product.advice.levers]
        yield Folded(f"What the levers do: {listing(bases)}", [Bullets(levers)])


def steering_lines(product: ProductView) -> Iterator[str]:
    """The same for a terminal, after each mill's line."""
    yield from map(mill_line, product.advice.mills)
    yield from filter(None, [*_needs(product), *_margin(product), *_levers(product)])


def _tiles(product: ProductView) -> Iterator[tuple[str, str]]:
    safe, away = product.guidance.safe, product.guidance.given_away
    if safe.mpa is None or away is None:
        return
    yield "Safe target", f"{safe.mpa:.1f} MPa"
    yield "Given away", f"{max(away.mpa.value, 0):.1f} MPa"
    if away.saving and (tonnes := product.aims.tonnes_per_year):
        for name, amount in amounts_saved(away.saving, tonnes).items():
            if amount.value > 0:
                title, unit = _SAVED[name]
                yield title, rough(amount.value) + unit


def _margin(product: ProductView) -> list[str]:
    """A paragraph on the safe target, and one on the saving."""
    guidance = product.guidance
    margin = list(margin_sentences(guidance))
    if product.plant.lab and guidance.given_away:
        margin.append(
            "These figures leave out the lab's offset, and are in doubt while the lab is."
        )
    return [" ".join(margin), " ".join(saving_sentences(guidance, product.aims.tonnes_per_year))]


def _needs(product: ProductView) -> Iterator[str]:
    yield from (need.replace("`", "") for need in product.advice.needs)
    if not product.aims.levers and not product.guidance.error:
        levers = proposed_levers(product.records, product.name, product.plant.settings)
        if lines := " and ".join(lever_settings(levers)):
            yield f"The records suggest adding {lines} under this cement in cemcast.toml."


def _levers(product: ProductView) -> list[str]:
    given = product.plant.settings.target_age, product.plant.as_of
    return [" ".join(lever_sentences(lever, *given)) for lever in product.advice.levers]
