"""The front page: several plants, the worst first. With one plant it leads straight there."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from cemcast.web.visits import plant_url, site_of

router = APIRouter(include_in_schema=False)


@router.get("/")
def plants(request: Request) -> Response:
    return RedirectResponse(plant_url(next(iter(site_of(request).plants.values()))), 303)
