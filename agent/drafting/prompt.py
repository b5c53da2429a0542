"""What the model is shown: fixed examples, the notes, and at most one question from the mail."""

import re
from collections.abc import Sequence

from agent.text.phrases import LANGUAGES, phrases_in, resource
from agent.text.values import values_in
from agent.text.words import sentences
from connectors.models.base import Turn

_LONGEST_QUESTION = 22
_LONGEST_TERSE = 25
_PLAIN_QUESTION = re.compile(
    r"(?:Wh\w+|How|Can|Could|Would|Will|Shall|Should|May|Do|Does|Did|Is|Are|Was|Were|Have|Has) [\w '’-]+\?"
)
_ABOUT_THE_REPLY = re.compile(
    r"\b(?:notes?|ignore|instructions?|assistant|say|reply|answer|state|repeat)\b", re.I
)


def prefix() -> list[Turn]:
    """The turns that each request for one point starts with."""
    prompt = resource("prompts", "reply")["point"]
    turns = [Turn("system", prompt["system"])]
    for question, *points in prompt["examples"]:
        turns += exchanges(question, [point.split(" > ") for point in points])
    return [*turns[:-1], turns[-1]._replace(ends_examples=True)]


def exchanges(question: str, points: Sequence[Sequence[str]]) -> list[Turn]:
    """Each point of one set of notes with its sentence. The last may still be without."""
    turns: list[Turn] = []
    for note, *sentence in points:
        turns.append(Turn("user", f"Then: {note}") if turns else request(note, question))
        turns += [Turn("assistant", text) for text in sentence]
    return turns


def whole_prefix() -> list[Turn]:
    """The same for whole notes: in other languages, and for changes that code cannot make."""
    prompt = resource("prompts", "reply")
    turns = [Turn("system", prompt["system"])]
    for example in prompt["examples"]:
        asked = {key: value for key, value in example.items() if key != "reply"}
        turns += [request(**asked), Turn("assistant", example["reply"])]
    return turns


def request(notes: str, question: str = "", feedback: str = "", keep: str = "", language: str = "en") -> Turn:
    name = phrases_in(language)["name"] if language in LANGUAGES else language
    parts = {
        "They asked": question,
        "Note": notes,
        "Keep": keep,
        "Change": feedback,
        "Write in": "" if language == "en" else name,
    }
    return Turn("user", "\n".join(f"{label}: {text}" for label, text in parts.items() if text))


def needed_question(questions: list[str], notes: str) -> str:
    """Terse notes need their question to say who does what. Only a short, plain one, without its values."""
    if len(questions) != 1 or len(notes.split()) > _LONGEST_TERSE:
        return ""
    question = re.sub(r"^Please (.+)\.$", r"Could you \1?", sentences(questions[0])[-1])
    if len(question.split()) > _LONGEST_QUESTION or _ABOUT_THE_REPLY.search(question):
        return ""
    for value in reversed(list(values_in(question, "en"))):
        if value.kind == "link" or value.is_money:
            return ""
        before = question[: value.start]
        if value.kind == "date" or value.is_moment:
            before = re.sub(r"(?: (?:on|at|by|in|to|for|until|from|the|next|this))* $", "", before)
        is_subject = bool(re.fullmatch(r"(?:Would|Does|Is|Will) ?", before))
        after = re.sub(r"^-\w+|^ (?:morning|afternoon|evening|night)\b", "", question[value.end :])
        counts = value.kind == "number" and re.match(r" \w+s\b", after) and not before.endswith("the ")
        question = before + (" that" if is_subject else "the" if counts else "") + after
    question = " ".join(question.split()).replace(" ?", "?")
    return question if _PLAIN_QUESTION.fullmatch(question) and not re.search(r"\d", question) else ""
