"""What a person should hear of without opening the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from cemcast.conformity.limits import nearer_bound
from cemcast.events import Kind
from cemcast.forecast.risk import likely_to_miss
from cemcast.plant.view import PlantView

MOST_LINES = 15
# Chat services read <…> as a link or a mention, and @ as a mention.
_INERT = str.maketrans("<>@", "‹›＠")


@dataclass(frozen=True)
class News:
    """One line of a message. `key` is the same on every night on which the line could be sent."""

    key: str
    text: str


def news_of(view: PlantView, since: date) -> Iterator[News]:
    """Damage, questions, the alerts and changes of champion from a day on, and risky samples."""
    for notice in view.notices:
        yield News(f"{view.as_of} {notice}", notice)
    for question in view.questions:
        yield News(question, question)
    for episode in view.episodes:
        if episode.opened_on >= since:
            yield News(episode.id, episode.event.line)
    for product, history in view.histories.items():
        for change in history.of_kind(Kind.PROMOTED, Kind.LOST):
            if change.day >= since:
                name = f"{product} lost" if change.outcome is Kind.LOST else product
                text = f"{product}, version {change.version} {change.outcome}: {change.detail}"
                yield News(f"{name} {change.version} {change.day}", text)
    for row in likely_to_miss(view.forecasts).itertuples() if len(view.forecasts) else ():
        sample = f"{row.product}, sample {row.sample_id} of {row.sampled_at:%Y-%m-%d}"
        side, bound = nearer_bound(row.forecast, view.settings.product(row.product).band or (0, 0))
        text = (
            f"{sample}: forecast {row.forecast:.1f} MPa, with a {row.risk:.0%} chance of missing "
            f"the action band, most likely {side} {bound:g}."
        )
        yield News(f"{row.product} {row.sample_id} {row.sampled_at}", text)


def failure_news(problem: str) -> News:
    """A library's own words may differ from hour to hour, so they are no part of the key."""
    return News(problem.partition(" failed: ")[0], problem)


def message(plant: str, news: Sequence[News], failed: bool) -> tuple[str, str]:
    """The title and body of one message, as plain text.

    Each item is a paragraph, since Teams runs lines together that no blank line parts.
    """
    lines = [" ".join(item.text.split())[:600] for item in news[:MOST_LINES]]
    if len(news) > MOST_LINES:
        lines.append(f"And {len(news) - MOST_LINES} more. See the report.")
    title = " ".join(f"cemcast, {plant}{': a run failed' if failed else ''}".split())
    return title.translate(_INERT), "\n\n".join(lines).translate(_INERT)
