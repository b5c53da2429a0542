"""One mail of a conversation, open: who wrote to whom, the text, and the files."""

from dataclasses import dataclass

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from agent.gate.kind import File
from agent.payments.reading.reader import BillReader
from agent.text.sizes import counted
from connectors.mail.formatted import MOST_TEXT, Formatted, from_html, from_text
from connectors.mail.message import Mail
from desktop_app.mail.attachments import Attachments
from desktop_app.mail.body import Body, picture_from
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, button, column, row, small
from desktop_app.widgets.mail_view import envelope_of
from desktop_app.widgets.text import one_line

_LONG_TEXT = 1000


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
        parts = column(envelope_of(mail), self.body, on=self, spacing=theme.WIDE)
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
            # Below a long text they would be overlooked.
            parts.insertWidget(1 if len(mail.new_text) > _LONG_TEXT else -1, Attachments(reader, files))
        if left_out := prepared.short.from_the_web:
            parts.addWidget(
                small(
                    f"{counted(left_out, 'picture')} from the web not loaded, to keep your reading private."
                )
            )

    def _unfold(self) -> None:
        assert self._prepared.whole
        self.body.display(self._prepared.whole.html, self._prepared.pictures)
        self.body.setFocus()
        self._more.hide()
