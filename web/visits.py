"""What a route is given: who is asking, about which plant, and how to answer with a page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import HTMLResponse

from cemcast import wording
from cemcast.errors import InputError, suggest
from cemcast.plant.concerns.concern import Assessment
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView
from cemcast.web.access.sessions import Session
from cemcast.web.access.users import User
from cemcast.web.pages import render
from cemcast.web.plants import Look, Plant

PLANT_PATH = "/plants/{plant}"


@dataclass(frozen=True)
class Site:
    """What one app serves. `links` has the addresses of "MLflow" and "Prefect", where known."""

    plants: Mapping[str, Plant]
    links: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Visit:
    """One request of a signed-in user to one plant's pages."""

    request: Request
    plant: Plant

    @property
    def site(self) -> Site:
        return site_of(self.request)

    @property
    def session(self) -> Session:
        return self.request.state.session

    @property
    def user(self) -> User:
        return self.session.user

    @cached_property
    def look(self) -> Look:
        """The same for the whole request, even if a run writes meanwhile."""
        return self.plant.look()

    @property
    def view(self) -> PlantView:
        return self.look.view

    @property
    def assessment(self) -> Assessment:
        return self.look.assessment

    def product(self, name: str) -> ProductView:
        """The cement that is asked for, by any of its names."""
        called, known = self.view.stored.store.present_name(name), self.view.products
        for product in known:
            if product.name == called:
                return product
        raise InputError(f'There is no cement "{name}". {suggest(name, [p.name for p in known])}')

    def url(self, path: str = "", /, **query: Any) -> str:
        """The address of one of this plant's pages, as in `url("cement", product=name)`."""
        return plant_url(self.plant, path, **query)

    def page(self, template: str, /, status: int = 200, **context: Any) -> HTMLResponse:
        """A template filled in. One that extends `app.html` needs a `title`."""
        own = {"visit": self, "url": self.url, "day": lambda d: wording.day(d, self.view.as_of)}
        return render(self.request, template, status, **own | context)


def plant_url(plant: Plant, path: str = "", /, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"/plants/{quote(plant.slug)}/{path}" + (f"?{given}" if given else "")


def site_of(request: Request) -> Site:
    return request.app.state.site


def plant_router() -> APIRouter:
    """A screen's router, whose paths follow the plant's own."""
    return APIRouter(prefix=PLANT_PATH, include_in_schema=False)


def any_visit(request: Request, plant: str) -> Visit:
    """A visit to a plant that need not be set up yet."""
    if (found := site_of(request).plants.get(plant)) is None:
        raise HTTPException(404, f'This app serves no plant "{plant}".')
    return Visit(request, found)


def set_up_visit(visit: AnyVisiting) -> Visit:
    """An empty folder has no page but its first start."""
    if not visit.plant.is_set_up:
        raise HTTPException(303, headers={"Location": visit.url("start")})
    return visit


AnyVisiting = Annotated[Visit, Depends(any_visit)]
Visiting = Annotated[Visit, Depends(set_up_visit)]
