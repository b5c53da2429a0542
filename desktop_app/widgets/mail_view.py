"""The mail that an item came from, shown beside it. Nothing in it is loaded from the web."""

from typing import Any

from PySide6.QtWidgets import QWidget

from agent.gate.kind import File
from agent.mailbox.originals import Originals
from connectors.mail.compose import format_addresses
from connectors.mail.message import Mail
from desktop_app.widgets.basic import Banner, Part, button, column, row, scrolling
from desktop_app.widgets.files import FileList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import full_time
from desktop_app.widgets.text_box import TextBox

# Laying out more would hold up the window.
_SHOWN_AT_ONCE = 50_000


class MailView(QWidget):
    def __init__(self, mail: Mail, *, folded: bool = False) -> None:
        """If `folded`, quotes and signature wait behind a button."""
        super().__init__()
        subject = TextBox("Subject", mail.subject or "(no subject)", "line")
        subject.setStyleSheet(f"font-weight: 600; font-size: {self.font().pointSizeF() * 1.1:.1f}pt")
        lines = [f"From {format_addresses([mail.sender])}"]
        for name, addresses in (("To", mail.to), ("Cc", mail.cc), ("Replies to", mail.reply_to)):
            if addresses:
                lines.append(f"{name} {format_addresses(addresses)}")
        if mail.date:
            lines.append(full_time(mail.date))
        files = tuple(File(attachment.filename, attachment.data) for attachment in mail.attachments)
        envelope = TextBox("Sender and recipients", "\n".join(lines), "quote")
        self._whole = mail.text.strip()
        short = (mail.new_text if folded and mail.new_text else self._whole)[:_SHOWN_AT_ONCE]
        self.text = TextBox("Text of the mail", short)
        parts: list[Part] = [subject, envelope, self.text]
        if short.split() != self._whole[: 2 * _SHOWN_AT_ONCE].split():
            label = "Show the rest" if len(short) == _SHOWN_AT_ONCE else "Show quoted text and signature"
            self._more = button(label, self._unfold)
            parts.append(row(self._more, None))
        if mail.damaged:
            parts.append(Banner(f"Arrived damaged: {', '.join(mail.damaged)}", "warning"))
        column(*parts, *([FileList(files)] if files else []), None, on=self, spacing=4)

    def _unfold(self) -> None:
        self.text.display(self._whole)
        self.text.setFocus()
        self._more.hide()


class MailSource(QWidget):
    def __init__(self, originals: Originals, source: dict[str, Any]) -> None:
        super().__init__()
        banner = Banner()
        layout = column(banner, on=self)
        in_background(
            self,
            lambda: originals.read(source["key"]),
            lambda mail: layout.addWidget(scrolling(MailView(mail), "The original mail")),
            banner.error,
        )
