"""Whether the model's sentences say the notes: all of them, and nothing more."""

import re
from functools import cache

from agent.text.grounding import ungrounded
from agent.text.language import UNKNOWN, detect
from agent.text.phrases import pattern, phrases_in, resource
from agent.text.values import values_in
from agent.text.words import CLAUSE_END, GAP, sentences, split_by_negation, stem, stems, straight, words

MISSING = "missing: "
_AGREEING = re.compile(r"\b(?:yes|ok|okay|sure|fine|can|will|happy|glad|no problem|done|go ahead)\b|\?", re.I)
_ASKING = re.compile(
    r"\b(?:please|ask|can you|could you|what|when|where|which|who|how|why|let me know)\b", re.I
)
_YOU_ACT = re.compile(r"\byou(?:'ll|'re|'ve| (?:will|are|have|can|should|need|must|may|would|were))\b", re.I)
_FRAME = re.compile(r"^(?:hi|hello|dear|notes?|question|reply|subject)\b|[\[\]{}<>]|\bregards\b", re.I | re.M)


@cache
def _listed(name: str) -> set[str]:
    return stems(resource("phrases", "notes")[name])


def content(text: str, language: str = "en") -> dict[str, str]:
    """The words that carry meaning, by stem. Values are compared apart from them."""
    letters = list(text)
    for value in values_in(text, language):
        letters[value.start : value.end] = " " * (value.end - value.start)
    found = {stem(word): word for word in words("".join(letters)) if len(word) > 1}
    return {root: word for root, word in found.items() if root not in _listed("grammar")}


def faults(text: str, notes: str, language: str, *, question: str = "", feedback: str = "") -> list[str]:
    """Empty for a faithful text. Feedback may add to the notes and overrule parts of them."""
    text, notes = _plain(text, notes), _plain(notes, text)
    if not re.search(r"[.!?]\W?$", text) or (_FRAME.search(text) and not _FRAME.search(notes)):
        return ["not plain sentences"]
    if sorted(GAP.findall(text)) != sorted(GAP.findall(notes)):
        return ["a gap changed"]
    supplied = f"{notes}\n{feedback}"
    found = [f"invented: {mark.text}" for mark in ungrounded(text, [supplied]) if mark.kind != "promise"]
    if not feedback:
        found += [f"{MISSING}{mark.text}" for mark in ungrounded(notes, [text]) if mark.kind != "promise"]
    written_in, noted_in = detect(text), detect(notes)
    if written_in not in (language, UNKNOWN) and len(text.split()) > 4:
        found.append("wrong language")
    if noted_in not in (language, UNKNOWN) and (language != "en" or len(notes.split()) > 12):
        # A translation shares no words with its notes.
        same = bool(pattern(noted_in, "negation").search(notes)) == bool(
            pattern(language, "negation").search(text)
        )
        return found + ([] if same else ["yes and no changed"])
    said, noted = content(text, language), content(notes, language)
    allowed = stems(f"{supplied}\n{question}") | _listed("glue")
    if _AGREEING.search(supplied) or any(value.is_moment for value in values_in(notes, language)):
        allowed |= {stem("yes"), stem("ok")}
    if feedback:
        allowed |= stems("probably maybe think hope")
    if re.search(r"(?i)how much|[€$£]|\b(?:eur|usd|gbp)", f"{question} {notes}"):
        allowed.add(stem("cost"))
    found += [f"added: {word}" for root, word in said.items() if not _among(root, allowed)]
    if feedback:
        overruled = pattern(language, "negation").search(feedback)
        # What the feedback does not mention stays.
        lost = [mark.text for mark in ungrounded(notes, [text, feedback]) if mark.kind != "promise"]
        lost = lost if not any(values_in(feedback, language)) else []
        lost += [word for root, word in noted.items() if not _among(root, stems(f"{text} {feedback}"))][1:]
        found += [f"{MISSING}{word}" for word in lost]
        return found + ([] if overruled else _polarity(text, notes, language))
    present = stems(text)
    found += [
        f"{MISSING}{word}"
        for root, word in noted.items()
        if not _among(root, present) and not (root in (stem("yes"), stem("ok")) and _agrees(text))
    ]
    return (
        found
        + _polarity(text, notes, language)
        + _placing(text, notes, language)
        + _roles(text, notes, question)
    )


def _plain(text: str, other: str) -> str:
    """With "1st" as "first" where the other text has it so: that word is too common to count as a value."""
    for number, ordinal in enumerate(phrases_in("en")["values"]["ordinals"].split(), 1):
        if ordinal in words(other):
            text = re.sub(rf"\b{number}(?:st|nd|rd|th)\b", ordinal, text)
    return straight(text)


