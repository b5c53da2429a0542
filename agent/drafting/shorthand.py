"""How English notes are read: their shorthand, and patterns over the kinds of words in them."""

import re
from difflib import get_close_matches
from functools import cache

from agent.text.phrases import phrases_in, resource
from agent.text.words import straight

_OUTSIDE_GAPS = r"(?![^\[]{0,80}\])"
_WORD = r"(?<![^\s(])(?:w/o?|b/c|&|[A-Za-z][a-z]*)(?=[,.!?;)]*(?:\s|$))"


def _names(kind: str) -> list[str]:
    return [names.split()[0] for names in phrases_in("en")["values"][kind]]


@cache
def form(template: str) -> re.Pattern[str]:
    """A pattern in which the kinds of words from the notes' phrase book stand by name."""
    weekday, month = "|".join(_names("weekdays")), "|".join(_names("months"))
    moment = (
        rf"(?:(?:{weekday})s?|{month}|{'|'.join(phrases_in('en')['values']['relative'].values())}"
        r"|\d[\d:.-]*(?:[ap]m|st|nd|rd|th)?|[ap]m|(?:morning|afternoon|evening|night)s?|next|the|at|on|or)"
    )
    kinds = resource("phrases", "notes")["kinds"] | {
        "MOMENT": rf"{moment}(?: {moment}){{0,7}}",
        "WEEKDAY": weekday,
        "MONTH": month,
    }
    while name := re.search("|".join(kinds), template):
        template = template.replace(name[0], f"(?:{kinds[name[0]]})")
    return re.compile(template, re.I)


def spelt_out(notes: str) -> str:
    """English shorthand in full. Gaps stay as they are."""
    tables = resource("phrases", "notes")
    days = [*_names("weekdays"), "tomorrow", "yesterday", "tonight", "february", "september"]

    def full(match: re.Match[str]) -> str:
        typed = match[0]
        if typed.lower() in tables["shorthand"] and typed != "U":
            return str(tables["shorthand"][typed.lower()])
        if len(typed) > 5 and not form("WEEKDAYs?|MONTH|thirsty|midday|sundry").fullmatch(typed):
            alike = [day for day in days if day[0] == typed[0].lower() and day != typed.lower()]
            typed = next(iter(get_close_matches(typed.lower(), alike, 1, 0.82)), typed)
        is_name = form("WEEKDAYs?|(?!may|march)MONTH").fullmatch(typed)
        return typed.title() if is_name else typed

    notes = re.sub(_WORD + _OUTSIDE_GAPS, full, re.sub(r"\bi(?=')", "I", straight(notes)))
    for place, spelt in tables["shorthand_in_place"].items():
        notes = re.sub(f"(?:{place}){_OUTSIDE_GAPS}", spelt, notes, flags=re.I | re.M)
    return notes
