"""The front page: several plants, the worst first. With one plant it leads straight there."""

from dataclasses import replace
from datetime import date

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from cemcast.errors import InputError, first_line
from cemcast.plant.concerns.concern import Assessment, Verdict
from cemcast.plant.concerns.running import failure
from cemcast.reports.plant import verdict
from cemcast.reports.plant.fleet import worst_first
from cemcast.web.pages import render
from cemcast.web.plants import Plant
from cemcast.web.visits import plant_url, site_of
from cemcast.wording import count

router = APIRouter(include_in_schema=False)


@router.get("/")
def plants(request: Request) -> Response:
    served = {plant.root: plant for plant in site_of(request).plants.values()}
    if len(served) == 1:
        return RedirectResponse(plant_url(next(iter(served.values()))), 303)
    ranked = worst_first({root: _standing(own) for root, own in served.items() if own.is_set_up})
    return render(
        request,
        "plants.html",
        title=count(len(served), "plant"),
        ranked=[(served[root], assessment) for root, assessment in ranked.items()],
        empty=[plant for root, plant in served.items() if root not in ranked],
        counts={word: sum(own.verdict is word for own in ranked.values()) for word in Verdict},
        plant_url=plant_url,
        verdict=verdict,
    )


def _standing(plant: Plant) -> Assessment:
    """One plant that can't be opened hides no other, and is listed as one to act on."""
    try:
        return plant.look().assessment
    except Exception as error:
        problem = str(error) if isinstance(error, InputError) else first_line(error)
        concern = replace(failure(problem), title="This plant can't be opened")
        return Assessment(plant.name, plant.as_of or date.today(), (concern,))
