"""An action other than a mail that waits for its yes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from agent.gate.audit import SAYSO
from agent.gate.gate import Review
from agent.oversight.changes import Change
from agent.oversight.safeguards import USUAL_SECONDS
from agent.payments.bills.checks import SIGNS_OF_FORGERY
from connectors.errors import SaysoError
from desktop_app.review.cautions import CautionBanner
from desktop_app.review.fields import Fields
from desktop_app.review.parts import ReviewParts
from desktop_app.review.yes_page import YesPage
from desktop_app.widgets.basic import Banner, Label, button, line_edit, restyle, row
from desktop_app.widgets.buttons import key_name, on_key

_FORGED = "This bill may be forged", "alert"
_USUAL = ("new_payee", "shared_link")
"""Warnings that a sound bill has too."""


def _verdict_on(review: Review) -> tuple[str, str] | None:
    codes = {one.code for one in review.cautions} if review.kind.name == "payment" else set()
    if codes.intersection(SIGNS_OF_FORGERY):
        return _FORGED
    return ("Check this before you pay", "caution") if codes.difference(_USUAL) else None


class ActionPage(YesPage):
    """Draws one version with one set of warnings. Any change makes a new page, and so a new second."""

    def __init__(
        self,
        parts: ReviewParts,
        review: Review,
        changes: Sequence[Change] = (),
        seconds: float = USUAL_SECONDS,
    ) -> None:
        super().__init__(parts, review.verb, seconds)
        self._review = review
        self.fields = Fields(review, changes)
        self.fields.responded.connect(self.update_yes)
        action = review.action
        if action.proposed_by != SAYSO:
            self.fields.stack.insertWidget(0, Banner(f"Asked for by {action.proposed_by}."))
        if action.note:
            self.fields.stack.insertWidget(
                0, Banner(action.note, "warning" if action.needs_attention else "info")
            )
        verdict = _verdict_on(review)
        self._is_forged = verdict == _FORGED
        self._no = "Don’t pay" if review.kind.name == "payment" else "Deny"
        if self._is_forged:
            self.yes.setText(f"{review.verb} anyway")
            restyle(self.yes, "role", "")
        self.arrange(review.view.summary, self.fields, action.context.get("source"), verdict=verdict)
        self.follow_scrolling()
        offering = [banner for banner in self.fields.banners if banner.caution.choices]
        for banner in offering:
            banner.chose.connect(partial(self._choose, banner.caution.field))
        choices = [partial(one.chose.emit, value) for one in offering for value in one.caution.choices]
        for number, choose in enumerate(choices[:9], 1):
            on_key(self, str(number), choose)
        first = self.unmet()[0].wanted()[1] if self.unmet() else None
        if isinstance(first, QLineEdit) and not offering:  # or it would take the choices' digits
            self.setFocusProxy(first)
        self._bars = {
            "deciding": self._deciding_bar(),
            "editing": self._editing_bar(),
            "denying": self._denying_bar(),
        }
        for bar in self._bars.values():
            self.footer.addWidget(bar)
        self._switch("deciding")

    @property
    def review(self) -> Review:
        return self._review

    def caution_banners(self) -> list[CautionBanner]:
        return self.fields.banners

    def end_of_reading(self) -> int:
        return self.fields.end_of_reading()

    def obstacle(self) -> str:
        """Digits that are meant for a warning's field would pick another payee or amount."""
        field = unmet[0].wanted()[1] if (unmet := self.unmet()) else None
        has_choices = any(banner.caution.choices for banner in self.fields.banners)
        if has_choices and isinstance(field, QLineEdit) and not field.hasFocus():
            return f"Pick the right values, then {key_name('Ctrl+Return')}"
        return super().obstacle()

    def holds_input(self) -> bool:
        return self._mode != "deciding" and not self.left

    def may_say_yes(self) -> bool:
        return self._mode == "deciding" and super().may_say_yes()

    def confirm_key(self) -> None:
        if self._mode == "editing":
            self._save(self.outdated.emit)
        elif self._mode == "deciding":
            super().confirm_key()
            self.update_yes()

    def after_the_yes(self) -> Callable[[], object]:
        parts, bill = self.parts, self._review.action.context.get("bill")

        def mark_its_mail_read() -> None:
            with suppress(SaysoError):  # a mail server out of reach says nothing about the payment
                if bill and (key := parts.bills.get(bill).mail_key):
                    parts.marking.opened([key])

        return mark_its_mail_read

    def later(self) -> None:
        if self._mode == "editing":
            self._save(self.postponed.emit)
        else:
            self.postponed.emit()

    def _switch(self, mode: str) -> None:
        self._mode = mode
        for name, bar in self._bars.items():
            bar.setVisible(name == mode)
        self.restart_second()

    def _deciding_bar(self) -> QWidget:
        edit = self.key_button("Edit", "Ctrl+E", self._edit)
        deny = self.key_button(self._no, "Ctrl+D", self._ask_reason)
        bar = QWidget()
        if self._is_forged:  # the safe way out stands where the yes usually does
            restyle(deny, "role", "primary")
            row(self.later_button(), edit, None, self.hint, self.yes, deny, on=bar)
        else:
            row(self.later_button(), deny, edit, None, self.hint, self.yes, on=bar)
        edit.setVisible(any(field.editable for field in self.review.view.fields))
        return bar

    def _editing_bar(self) -> QWidget:
        hint = Label("You will see the result before anything happens.", muted=True, wrap=False)
        save = button("Save changes", lambda: self._save(self.outdated.emit), primary=True)
        bar = QWidget()
        row(button("Discard changes", self._redraw), None, hint, save, on=bar)
        return bar

    def _denying_bar(self) -> QWidget:
        self._reason = line_edit("Reason", hint="Why not? (optional)")
        self._reason.returnPressed.connect(self._deny)
        bar = QWidget()
        row(
            button("Back", partial(self._switch, "deciding")),
            self._reason,
            button(self._no, self._deny),
            on=bar,
        )
        return bar

    def _choose(self, field: str, value: str) -> None:
        if self._mode == "deciding":
            edit = partial(self.parts.gate.edit, self.review.action.id, self.review.digest, {field: value})
            self.do(edit, lambda _: self._redraw())

    def _edit(self) -> None:
        self._switch("editing")
        self.fields.begin_editing()

    def _redraw(self) -> None:
        self.wants_item.emit(f"a{self.review.action.id}")

    def _save(self, then: Callable[[], object]) -> None:
        changes, review = self.fields.changes(), self.review

        def saved(_: None) -> None:
            self._redraw()
            then()

        self.do(
            lambda: self.parts.gate.edit(review.action.id, review.digest, changes) if changes else None,
            saved,
        )

    def _ask_reason(self) -> None:
        self._switch("denying")
        self._reason.setFocus()

    def _deny(self) -> None:
        deny = partial(self.parts.gate.deny, self.review.action.id, self._reason.text().strip())
        self.do(deny, lambda _: self.finished.emit())
