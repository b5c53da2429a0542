"""What an agent is told about its own item. Warnings are not in it, since they tell of the person's mail."""

from typing import Any

from sqlmodel import col, select

from agent.gate import states
from agent.gate.gate import Gate
from agent.runs.questions import Questions
from agent.store.database import Database
from agent.store.tables import Action, QuestionState, State
from agent.store.tools import AgentRequest

_MAIL = ("to", "cc", "bcc", "subject", "body", "attachments")
_TOLD = (*_MAIL, "payee", "iban", "account", "amount", "currency", "reference")
_MEANINGS = {
    State.WAITING: "The person has not decided yet.",
    State.APPROVED: "Approved, and not carried out yet. The person can still take it back.",
    State.SENDING: "Approved, and under way.",
    State.DONE: "Approved and carried out.",
    State.HANDED_OFF: "Approved. The person finishes it themselves, in their bank or mail program.",
    State.FAILED: "Approved, but it could not be carried out.",
    State.UNKNOWN: "It may or may not have been carried out. Do not propose it again.",
    State.DENIED: "The person denied it.",
    State.WITHDRAWN: "Withdrawn, and not carried out.",
}


class RequestStatus:
    def __init__(self, database: Database, gate: Gate, questions: Questions) -> None:
        self._database = database
        self._gate = gate
        self._questions = questions

    def of(self, request: AgentRequest) -> dict[str, Any]:
        if request.question_id:
            return self._of_question(request.question_id)
        with self._database.read() as session:
            action = session.get_one(Action, request.action_id)
            show = self._gate.kinds[action.kind].show
            proposed = states.content_of(session, action, 1)
            # "Review it again" makes a copy, and that is where the proposal now stands.
            later = select(Action).where(Action.intent == action.intent, Action.id > action.id)
            for each in session.exec(later.order_by(col(Action.id))):
                action = each if each.context.get("copy_of") == action.id else action
            current = states.content_of(session, action)
        edits = {}
        if current != proposed:
            before, now = show(proposed).details, show(current).details
            edits = {name: now[name] for name in _TOLD if now.get(name) != before.get(name)}
        return of_action(action, edits) | {"id": f"a{request.action_id}"}

    def _of_question(self, question_id: int) -> dict[str, Any]:
        self._questions.expire_overdue()
        question = self._questions.get(question_id)
        state = "waiting" if question.state == QuestionState.OPEN else str(question.state)
        return {"id": f"q{question.id}", "state": state, "answer": question.answer}


def of_action(action: Action, edits: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": f"a{action.id}",
        "state": str(action.state),
        "meaning": _MEANINGS[State(action.state)],
        "edits": edits,
        "reason": action.note or None,
    }
