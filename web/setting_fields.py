"""A setting as the fields of a form. Each form also sends back the value that it showed."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue, TypeAdapter, ValidationError

from cemcast.errors import InputError
from cemcast.records.columns import strength
from cemcast.records.parsing.set_points import typed_value
from cemcast.settings.editing import name_of
from cemcast.web.forms import Form, typed_number

SHOWN = "shown"  # the name of the hidden fields
_SENT = TypeAdapter(tuple[tuple[str, ...], JsonValue])

type Kind = Literal["number", "pair", "text", "names", "flag", "removal"]
_KINDS: dict[str, Kind] = {  # by a setting's name. Any other is a number.
    **dict.fromkeys(["band", "range"], "pair"),
    **dict.fromkeys(["standard", "sample_type", "like"], "text"),
    **dict.fromkeys(["reference", "approve_promotions"], "flag"),
    "aliases": "names",
}


@dataclass(frozen=True)
class Field:
    """A setting with the value that the file has, or had when the form was shown."""

    place: tuple[str, ...]
    value: Any

    @classmethod
    def sent(cls, text: Any) -> Field:
        try:
            return cls(*_SENT.validate_json(text))
        except ValidationError:
            raise InputError("This form is damaged. Open its page again.") from None

    @property
    def hidden(self) -> str:
        return json.dumps([self.place, self.value])

    @property
    def kind(self) -> Kind:
        if self.place[2:-1] == ("levers",):  # a whole lever
            return "removal"
        return _KINDS.get("".join(self.place[-1:]), "number")

    @property
    def texts(self) -> dict[str, str]:
        """What each of its inputs shows, by that input's name."""
        name, values = name_of(self.place), self.value if isinstance(self.value, list) else []
        match self.kind:
            case "pair":
                return {f"{name}:{n}": _text(v) for n, v in enumerate([*values, None, None][:2])}
            case "names":
                return {name: "; ".join(map(str, values))}
            case "flag":
                return {name: "yes" if self.value else ""}
            case "removal":
                return {name: ""}
        return {name: _text(self.value)}

    def is_changed_in(self, form: Form) -> bool:
        return any(form.text(name) != text.strip() for name, text in self.texts.items())

    def typed_in(self, form: Form) -> Any:
        """The value that was typed, as the file would hold it. Blank fields give None."""
        texts, name = [form.text(name) for name in self.texts], name_of(self.place[2:])
        if not any(texts) or self.kind == "removal":
            return None
        match self.kind:
            case "text":
                return texts[0]
            case "names":
                return [own.strip() for own in texts[0].split(";") if own.strip()]
            case "flag":
                return True
            case "pair" if not all(texts):
                raise InputError(f"{name}: give both ends, or neither.")
            case "pair":
                return [self._number(text, name) for text in texts]
        return self._number(texts[0], name)

    def _number(self, text: str, name: str) -> float | None:
        """A strength or an input is read as the lab's are. 400,000 tonnes must not become 400."""
        match self.place[2:]:
            case ("target" | "floor" | "band",):
                number = typed_value(text, strength(28), f'{name}: "{text}"')
            case ("spec", age, _) if age.isdecimal():
                number = typed_value(text, strength(int(age)), f'{name}: "{text}"')
            case ("levers", column, "range"):
                number = typed_value(text, column.casefold(), f'{name}: "{text}"')
            case ("tonnes_per_year",) if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
                raise InputError(f'{name}: write "{text}" with no mark between thousands.')
            case _:
                number = typed_number(re.sub(r"\s(?=\d{3}\b)", "", text), name) or 0.0
        return int(number) if number.is_integer() and not re.search("[.,]", text) else number


def fields_in(form: Form) -> list[Field]:
    """The settings that a form showed."""
    return [Field.sent(text) for text in form.data.getlist(SHOWN)]


def _text(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
