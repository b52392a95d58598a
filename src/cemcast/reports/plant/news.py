"""What a person should hear of without opening the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from cemcast.advice.following import Fate, moves_in
from cemcast.events import Kind
from cemcast.plant.concerns.concern import Assessment, Concern, Level, Topic
from cemcast.plant.concerns.running import failure
from cemcast.plant.steering import steered
from cemcast.plant.view import PlantView
from cemcast.reports.advice import mill_line
from cemcast.workspace.told.advised import load_advised

MOST_LINES = 15  # besides those that call for action, which are never left out
LONGEST_LINE = 1500
# Chat services read <…> as a link or a mention, and @ as a mention.
_INERT = str.maketrans("<>@", "‹›＠")


@dataclass(frozen=True)
class News:
    """One line of a message. `key` is the same on every night on which the line could be sent.

    It is left out of a message in which a call for action has its `gist`. `former_keys` are those
    under which the same thing was told before its product was renamed, or by an earlier release.
    """

    key: str
    text: str
    is_act: bool = False
    gist: str = ""
    former_keys: tuple[str, ...] = ()


def news_of(view: PlantView, assessment: Assessment, since: date) -> Iterator[News]:
    """Calls for action, set points, damage, questions, and from a day on alerts and new models."""
    for concern in assessment.at(Level.ACT):
        if concern.kind is not Topic.FAILURE:  # which is told even when there is no view
            yield News(concern.occasion, concern.line, True, former_keys=_by_sample(concern))
    yield from _set_points(view, since)
    for notice in view.notices:
        yield News(f"{view.as_of} {notice}", notice)
    for question in view.questions:
        yield News(question, question)
    for episode in view.episodes:
        if episode.opened_on >= since:
            yield News(episode.id, episode.event.line, gist=episode.detail)
    for product, history in view.histories.items():
        for change in history.of_kind(Kind.PROMOTED, Kind.WON, Kind.APPROVED, Kind.LOST):
            if change.day >= since:
                what = "" if change.outcome is Kind.PROMOTED else f" {change.outcome}"
                names = product, *view.stored.store.former_products.get(product, ())
                key, *former = (f"{name}{what} {change.version} {change.day}" for name in names)
                line = change.event(f"{product}, version {change.version}").line
                yield News(key, line, gist=change.detail, former_keys=tuple(former))


def _set_points(view: PlantView, since: date) -> Iterator[News]:
    """A mill's line, once for each new move, and once more if that is called off."""
    if not (products := steered(view)):
        return
    moves = moves_in(load_advised(view.stored.workspace, view.stored.store))
    for product in products:
        for mill in product.advice.mills:
            own = [m for m in moves if (m.product, m.mill) == (product.name, mill.mill)]
            last = max(own, key=lambda move: move.order, default=None)
            is_called_off = last and last.fate is Fate.LAPSED and last.told_on >= since
            if last and (is_called_off or not mill.is_hold):
                yield News(
                    last.issue, f"{product.name}: {mill_line(mill)}", is_act=not mill.is_hold
                )


def _by_sample(concern: Concern) -> tuple[str, ...]:
    """The first release told of each sample by itself."""
    if concern.sample is None or concern.has_worsened:
        return ()
    return ("{} {} {} 00:00:00".format(concern.product, *concern.sample),)


def failure_news(problem: str) -> News:
    concern = failure(problem)
    return News(concern.cause, concern.line, is_act=True)


def message(plant: str, news: Sequence[News], failed: bool) -> tuple[str, str]:
    """The title and body of one message, as plain text.

    Each item is a paragraph, since Teams runs lines together that no blank line parts.
    """
    acts = [item.text for item in news if item.is_act]
    rest = [
        item.text
        for item in news
        if not item.is_act and not (item.gist and any(item.gist in act for act in acts))
    ]
    lines = [" ".join(text.split())[:LONGEST_LINE] for text in acts + rest[:MOST_LINES]]
    if len(rest) > MOST_LINES:
        lines.append(f"And {len(rest) - MOST_LINES} more. See the report.")
    title = " ".join(f"cemcast, {plant}{': a run failed' if failed else ''}".split())
    return title.translate(_INERT), "\n\n".join(lines).translate(_INERT)
