"""What a lab's header means. One that has any unknown word stays unrecognised."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cemcast.records.columns import CATEGORIES, IDENTITY, strength
from cemcast.records.parsing.vocabulary import Word, spellings, words
from cemcast.records.quantities import STRENGTH, quantity_of

LONG_FORM = ["test", "result", "unit", "age", "tested_at", "replicate"]
FLEXURAL = "flexural_"  # recognised only so that it is never taken for compressive strength
TIME_OF_DAY = "sampled_time"  # becomes part of sampled_at
BY_XRD = {"c3s": "alite", "c2s": "belite", "c3a": "aluminate", "c4af": "ferrite"}
BY_XRD |= {"cao": "free_lime", "mgo": "periclase"}

_STANDARD = re.compile(
    r"(?<![^\W\d_])(?:(?:din|ts|nf|bs|une|np)[ _]?)?"
    r"(?:en|iram|iso|nbr|is|gb/?t?|гост|gost|ntc|astm[ _]?c?|c(?=109))[ _-]?\d{3,5}"
    r"(?:m\b)?(?:[-.]\d(?!\d|\s*[dj]\b)|\W*part\W*\d+)?(?:[:-](?:19|20)\d\d)?",
    re.IGNORECASE,
)
_PERCENTILE = re.compile(  # d50, x50, Dv(50), D(v,0.5)
    r"(?<![^\W_])(?:d[vx]?|x)[ _(]*(?:v, ?)?(?:0[.,]([159])0?|([159])0)(?!\d)", re.IGNORECASE
)
_CELSIUS = re.compile(r"(?<![\d])(?<!\d )(?:[°º] ?[CС]\b|℃)|(?<=[(\[_])[Cc](?=[)\]]?$)")
SPECIMEN_MARKS = (list("123456"), list("abcdef"), ["i", "ii", "iii", "iv", "v", "vi"])
_SPECIMEN = "|".join(map(re.escape, spellings("vague", "specimen")))
_NUMBERED = re.compile(
    rf"(?:(?<![^\W\d_])(?:{_SPECIMEN})[\s_.#]*(?:n[or°º]\.?\s*)?|[\s_.#(\[/-]+"
    r"|(?<=\d)(?=[a-c])|(?<=[^\W\d_])(?=\d$))"
    r"(?P<mark>[1-6a-f]|i{1,3}|iv|vi?)(?![^\W_])[)\]]?",
    re.IGNORECASE,
)
_SPELT_AGES = {"one": 1, "two": 2, "three": 3, "seven": 7, "三": 3, "七": 7, "二十八": 28}
_SPELT_AGE = re.compile(rf"(?<![a-z-])(?<!twenty )({'|'.join(_SPELT_AGES)})(?=\W?day|天)", re.I)
USUAL_AGES = {1, 2, 3, 4, 5, 7, 14, 21, 27, 28, 29, 56, 91, 180, 360, 365}  # R90 may be either
_USUAL_SIEVES = {25, 32, 38, 40, 45, 53, 63, 75, 80, 200, 212}
_MESHES = {100: 150, 170: 90, 200: 75, 325: 45, 400: 38, 450: 32}
_PADDING = {"age", "result", "test", "product"}  # as in "Cement strength, test result at age 7 d"
_HINTS = {
    "days": ["sampled_at", "age"],
    "time": ["sampled_at", TIME_OF_DAY],
    "fineness": ["blaine"],
}
_COMPANIONS = {
    "sample_id": {"number"},
    "mill": {"number"},
    "blaine": {"fineness", "number"},
    "initial_set": {"setting", "time"},
    "final_set": {"setting", "time"},
    "sampled_at": {"time"},
    "d50": {"micron", "size"},
    "rr_position": {"micron", "size"},
    "rr_slope": {"size"},
    "grinding_aid": {"dose"},
    "tonnes": {"days"},  # "t"
    "age": {"days"},
}


@dataclass(frozen=True)
class Meaning:
    """Our column for a header. Of two headers for one column, the lower rank is the surer."""

    column: str
    rank: int = 0


def is_ours(name: str) -> bool:
    """Whether a name is one of the columns that cemcast knows."""
    return name in (*IDENTITY, *CATEGORIES, *LONG_FORM, TIME_OF_DAY) or bool(quantity_of(name))


def unit_in(header: str) -> str | None:
    """The unit that a header states. In "24 h (psi)", the hours are an age."""
    units = [word.meaning for word in _words(header) if word.table == "units"]
    return next((unit for unit in units if unit != "h"), units[0] if units else None)


def bare_number(header: str) -> float:
    """The number in a header such as "7 d", whose test only the header above names; or 0."""
    found = _words(header)
    rest = {word.meaning for word in found if word.table not in ("units", None)}
    numbers = [_number(word) for word in found if word.table is None]
    return numbers[0] if len(numbers) == 1 and rest <= {"days", "g", "filler"} else 0


def hinted(header: str) -> list[str]:
    """The columns that a vague header, such as "Day" or "Fineness", may be if its cells agree."""
    if vague_kinds(header) == {"hour"}:  # and not "Hours", which is a duration
        return [TIME_OF_DAY]
    if vague_kinds(header) - {"of_code"} == {"code"}:
        return ["product"]
    said = [word.meaning for word in _words(header) if word.meaning != "h:mm"]
    return _HINTS.get(" ".join(said), [])


def vague_kinds(header: str) -> set[str]:
    """The kinds under [vague] of a header's words, and "" for any other word."""
    return {word.meaning if word.table else "" for word in words(header[:200], "vague")}


