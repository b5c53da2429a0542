"""Notes that tell Sayso what to say ("ask him for the key"), turned into what the reader is told."""

import re
from collections.abc import Collection

from agent.drafting.lexicon import is_unknown
from agent.text.phrases import in_register, phrases_in, resource
from agent.text.values import values_in
from agent.text.words import words

_PRONOUNS = {"en": "him|her|them|you", "de": "ihm|ihr|ihnen|ihn|sie"}
_FAMILIES = {
    "him": ("he", "him", "his", "himself"),
    "her": ("she", "her", "hers", "herself"),
    "them": ("they", "them", "their", "themselves"),
}
SOMEBODY_ELSE = re.compile(
    r"(?<=\w )[A-Z][a-z]+(?<!day)\b|\b(?i:(?:my|our|the|your) (?:son|daughter|wife|husband|partner|mum|mom"
    r"|dad|mother|father|sister|brother|boss|colleague|friend|neighbou?r|client|landlord|dog|cat|baby|kids"
    r"|children|\w+(?:[^d]er|or|ant|ist|ian))s?"
    r"|husband|wife|mum|mom|dad|boss|lawyer|accountant|landlord|plumber|doctor|client|colleague|manager)\b"
)
_THINGS = re.compile(r"\b(?:the|my|our|your|his|her|their|those|these|\d+) (?:\w+ )?\w+[^s\W]s\b", re.I)
_IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go"}
_ADVERBS = r"(?:(?:still|also|already|just|only|really|never|always) )?"


