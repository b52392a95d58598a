"""The shapes of the HTTP interface's answers, for its OpenAPI schema. Tests hold them to it."""

import datetime
from datetime import date

from pydantic import BaseModel, ConfigDict, Field

from cemcast.advice.result import Basis
from cemcast.plant.concerns.concern import Level, Topic, Verdict


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the remedy.")


class Sample(BaseModel):
    """A sample, with a further field for each of the plant's analyses and strengths."""

    model_config = ConfigDict(extra="allow")

    sampled_at: date
    sample_id: str
    product: str


class Forecast(Sample):
    """Strengths are in MPa. An earlier strength that is still to come adds `forecast_<n>d`,
    `lower_<n>d`, `upper_<n>d` and `risk_<n>d`."""

    stage: int = Field(description="The age in days of the latest result that was used.")
    forecast: float
    lower: float = Field(description="With `upper`, the 90% range.")
    upper: float
    risk: float | None = Field(description="The chance of ending outside the action band.")
    model_version: int
    mill: str | None
    outside: str | None = Field(description="What lies beyond the model's experience.")
    provisional: bool = Field(description="Whether the model is borrowed from another cement.")


class SetPoint(BaseModel):
    product: str
    mill: str | None
    lever: str
    now: float
    advised: float
    expected: float = Field(description="MPa at the advised set points.")
    lower: float
    upper: float
    saving: float | None = Field(description="Money for a tonne of cement.")
    co2_saving: float | None = Field(description="kg for a tonne of cement.")
    basis: Basis


class Concern(BaseModel):
    id: str
    level: Level
    kind: Topic
    product: str | None
    mill: str | None
    text: str
    since: date | None
    acknowledged: bool


class Alert(BaseModel):
    since: date
    detail: str


class Decision(BaseModel):
    date: datetime.date
    event: str
    version: int | None
    detail: str


class Product(BaseModel):
    product: str
    state: str
    samples: int
    labelled: int
    results_needed: int
    last_sample: date
    model: str
    champion: int | None
    versions: int
    decisions: list[Decision]
    alerts: list[Alert]
    awaiting_approval: int | None


class Status(BaseModel):
    as_of: date
    last_run: date | None
    verdict: Verdict
    concerns: list[Concern]
    alerts: list[Alert]
    products: list[Product]
