"""Reads files and mail text into bills. Files are parsed in a child process, which ends when it is idle."""

import re
import threading
from typing import TYPE_CHECKING, Any

from agent.payments.reading.bill import Bill, NeedsOcr, Own
from agent.payments.reading.second_reader import Second
from connectors.child import SILENT_SECONDS, SLOW_SECONDS, ParserChild, TooMuchMemory
from connectors.errors import SaysoError
from connectors.idle_child import IdleChild
from connectors.mail.message import Address

if TYPE_CHECKING:
    from agent.payments.reading.page import PageReading

__all__ = ["BillReader", "NeedsOcr", "Own"]

MAX_BYTES = 30_000_000
MAX_TEXT = 200_000
_IDLE_SECONDS = 30
_DIGIT = re.compile(r"[0-9]")
# Parts of words, of which each bill in the six languages has one. They only spare ordinary mail the reading.
_HINTS = (
    *("invoice", "bill", "due", "receipt", "credit n", "credit m", "payment", "payable", "balance"),
    *("rechnung", "mahnung", "zahlung", "gutschrift", "quittung", "überweis", "fact", "fattur", "avoir"),
    *("honorai", "paiement", "reçu", "nota", "betal", "declaratie", "recibo", "pago", "abono", "minuta"),
    *("ricevuta", "pagament", "parcella", "bolletta", "iban"),
)


class BillReader(IdleChild):
    def __init__(self) -> None:
        super().__init__(ParserChild("bill reader"), _IDLE_SECONDS)

    def read_file(
        self,
        name: str,
        data: bytes,
        own: Own,
        *,
        ocr: bool = True,
        second: Second | None = None,
        cancel: threading.Event | None = None,
    ) -> Bill | None:
        """None for what is no invoice or credit note. Raises NeedsOcr for a scan or photo if `ocr` is off."""
        try:
            found = self._call("read_file", name, data, own, False, cancel=cancel)
        except NeedsOcr:
            if not ocr:
                raise
            found = self._call("read_file", name, data, own, True, cancel=cancel, seconds=SLOW_SECONDS)
        return _settled(found, second, cancel)

    def read_text(
        self,
        text: str,
        own: Own,
        *,
        sender: Address | None = None,
        subject: str = "",
        second: Second | None = None,
        cancel: threading.Event | None = None,
    ) -> Bill | None:
        """Reads what a mail's author wrote, without quotations."""
        if len(text) > MAX_TEXT or not _DIGIT.search(text):
            return None
        lowered = f"{subject} {text}".lower()
        if not any(hint in lowered for hint in _HINTS):
            return None
        from agent.payments.reading.mail import read_mail

        return _settled(read_mail(text, own, sender, subject), second, cancel)

    def render_page(self, name: str, data: bytes, page: int, width: int) -> bytes:
        """A PNG of a page, counted from 0."""
        picture: bytes = self._call("render_page", name, data, page, width)
        return picture

    def page_count(self, name: str, data: bytes) -> int:
        """0 for XML and plain text, which have no pages to show."""
        return int(self._call("page_count", name, data))

    def _call(
        self,
        function: str,
        name: str,
        data: bytes,
        *args: Any,
        cancel: threading.Event | None = None,
        seconds: float = SILENT_SECONDS,
    ) -> Any:
        if len(data) > MAX_BYTES:
            raise SaysoError(
                f"{name} is larger than {MAX_BYTES // 1_000_000} MB.", "Save only the invoice's pages."
            )
        with self._using(cancel) as child:
            target = f"agent.payments.reading.files:{function}"
            try:
                return child.call(target, name, data, *args, timeout=seconds, cancel=cancel)
            except TooMuchMemory as error:
                raise TooMuchMemory(f"{name} needs too much memory to read.", error.advice) from None


def _settled(
    found: "Bill | PageReading | None", second: Second | None, cancel: threading.Event | None
) -> Bill | None:
    if found is None or isinstance(found, Bill):
        return found
    from agent.payments.reading.agreement import agreed  # late: the word lists are large

    return agreed(found, second(found, cancel) if second else None)
