"""What the header of a lab experiment's column means, and how it is shown.

The words are those of `synonyms.toml`. This module only says how they combine.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

from cemcast.records.parsing.vocabulary import spellings

# <x> is any spelling of x in the vocabulary's [studies] table, and <t.x> of x in its table [t].
# Every other meaning in [studies] is its own pattern.
_PATTERNS = {
    "cement": "<cement>|<binder>",
    "addition": "(<ground> )*<columns.slag>|<columns.fly_ash>|<columns.pozzolan>|<addition>",
    "ratio": "<ratio_of> ?(to )?<ratio_to>( ?ratio)?",
    "age": "<columns.age>|^<elapsed>$|^<clock> <clock_unit>$|^<curing_time>",
    "label": r"(unnamed|column)?( ?\d+)?|(<numbered> ?)?(<words.number>|<identifier>)?"
    "|<serial> no|.* id|<grouping>",
}


def normalise(header: str) -> str:
    """Put a header in lower case, with single spaces in place of its punctuation.

    >>> normalise("Fly_Ash (kg/m3)"), normalise("WaterBinder")
    ('fly ash kg m3', 'water binder')
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", header)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def means(header: str, meaning: str) -> bool:
    """Tell whether the whole header has this meaning.

    >>> means("Mix No.", "label"), means("Mix temperature", "label")
    (True, False)
    """
    return bool(_pattern(meaning).fullmatch(normalise(header)))


def mentions(header: str, meaning: str) -> bool:
    """Tell whether some of the header's words have this meaning.

    >>> mentions("Curing age, d", "age"), mentions("Dosage", "age")
    (True, False)
    """
    return bool(_among_words(meaning).search(normalise(header)))


def headed_as(meaning: str, headers: Iterable[str]) -> list[str]:
    """Find the headers that name this quantity and nothing else, whatever their units.

    >>> headed_as("water", ["Water (kg/m3)", "water_reducer", "w/c"])
    ['Water (kg/m3)']
    """
    return [header for header in headers if means(_without_units(header), meaning)]


def short(header: str) -> str:
    """Cut off the long remark in brackets that some headers have."""
    return (header.split("(")[0] if len(header) > 30 else header).strip() or header


def short_names(headers: Iterable[str], shorten: Callable[[str], str] = short) -> dict[str, str]:
    """Give each header its short name, unless two would then share one."""
    names = {header: shorten(header) for header in headers}
    return names if len(set(names.values())) == len(names) else {h: h for h in names}


def _without_units(header: str) -> str:
    return _among_words("amount").sub(" ", normalise(re.split(r"[(\[,]", header)[0]))


@cache
def _pattern(meaning: str) -> re.Pattern[str]:
    def any_spelling(name: re.Match[str]) -> str:
        entries = spellings(name["table"] or "studies", name["meaning"])
        return f"({'|'.join(normalise(entry).replace(' ', ' ?') for entry in entries)})"

    template = _PATTERNS.get(meaning, f"<{meaning}>")
    return re.compile(re.sub(r"<((?P<table>\w+)\.)?(?P<meaning>\w+)>", any_spelling, template))


def _among_words(meaning: str) -> re.Pattern[str]:
    return re.compile(rf"\b({_pattern(meaning).pattern})\b")
