"""A FinTS dialog: signing in, TANs, accounts and statements. Nothing here moves money."""

import html
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

from fints.client import FinTS3PinTanClient
from fints.exceptions import FinTSUnsupportedOperation
from fints.formals import SupportedMessageTypes
from fints.segments.accounts import HKSPA1
from fints.segments.statement import HKCAZ1, HKKAZ5, HKKAZ6, HKKAZ7

from connectors.banks.fints_link import Link, Message, Segment, codes, errors, responses, words
from connectors.banks.fints_login import Login, Person, Refused
from connectors.errors import SaysoError
from connectors.progress import Progress

# It would log the bank's texts, which name payees.
logging.getLogger("fints").setLevel(logging.CRITICAL)
log = logging.getLogger(__name__)

TYPED_TAN, APP_APPROVAL, STILL_PENDING, MORE_TO_COME = "0030", "3955", "3956", "3040"
NO_TAN_NEEDED, CONFIRM_FIRST, NO_CONFIRMATION = "3076", "3945", "3091"
# Flicker, QR and colour codes, and card readers, by a method's ids and name.
_PICTURED = re.compile(r"HHD\S*(OPT|USB|QR)|\b(MS1|Q1S)|optisch|flicker|photo|\bQR\b|\bUSB\b", re.I)
_REMINDERS = 3
_POLLS_PER_ANSWER = 3
_MAX_PAGES = 200


class _Client(FinTS3PinTanClient):  # type: ignore[misc]
    def _process_response(self, dialog: Any, segment: Any, response: Any) -> None:
        # Errors are judged by the link and by the caller: the library takes several for a failed login.
        if response.code == "3920":
            super()._process_response(dialog, segment, response)


class Dialog:
    def __init__(self, login: Login, person: Person) -> None:
        self.person = person
        self.link = Link(login)
        self.client = _Client(
            login.bank_code,
            login.user,
            login.pin,
            login.url,
            product_id=login.product_id,
            from_data=login.state,
        )
        self.client.connection = self.link
        self.polled = False
        """The last answer was to a question about an approval in the app, not to the order itself."""

    @property
    def tan_method(self) -> Any:
        """None until one is chosen, and at a bank that has none."""
        return self.client.get_tan_mechanisms().get(self.client.get_current_tan_mechanism())

    def send(self, *segments: Segment) -> Message:
        return self.client._standing_dialog.send(*segments)

    def tan_request(self, order: Segment) -> list[Segment]:
        needed = self.client._need_twostep_tan_for_segment(order)
        return [self.client._get_tan_segment(order, "4")] if needed else []

    def authorise(self, reply: Message, *along: Segment) -> tuple[Message, list[Segment]]:
        """Meets the challenge in `reply`. Returns the bank's answer, and the TAN segment that it answers."""
        challenge = reply.find_segment_first("HITAN")
        text = plain(re.sub(r"(?s)^CHLGUC.*?CHLGTEXT\d{4}", "", challenge.challenge or ""))
        if APP_APPROVAL in codes(reply) or _is_app(self.tan_method):
            return self._await_app(challenge, text, along)
        tan = self.person.tan(text)
        if not tan:
            raise SaysoError("No TAN was entered.")
        self.client._pending_tan = "".join(tan.split())
        segment = self.client._get_tan_segment(None, "2", challenge)
        return self.send(*along, segment), [segment]

    def _await_app(
        self, challenge: Segment, text: str, along: tuple[Segment, ...]
    ) -> tuple[Message, list[Segment]]:
        # A method of version 6 says nothing about polling.
        left = getattr(self.tan_method, "decoupled_max_poll_number", None) or 99
        pause = min(getattr(self.tan_method, "wait_before_next_poll", 1) or 0, 30)
        for reminder in range(_REMINDERS):
            # Without an answer the bank is still asked once: the person may have used only the phone.
            answered = self.person.approved_in_app(text, again=reminder > 0)
            for _ in range(min(left, _POLLS_PER_ANSWER if answered else 1)):
                time.sleep(pause)
                segment = self.client._get_tan_segment(None, "S", challenge)
                self.polled, left = True, left - 1
                reply, along = self.send(*along, segment), ()
                if STILL_PENDING not in codes(reply) or errors(reply):
                    return reply, [segment]
            if not answered or not left:
                break
        raise SaysoError("The bank saw no approval in its app in time.")

    def ask(self, request: Segment) -> Message:
        """A request that changes nothing."""
        reply = self.send(request, *self.tan_request(request))
        if is_challenge(reply):
            reply, _ = self.authorise(reply)
        if errors(reply):
            raise Refused(f"The bank refused the request: {words(reply)}.")
        return reply

    def account(self, iban: str) -> Any:
        listed = [each for found in self.ask(HKSPA1()).find_segments("HISPA") for each in found.accounts]
        if own := next((each for each in listed if each.is_sepa and each.iban == iban), None):
            return own.as_sepa_account()
        raise SaysoError(f"The bank lists no account {iban} for this login.", "Check both in Settings.")

    def choose_tan_method(self) -> None:
        client = self.client
        client.fetch_tan_mechanisms()
        offered = {key: each for key, each in client.get_tan_mechanisms().items() if key != "999"}
        if not offered:
            return
        if not (methods := {key: each.name for key, each in offered.items() if not _needs_picture(each)}):
            pictured = ", ".join(each.name for each in offered.values())
            raise SaysoError(
                f"Your bank offers only {pictured}, whose code Sayso cannot show.",
                "Ask the bank for approval in its app or for manual chipTAN, or pay with the QR code.",
            )
        client.set_tan_mechanism(self._choose("How do you approve orders at this bank?", methods))
        if client.is_tan_media_required():
            names = [medium.tan_medium_name for medium in client.get_tan_media()[1] if medium.tan_medium_name]
            if names:
                client.selected_tan_medium = self._choose("Which device do you use?", {n: n for n in names})

    def _choose(self, question: str, options: dict[str, str]) -> str:
        chosen = next(iter(options)) if len(options) == 1 else self.person.choose(question, options)
        if chosen is None:
            raise SaysoError("No way of approving orders was chosen.")
        return chosen


