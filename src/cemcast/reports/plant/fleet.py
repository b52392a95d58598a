"""One page and a few lines for many plants, the worst first."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from urllib.parse import quote

from cemcast import wording
from cemcast.plant.concerns.concern import Assessment, Level, Verdict
from cemcast.plant.concerns.running import failure
from cemcast.reports.outputs import PAGE
from cemcast.reports.page import render_template
from cemcast.reports.plant import verdict

FILE_NAME = "fleet.html"


def standing(
    root: Path, assessment: Assessment | None, problems: Sequence[str], day: date
) -> Assessment:
    """A plant's assessment, with any failure that it lacks. It has none if it can't be opened."""
    known = assessment or Assessment(root.name, day, ())
    told = {concern.id for concern in known.concerns}
    failures = (replace(failure(problem), since=known.day) for problem in problems)
    untold = tuple(concern for concern in failures if concern.id not in told)
    return replace(known, concerns=untold + known.concerns)


def worst_first(plants: Mapping[Path, Assessment]) -> dict[Path, Assessment]:
    def place(root: Path) -> tuple[int, ...]:
        own = plants[root]
        unseen = sum(not concern.acknowledged_by for concern in own.at(Level.ACT))
        return own.verdict.rank, -unseen, -len(own.at(Level.ACT)), -len(own.at(Level.WATCH))

    return {root: plants[root] for root in sorted(plants, key=place)}


def fleet_lines(plants: Mapping[Path, Assessment]) -> Iterator[str]:
    """A line for each verdict, with the plants that have it."""
    for word in Verdict:
        if names := [own.plant for own in worst_first(plants).values() if own.verdict is word]:
            yield f"{word.capitalize()}: {', '.join(names)}."


def render_fleet(plants: Mapping[Path, Assessment], folder: Path) -> str:
    """The page, for a folder from which it links to each plant's own."""
    day = max(own.day for own in plants.values())
    pages = (root / PAGE for root in plants if (root / PAGE).is_file())
    return render_template(
        "fleet.html",
        title=wording.count(len(plants), "plant"),
        subtitle=f"{day:%A}, {day.day} {day:%B %Y}",
        plants=worst_first(plants),
        counts={word: sum(own.verdict is word for own in plants.values()) for word in Verdict},
        links={page.parent: _link(page, folder) for page in pages},
        verdict=verdict,
        day=lambda when: wording.day(when, day),
    )


def _link(page: Path, folder: Path) -> str:
    try:
        return "./" + quote(Path(os.path.relpath(page, folder.resolve())).as_posix())
    except ValueError:  # on another drive
        return page.as_uri()
