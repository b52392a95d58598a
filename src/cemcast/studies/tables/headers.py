"""What the header of a lab experiment's column means, and how it is shown.

The words are those of `synonyms.toml`. This module only says how they combine.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

from cemcast.records.parsing.vocabulary import spellings, tokens

# <x> is any spelling of x in the vocabulary's [studies] table, and <t.x> of x in its table [t].
# Every other meaning in [studies] is its own pattern.
_ADDITION = "<columns.slag>|<columns.fly_ash>|<columns.pozzolan>|<addition>"
_MASS_UNIT = "<units.kg/m3>|<units.%>"
_PATTERNS = {
    "water": "<water>|<vague.water>",
    "cement": "<cement>|<vague.material>|<binder>",
    "addition": f"(<of_addition> )*({_ADDITION})( <of_addition>)*",
    "ratio": "<ratio_of> ?(to )?<ratio_to>( ?ratio)?|<other_ratio>",
    "paste_density": "<paste_density>|<columns.density>",
    "amount": f"{_MASS_UNIT}|<words.dose>|<amount>",
    "age": "<columns.age>|^(<elapsed>|<vague.day>)$|^<clock> (<words.days>|<units.h>)$"
    "|^<curing_time>",
    "at_an_age": r"\d+ (<words.days>|<units.h>)",
    "label": r"unnamed( \d+)?|<serial> no|.* id|<grouping>"
    "|((<numbered>|<vague.specimen>|<columns.sample_id>) ?)?"
    "(<words.number>|<identifier>)?",
    "count": "(<words.number> )?(of )?<counted>",
    "result": "<result>|<scatter>|<porosity>|<words.strength>|<units.MPa>|<units.psi>",
    "ingredient": "<ingredient>|<aggregate>|<vague.material>",
    "chosen": f"<vague.material>|<binder>|<vague.water>|{_ADDITION}|<aggregate>|<condition>"
    "|<words.dose>",
}


@cache
def normalise(header: str) -> str:
    """Cut a header into the plant reader's words and numbers, with single spaces between them.

    >>> normalise("Fly_Ash (kg/m³)"), normalise("WaterBinder")
    ('fly ash kg m 3', 'water binder')
    """
    return " ".join(tokens(header))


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


def stem(header: str) -> str:
    """Drop a header's digits, so that one test at two ages has one stem."""
    return re.sub(r"[\d ]+", "", normalise(header))


def short(header: str) -> str:
    """Cut off the long remark in brackets that some headers have."""
    return (header.split("(")[0] if len(header) > 30 else header).strip() or header


def short_names(headers: Iterable[str], shorten: Callable[[str], str] = short) -> dict[str, str]:
    """Give each header its short name, unless two would then share one."""
    names = {header: shorten(header) for header in headers}
    return names if len(set(names.values())) == len(names) else {h: h for h in names}


def _without_units(header: str) -> str:
    return _among_words("amount").sub(" ", normalise(re.split(r"[(\[,（]", header)[0]))


@cache
def _pattern(meaning: str) -> re.Pattern[str]:
    def any_spelling(name: re.Match[str]) -> str:
        entries = spellings(name["table"] or "studies", name["meaning"])
        longest_first = sorted(map(normalise, entries), key=len, reverse=True)
        return f"({'|'.join(entry.replace(' ', ' ?') for entry in longest_first)})"

    template = _PATTERNS.get(meaning, f"<{meaning}>")
    return re.compile(re.sub(r"<((?P<table>\w+)\.)?(?P<meaning>[\w/%]+)>", any_spelling, template))


@cache
def _among_words(meaning: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)({_pattern(meaning).pattern})(?!\S)")
