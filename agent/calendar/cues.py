"""What the words around a time say of it: that it is put forward, ruled out, a deadline or just mentioned."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from itertools import pairwise
from typing import Literal

from agent.text.dates import names_of
from agent.text.letters import fold
from agent.text.phrases import resource
from agent.text.spoken_times import Spoken
from agent.text.time_words import TIME_LANGUAGES, compiled, led_by, words_of

Role = Literal["offered", "named", "ruled out", "deadline", "over"]
Place = tuple[int, int]
_FEW_LETTERS, _FEW_WORDS = 9, 9
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|\n\s*\n|\n(?=\s*[-*•])")
_TURN = r"\b(?:but|so|aber|also|mais|donc|maar|dus|pero|ma|quindi|mas)\b"
_CLAUSE_END = re.compile(rf"[,;:()]| - |\b(?:and|und|et)\b|{_TURN}")
_SMALL_NUMBER = re.compile(r"(?<![\w.,:/-])\d\d?(?:[.:]\d\d)?(?![\w/%-]|[.,]\d| (?:min|hour|hr|people|of))")


def cue(name: str, language: str, then: str = "") -> re.Pattern[str]:
    """Of all languages, where the text does not show its own. See resources/phrases/meetings.toml."""
    book = resource("phrases", "meetings")
    languages = [language] if language in TIME_LANGUAGES else TIME_LANGUAGES
    forms = "|".join(book[one]["cues"][name] for one in languages)
    return compiled(rf"(?<!\w)(?:{forms})(?!\w){then}")


class Surroundings:
    def __init__(self, folded: str, found: list[Spoken], language: str, asks: Sequence[Place]) -> None:
        self._folded, self._found, self._language, self._asks = folded, found, language, asks
        # Each time is blanked out, so that the stops in "Thu., 4 Feb." end no sentence, and so is
        # the "and" in a list of times, which ends no clause.
        letters = list(folded)
        blanks = [(one.start, one.end - (folded[one.end - 1 : one.end + 1] == ". ")) for one in found]
        for one, other in pairwise(found):
            if compiled(rf" (?:{words_of(language)['or']}) ").fullmatch(folded, one.end, other.start):
                blanks.append((one.end + 1, other.start - 1))
        for start, end in blanks:
            letters[start:end] = "_" * (end - start)
        self._masked = "".join(letters)
        self._ends = [end.end() for end in _SENTENCE_END.finditer(self._masked)]

    def sentence(self, place: int) -> Place:
        start = max((end for end in self._ends if end <= place), default=0)
        return start, min((end for end in self._ends if end > place), default=len(self._masked))

    def says(self, name: str, place: Place | None = None) -> bool:
        return self._has(self._masked[slice(*place)] if place else self._masked, name)

    def role(self, one: Spoken, today: date) -> Role:
        if one.day and one.day + timedelta(one.days) <= today:
            return "over"
        start, end = self.sentence(one.start)
        sentence = self._masked[start:end]
        before = _CLAUSE_END.split(self._masked[start : one.start])[-1]
        clause = f"{before}_{_CLAUSE_END.split(self._masked[one.end : end])[0]}"
        if self._follows(before, "deadline") or (not one.at and self._has(before, "latest")):
            return "deadline"
        is_refused = self._has(clause, "no") and not self._has(clause, "not_no")
        if is_refused or self._follows(before, "instead") or self._is_moved(one, start, end):
            return "ruled out"
        proposes = any(self._has(sentence, name) for name in ("frame", "move", "confirm"))
        if self._has(clause, "past") and not self._has(clause, "offer"):
            return "over"
        if (self._has(clause, "known") and not proposes) or self._is_background(one, start, end):
            return "named"
        is_asked = "?" in sentence or any(first < one.end and one.start < last for first, last in self._asks)
        is_bare = len(re.sub(r"[\W_]", "", sentence)) < _FEW_LETTERS and not one.loose
        return "offered" if is_asked or is_bare or self._has(sentence, "offer") else "named"

    def stands_out(self, one: Spoken) -> bool:
        """Where no sentence offers a time outright: "I'm in town on Friday. Shall we meet?\""""
        place = self.sentence(one.start)
        following = self.sentence(place[1])
        is_question = "?" in self._masked[slice(*following)] and not self.says("when", following)
        is_taken_up = is_question and self.says("meeting", following)
        if self.says("known", place) and not self.says("move", place):
            return False
        if self.says("when") and not is_taken_up:
            return False
        return not one.loose or is_taken_up or self.says("meeting", place) or self.says("agree", place)

    def proposes(self, place: Place) -> bool:
        if self.says("frame", place):
            return True
        is_new = self.says("meeting", place) and not self.says("known", place)
        return is_new and (self.says("offer", place) or self.says("when", place))

    def names_a_month(self, place: Place) -> bool:
        months = names_of("months", self._language, False) if self._language in TIME_LANGUAGES else {}
        form = rf"\b(?:in|im|en|an?|em|of|during) (?:{'|'.join(map(fold, months)) or '(?!)'})\b"
        return bool(compiled(form).search(self._masked, *place))

    def takes_up(self, place: Place) -> bool:
        """Whether this is a short question about the time just named."""
        is_short = len(self._masked[slice(*place)].split()) <= _FEW_WORDS
        return is_short and self.says("agree", place)

    def adjusted(self, one: Spoken, minutes: int | None) -> Spoken:
        place = self.sentence(one.start)
        if one.loose and self._narrowed_further(one, place):
            one = replace(one, doubtful=True)
        if not one.at:
            words = words_of(self._language)
            if led_by(self._masked, one.start, rf"(?:{words['after']})(?: (?:{words['the']}))?"):
                return replace(one, day=one.day and one.day + timedelta(1), days=14)  # "after the 10th"
            if not one.until and self.says("evening"):
                return replace(one, at=time(17), until=time(21), usual=time(19))
            return replace(one, usual=time(12, 30)) if self.says("lunch") else one
        if one.until and not one.loose:
            if self.says("move", (place[0], one.start)):
                return replace(one, at=one.until, until=None, doubtful=True)  # "move it from 2 to 4"
            length = (one.until.hour - one.at.hour) * 60 + one.until.minute - one.at.minute
            return replace(one, loose=self.says("any") or bool(minutes and minutes < length))
        is_bare = not re.search(r"\d ?a\.?m|\b0\d[:.h]", self._folded[one.start : one.end])
        hours = [other.at.hour for other in self._found if other.at and place[0] <= other.start <= one.start]
        is_seven = 7 in [*hours, one.at.hour] and self._language == "en" and not self.says("morning")
        is_evening = time(7) <= one.at < time(11) and (is_seven or self.says("evening", place))
        if is_bare and is_evening and not (one.usual or one.until):
            return replace(one, at=one.at.replace(hour=one.at.hour + 12))
        return one

    def _narrowed_further(self, one: Spoken, place: Place) -> bool:
        """By words that were not understood: a stray number, "same time", "before we open"."""
        and_next = (one.end, self.sentence(place[1])[1])
        return (
            bool(_SMALL_NUMBER.search(self._masked, *place))
            or self.says("same", place)
            or self.says("bound", and_next)
        )

    def _has(self, text: str, name: str) -> bool:
        return bool(cue(name, self._language).search(text))

    def _follows(self, before: str, name: str) -> bool:
        filler = words_of(self._language)["filler"]
        return bool(cue(name, self._language, rf"(?: +(?:{filler}|our))* *$").search(before[-60:]))

    def _later(self, one: Spoken, end: int) -> Spoken | None:
        return next((other for other in self._found if one.end <= other.start < end), None)

    def _is_moved(self, one: Spoken, start: int, end: int) -> bool:
        """As Tuesday is in "move Tuesday's call to Friday"."""
        if not (later := self._later(one, end)) or not self.says("move", (start, end)):
            return False
        return bool(re.search(r"\b(?:to|auf|au?|al|naar|para)\b", self._masked[one.end : later.start]))

    def _is_background(self, one: Spoken, start: int, end: int) -> bool:
        """As 2 is in "I have the dentist at 2, so could we do 4?\""""
        later = self._later(one, end)
        turn = compiled(_TURN).search(self._masked, one.end, later.start) if later else None
        return bool(turn and not self.says("offer", (start, turn.start())))