def is_challenge(reply: Message) -> bool:
    said, challenge = codes(reply), reply.find_segment_first("HITAN")
    if errors(reply):
        return False
    if said & {TYPED_TAN, APP_APPROVAL}:
        return True
    # After "the payee needs no confirmation", a bank may send the challenge without a code for it.
    is_real = (
        challenge is not None
        and challenge.tan_process == "4"
        and challenge.task_reference not in (None, "noref")
    )
    return is_real and NO_CONFIRMATION in said and not said & {NO_TAN_NEEDED, CONFIRM_FIRST}


def _is_app(method: Any) -> bool:
    return (getattr(method, "zka_id", None) or "").lower().startswith("decoupled")


def _needs_picture(method: Any) -> bool:
    described = " ".join(getattr(method, field, None) or "" for field in ("tech_id", "zka_id", "name"))
    return (
        bool(_PICTURED.search(described))
        and not _is_app(method)
        and not re.search("(?i)manuell|push", described)
    )


def plain(text: str) -> str:
    """Banks may mark up their texts."""
    return html.unescape(
        re.sub(r"(?i)</?[biu]>|</?[uo]l>|</(p|li)>", "", re.sub(r"(?i)<(br ?/?|p|li)>", "\n", text))
    ).strip()


@contextmanager
def signed_in(login: Login, person: Person) -> Iterator[Dialog]:
    dialog = None
    try:
        dialog = Dialog(login, person)
        if not login.state or _needs_picture(dialog.tan_method):
            dialog.choose_tan_method()
        dialog.client.__enter__()
        # The library misses a challenge that is attached to HKIDN, as Consorsbank's is.
        if is_challenge(dialog.link.last_reply):
            reply, _ = dialog.authorise(dialog.link.last_reply)
            if errors(reply):
                raise Refused(f"The bank refused the login: {words(reply)}.")
            dialog.polled = False
        login.keep_state(dialog.client.deconstruct(including_private=True))
        yield dialog
    except SaysoError:
        raise
    except FinTSUnsupportedOperation as error:
        raise SaysoError("This bank does not offer that over FinTS.") from error
    except Exception as error:
        if isinstance(error.__cause__, SaysoError):  # the library wraps whatever ends a login
            raise error.__cause__ from None
        log.warning("A FinTS dialog failed: %s", type(error).__name__)
        raise SaysoError(
            "Sayso did not understand the bank's answer.",
            "If your way of approving orders has changed, enter the PIN again in Settings.",
        ) from error
    finally:
        if dialog:
            with suppress(Exception):
                dialog.client.__exit__(None, None, None)


def statements(login: Login, person: Person, iban: str, since: date, progress: Progress) -> list[bytes]:
    """The booked lines, as MT940 or camt files."""
    progress.update("Signing in at the bank")
    with signed_in(login, person) as dialog:
        account, more = dialog.account(iban), {}
        if camt := dialog.client.bpd.find_segment_first("HICAZS"):
            more["supported_camt_messages"] = SupportedMessageTypes(
                list(camt.parameter.supported_camt_formats)
            )
        kind = dialog.client._find_highest_supported_command(
            *([HKCAZ1] if camt else [HKKAZ5, HKKAZ6, HKKAZ7])
        )
        own = kind._fields["account"].type.from_sepa_account(account)
        pages, place = [], None
        for _ in range(_MAX_PAGES):
            progress.update("Fetching the statement")
            reply = dialog.ask(
                kind(account=own, all_accounts=False, date_start=since, touchdown_point=place, **more)
            )
            pages += [found.statement_booked for found in reply.find_segments(("HICAZ", "HIKAZ"))]
            if not (place := continuation(reply)):
                # MT940 pages may be cut anywhere, even inside a line.
                return (
                    [file for page in pages for file in page.camt_statements] if camt else [b"".join(pages)]
                )
    raise SaysoError(f"The bank's statement has more than {_MAX_PAGES} pages.", "Import it as a file.")


def continuation(reply: Message) -> str | None:
    return next((each.parameters[0] for each in responses(reply) if each.code == MORE_TO_COME), None)
