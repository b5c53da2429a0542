"""What differs from the version that the person saw before an edit or a new draft."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from sqlmodel import col, select

from agent.gate import audit, states
from agent.gate.gate import Gate, Review
from agent.gate.kind import Content, Field
from agent.store.tables import Action, State, Version

_MOST_WORDS_TO_COMPARE = 2000
_MOST_TO_LIST = 6


@dataclass(frozen=True)
class Change:
    field: str
    text: str
    spans: tuple[tuple[int, int], ...] = ()
    """The parts of the new value that are new."""


def changes_in(gate: Gate, review: Review) -> list[Change]:
    earlier = _seen_before(gate, review.action)
    if not (earlier and earlier.payload and review.view.fields):  # one of them may be erased or unreadable
        return []
    before = {field.name: field for field in review.kind.show(earlier).fields}
    pairs = [(before[field.name], field) for field in review.view.fields if field.name in before]
    return [_change(old, new) for old, new in pairs if (old.value, old.files) != (new.value, new.files)]


def _seen_before(gate: Gate, action: Action) -> Content | None:
    edits = select(Version.number).where(Version.action_id == action.id, Version.author == audit.PERSON)
    predecessors = select(Action).where(
        Action.intent == action.intent, Action.kind == action.kind, Action.id < action.id
    )
    with gate.database.read() as session:
        if last_edit := max((number for number in session.exec(edits) if number > 1), default=None):
            return states.content_of(session, action, last_edit - 1)
        replaced = session.exec(predecessors.order_by(col(Action.id).desc())).first()
        was_a_draft = replaced and replaced.state in (State.DENIED, State.WITHDRAWN)
        return states.content_of(session, replaced) if replaced and was_a_draft else None


def _change(old: Field, new: Field) -> Change:
    if new.style == "files":
        told = [f"added {file.name}" for file in new.files if file not in old.files]
        told += [f"removed {file.name}" for file in old.files if file not in new.files]
        return Change(new.name, f"Changed: {'; '.join(told)}.")
    if new.style in ("line", "choice"):
        return Change(new.name, f"Changed. It was: {_short(old.value) or '(empty)'}")
    was, now = old.value.split(), list(re.finditer(r"\S+", new.value))
    if len(was) + len(now) > _MOST_WORDS_TO_COMPARE:
        return Change(new.name, "Changed.")
    told, spans = [], []
    for how, a, b, c, d in SequenceMatcher(
        None, was, [word[0] for word in now], autojunk=False
    ).get_opcodes():
        if how == "equal":
            continue
        gone, come = _short(" ".join(was[a:b])), _short(" ".join(word[0] for word in now[c:d]))
        told.append(
            {"replace": f"“{gone}” is now “{come}”", "delete": f"removed “{gone}”"}.get(
                how, f"added “{come}”"
            )
        )
        if come:
            spans.append((now[c].start(), now[d - 1].end()))
    more = f"; and {len(told) - _MOST_TO_LIST} more" if len(told) > _MOST_TO_LIST else ""
    return Change(new.name, f"Changed: {'; '.join(told[:_MOST_TO_LIST]) or 'spacing'}{more}.", tuple(spans))


def _short(text: str) -> str:
    return text if len(text) <= 120 else f"{text[:119]}…"
