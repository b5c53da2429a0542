"""One-click answers that fit a mail's question."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from agent.text.phrases import in_register, pattern, phrases_in, say
from agent.text.values import values_in
from agent.text.words import capitalised, sentences, straight

_LONGEST_QUESTION = 400
_LONGEST_CHOICE = 6
_MOST_SLOTS = 6
_MOST_WITH_BUTTONS = 3


class QuickAnswer(NamedTuple):
    label: str
    notes: str


def quick_answers(
    questions: list[str], language: str, formal: bool, nearby: Sequence[str] = ()
) -> list[QuickAnswer]:
    """`nearby` are the mail's sentences and list items, which may hold the times on offer."""

    def answer(label: str, phrase: str, choice: str = "") -> QuickAnswer:
        return QuickAnswer(label, capitalised(say(language, phrase, formal).replace("CHOICE", choice)))

    later = answer("I'll get back to you", "later")
    if not questions:
        return [answer("Thank you", "receipt"), later]
    for whole in questions:
        *before, question = sentences(straight(whole[-_LONGEST_QUESTION:]))
        slots, things = _slots(question, language), _things(question, language)
        if not (slots or things) and pattern(language, "picking").search(question):
            slots = _slots("".join(before), language) or _offered(nearby, language)
        if choices := slots or things:
            picks = [answer(capitalised(c), "slot" if slots else "choice", c) for c in choices]
            return [*picks, answer("Neither" if len(picks) == 2 else "None of these", "neither"), later]
    closed = [yes_and_no(question, language, formal) for question in questions]
    if len(questions) == 1 and closed[0]:
        return [*closed[0], later]
    # To several questions, a bare yes would agree to more than the person meant.
    each: list[QuickAnswer] = []
    if 1 < len(questions) <= _MOST_WITH_BUTTONS and numbered_lead(0, language, formal):
        if all(pair and pair[0].label == "Yes" for pair in closed):
            which = "both" if len(questions) == 2 else "all"
            each = [answer(f"Yes to {which}", "yes_to_all"), answer(f"No to {which}", "no_to_all")]
        each += [
            QuickAnswer(
                f"{one.label}: {_brief(questions[n])}", f"{numbered_lead(n, language, formal)} {one.notes}"
            )
            for n, pair in enumerate(closed)
            for one in pair
        ]
    return [*each, later] if each else [later, answer("I can't say yet", "unsure")]


def numbered_lead(index: int, language: str, formal: bool) -> str:
    """ "To your second question:", or nothing where the phrase book has no words for it."""
    ordinals = phrases_in(language)["values"].get("ordinals", "").split()
    return say(language, "numbered", formal).replace("NTH", ordinals[index]) if index < len(ordinals) else ""


def _brief(question: str) -> str:
    return textwrap.shorten(sentences(question)[-1], 60, placeholder="…")


def _offered(said: Sequence[str], language: str) -> list[str]:
    """Times in a list, or else in the mail's only sentence that offers several."""
    listed = []
    for item in said:
        moments = [value for value in values_in(item[:_LONGEST_QUESTION], language) if value.is_moment]
        rest = len(item) - sum(value.end - value.start for value in moments)
        if (
            moments
            and moments[0].start <= 4
            and rest <= 20
            and not pattern(language, "negation").search(item)
        ):
            listed.append(item.rstrip(".,; "))
    if 2 <= len(listed) <= _MOST_SLOTS:
        return [pattern(language, "or", r",? {}$").sub("", item) for item in listed]
    offers = [slots for item in said if (slots := _slots(straight(item[:_LONGEST_QUESTION]), language))]
    return offers[0] if len(offers) == 1 else []


