"""The one screen for a reply, a new mail and a forward: the mail, a row for each ask, and the draft."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from agent.drafting.asking import OnText
from agent.gate.audit import SAYSO
from agent.gate.gate import Review
from agent.gate.kind import File
from agent.mailbox.lookalike import NOT_THE_SAME
from agent.mailbox.sending import file_at
from agent.oversight.safeguards import USUAL_SECONDS
from agent.replies.drafts import Draft
from agent.replies.editing import answered
from agent.replies.rows import Option, text_of
from connectors.errors import Cancelled, SaysoError
from desktop_app.review.ask_rows import AskRows
from desktop_app.review.cautions import CautionBanner
from desktop_app.review.mail_editor import OTHERS_KEY, REWORD_KEY, MailEditor, is_reply
from desktop_app.review.parts import ReviewParts
from desktop_app.review.yes_page import YesPage
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, button, column, line_edit, row
from desktop_app.widgets.buttons import key_name, on_key
from desktop_app.widgets.tasks import in_background, on_gui_thread
from desktop_app.widgets.text import latest, one_line

T = TypeVar("T")
_WRITTEN = ("fields", "files", "frame", "rows", "loose")
_CHANGE_KEY = "Ctrl+K"
_LAID_OUT_MS = 50


class MailPage(YesPage):
    """What the person types needs no second look. Whatever Sayso puts there starts the second anew."""

    saved = Signal(Review)

    def __init__(
        self, parts: ReviewParts, draft: Draft, seconds: float = USUAL_SECONDS, *, came_to_write: bool = False
    ) -> None:
        super().__init__(parts, draft.review.verb if draft.review else "Send", seconds)
        self._draft = self._as_saved = draft
        self._jobs: list[threading.Event] = []
        """Wording and files under way, each with what cancels it."""
        self._saving = self._may_leave_unsaved = False
        self._after_saving: list[Callable[[], object]] = []
        self._wordings: list[str] = []
        self._reworded: int | None = None
        """The row whose answer came last."""
        self.asks = AskRows(draft.rows, parts.navigation.open_source)
        self.asks.picked.connect(self._take)
        self.asks.typed.connect(self._word)
        self.asks.typing.connect(self._read_ahead)
        self.editor = MailEditor(parts.editing, draft)
        self.editor.edited.connect(self._edited)
        self.editor.responded.connect(self.update_yes)
        self.editor.wants_files.connect(self.attach)
        self.editor.show_cautions(draft.review)
        self.instruction = line_edit("Change it")
        self.instruction.setProperty("role", "search")
        self.instruction.addAction(
            theme.icon("ask", "accent"), QLineEdit.ActionPosition.LeadingPosition
        ).setText("Change it")
        self.instruction.returnPressed.connect(self._change)
        self._working = Banner("", "info", button("Cancel", self._cancel))
        self._arrange(draft)
        self.follow_scrolling()
        for digit in "0123456789" if draft.rows else "":
            on_key(self, f"Ctrl+{digit}", partial(self.asks.press, digit))
        on_key(self, OTHERS_KEY, self.editor.toggle_others)
        on_key(self, _CHANGE_KEY, self.instruction.setFocus)
        on_key(self, "Ctrl+E", self.editor.body.setFocus)
        self._show(draft)
        self.setFocusProxy(self._first_stop(draft, came_to_write))
        in_background(self, parts.editing.get_ready)

    @property
    def draft(self) -> Draft:
        """As it stands on screen."""
        return self.editor.read_into(self._draft)

    @property
    def review(self) -> Review | None:
        return self._draft.review

    @property
    def is_unsaved(self) -> bool:
        now, saved = self.draft, self._as_saved
        return (now.fields, now.files, now.rows) != (saved.fields, saved.files, saved.rows)

    def holds_input(self) -> bool:
        return not self.left and bool(self._saving or self._jobs or self._unworded() or self.is_unsaved)

    def caution_banners(self) -> list[CautionBanner]:
        return list(self.editor.banners.values())

    def end_of_reading(self) -> int:
        return self.editor.end_of_reading()

    def obstacle(self) -> str:
        draft = self.draft
        if self._jobs:
            return "Writing…"
        if still_open := len(self._to_answer()):
            return "Pick an answer first" if still_open == 1 else f"{still_open} questions left to answer"
        if not (draft.text or draft.files or (draft.fields["quoted"] and not draft.rows)):
            return "Write something first"
        # Typing may have met a warning, as with a gap. Freezing it will tell.
        return "" if self.is_unsaved else super().obstacle()

    def confirm_key(self) -> None:
        if self.instruction.text().strip():
            self._change()
        elif unworded := self._unworded():
            self.asks.rows[unworded[0]].submit()
        elif still_open := self._to_answer():
            self.asks.go_to(still_open[0])
            self.area.ensureWidgetVisible(self.asks.rows[still_open[0]], 0, 40)
        elif not self._select_gap():
            super().confirm_key()

    def say_yes(self, *, archive: bool = False) -> None:
        if not self.may_say_yes() or self.busy:
            return
        seen = set(self.editor.banners)

        def frozen() -> None:
            if set(self.editor.banners) <= seen and not self.is_unsaved and self.may_say_yes():
                self.said_yes.emit()
            else:
                self._select_gap()

        is_frozen = self.review and not self.is_unsaved and not self._saving
        if is_frozen and self.review and self.review.action.context.get("archive", False) == archive:
            frozen()
        else:
            self._save(frozen, archive=archive)

    def after_the_yes(self) -> Callable[[], object]:
        draft, rows = self.draft, enumerate(self.asks.rows)
        kept = [number for number, one in rows if one.keep.isChecked() and not one.keep.isHidden()]
        return partial(self.parts.editing.keep, draft, *kept)

    def later(self) -> None:
        self._cancel() if self._jobs else self.leave(self.postponed.emit)

    def leave(self, then: Callable[[], object]) -> None:
        """Nothing that was typed is lost, not even notes that were never worded."""
        self._cancel()
        for number in self._unworded():
            notes = self.asks.rows[number].notes.text().strip()
            self.asks.rows[number].notes.clear()
            self._show(answered(self.draft, number, Option(notes, notes, notes=notes, doubts=[notes])))
        if (self.is_unsaved or self._saving) and not self._draft.letter and not self._may_leave_unsaved:
            self._save(then, leaving=True)
        else:
            then()

    def attach(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._work(f"Reading {path.name}…", lambda *_, path=path: file_at(path), self._add_file)

    def _to_answer(self) -> list[int]:
        """No row, once the person has written the text themselves: they know what it answers."""
        draft = self.draft
        is_own = draft.text.casefold() != text_of(draft.rows).casefold()
        return [] if is_own else [number for number, ask in enumerate(draft.rows) if not ask.chosen]

    def _select_gap(self) -> bool:
        """Only in a frozen draft, since typing moves the gaps."""
        gaps = [] if self.is_unsaved else [one.caution for one in self.unmet() if one.caution.code == "gap"]
        if gaps:
            self.editor.body.select(*gaps[0].spans[0])
        return bool(gaps)

    def _arrange(self, draft: Draft) -> None:
        action, notices = (
            draft.review.action if draft.review else None,
            [Banner(one, "error" if NOT_THE_SAME in one else "info") for one in draft.remarks],
        )
        if action and action.proposed_by != SAYSO:
            notices.append(Banner(f"Asked for by {action.proposed_by}."))
        if action and action.note:
            notices.append(Banner(action.note, "warning" if action.needs_attention else "info"))
        if draft.without_model and draft.source:
            again = partial(self.parts.replies.start, draft.source["key"], None, afresh=True)
            now = button("Use it now", partial(self.do, again, lambda run: self.wants_run.emit(run.id)))
            notices.append(
                Banner("Prepared without the model, which was not ready or on battery.", "info", now)
            )
        content, below = QWidget(), QWidget()
        column(*notices, self.asks, self.editor, None, on=content, spacing=theme.TIGHT)
        self._reword_button = self.key_button("Another wording", REWORD_KEY, self._reword)
        column(self._working, row(self.instruction, self._reword_button), on=below, spacing=theme.TIGHT)
        said = [*draft.remarks, *(one.caution.text for one in self.caution_banners())]
        verdict = (
            ("This may not be who you think", "alert") if any(NOT_THE_SAME in one for one in said) else None
        )
        asked = [ask.text for ask in draft.rows]
        self.arrange(draft.headline, content, draft.source, below=below, marked=asked, verdict=verdict)
        discard = self.key_button("No reply" if is_reply(draft) else "Discard", "Ctrl+D", self._discard)
        self.yes_and_archive = self.key_button(
            "Send and archive", "Ctrl+Shift+Return", partial(self.say_yes, archive=True), shown=False
        )
        buttons = [
            self.later_button(),
            *([] if draft.letter else [self.snooze_button()]),
            discard,
            None,
            self.hint,
        ]
        self.footer.addLayout(row(*buttons, self.yes_and_archive, self.yes))
        self.yes_and_archive.setHidden(not is_reply(draft))

    def update_yes(self) -> None:
        super().update_yes()
        self.yes_and_archive.setEnabled(self.yes.isEnabled())

    def _first_stop(self, draft: Draft, came_to_write: bool) -> QWidget:
        if not draft.fields["to"]:
            return self.editor.boxes["to"]
        # Digits must go to a row, but whoever chose Reply, and is asked nothing, wants to write.
        open_rows = [
            one
            for one, ask in zip(self.asks.rows, draft.rows, strict=True)
            if not ask.chosen and (ask.text or not came_to_write)
        ]
        return open_rows[0] if open_rows else self.editor.body

    def _show(self, draft: Draft) -> None:
        was = self.editor.body.value() if self.isVisible() else None
        self._draft = draft
        self.editor.show_draft(draft)
        self.asks.show_answers(draft.rows)
        if (body := draft.fields["body"]) != was:
            greeting, text, _ = draft.frame.split(body)
            self.editor.body.place_cursor(
                body.find(text, len(greeting)) + len(text) if text else len(greeting) + 2 * bool(greeting)
            )
        self._edited()

    def _edited(self) -> None:
        has_text, self._may_leave_unsaved = bool(self.draft.text), False
        change = "Change it: shorter, warmer, cc Helen…"
        self.instruction.setPlaceholderText(
            f"{change if has_text else 'Or say it in a few words…'}  ({key_name(_CHANGE_KEY)})"
        )
        self._reword_button.setEnabled(has_text)
        self.update_yes()

    def _changed_by_sayso(self, draft: Draft) -> None:
        """A finished draft is frozen at once, so that its warnings are there to see within the second."""
        self.banner.say("")
        self._show(draft)
        self.restart_second()
        if not draft.letter and not self._jobs and all(ask.chosen for ask in draft.rows):
            self._save()
            QTimer.singleShot(_LAID_OUT_MS, self, self._show_whole_mail)

    def _show_whole_mail(self) -> None:
        """Where it fits, from its sender to its last file, so that the next key can send it."""
        bar, top = self.area.verticalScrollBar(), self.end_of_reading() - self.area.viewport().height()
        if bar.value() < top <= self.editor.y():
            bar.setValue(top)

    def _take(self, number: int, option: Option) -> None:
        if self.busy or not self.editor.isEnabled():
            return
        if option.attaches:
            self._work(
                f"Reading {option.attaches}…", lambda *_: self.parts.editing.file_of(option), self._add_file
            )
        self._reworded = number
        self._changed_by_sayso(answered(self.draft, number, option))
        if self.asks.active == number and self.asks.isAncestorOf(self.focusWidget()):
            self._move_on(number)

    def _move_on(self, number: int) -> None:
        still_open = [n for n, ask in enumerate(self._draft.rows) if not ask.chosen and n != number]
        self.asks.go_to(next((n for n in still_open if n > number), still_open[0] if still_open else number))
        self.area.ensureWidgetVisible(
            self.asks.rows[self.asks.active] if still_open else self.editor.body, 0, 40
        )

    def _read_ahead(self, number: int, notes: str) -> None:
        if len(notes) == 1 or notes.endswith(" "):
            in_background(self, partial(self.parts.editing.read_ahead, self._draft, number, notes))

    def _word(self, number: int, notes: str) -> None:
        """The person goes on with the next row meanwhile."""
        field = self.asks.rows[number].notes

        def worded(option: Option) -> None:
            self._reworded = number
            self._changed_by_sayso(answered(self.draft, number, option))

        field.clear()
        work = partial(self.parts.editing.in_own_words, self.draft, number, notes)
        self._work("Writing…", work, worded, lambda: field.setText(notes))
        self._move_on(number)

    def _change(self) -> None:
        if (instruction := self.instruction.text().strip()) and not self._jobs:
            self._rewrite(partial(self.parts.editing.changed, self.draft, instruction))
            self._reworded = None

    def _reword(self) -> None:
        draft = self.draft
        if not self._jobs:
            number = self._reworded if self._reworded is not None or len(draft.rows) != 1 else 0
            self._wordings += [ask.chosen.sentence for ask in draft.rows if ask.chosen]
            self._wordings += [option.sentence for option in draft.loose]
            self._rewrite(partial(self.parts.editing.reworded, draft, number, [*self._wordings]))

    def _rewrite(self, work: Callable[[OnText, threading.Event], Draft]) -> None:
        def done(new: Draft) -> None:
            self.editor.setEnabled(True)
            self.instruction.clear()
            self._changed_by_sayso(replace(self._draft, **{name: getattr(new, name) for name in _WRITTEN}))

        # What was typed meanwhile would be written over.
        self.instruction.setFocus()
        self.editor.setEnabled(False)
        self._work("Writing…", work, done, lambda: self.editor.setEnabled(True))

    def _add_file(self, file: File) -> None:
        draft = self.draft
        self._changed_by_sayso(replace(draft, files=(*draft.files, file)))

    def _work(
        self,
        label: str,
        work: Callable[[OnText, threading.Event], T],
        done: Callable[[T], object],
        undone: Callable[[], object] = lambda: None,
    ) -> None:
        cancel = threading.Event()

        def show(text: str) -> None:
            if cancel in self._jobs:
                self._working.say(f"{label} {latest(text)}")

        def end(result: T | SaysoError) -> None:
            self._jobs.remove(cancel)
            self._working.say(label if self._jobs else "")
            if not isinstance(result, SaysoError) and not cancel.is_set():
                done(result)
                return
            undone()
            if isinstance(result, SaysoError) and not isinstance(result, Cancelled):
                self.banner.error(result)
            self.update_yes()

        self._jobs.append(cancel)
        self._working.say(label)
        self.update_yes()
        in_background(self, partial(work, partial(on_gui_thread, self, show), cancel), end, end)

    def _cancel(self) -> None:
        for cancel in self._jobs:
            cancel.set()

    def _unworded(self) -> list[int]:
        return [number for number, one in enumerate(self.asks.rows) if one.notes.text().strip()]

    def _save(
        self, then: Callable[[], object] = lambda: None, *, archive: bool = False, leaving: bool = False
    ) -> None:
        if self._saving:
            self._after_saving = [partial(self._save, then, archive=archive, leaving=leaving)]
            return
        draft, seen = self.draft, set(self.editor.banners)

        def done(frozen: Draft) -> None:
            assert frozen.review
            self._saving, now = False, self.draft
            is_same = (now.fields, now.files, now.rows) == (draft.fields, draft.files, draft.rows)
            self._as_saved = frozen
            self.editor.show_cautions(frozen.review)
            self.headline.setText(one_line(frozen.headline))
            self.yes.setText(frozen.review.verb)
            self._show(frozen if is_same else replace(now, review=frozen.review, question=None, letter=None))
            if not set(self.editor.banners) <= seen:
                self.restart_second()
            self.saved.emit(frozen.review)
            then()
            while self._after_saving:
                self._after_saving.pop()()

        def failed(error: SaysoError) -> None:
            self._saving, self._after_saving, self._may_leave_unsaved = False, [], leaving
            self.banner.say(
                f"{error} Leaving again discards your changes." if leaving else str(error), "error"
            )

        self._saving = True
        in_background(self, partial(self.parts.drafts.save, draft, archive=archive), done, failed)

    def _discard(self) -> None:
        if self._saving:
            self._after_saving = [self._discard]
            return
        self._cancel()
        self.do(partial(self.parts.drafts.discard, self._draft), lambda _: self.finished.emit())
