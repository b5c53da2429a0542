"""An action that no longer waits: how it went, and what the person can do about it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from agent.gate.audit import PERSON
from agent.gate.gate import Review
from agent.gate.kind import Outcome
from agent.store.tables import State
from desktop_app.review.fields import Fields
from desktop_app.review.hand_off import HandOff
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.review.tool_result import ToolResult
from desktop_app.widgets.basic import Banner, button, row
from desktop_app.widgets.theme import Tone


def state_in_words(state: State, past: str) -> tuple[str, Tone]:
    words: dict[State, tuple[str, Tone]] = {
        State.WAITING: ("Waiting for you", "info"),
        State.APPROVED: (f"Approved, not {past} yet", "info"),
        State.SENDING: (f"Under way, not {past} yet", "info"),
        State.DONE: (past.capitalize(), "success"),
        State.HANDED_OFF: ("Handed over to you", "info"),
        State.FAILED: (f"Not {past}", "error"),
        State.UNKNOWN: (f"Unknown whether it was {past}", "warning"),
        State.DENIED: ("Denied", "info"),
        State.WITHDRAWN: ("Withdrawn", "info"),
    }
    return words[state]


class EndedPage(Page):
    def __init__(self, parts: ReviewParts, review: Review) -> None:
        super().__init__(parts)
        self._action = action = review.action
        self._gate = parts.gate
        words, tone = state_in_words(action.state, review.kind.past)
        if action.kind == "payment" and action.state == State.HANDED_OFF:
            words = "Now finish the payment"
        story = action.note
        if action.state == State.UNKNOWN:
            story += " Sayso keeps looking for proof, and will not try again by itself."
        fields = Fields(review, with_remarks=False)
        bad_news = action.needs_attention and action.state == State.DONE
        fields.stack.insertWidget(0, Banner(story.strip(), "warning" if bad_news else tone))
        if action.kind == "payment":
            fields.stack.insertWidget(1, hand_off := HandOff(parts.bills, parts.watcher, review))
            hand_off.paid.connect(self._paid)
            hand_off.wants_another_way.connect(self._another_way)
        elif action.kind == "tool":
            fields.stack.insertWidget(1, ToolResult(review))
        verdict = words, {"error": "alert", "warning": "caution"}.get(tone, "")
        self.arrange(review.view.summary, fields, action.context.get("source"), verdict=verdict)
        self.footer.addLayout(row(*self._buttons(review.kind.past)))

    def _buttons(self, past: str) -> list[QWidget | None]:
        action = self._action
        buttons: list[QWidget | None] = [self.later_button(), None] if action.needs_attention else [None]
        if action.state == State.UNKNOWN:
            buttons.append(button("Look for proof now", self._look_again))
            buttons.append(button(f"It was {past}", self._it_happened))
        if action.state in (State.UNKNOWN, State.FAILED, State.DENIED, State.WITHDRAWN):
            buttons.append(button("Review it again", self._again))
        label = "Leave it" if action.state == State.UNKNOWN else "Close"
        close = partial(self.do, partial(self._gate.acknowledge, action.id), lambda _: self.finished.emit())
        return [*buttons, self.key_button(label, "Ctrl+D", close)]

    def _paid(self, bill_id: int) -> None:
        self.do(partial(self.parts.bills.i_paid, bill_id), lambda _: self.finished.emit())

    def _another_way(self) -> None:
        again = partial(self.parts.bills.hand_offs.another_way, self._action.id)
        self.do(again, lambda new: self.wants_item.emit(f"a{new.id}"))

    def _look_again(self) -> None:
        told = "Sayso is looking. This page changes if it finds proof."
        self.do(partial(self._gate.hurry, self._action.id), lambda _: self.banner.say(told))

    def _it_happened(self) -> None:
        settle = partial(self._gate.settle, self._action.id, Outcome(State.DONE, "You confirmed it."), PERSON)
        self.do(settle, lambda _: self.finished.emit())

    def _again(self) -> None:
        self.do(
            partial(self._gate.propose_again, self._action.id), lambda new: self.wants_item.emit(f"a{new.id}")
        )
