"""Today: the verdict, the concerns, and each mill with its advice."""

from fastapi import Response

from cemcast.reports.plant import verdict
from cemcast.web.visits import Visiting, plant_router

router = plant_router()


@router.get("/")
def today(visit: Visiting) -> Response:
    return visit.page("today_screen.html", title="Today", verdict=verdict)
