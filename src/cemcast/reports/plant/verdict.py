"""A verdict in words that fit the first screen of a phone, however many concerns it has."""

from dataclasses import dataclass

from cemcast.plant.concerns.concern import Assessment, Concern, Level, Topic, Verdict
from cemcast.wording import count, listing, mill_name

MOST_HEADLINES = 4
LONGEST_NAMES = 60  # characters, past which the cements are only counted


@dataclass(frozen=True)
class Headline:
    """The concerns that have one title and level. `id` is the first one's."""

    level: Level
    title: str
    about: str
    id: str
    concerns: int
    is_acknowledged: bool


def tally(assessment: Assessment) -> str:
    """What stands behind the verdict, as a sentence."""
    acts, watches = assessment.at(Level.ACT), assessment.at(Level.WATCH)
    if assessment.verdict is Verdict.CLEAR:
        return "Nothing needs attention."
    if assessment.verdict is Verdict.NOT_ASSESSED:
        reasons = dict.fromkeys(c.title for c in watches if c.kind is Topic.NOT_ASSESSED)
        return " ".join(f"{reason}." for reason in reasons)
    seen = sum(bool(concern.acknowledged_by) for concern in acts + watches)
    parts = [f"{len(own)} to {verb}" for own, verb in ((acts, "act on"), (watches, "watch")) if own]
    if seen:
        parts.append(f"{seen} of them acknowledged")
    return ", ".join(parts) + "."


def headlines(assessment: Assessment) -> tuple[list[Headline], int]:
    """The first few, and the number of concerns that they leave out."""
    groups: dict[tuple[Level, str], list[Concern]] = {}
    for concern in assessment.at(Level.ACT, Level.WATCH):
        groups.setdefault((concern.level, concern.title), []).append(concern)
    every = [
        Headline(*key, _about(own), own[0].id, len(own), all(c.acknowledged_by for c in own))
        for key, own in groups.items()
    ]
    return every[:MOST_HEADLINES], sum(headline.concerns for headline in every[MOST_HEADLINES:])


def place_of(concern: Concern) -> str:
    """Its cement and mill, as far as it has them."""
    return ", ".join(filter(None, [concern.product, mill_name(concern.mill)]))


def _about(concerns: list[Concern]) -> str:
    products = list(dict.fromkeys(concern.product for concern in concerns if concern.product))
    if not products:
        return ""
    wordings = [place_of(concerns[0])] if len(concerns) == 1 else []
    wordings.append(listing(products))
    fitting = (text for text in wordings if len(text) <= LONGEST_NAMES)
    return next(fitting, count(len(products), "cement"))