def yes_and_no(question: str, language: str, formal: bool) -> list[QuickAnswer]:
    """Empty unless yes and no are the answers to this question."""
    question = "".join(sentences(straight(question[-_LONGEST_QUESTION:]))[-1:])
    if pattern(language, "or", r"\b{}\b(?! not)").search(question):
        return []
    clauses = [clause.strip(" ¿") for clause in re.split(r"[,;:–—]| - ", question)]
    clauses = [re.sub(r"(?i)^(?:and|so|also|but|und|aber) ", "", clause) for clause in clauses]
    # "Can you send it when you are back?" is no open question.
    clauses = [
        re.sub(r"(?i)(?<!\bme)(?<!\bus)(?<!know) when (?:you|it)\b.*", "", clause) for clause in clauses
    ]
    if any(pattern(language, "open").search(" ".join(clause.split()[:7])) for clause in clauses):
        return []
    for entry in phrases_in(language)["closed"]:
        if any(re.search(entry["when"], clause, re.I) for clause in clauses):
            labels = entry.get("labels", ["Yes", "No"])
            return [
                QuickAnswer(label, in_register(entry[side], formal))
                for label, side in zip(labels, ("yes", "no"), strict=True)
            ]
    return []


def _slots(question: str, language: str) -> list[str]:
    """Days and times on offer: "Tuesday at 10 or Wednesday afternoon"."""
    if pattern(language, "negation").search(question):
        return []
    alternative = pattern(language, "or", r"\b{}\b")
    values = list(values_in(question, language))
    moments = [v for v in values if v.is_moment]
    if moments and values[-1].kind == "number" and re.fullmatch(r"\d\d?\W*", question[values[-1].start :]):
        moments = list(dict.fromkeys([*moments, values[-1]]))
    spans: list[list[int]] = []
    for value in moments:
        gap = question[spans[-1][1] : value.start] if spans else ""
        new_day = "," in gap and not question[value.start].isdigit()
        if spans and len(gap) <= 12 and not alternative.search(gap) and not new_day:
            spans[-1][1] = value.end
        else:
            spans.append([value.start, value.end])
    if not 2 <= len(spans) <= _MOST_SLOTS or not alternative.search(question[spans[-2][1] : spans[-1][0]]):
        return []
    part_of_day = re.compile(
        r"(?: (?:morning|afternoon|evening|night|vormittag|nachmittag|abend|früh))?", re.I
    )
    slots = [
        question[start:end] + (m[0] if (m := part_of_day.match(question, end)) else "")
        for start, end in spans
    ]
    # "Tuesday at 10 or 2": the day holds for each time.
    if day := re.match(r"(\D+ )\d", slots[0]):
        slots = [day[1] + s if re.fullmatch(r"[\d:.]+ ?(?:[ap]\.?m\.?|Uhr|h)?", s) else s for s in slots]
    return slots


def _things(question: str, language: str) -> list[str]:
    """Other choices, where their bounds are plain: "Do you prefer the blue or the green?"."""
    sides = pattern(language, "or", r",? {} ").split(question.rstrip("?.! "))
    if len(sides) != 2 or any(v.kind == "link" or v.is_money for v in values_in(question, language)):
        return []
    before = pattern(language, "lead_in", r"(?:\b{} |[:–—] ?| - )").split(sides[0])
    last = pattern(language, "lead_out", r"(?: {}\b|,)").split(sides[1])[0]
    last = pattern(language, "lead_in", r"^{} ").sub("", last)
    choices = [*before[-1].split(", "), last]
    clause = re.compile(r"\b(?:not|you|i|we|should|shall|is|so|else|something|nicht|ich|wir|\d{5,})\b", re.I)
    fits = all(0 < len(c.split()) <= _LONGEST_CHOICE and not clause.search(c) for c in choices)
    opens = re.fullmatch(r"(?i)(?:the|your|my) \w+", sides[0])
    is_bounded = len(before) > 1 or len(sides[0].split()) == 1 or bool(opens)
    if not (is_bounded and len(choices) <= 3 and fits):
        return []
    return _from_my_side(choices) if language == "en" else choices


def _from_my_side(choices: list[str]) -> list[str]:
    """To "Your place or mine?", the answers are "my place" and "your place"."""
    owned = re.fullmatch(r"(?i)(?:your|my|our)( .+)", choices[0])
    turned = {"your": "my", "my": "your", "our": "your", "the": "the"}
    if owned:
        turned |= {"mine": f"your{owned[1]}", "ours": f"your{owned[1]}", "yours": f"my{owned[1]}"}
    else:
        turned |= {"mine": "yours", "ours": "yours", "yours": "mine"}
    return [re.sub(r"\w+", lambda word: turned.get(word[0].lower(), word[0]), one) for one in choices]
