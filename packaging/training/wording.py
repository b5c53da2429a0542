"""The lesson of the `wording` adapter. A file's name begins with its task."""

from pathlib import Path

from agent.drafting import tasks
from training.lesson import Example, Lesson, rows

_KINDS = {"y": "yes_no", "c": "choice", "t": "time", "d": "file", "a": "acknowledge"}


def _notes(language: str, their_text: str, notes: str, reply: str, mistake: str = "") -> Example:
    return Example(tasks.notes_prompt(their_text, notes, language), reply, mistake)


def _changes(language: str, draft: str, instruction: str, changed: str, mistake: str = "") -> Example:
    return Example(tasks.change_prompt(draft, instruction, language), changed, mistake)


def _answers(language: str, kind: str, before: str, ask: str, answers: str) -> Example:
    prompt = tasks.answers_prompt(_KINDS[kind], "" if before == "-" else before, ask, language)
    return Example(prompt, answers.replace(" ;; ", "\n"))


def _facts(language: str, ask: str, passage: str, answer: str, mistake: str = "") -> Example:
    before, _, ask = ask.rpartition(" >> ")
    return Example(tasks.fact_prompt(ask, passage, language, before), answer, mistake)


def _read(path: Path) -> list[Example]:
    task = path.stem.partition("_")[0]
    example = {"notes": _notes, "changes": _changes, "answers": _answers, "facts": _facts}[task]
    return [example(*fields) for fields in rows(path)]


LESSON = Lesson(_read, rank=12, layers=28, projections=("q_proj", "v_proj", "o_proj", "up_proj", "down_proj"))