def specimen_number(text: str) -> int:
    """Which specimen a cell such as "2", "B" or "Cube II" names; or 0."""
    found = words(text[:200], "vague")
    mark = " ".join(w.meaning for w in found if w.meaning not in ("specimen", "of_code"))
    return next((marks.index(mark) + 1 for marks in SPECIMEN_MARKS if mark in marks), 0)


def as_specimen(header: str) -> dict[str, str]:
    """Each way in which a header may number a specimen: what is left of it, and the mark."""
    return {
        f"{header[: match.start()]} {header[match.end() :]}".strip(): match["mark"].lower()
        for match in _NUMBERED.finditer(header)
    }


def names_strength(header: str) -> bool:
    """Whether a header speaks of compressive strength, and leaves the age open."""
    said = {word.meaning for word in _words(header)}
    aged = recognise(f"28 d {header}")
    is_stated = said & {"strength", "compressive", *STRENGTH} and "days" not in said
    return bool(is_stated and aged and aged.column == strength(28) and not recognise(header))


def is_mean(header: str) -> bool:
    """Whether a header is no more than "Mean" or "Average"."""
    return any(word.meaning == "summary" for word in words(header[:200], "cells")) and all(
        word.meaning == "filler" for word in _words(header)
    )


def is_heading(text: str) -> bool:
    """Whether a cell could be the lower part of a header: a unit, an age, a name of a test."""
    return any(word.table for word in _words(text))


@lru_cache(maxsize=4096)
def recognise(header: str) -> Meaning | None:
    """The column that a header stands for.

    >>> recognise("Druckfestigkeit 28 Tage [N/mm²]").column, recognise("R28/R7")
    ('strength_28d', None)
    """
    if is_ours(header) and header not in ("alite", "belite", "aluminate", "ferrite"):
        return Meaning(header, -1)
    if size := _particle_size(header):
        return Meaning(size)
    found = _words(header)
    named = [word for word in found if word.table == "columns"]
    kinds = {word.meaning for word in found if word.table == "words"} - {"filler"}
    units = {word.meaning for word in found if word.table == "units"}
    numbers = {_number(word) for word in found if word.table is None}
    if numbers or any(quantity_of(word.meaning) for word in named):
        named = [word for word in named if word.meaning not in _PADDING]
    if not numbers:
        return _named(named, kinds, units)
    if len(numbers) > 1 or 0 in numbers or named:
        return None
    if re.search(r"\d.*[\s_#(-]\d\)?$", header) and sum(not w.table for w in found) > 1:
        return None  # "2 d 2" is the second specimen
    number = numbers.pop()
    hashed = bool(re.search(r"[#№]", header))
    column = _strength(number, kinds, units)
    if not column and not re.search(r"<|≤|^[-−]", header):  # these mean "passing"
        column = _residue(number, kinds, units, hashed)
    return Meaning(column) if column else None


