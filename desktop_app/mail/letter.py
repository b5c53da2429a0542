"""One mail of a conversation, open: who wrote to whom, the text, and the files."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from agent.gate.kind import File
from agent.payments.reading.reader import BillReader
from agent.text.sizes import counted
from connectors.mail.compose import format_addresses
from connectors.mail.formatted import MOST_TEXT, Formatted, from_html, from_text
from connectors.mail.message import Mail
from desktop_app.mail.attachments import Attachments
from desktop_app.mail.body import Body, picture_from
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, column, row
from desktop_app.widgets.painting import Avatar
from desktop_app.widgets.text import full_time, one_line, tooltip


@dataclass(frozen=True)
class Prepared:
    mail: Mail
    short: Formatted
    whole: Formatted | None
    """With the quoted mail, if there is any."""
    pictures: dict[str, QImage]


def prepare(mail: Mail, raw: bytes | None) -> Prepared:
    """Off the GUI thread."""
    whole = (raw and from_html(raw, folded=False)) or None
    short = from_html(raw, folded=True) if raw and whole and mail.in_reply_to else None
    is_shortened = bool(mail.new_text) and mail.new_text.split() != mail.text[: 2 * MOST_TEXT].split()
    if not (short and short.has_more):
        short = (
            from_text(mail.new_text)
            if is_shortened and (mail.in_reply_to or (">" in mail.text and not whole))
            else None
        )
    whole = whole or from_text(mail.text)
    pictures = {name: picture_from(data, 1400) for name, data in whole.pictures.items()}
    return Prepared(mail, short or whole, whole if short else None, pictures)


class Letter(QWidget):
    def __init__(self, reader: BillReader, prepared: Prepared) -> None:
        super().__init__()
        self._prepared, mail = prepared, prepared.mail
        self.body = Body()
        self.body.display(prepared.short.html, prepared.pictures)
        parts = column(_envelope(mail), self.body, on=self, spacing=12)
        if prepared.whole:
            self._more = button("Show quoted text and signature", self._unfold)
            self._more.setProperty("role", "link")
            parts.addLayout(row(self._more, None))
        if prepared.short.is_cut or (prepared.whole and prepared.whole.is_cut):
            parts.addWidget(Banner("This mail is very long. Your usual mail program shows the rest."))
        if mail.damaged:
            parts.addWidget(Banner(one_line(f"Arrived damaged: {', '.join(mail.damaged)}"), "warning"))
        drawn = [
            prepared.short.pictures[name]
            for name in prepared.short.pictures
            if not prepared.pictures[name].isNull()
        ]
        if files := [File(one.filename, one.data) for one in mail.attachments if one.data not in drawn]:
            parts.addWidget(Attachments(reader, files))
        if left_out := prepared.short.from_the_web:
            parts.addWidget(
                _small(
                    f"{counted(left_out, 'picture')} from the web not loaded, to keep your reading private."
                )
            )

    def _unfold(self) -> None:
        assert self._prepared.whole
        self.body.display(self._prepared.whole.html, self._prepared.pictures)
        self.body.setFocus()
        self._more.hide()


def _small(text: str) -> Label:
    label = Label(text, muted=True)
    label.setFont(theme.font(theme.SMALL))
    return label


def _envelope(mail: Mail) -> QWidget:
    sender = mail.sender
    name = Label(one_line(sender.name or sender.address or "Unknown sender", 80))
    name.setFont(theme.font(strong=True))
    when = _small(full_time(mail.date) if mail.date else "")
    when.setWordWrap(False)
    when.setMinimumWidth(0)
    lines = [(title, people) for title, people in (("to", mail.to), ("cc", mail.cc)) if people]
    told = [
        f"{title} {one_line(', '.join(one.name or one.address for one in people), 90)}"
        for title, people in lines
    ]
    if elsewhere := [one.address for one in mail.reply_to if one.address != sender.address]:
        told.append(f"replies go to {one_line(', '.join(elsewhere), 90)}")
    details = _small(
        "  ·  ".join(filter(None, [one_line(sender.address, 120) if sender.name else "", *told]))
    )
    details.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    details.setToolTip(
        tooltip("\n".join(f"{title} {format_addresses(people)}" for title, people in lines)[:1500])
    )
    top = row(name, when)
    top.setStretch(0, 1)
    envelope, avatar = QWidget(), Avatar(sender.name or sender.address, sender.address)
    row(avatar, column(top, details, spacing=1), on=envelope, spacing=10).setAlignment(
        avatar, Qt.AlignmentFlag.AlignTop
    )
    return envelope
