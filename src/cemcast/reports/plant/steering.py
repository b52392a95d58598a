"""A product's advice in full, for the page and for `advise`."""

from collections.abc import Iterator

from cemcast.advice.proposal import lever_settings, proposed_levers
from cemcast.plant.view import ProductView
from cemcast.reports.advice import lever_sentences, margin_sentences, mill_line
from cemcast.reports.page import Block, Bullets, Folded


def steering_blocks(product: ProductView) -> Iterator[Block]:
    """What is given away, what the advice still needs, and what it rests on."""
    yield from filter(None, [_margin(product), " ".join(_needs(product))])
    if levers := _levers(product):
        bases = ", ".join(dict.fromkeys(lever.basis for lever in product.advice.levers))
        yield Folded(f"What the levers do: {bases}", [Bullets(levers)])


def steering_lines(product: ProductView) -> Iterator[str]:
    """The same for a terminal, after each mill's line."""
    yield from map(mill_line, product.advice.mills)
    yield from filter(None, [*_needs(product), _margin(product), *_levers(product)])


def _margin(product: ProductView) -> str:
    sentences = list(margin_sentences(product.guidance, product.aims.tonnes_per_year))
    if product.plant.lab and product.guidance.given_away:
        sentences.append("These figures are in doubt while the lab is.")
    return " ".join(sentences)


def _needs(product: ProductView) -> Iterator[str]:
    yield from (need.replace("`", "") for need in product.advice.needs)
    if not product.aims.levers and not product.guidance.error:
        levers = proposed_levers(product.records, product.name, product.plant.settings)
        if lines := " and ".join(lever_settings(levers)):
            yield f"The records suggest adding {lines} under this cement in cemcast.toml."


def _levers(product: ProductView) -> list[str]:
    given = product.plant.settings.target_age, product.plant.as_of
    return [" ".join(lever_sentences(lever, *given)) for lever in product.advice.levers]
