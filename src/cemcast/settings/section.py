"""What every table of settings has in common."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from cemcast.errors import suggest


def _variable_name(given: str) -> str:
    if not given.isidentifier():  # the message leaves it out, since it may be the secret itself
        raise ValueError(
            'give the name of an environment variable, such as "LIMS_URL", and set that variable '
            "to the address."
        )
    return given


Variable = Annotated[str, AfterValidator(_variable_name)]


class Section(BaseModel):
    """A table of settings that refuses a misspelt name."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        for name in given if isinstance(given, Mapping) else ():
            if name not in cls.model_fields:
                raise ValueError(f'"{name}" is not a setting. {suggest(name, cls.model_fields)}')
        return given
