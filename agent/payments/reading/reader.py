"""Reads files and mail text into bills. Files are parsed in a child process, which ends when it is idle."""

import contextlib
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any, cast

from agent.payments.reading.bill import Bill, NeedsOcr, Own
from connectors.child import Child, ChildFailed
from connectors.errors import SaysoError
from connectors.idle_child import IdleChild
from connectors.mail.message import Address

__all__ = ["BillReader", "NeedsOcr", "Own"]

MAX_BYTES = 30_000_000
MAX_MEMORY = 1_500_000_000
MAX_TEXT = 200_000
_SECONDS = 60
_OCR_SECONDS = 240  # for a page, which takes a busy computer more than a minute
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
        super().__init__(Child("bill reader"), _IDLE_SECONDS)

    def read_file(
        self, name: str, data: bytes, own: Own, *, ocr: bool = True, cancel: threading.Event | None = None
    ) -> Bill | None:
        """None for what is no invoice or credit note. Raises NeedsOcr for a scan or photo if `ocr` is off."""
        try:
            bill = self._call("read_file", name, data, own, False, cancel=cancel)
        except NeedsOcr:
            if not ocr:
                raise
            bill = self._call("read_file", name, data, own, True, cancel=cancel, seconds=_OCR_SECONDS)
        return cast(Bill | None, bill)

    def read_text(
        self, text: str, own: Own, *, sender: Address | None = None, subject: str = ""
    ) -> Bill | None:
        """Reads what a mail's author wrote, without quotations."""
        if len(text) > MAX_TEXT or not _DIGIT.search(text):
            return None
        lowered = f"{subject} {text}".lower()
        if not any(hint in lowered for hint in _HINTS):
            return None
        from agent.payments.reading.mail import read_mail

        return read_mail(text, own, sender, subject)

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
        seconds: int = _SECONDS,
    ) -> Any:
        if len(data) > MAX_BYTES:
            raise SaysoError(
                f"{name} is larger than {MAX_BYTES // 1_000_000} MB.", "Save only the invoice's pages."
            )
        with self._using(cancel) as child, self._memory_watched(name):
            target = f"agent.payments.reading.files:{function}"
            return child.call(target, name, data, *args, timeout=seconds, cancel=cancel)

    @contextlib.contextmanager
    def _memory_watched(self, name: str) -> Iterator[None]:
        """A small PDF can unpack to gigabytes, and only Linux would enforce a limit set in the child."""
        import psutil

        done, exceeded = threading.Event(), threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                with contextlib.suppress(psutil.Error):
                    if not (pid := self._child.pid):
                        continue
                    # On Windows the child may be a launcher, with Python under it.
                    launched = psutil.Process(pid).children() if sys.platform == "win32" else []
                    for process in (*launched, psutil.Process(pid)):
                        if process.memory_info().rss > MAX_MEMORY:
                            exceeded.set()
                            process.kill()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        except ChildFailed:
            if exceeded.is_set():
                raise SaysoError(
                    f"{name} needs too much memory to read.",
                    "Open it, print it to a new PDF and add that one.",
                ) from None
            raise
        finally:
            done.set()