def _among(root: str, others: set[str]) -> bool:
    """A word may be spelt out ("ref", "reference") or have a typing slip put right."""
    return root in others or any(
        (min(len(root), len(other)) >= 3 and (other.startswith(root) or root.startswith(other)))
        or abbreviates(root, other)
        or abbreviates(other, root)
        or (len(root) >= 5 and root[0] == other[:1] and len(set(root) ^ set(other)) <= 1)
        for other in others - _listed("grammar")
    )


def abbreviates(short: str, full: str) -> bool:
    return bool(re.fullmatch(r"[b-df-hj-np-tv-xz]{2,3}", short) and re.match(".*".join(short), full))


def _agrees(text: str) -> bool:
    return bool(stems(sentences(text)[0]) & {stem("yes"), stem("ok")})


def _polarity(text: str, notes: str, language: str) -> list[str]:
    negation = pattern(language, "negation")
    if bool(negation.search(text)) != bool(negation.search(notes)):
        return ["yes and no changed"]
    opening = re.compile(r"\W*(yes|no)\b(?=[,.!]|$)", re.I)
    first, noted_first = opening.match(text), opening.match(notes)
    if first and first[1].lower() == "yes" and negation.search(re.split(r"[,.]", notes)[0]):
        return ["yes and no changed"] if not notes.lower().startswith(("yes", "no problem")) else []
    if first and noted_first and first[1].lower() != noted_first[1].lower():
        return ["yes and no changed"]
    (said, unsaid), (noted, denied) = (
        [set(content(part, language)) for part in split_by_negation(side, language)] for side in (text, notes)
    )
    refused = re.match(r"(?:no|can't|cannot)\b", notes, re.I)
    if (denied - noted) & (said - unsaid) and not (refused and negation.search(sentences(text)[0])):
        return ["a 'not' was lost"]
    if len(negation.findall(text)) > len(negation.findall(notes)) and (noted - denied) & (unsaid - said):
        return ["a 'not' was added"]
    return []


def _placing(text: str, notes: str, language: str) -> list[str]:
    """Values keep their order, and each stays on its side of a "not"."""

    def placed(side: str) -> dict[str, bool]:
        return {
            min(value.readings): bool(pattern(language, "negation").search(clause))
            for clause in CLAUSE_END.split(side)
            for value in values_in(clause, language)
        }

    said, noted = placed(text), placed(notes)
    shared = [value for value in said if value in noted]
    if len(shared) > 1 and shared != [value for value in noted if value in said]:
        return ["values changed places"]
    gained = any(said[value] and not noted[value] for value in shared)
    lost = any(noted[value] and not said[value] for value in shared)
    return ["a 'not' moved"] if gained and lost else []


def _roles(text: str, notes: str, question: str) -> list[str]:
    found = []
    if "?" in text and "?" not in notes and not _ASKING.search(notes):
        found.append("asks what the notes do not")
    if "?" in notes and "?" not in text:
        found.append("a question became a statement")
    statements = " ".join(sentence for sentence in sentences(text) if not sentence.endswith("?"))
    if re.search(r"\b(?:I|we)\b", question):
        statements = re.sub(r"(?i)\byou (?:can|should|may)\b", "", statements)
    for verb in re.findall(r"(?:^|[,.!] )(\w+) ", notes):
        statements = re.sub(rf"(?i)\byou can {verb}\b", "", statements)  # a polite imperative
    if _YOU_ACT.search(statements) and not re.search(r"\byou", notes, re.I):
        found.append("speaks for the other side")
    for verb in re.findall(r"\bplease (\w+)", notes, re.I):
        if re.search(rf"\b(?:I|we)(?: will|'ll| can) {verb}\b", text, re.I) and f"will {verb}" not in notes:
            found.append("takes on what the notes ask for")
    for verb in re.findall(r"(?:\bwill|'ll) (\w+)", notes, re.I):
        if re.search(rf"\b(?:please|you) {verb}\b", text, re.I) and f"please {verb}" not in notes:
            found.append("asks for what the notes take on")
    # The mail's words may frame an answer, but may not become an undertaking.
    agreed = re.match(r"\W*(?:yes|ok|sure|will do|fine|happy|glad|confirmed)", notes, re.I)
    for mark in ungrounded(text, [notes], question):
        if (
            mark.kind == "promise"
            and mark.in_mail
            and not agreed
            and not re.search(r"(?i)^(?:how|wh)|\bme when\b", question)
        ):
            found.append(f"promises: {mark.text}")
    return found
