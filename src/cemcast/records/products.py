"""Product names: one spelling for each, and what a name says about its cement."""

import re
import unicodedata
from dataclasses import dataclass, replace

import pandas as pd

from cemcast.settings import LOOKALIKES, product_key

_KINDS = {  # Roman numerals, and what stands in for them on a keyboard
    spelling: kind
    for kind, spellings in {
        "III": "iii lll 111 ш 3",
        "II": "ii ll 11 п 2",
        "IV": "iv lv 1v 4",
        "VI": "vi 6",
        "I": "i l 1",
        "V": "v 5",
    }.items()
    for spelling in spellings.split()
}
_GAP = r"[\W_]*"
_STRENGTH = r"(?P<strength>[345]2)"
_KIND = rf"(?P<kind>{'|'.join(_KINDS)})(?=[abc]|sr|[345]2\W?5|[\W_]|$)"
_CEM = re.compile(rf"(?<![^\W\d_])cem(?:{_GAP}{_KIND}|(?![^\W\d_]))")
_BARE_TYPE = re.compile(r"(?:^|цem\s*|\s)(?P<kind>i{1,3}|iv|v)(?![^\W\d_])")
_LEVEL = re.compile(
    rf"{_GAP}(?P<level>[abc])(?P<constituents>(?:{_GAP}(?!sr|lh)[sdpqvwtlm])*)(?![^\W\d_]{{3}})"
)
_CLASS = re.compile(rf"(?<!\d){_STRENGTH}[.,]5(?!\d)")
_CLASS_AFTER_CEM = re.compile(rf"{_STRENGTH}(?:[.,] ?|[ _'·-]?)5(?!\d)")
# The L of LH and the N of NA are no early classes.
_EARLY = re.compile(rf"{_GAP}([nrl])(?=sr|lh|na|hs|la|[\W\d_]|$)")
_EXTRAS = {"SR": re.compile(r"sr(?![^\W\d_])"), "LH": re.compile(r"lh(?![^\W\d_])")}
_OTHERS = {
    "GB 175": r"(?<!\w)p[.·•・ ]?(?:o|i{1,2}|s[.·•・ ]?[ab]?|p|f)\W*[3-6]2[.,]5",
    "IS 269": r"(?<![^\W\d_])opc\W*(?:grade\W*)?[345]3(?!\d)|[345]3\W*(?:grade\W*)?opc",
    "ASTM": r"(?<![^\W\d_])(?:astm|type\W*(?:i{1,3}|iv|v|i[lpst]|gu|he|ms|hs)a?(?![^\W\d_]))",
}


def one_spelling(names: pd.Series) -> pd.Series:
    """Spell each product as it first appears."""
    chosen: dict[str, str] = {}
    spellings = names.unique()
    return names.map({n: chosen.setdefault(product_key(n), n) for n in spellings}).astype("str")


def strength_class(name: str) -> float | None:
    """The strength class in MPa that a name states.

    >>> strength_class("CEM II/A-L 42,5 R"), strength_class("CPN50")
    (42.5, None)
    """
    stated = set(re.findall(r"(?<!\d)([345]2)[.,]5(?!\d)", name))
    return int(stated.pop()) + 0.5 if len(stated) == 1 else None


@dataclass(frozen=True)
class Designation:
    """What a name says in EN 197-1's terms. A part that it leaves out is empty.

    CEM II/B-M (S-T) 42.5 N has the `kind` II, the `level` B, the `constituents` M, S and T, the
    `strength` 42.5 and the `early` class N. `extras` are SR and LH, which have further limits.
    """

    strength: float
    early: str = ""
    kind: str = ""
    level: str = ""
    constituents: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    is_cem: bool = False


def designation(name: str) -> Designation | None:
    """The class and type in a name as a lab types it, or None if it states no single class.

    >>> cement = designation("cem ii/a-ll42,5R (na)")
    >>> cement.kind, cement.level, cement.constituents, cement.strength, cement.early
    ('II', 'A', ('LL',), 42.5, 'R')
    >>> designation("P.O 42.5R").is_cem, designation("CPN50")
    (False, None)
    """
    text = _plain(name)
    cem = _CEM.search(text)
    rest = text[cem.end() :] if cem else text
    classes = list((_CLASS_AFTER_CEM if cem else _CLASS).finditer(rest))
    if len({found["strength"] for found in classes}) != 1:
        return None
    stated = classes[0]
    early = _EARLY.match(rest, stated.end())
    cement = Designation(
        strength=int(stated["strength"]) + 0.5,
        early=early[1].upper() if early else "",
        extras=tuple(mark for mark, pattern in _EXTRAS.items() if pattern.search(rest)),
        is_cem=cem is not None,
    )
    typed = cem or _BARE_TYPE.search(text)
    if not typed or not typed["kind"]:
        return cement
    kind = _KINDS[typed["kind"]]
    level = None if kind == "I" else _LEVEL.match(text, typed.end())
    if level is None:
        return replace(cement, kind=kind)
    constituents = tuple(re.findall("LL|[A-Z]", level["constituents"].upper()))
    return replace(cement, kind=kind, level=level["level"].upper(), constituents=constituents)


def other_standard(name: str) -> str | None:
    """The standard whose way of naming cements a name follows, if that is not EN 197-1.

    >>> other_standard("P·O 42.5R"), other_standard("Type I/II"), other_standard("CPN50")
    ('GB 175', 'ASTM', None)
    """
    text = _plain(name)
    fitting = (standard for standard, pattern in _OTHERS.items() if re.search(pattern, text))
    return None if _CEM.search(text) else next(fitting, None)


def _plain(name: str) -> str:
    """A name in small Latin letters. Russian writes the early classes N, R and L as Н, Б and М."""
    text = unicodedata.normalize("NFKC", name).casefold().replace("\u0307", "")
    early = str.maketrans("нбрм", "nrrl")
    text = re.sub(r"(?<=2[.,]5)\s*[нбрм]", lambda letter: letter[0].translate(early), text)
    return text.translate(LOOKALIKES)
