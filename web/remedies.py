"""The domain's remedies name commands and settings. The app's pages name its own screens instead.

They are reworded as they are shown, since many were stored by a run that knew of no app. Every
text that a template prints passes through here, but for a person's own, which is marked `| e`.
"""

import re

from cemcast.records.labels import label
from cemcast.wording import capital

# The longest beginning that fits a command gives its words.
_COMMANDS = {
    "run": "“Run now” on Today",
    "run FILE": "“Upload an export” on Today",
    "retrain": "“Run now” on Today",
    "status": "the Models screen",
    "approve": "the Models screen",
    "rollback": "the Models screen",
    "records": "the Lab values screen",
    "accept": "the Lab values screen",
    "read": "the Lab values screen",
    "log": "the Journal screen",
    "report": "the Reports screen",
    "report uniformity": "the uniformity report",
}
_FIELDS = {
    "from": "From",
    "to": "To",
    "date": "First day",
    "until": "Last day",
    "product": "Cement",
    "mill": "Mill",
    "set": "Set point",
    "kind": "Kind",
    "sample": "Sample",
    "result": "Result",
    "undo": "Undo",
}
_PHRASES = {
    r"once you run `cemcast approve`": "once it is approved on the Models screen",
    r"Or use `cemcast accept \S+`, with .*? is new\.": "Or say which on the Lab values screen.",
    r"`cemcast status` describes": "Today describes",
    r"To try an old export, run it in .*": "Upload the lab's latest export to get forecasts.",
    r", as in --set \S+?(?=\.( |$))": "",
    r"adding (levers\..*?) under this cement in cemcast\.toml": r"\1. Add it in Settings",
    r"(?<=[Ss]et )band or spec\b": "a band or a limit",
    r"(?<=Set )spec or floor\b": "a limit or a floor",
    r"under spec in cemcast\.toml": "in Settings",
    r"(?<=enter )tonnes_per_year\b": "the tonnes a year",
    r"(?<=each lever's )co2\b": "CO₂",
    r"(?<=correct )sample_type\b": "the sample type",
    r"^cemcast\.toml, (products\.|(?=.*, levers\.))": "",
    r"^cemcast\.toml says\b": "The settings say",
}
_LEVER = re.compile(r"levers\.(\w+) = \{ range = \[(\S+), (\S+)\], step = (\S+) \}")
_TECHNICAL = re.compile(r"cemcast\.toml|`|--[a-z]|\[source")
_SENTENCE_END = re.compile(r"(?<=[.?])(\s+)(?=[A-Z`])")
_OF_SOURCE = re.compile(r"\[source|\bquery in\b")  # how a source is read, which no screen changes
_IN_LISTS = re.compile(r"\[source\.columns\]|\b(date_format|decimal|encoding) =")
_ORDER = re.compile(r"(Name|Set|Under|In|For|Correct the query)\b")


def in_the_app(text: str, has_lists: bool = False) -> str:
    """A text for someone with no terminal. First start `has_lists` for how a file is read.

    >>> in_the_app("There is no model yet. `cemcast retrain` trains one.")
    'There is no model yet. “Run now” on Today trains one.'
    """
    if not _TECHNICAL.search(text):
        return text
    for phrase, words in _PHRASES.items():
        text = re.sub(phrase, words, text)
    text = _LEVER.sub(lambda m: f"{label(m[1])} from {m[2]} to {m[3]} in steps of {m[4]}", text)
    return "".join(_sentence(part, has_lists) for part in _SENTENCE_END.split(text))


def _sentence(text: str, has_lists: bool) -> str:
    if _OF_SOURCE.search(text):
        if not _ORDER.match(text):
            return text
        if has_lists and _IN_LISTS.search(text):
            return "Choose it from the lists on this page."
        return f"If this is the right file, pass this on to whoever looks after cemcast: {text}"
    said = re.sub(r"(with )?`cemcast ([^`]*)`", _screen, text)
    said = re.sub(r"(?<![\w-])--([a-z]+)\b", _field, said)
    said = re.sub(r"`(range|effect|target|band)`", r"\1", said)
    said = said.replace(" in cemcast.toml", " in Settings") if "only in" not in said else said
    return capital(said) if text.startswith("`") else said


def _screen(found: re.Match[str]) -> str:
    known = [command for command in _COMMANDS if f"{found[2]} ".startswith(f"{command} ")]
    if not known:
        return found[0]
    words = _COMMANDS[max(known, key=len)]
    return f"on {words}" if found[1] and words.endswith("screen") else (found[1] or "") + words


def _field(found: re.Match[str]) -> str:
    return f"“{_FIELDS[found[1]]}”" if found[1] in _FIELDS else found[0]
