"""The mail that an item came from, shown beside it. Nothing in it is loaded from the web."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from agent.gate.kind import File
from agent.mailbox.originals import Originals
from connectors.mail.compose import format_addresses
from connectors.mail.message import Address, Mail
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, Part, button, column, heading, row, scrolling, small
from desktop_app.widgets.files import FileList
from desktop_app.widgets.painting import Avatar
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import full_time, one_line, tooltip
from desktop_app.widgets.text_box import TextBox

# Laying out more would hold up the window.
_SHOWN_AT_ONCE = 50_000


class MailView(QWidget):
    def __init__(self, mail: Mail, *, folded: bool = False) -> None:
        """If `folded`, quotes and signature wait behind a button."""
        super().__init__()
        subject = heading(one_line(mail.subject, 300) or "(no subject)", theme.SUBTITLE)
        files = tuple(File(attachment.filename, attachment.data) for attachment in mail.attachments)
        self._whole = mail.text.strip()
        short = (mail.new_text if folded and mail.new_text else self._whole)[:_SHOWN_AT_ONCE]
        self.text = TextBox("Text of the mail", short, "letter")
        self.text.spread_lines()
        parts: list[Part] = [subject, envelope_of(mail), self.text]
        if short.split() != self._whole[: 2 * _SHOWN_AT_ONCE].split():
            label = "Show the rest" if len(short) == _SHOWN_AT_ONCE else "Show quoted text and signature"
            self._more = button(label, self._unfold, role="link")
            parts.append(row(self._more, None))
        if mail.damaged:
            parts.append(Banner(f"Arrived damaged: {', '.join(mail.damaged)}", "warning"))
        column(*parts, *([FileList(files)] if files else []), None, on=self, spacing=12)

    def _unfold(self) -> None:
        self.text.display(self._whole)
        self.text.spread_lines()
        self.text.setFocus()
        self._more.hide()


def envelope_of(mail: Mail) -> QWidget:
    """Who wrote to whom, and when."""
    sender = mail.sender
    name = Label(one_line(sender.name or sender.address or "Unknown sender", 80))
    name.setFont(theme.font(strong=True))
    when = small(full_time(mail.date) if mail.date else "", wrap=False)
    lines = [(title, people) for title, people in (("to", mail.to), ("cc", mail.cc)) if people]
    told = [f"{title} {_named(people)}" for title, people in lines]
    if elsewhere := [one.address for one in mail.reply_to if one.address != sender.address]:
        told.append(f"replies go to {one_line(', '.join(elsewhere), 90)}")
    # Not a label, which would cut off a long address.
    address = one_line(sender.address, 254) if sender.name else ""
    details = TextBox("Sender and recipients", "  ·  ".join(filter(None, [address, *told])), "note")
    details.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    details.setToolTip(
        tooltip("\n".join(f"{title} {format_addresses(people)}" for title, people in lines)[:1500])
    )
    top = row(name, when)
    top.setStretch(0, 1)
    top.setAlignment(when, Qt.AlignmentFlag.AlignTop)
    top.setContentsMargins(3, 0, 0, 0)
    envelope, avatar = QWidget(), Avatar(sender.name or sender.address, sender.address)
    row(avatar, column(top, details, spacing=0), on=envelope, spacing=7).setAlignment(
        avatar, Qt.AlignmentFlag.AlignTop
    )
    return envelope


def _named(people: Sequence[Address]) -> str:
    names = one_line(", ".join(one.name or one.address for one in people[:2]), 90)
    return names + f" and {len(people) - 2} more" * (len(people) > 2)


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
