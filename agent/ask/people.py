"""Whom the person means by a name. Only people they have written to count without a question."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent.ask.vocabulary import keys, listed
from agent.text.values import values_in
from connectors.mail.message import Address

_WORD = re.compile(r"[^\s,;:<>()\"“”„]+@[\w.-]*\w|[^\W\d_]+(?:['-][^\W\d_]+)*")
_AND = re.compile(r"(?:,? (?:and|und|&)|,) ", re.I)
_LONGEST_NAME = 4
_SHORTEST_STEM = 3


class Mention(NamedTuple):
    start: int
    end: int
    names: list[str]


class People:
    def __init__(self, addresses: Iterable[Address]) -> None:
        self._people = [(one, set(keys(one.name or one.address.partition("@")[0]))) for one in addresses]

    def called(self, name: str) -> list[Address]:
        wanted = _name_keys(name)
        return [one for one, known in self._people if wanted and wanted <= known]

    def like(self, name: str) -> list[Address]:
        """Those who share a part of the name, or have it in their address."""
        wanted = [key for key in _name_keys(name) if len(key) >= _SHORTEST_STEM]
        return [
            one
            for one, known in self._people
            if any(other.startswith(key) for other in (*known, *keys(one.address)) for key in wanted)
        ]

    def mentions(self, text: str, *, strangers: bool) -> Iterator[Mention]:
        """Each place where a name or a list of names may stand, from left to right."""
        after = 0
        for word in _WORD.finditer(text):
            if word.start() < after or not (end := self._name_at(text, word.start(), strangers)):
                continue
            names = [text[word.start() : end]]
            while (joint := _AND.match(text, end)) and (more := self._next_in_list(text, joint)):
                names.append(text[joint.end() : more])
                end = more
            after = 0 if strangers else end
            yield Mention(word.start(), end, names)

    def _next_in_list(self, text: str, joint: re.Match[str]) -> int:
        """After a bare comma the message may begin: "tell Ben, Olga is ill"."""
        end = self._name_at(text, joint.end(), text[joint.end() : joint.end() + 1].isupper())
        goes_on = end and (following := _AND.match(text, end)) and self._next_in_list(text, following)
        return end if joint[0] != ", " or goes_on else 0

    def _name_at(self, text: str, start: int, strangers: bool) -> int:
        """Where the name that begins here ends, or 0."""
        words = _adjacent_words(text, start)
        if words and "@" in words[0][0]:
            return words[0].end()
        leads = listed("titles") | (listed("articles") if strangers else frozenset())
        while words and words[0][0].lower() in leads:
            del words[0]
        if not words or not _may_be_a_name(words[0][0]):
            return 0
        first = words[0].start()
        if not strangers and (words[0][0].endswith("'s") or not self.called(words[0][0])):
            return 0
        last = 0
        for word in words[1:_LONGEST_NAME]:
            if not _may_be_a_name(word[0]):
                break
            if not self.called(text[first : word.end()]) and not (last == 0 and _is_surname(text, word)):
                break
            last += 1
        return words[last].end()


def _adjacent_words(text: str, start: int) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    while len(words) < _LONGEST_NAME + 2 and (word := _WORD.match(text, start)):
        words.append(word)
        gap = ". " if word[0].lower() in listed("titles") and text.startswith(". ", word.end()) else " "
        if not text.startswith(gap, word.end()):
            break
        start = word.end() + len(gap)
    return words


def _may_be_a_name(word: str) -> bool:
    is_a_day = any(value.kind == "date" and "day" in word for value in values_in(word, "en"))
    return word.lower() not in listed("small") and not is_a_day and "@" not in word


def _is_surname(text: str, word: re.Match[str]) -> bool:
    """ "Ben Smith" is not the Ben Carter whom the person knows, but in "tell Ben Olga is ill" he is."""
    following = text[word.end() :].split(maxsplit=1)[:1]
    ends_here = not following or following[0][0] in ",:" or following[0].lower() in listed("clause_starts")
    return word[0].istitle() and not word[0].endswith("'s") and ends_here


def _name_keys(name: str) -> set[str]:
    idle = listed("titles") | listed("articles")
    return set(keys(" ".join(word for word in name.split() if word.lower().rstrip(".") not in idle)))