class Orders:
    """Reads one set of notes from left to right, since "he" means the reader only after "tell him"."""

    def __init__(self, language: str, formal: bool, names: Collection[str] = (), question: str = "") -> None:
        self._language, self._formal, self.question = language, formal, question
        self._book = phrases_in(language).get("orders", {}) if language in _PRONOUNS else {}
        self._them = f"(?:{'|'.join([_PRONOUNS.get(language, ''), *map(re.escape, names)])})"
        self.names = names
        self._reader = ""
        self._read = ""
        self.seen = False
        self.is_unclear = False
        """A "he" or "she" stayed that may mean the reader."""

    def is_order(self, text: str) -> bool:
        return bool(self._book) and (self._rule(text) or self._passed_on(text)) is not None

    def is_style(self, text: str) -> bool:
        """ "Be polite" is meant for Sayso alone; "keep it short" only among other orders."""
        forms = [self._book.get("style", "(?!)"), self._book.get("manner", "(?!)")]
        return bool(re.fullmatch("|".join(forms + ["keep it short"] * self.seen), text, re.I))

    def carry_out(self, text: str) -> tuple[str, bool]:
        """The text as addressed to the reader, and whether it is a sentence now."""
        is_order = self.is_order(text)
        if is_order:
            self.seen = True
            addressed = re.match(rf"(?:\w+ ){{1,3}}?({self._them})\b", self._bare(text), re.I)
            if addressed and addressed[1].lower() in _FAMILIES:
                self._reader = self._reader or addressed[1].lower()
        if not is_order:
            return self._to_reader(text), False
        if (rule := self._rule(text)) is None:
            return self._to_reader(self._passed_on(text) or ""), False
        return self._to_reader(rule), True

    def _bare(self, text: str) -> str:
        manner = self._book["manner"]
        return re.sub(rf"(?i)^(?:(?:please|just|also|{manner}) )+| {manner}(?= ab$| zu$|$)", "", text)

    def _is_for_the_reader(self, text: str) -> bool:
        """To "Shall I ask the printer?", "ask them for a proof" is the answer and no order."""
        verb = re.escape(self._bare(text).partition(" ")[0])
        offered = re.search(
            rf"\b(?:(?:shall|should|can|may) (?:I|we)|(?:me|us) to) {verb}\b", self.question, re.I
        )
        return bool(offered or re.match(r"(?i)(?:please \w+ (?!him|her|them)|say (?:hi|hello) to)", text))

    def _rule(self, text: str) -> str | None:
        if not self._is_for_the_reader(text):
            for form, sentence in self._book["rules"]:
                if match := re.fullmatch(form.replace("THEM", self._them), self._bare(text), re.I):
                    return match.expand(in_register(sentence, self._formal))
        return None

    def _passed_on(self, text: str) -> str | None:
        form = self._book.get("passed_on", "(?!)").replace("THEM", self._them)
        match = re.fullmatch(rf"{form}(?: (?!(?:to|by|is|was|me|us)\b)(.+))?", self._bare(text), re.I)
        return None if not match or self._is_for_the_reader(text) else match[1] or ""

    def _to_reader(self, text: str) -> str:
        earlier, self._read = self._read, f"{self._read} {text}"
        if self._language != "en":
            return text
        # Notes that open with "she" can mean only a sender who asks about herself and nobody else.
        opening = re.match(r"(?i)\W*(?:(?:yes|no|ok|sure|sorry)\W+)?(she|he)\b", self._read)
        is_named = re.search(r"(?i)\b(?:s?he|him|his|her|who)\b", self.question)
        is_own = re.search(r"\b(?:I|me)\b", self.question) and not re.search(r"\b(?:my|our) ", self.question)
        if not (self.seen or (opening and is_own and not is_named)):
            if self.question and not is_named and re.search(r"(?i)\b(?:s?he|him|his|her)\b", text):
                self.is_unclear |= not self._names_another(f"{self.question} {self._read}")
            return text
        for family in [self._reader] if self._reader else ["him", "her"]:
            subject, *others = _FAMILIES[family]

            def turned(match: re.Match[str], family: str = family) -> str:
                before = f"{'' if self._reader else self.question} {earlier} {match.string[: match.start()]}"
                if self._names_another(before) or (family == "them" and _THINGS.search(before)):
                    return match[0]
                return _second_person(match)

            form = (
                rf"\b(?:(?P<subject>{subject})(?P<rest>'s \w+|'\w+| {_ADVERBS}[\w']+)?|{'|'.join(others)})\b"
            )
            text = re.sub(form, turned, text, flags=re.I)
        return re.sub(r"\b(does|is|has|was) you\b", lambda m: f"{_IRREGULAR[m[1]]} you", text)

    def _names_another(self, text: str) -> bool:
        if any(is_unknown(word) and word not in self.names for word in words(self._read)[:-1]):
            return not self._reader
        return any(
            match[0].lower() not in self.names and not any(values_in(match[0], "en"))
            for match in SOMEBODY_ELSE.finditer(text)
        )


def _second_person(match: re.Match[str]) -> str:
    word = match[0].lower()
    if not match["subject"]:
        following = words(match.string[match.end() :])[:1]
        small = [*resource("phrases", "notes")["grammar"].split(), "know", "back", "soon", "about", "again"]
        next_is_value = any(v.start == 1 for v in values_in(match.string[match.end() :], "en"))
        owns = following and following[0] not in small and not next_is_value
        if word in ("his", "their") or (word == "her" and owns):
            return "your" if following else "yours"
        return "yourself" if "sel" in word else "yours" if word == "hers" else "you"
    rest = match["rest"] or ""
    if rest.startswith("'s "):
        return ("you've" if re.match(r"'s (?:got|been|had|sent|paid|done)", rest) else "you're") + rest[2:]
    if match["subject"].lower() == "they" or not rest.startswith(" "):
        return f"you{rest}"
    adverb, _, verb = rest.rpartition(" ")
    if verb.endswith("'s"):
        return f"you{adverb} {verb[:-2]}"
    verb, negation = verb.removesuffix("n't"), "n't" * verb.endswith("n't")
    plain = re.sub(r"(?<=ss|sh|ch)es$|(?<!s)s$", "", re.sub(r"(?<=\w\w)ies$", "y", verb))
    return f"you{adverb} {_IRREGULAR.get(verb, plain)}{negation}"