def _particle_size(header: str) -> str | None:
    match = _PERCENTILE.search(header)
    rest = {word.meaning for word in _words(header.replace(match[0], " "))} if match else {""}
    return f"d{match[1] or match[2]}0" if match and rest <= {"micron", "size", "d50"} else None


def _words(header: str) -> list[Word]:
    # A Russian sieve "008" is 0.08 mm, and "Nº" is "No".
    text = re.sub(
        r"(?:(?<![\w.,])|(?<=R)(?=00))0(0\d\d?|2)(?![.,]?\d|\s*[^\W\d])", r"0.\1", header[:200]
    )
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|±\s*\d+", " ", text)
    text = _SPELT_AGE.sub(lambda age: f" {_SPELT_AGES[age[1].lower()]} ", text)
    text = _STANDARD.sub(" ", re.sub(r"\b[Nn]\s?\.?[°º]", " no ", text))
    text = _CELSIUS.sub(" celsius ", text.replace("№", " no "))
    return words(text, "columns", "units", "words")


def _number(word: Word) -> float:
    """A word's value, or 0 if it is no number."""
    return float(word.meaning.replace(",", ".")) if word.meaning[0].isdecimal() else 0


def _named(named: list[Word], kinds: set[str], units: set[str]) -> Meaning | None:
    columns = {word.meaning for word in named}
    if not named and kinds == {"fineness"} and units & {"m2/kg", "cm2/g"}:
        return Meaning("blaine")
    if len(columns) != 1:
        return None
    column = columns.pop()
    quantity = quantity_of(column)
    if "xrd" in kinds and quantity:
        column, kinds = BY_XRD.get(column, column), kinds - {"xrd"}
    if column in (TIME_OF_DAY, "age"):
        units = units - {"h", "h:mm"}
    if kinds - _COMPANIONS.get(column, set()) or units - set(quantity.units if quantity else ()):
        return None
    # "Sample no." is surer than "Sample", which may describe it.
    return Meaning(column, 0 if "number" in kinds else min(word.rank for word in named))


def _strength(number: float, kinds: set[str], units: set[str]) -> str | None:
    age = number / 24 if "h" in units else number
    if age % 1 or age > 3650 or units - {"h", *STRENGTH}:
        return None
    if kinds - {"strength", "compressive", "flexural", "r", "days", "g"}:
        return None
    if {"days", "g"} <= kinds:  # the specimen's mass
        return None
    if "flexural" in kinds:
        return None if "compressive" in kinds else f"{FLEXURAL}{age:.0f}d"
    stated = kinds - {"r", "g"} or units
    return strength(int(age)) if stated or (kinds and age in USUAL_AGES) else None


def _residue(number: float, kinds: set[str], units: set[str], hashed: bool) -> str | None:
    if kinds - {"residue", "r", "g", "micron", "mesh", "fineness", "number"} or units - {"%", "mm"}:
        return None
    if number < 1:
        size = round(number * 1000)
    elif "micron" in kinds:
        size = int(number)
    elif hashed or number == 325 or "number" in kinds or ("mesh" in kinds and number >= 100):
        return f"residue_{_MESHES[int(number)]}" if number in _MESHES else None
    else:
        stated = "residue" in kinds or ("r" in kinds and number in {*_USUAL_SIEVES, 90} and units)
        size = int(number) if stated or (kinds and number in _USUAL_SIEVES) else 0
    return f"residue_{size}" if 10 <= size <= 1000 and (kinds or units) else None
