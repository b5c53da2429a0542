"""Which of a mail's questions the notes answer."""

import re

from agent.drafting.answers import numbered_lead, yes_and_no
from agent.drafting.checks import content
from agent.drafting.clauses import ASKS
from agent.drafting.shorthand import form, spelt_out
from agent.text.phrases import in_register, pattern, phrases_in
from agent.text.values import values_in
from agent.text.words import CLAUSE_END, capitalised

_NUMBER = re.compile(r"(?:^|(?<=\s))(\d)(?:[.):] ?| (?=(?:yes|no|ja|nein)\b))(?=[^\d\s]|(?<= )\d)", re.I)
_NO_ANSWER = r"(?:COURTESY|thank (?:him|her|them)|say thanks|wish (?:him|her|them)|danke|vielen dank)\b"


def by_number(notes: str, questions: list[str]) -> dict[int, str]:
    """Notes such as "1 yes, 2) on Friday", by the index of the question. Empty for other notes."""
    before, *parts = _NUMBER.split(notes)
    numbers = [int(number) for number in parts[::2]]
    in_order = numbers == sorted(set(numbers)) and all(1 <= number <= len(questions) for number in numbers)
    if before.strip() or len(questions) < 2 or not in_order:
        return {}
    return {number - 1: text.strip(" ,;\n") for number, text in zip(numbers, parts[1::2], strict=True)}


def open_questions(questions: list[str], notes: str, language: str) -> list[str]:
    """Those that no point of the notes can be matched to. In doubt, a question is open."""

    def says(*names: str) -> set[str]:
        phrases = phrases_in(language)["say"]
        return {in_register(phrases[n], formal) for n in names if n in phrases for formal in (False, True)}

    if not notes or notes in says("later", "unsure", "receipt"):
        return questions
    if says("yes_to_all", "no_to_all") & set(notes.splitlines()):
        return []
    if re.match(r"(?i)(?:yes|no|ja|nein) (?:to|zu) (?:both|all|everything|beidem|allem)\b", notes):
        return []
    if answered := by_number(notes, questions):
        return [question for index, question in enumerate(questions) if index not in answered]
    clicked, _, typed = notes.partition("\n")
    asked = len(questions)
    for index in range(len(questions)):
        leads = tuple(filter(None, (numbered_lead(index, language, formal) for formal in (False, True))))
        if clicked.startswith(leads):
            questions, notes = questions[:index] + questions[index + 1 :], typed
            break
    points = [point for point in CLAUSE_END.split(spelt_out(notes)) if point.strip()]
    points = [point for point in points if not form(_NO_ANSWER).match(point.strip())]
    still_open = [part for question in questions for part in _parts(question)]
    if len(still_open) == 1 and len(questions) == asked:
        return [] if points else still_open
    for fits in (_shares_words, _is_kind_of_answer):
        for question in list(still_open):
            if point := next((p for p in points if fits(p, question, language)), None):
                points.remove(point)
                still_open.remove(question)
    return still_open


def _parts(question: str) -> list[str]:
    """ "When can you come, and what will it cost?" asks two things."""
    *first, last = form(rf",? (?:and|und) (?={ASKS}|(?:wann|wie|was|wo) )").split(question)
    return [*(f"{capitalised(part)}?" for part in first), capitalised(last) if first else last]


def _shares_words(point: str, question: str, language: str) -> bool:
    def topics(text: str) -> set[str]:
        readings = {reading for value in values_in(text, language) for reading in value.readings}
        return readings | {
            root for root, word in content(text, language).items() if language == "en" or len(word) > 4
        }

    return bool(topics(point) & topics(question))


def _is_kind_of_answer(point: str, question: str, language: str) -> bool:
    values = list(values_in(point, language))
    if re.search(
        r"\b(?:when|(?:what|which) (?:time|day|date)|how (?:long|soon)|wann|quand|wanneer|cuándo|quando)\b",
        question,
        re.I,
    ):
        return bool(values) and not any(value.is_money for value in values)
    if re.search(
        r"\b(?:how (?:much|many)|cost|price|rate|wie ?viele?|kostet|combien|hoeveel|cuánto|quanto)\b",
        question,
        re.I,
    ):
        return any(value.kind == "number" for value in values)
    verdict = re.match(r"\W*(?:yes|sure|ok|ja|oui|sí|sì)\b", point, re.I) or pattern(
        language, "negation"
    ).match(point.strip())
    return bool(verdict and yes_and_no(question, language, False))
