"""An outgoing mail, whole and editable, with each warning at the field that it concerns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QPoint, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLayout, QWidget

from agent.gate.gate import Review
from agent.gate.kind import File
from agent.replies.drafts import Draft
from agent.replies.editing import Editing
from agent.replies.rows import answers
from connectors.visible import visible
from desktop_app.review.cautions import CautionBanner
from desktop_app.review.edit_box import AddressBox, EditBox, FileSearch
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, card, clear, column, row, rule, small
from desktop_app.widgets.buttons import IconButton, key_name
from desktop_app.widgets.files import open_file
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import file_size
from desktop_app.widgets.text_box import TextBox

OTHERS_KEY, REWORD_KEY = "Ctrl+L", "Ctrl+R"
_LINES = {"to": "To", "cc": "Cc", "bcc": "Bcc"}
_FOLDED = ("from", "subject")
"""In a reply they are seldom changed, so they share one quiet line."""


def is_reply(draft: Draft) -> bool:
    return bool(draft.question or (draft.review and "answers" in draft.review.action.context))


class MailEditor(QWidget):
    edited = Signal()
    responded = Signal()
    wants_files = Signal(list)

    def __init__(self, editing: Editing, draft: Draft) -> None:
        super().__init__()
        self._others, self.files = draft.others, draft.files
        self._known = QStringListModel(self)
        self.banners: dict[str, CautionBanner] = {}
        self.boxes: dict[str, EditBox] = {
            name: AddressBox(label, self._known) for name, label in _LINES.items()
        }
        self.body = EditBox("Message", "letter")
        self.body.least_lines = 14 if draft.letter else 5
        self.boxes |= {"subject": EditBox("Subject", "line"), "body": self.body}
        self.boxes["quoted"] = EditBox("Quoted", "note", "original")
        for box in self.boxes.values():
            box.edited.connect(self.edited)
        self.sender_box = QComboBox()
        self.sender_box.setAccessibleName("From")
        self.sender_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sender_box.activated.connect(self.edited)
        self._sender_line = TextBox("From", style="line")
        self._summary = TextBox("Sender and subject", style="note")
        self._summary.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._slots = {name: column(spacing=theme.TIGHT) for name in ("", "from", *self.boxes, "attachments")}
        self._slots["body"].addSpacing(theme.TIGHT)
        self._slots["quoted"].addSpacing(theme.GAP)
        self._captions: list[Label] = []
        self._rules: dict[str, QWidget] = {}
        self._doubt = small()
        self._error = Banner()
        self._file_rows = column(spacing=2)
        self.file_search = FileSearch(editing)
        self.file_search.chosen.connect(lambda path: self.wants_files.emit([path]))
        self._end = QWidget()
        browse = IconButton("attachment", "Attach a file…", self._browse, role="small")
        row(browse, self.file_search, on=self._end)
        self._arrange(draft)
        self.show_draft(draft)
        in_background(self, editing.addresses, self._learn_addresses)

    def read_into(self, draft: Draft) -> Draft:
        fields = {name: box.value() for name, box in self.boxes.items()}
        return replace(draft, fields=fields | {"from": self.sender_box.currentData()}, files=self.files)

    def show_draft(self, draft: Draft) -> None:
        sender = draft.fields["from"]
        self._offer_senders([sender])
        self.sender_box.setCurrentIndex(self.sender_box.findData(sender))
        self._sender_line.display(sender)
        self._summary.display(f"From {sender}  ·  {draft.fields['subject']}")
        for name, box in self.boxes.items():
            box.put(draft.fields[name])
        for name in ("cc", "bcc"):
            if draft.fields[name]:
                self._reveal(name)
        self.boxes["quoted"].setHidden(not draft.fields["quoted"])
        self._name_others_button()
        self.set_files(draft.files)
        self._mark(draft)

    def show_cautions(self, review: Review | None) -> None:
        """One that was there before keeps its tick."""
        wanted = {caution.key: caution for caution in (review.cautions if review else [])}
        for key in self.banners.keys() - wanted.keys():
            gone = self.banners.pop(key)
            gone.hide()
            gone.deleteLater()
        for key, caution in wanted.items():
            if key not in self.banners:
                self.banners[key] = banner = CautionBanner(caution)
                banner.responded.connect(self.responded)
                self._slots.get(caution.field, self._slots[""]).addWidget(banner)
                if caution.field in _FOLDED:
                    self._fold(False)

    def set_files(self, files: Sequence[File]) -> None:
        self.files = tuple(dict.fromkeys(files))
        clear(self._file_rows)
        for file in self.files:
            name = TextBox("File", file.name, "line")
            look = IconButton(
                "attachment", f"Open {visible(file.name)}", partial(open_file, self, file, self._error)
            )
            drop = IconButton("close", f"Remove {visible(file.name)}", partial(self._remove, file))
            self._file_rows.addWidget(
                card(
                    row(look, name, small(file_size(len(file.data)), wrap=False), drop, spacing=0),
                    margin=0,
                    role="tinted",
                )
            )

    def end_of_reading(self) -> int:
        """Within its parent: past the last file, but not the quoted original."""
        return self._end.mapTo(self.parentWidget() or self, QPoint()).y()

    def _arrange(self, draft: Draft) -> None:
        self._more = {
            name: button(_LINES[name], partial(self._begin, name), role="small") for name in ("cc", "bcc")
        }
        self._others_button = button("", self.toggle_others, role="small")
        self._others_button.setToolTip(key_name(OTHERS_KEY))
        self._others_button.setVisible(False)
        origin = draft.review.action.context["origins"].get("to", {}) if draft.review else {}
        named = [small(f"from {origin['label']}")] if origin.get("label") not in (None, "", "you") else []
        beside_to = (self._others_button, *self._more.values())
        change = button("Edit", self._change_subject, role="small")
        change.setAccessibleName("Edit the subject or the sender")
        self._lines = {
            "from": self._line("from", "From", self._sender_line, self.sender_box),
            "to": self._line("to", "To", self.boxes["to"], *beside_to),
            **{name: self._line(name, _LINES[name], self.boxes[name]) for name in self._more},
            "subject": self._line("subject", "Subject", self.boxes["subject"]),
            "summary": self._line("summary", "", self._summary, change),
        }
        for label in named:
            self._slots["to"].addWidget(label)
        slots: dict[str, QLayout] = {**self._slots}
        column(
            slots[""], *self._lines.values(), slots["body"], self.body, self._doubt,
            slots["attachments"], self._file_rows, self._end, self._error, slots["quoted"],
            self.boxes["quoted"], on=self, spacing=3,
        ).setContentsMargins(10, 0, 0, 0)  # fmt: skip
        for hidden in (self._lines["cc"], self._lines["bcc"], self.sender_box):
            hidden.hide()
        self._others_button.setVisible(bool(self._others))
        self._fold(is_reply(draft))
        # So that Tab leads from the address to the subject, and not through the buttons.
        for before, after in pairwise((self.sender_box, *beside_to, self.boxes["to"])):
            self.setTabOrder(before, after)

    def _fold(self, folded: bool) -> None:
        self._lines["summary"].setVisible(folded)
        for name in _FOLDED:
            self._lines[name].setHidden(folded)
        for name in _LINES:
            self._rules[name].setHidden(folded)
        width = self.fontMetrics().horizontalAdvance("Bcc" if folded else "Subject") + theme.GAP
        for caption in self._captions:
            caption.setFixedWidth(width)

    def _change_subject(self) -> None:
        self._fold(False)
        self.boxes["subject"].setFocus(Qt.FocusReason.TabFocusReason)

    def _line(self, name: str, label: str, *parts: QWidget) -> QWidget:
        caption, line = Label(label, muted=True, wrap=False), QWidget()
        self._captions.append(caption)
        self._rules[name] = rule()
        caption.setContentsMargins(0, 3, 0, 0)
        fields = row(caption, *parts, spacing=theme.TIGHT)
        fields.setAlignment(caption, Qt.AlignmentFlag.AlignTop)
        column(fields, self._slots.get(name, column()), self._rules[name], on=line, spacing=2)
        return line

    def toggle_others(self) -> None:
        """Drops those in copy, or brings back the others on the mail that this answers."""
        if self._others:
            self.boxes["cc"].put("" if self.boxes["cc"].value().strip() else self._others)
            self._reveal("cc")
            self._name_others_button()
            self.edited.emit()

    def _name_others_button(self) -> None:
        self._others_button.setText(
            "Reply to the sender only" if self.boxes["cc"].value().strip() else "Reply to all"
        )

    def _reveal(self, name: str) -> None:
        self._lines[name].show()
        self._more[name].hide()

    def _begin(self, name: str) -> None:
        self._reveal(name)
        self.boxes[name].setFocus(Qt.FocusReason.TabFocusReason)

    def _mark(self, draft: Draft) -> None:
        body, doubts = (
            draft.fields["body"],
            [one for o in (*answers(draft.rows), *draft.loose) for one in o.doubts],
        )
        doubted = [(at, at + len(one)) for one in doubts if (at := body.lower().find(one.lower())) >= 0]
        self.body.setExtraSelections([])
        if draft.review and body == draft.review.view.details.get("body", body):
            self.body.mark(
                body, [s for one in draft.review.cautions if one.field == "body" for s in one.spans], "mark"
            )
        self.body.mark(body, doubted, "info")
        self.body.dim_signature()
        advice = (
            f"Check the marked words: they may not say what you mean. {key_name(REWORD_KEY)} words it anew."
        )
        self._doubt.setText(advice)
        self._doubt.setVisible(bool(doubted))

    def _learn_addresses(self, found: tuple[list[str], list[str]]) -> None:
        self._offer_senders(found[0])
        self._known.setStringList(found[1])

    def _offer_senders(self, senders: Sequence[str]) -> None:
        for sender in senders:
            if self.sender_box.findData(sender) < 0:
                self.sender_box.addItem(visible(sender), sender)
        has_choice = self.sender_box.count() > 1
        self.sender_box.setVisible(has_choice)
        self._sender_line.setVisible(not has_choice)

    def _browse(self) -> None:
        self.wants_files.emit([Path(name) for name in QFileDialog.getOpenFileNames(self, "Attach files")[0]])

    def _remove(self, file: File) -> None:
        self.set_files([one for one in self.files if one != file])
        self.edited.emit()
