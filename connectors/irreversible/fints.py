"""Submits one transfer to the bank, and says exactly what is known about the outcome."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from connectors.banks.fints_login import Login, Person
from connectors.errors import OutcomeUnknown, SaysoError

if TYPE_CHECKING:
    from connectors.banks.fints import Dialog
    from connectors.banks.fints_link import Message, Segment

_ACCEPTED, _EXECUTED = "0010", "0020"
_CHECK_THE_PAYEE = "3090"
_NOT_FINAL = {"0030", "3040", "3945", "3955", "3956"}
# "Unclear whether it was processed" and "submitted twice".
_UNCLEAR = {"9000", "9390"}


class _NotPaid(SaysoError):
    """The order was submitted, and it is certain that it will not be carried out."""


def transfer(
    login: Login, person: Person, iban: str, xml_for: Callable[[str], bytes], before_order: Callable[[], None]
) -> None:
    """Blocks, and returns only once the bank has said that it has accepted the order or carried it out.

    `before_order` is the last moment to stop: if it raises, no order is sent. OutcomeUnknown means that
    money may have moved. After any other SaysoError it has not, and after Unavailable a retry may work.
    """
    from connectors.banks.fints import signed_in

    submitted = False

    def submit() -> None:
        nonlocal submitted
        before_order()
        submitted = True

    try:
        with signed_in(login, person) as dialog:
            order = _order(dialog, iban, xml_for)
            dialog.link.before_sending = submit
            _see_through(dialog, order)
    except SaysoError as error:
        if not submitted or isinstance(error, _NotPaid):
            raise
        raise OutcomeUnknown(
            f"The bank has the order, but did not confirm it. {error.headline}",
            "Look in your online banking. Sayso will not submit it again by itself.",
        ) from error


def _order(dialog: "Dialog", iban: str, xml_for: Callable[[str], bytes]) -> "Segment":
    from fints.segments.transfer import HKCCS1

    account = dialog.account(iban)
    dialog.client._find_highest_supported_command(HKCCS1)
    offered = dialog.client.bpd.find_segment_first("HISPAS")
    for version in ("09", "03"):
        for descriptor in offered.parameter.supported_sepa_formats if offered else ():
            if f"pain.001.001.{version}" in (descriptor or ""):
                own = HKCCS1._fields["account"].type.from_sepa_account(account)
                return HKCCS1(account=own, sepa_descriptor=descriptor, sepa_pain_message=xml_for(version))
    raise SaysoError("This bank takes neither of the two formats that Sayso writes.", "Pay with the QR code.")


def _see_through(dialog: "Dialog", order: "Segment") -> None:
    from fints.segments.auth import HKVPA1

    from connectors.banks import fints_payee
    from connectors.banks.fints import CONFIRM_FIRST, NO_CONFIRMATION, NO_TAN_NEEDED, is_challenge
    from connectors.banks.fints_link import codes, errors

    check, dialog.polled = fints_payee.request(dialog, order), False
    tan_request = dialog.tan_request(order)
    reply = dialog.send(*check, order, *tan_request)
    # Only the bank's word that it holds the order back makes it safe to send it again as a confirmation.
    held_back = CONFIRM_FIRST in codes(reply) and _EXECUTED not in codes(reply, order)
    confirmation, answered = [], [order]
    if check and (held_back or is_challenge(reply)):
        checked = fints_payee.await_result(dialog, order, reply)
        result = checked.find_segment_first("HIVPP")
        if errors(checked):
            _judge(checked, [], certain=held_back, authorised=False)
        if result is not None:
            waived = NO_CONFIRMATION in codes(checked)
            confirmation = [] if waived or not result.vop_id else [HKVPA1(vop_id=result.vop_id)]
            has_finding = result.vop_single_result.result or result.payment_status_report
            if (has_finding or not waived) and (doubt := fints_payee.doubt(result)):
                _ask_about_payee(dialog, doubt, held_back)
        if held_back and is_challenge(checked):
            reply = checked
        elif held_back and confirmation:
            reply, confirmation = dialog.send(*confirmation, order, *dialog.tan_request(order)), []
    authorised = (not tan_request or NO_TAN_NEEDED in codes(reply)) and _CHECK_THE_PAYEE not in codes(reply)
    if is_challenge(reply):
        reply, answered = dialog.authorise(reply, *confirmation)
        authorised = True
    # An error in answer to a poll may be about the poll, while the approval in the app stands.
    _judge(reply, answered, certain=not dialog.polled, authorised=authorised)


def _ask_about_payee(dialog: "Dialog", doubt: str, held_back: bool) -> None:
    answer = dialog.person.pay_anyway(doubt)
    if answer is False and held_back:
        raise _NotPaid("You stopped the payment after the bank's check of the payee.", "Nothing was paid.")
    if not answer:
        raise SaysoError("It had a doubt about the payee, which you did not overrule.")


def _judge(reply: "Message", answered: "list[Segment]", certain: bool, authorised: bool) -> None:
    """A code counts only where it answers the order or its TAN: banks use the same for the payee's check.

    Sparkasse and DKB never say more than 0010. That is the last word once the order needs no further TAN.
    """
    from connectors.banks.fints_link import GENERAL_ERRORS, codes, errors, words

    executed = bool(answered) and _EXECUTED in codes(reply, *answered)
    accepted = authorised and _ACCEPTED in codes(reply, *answered)
    if (executed or accepted) and not errors(reply) and not codes(reply) & _NOT_FINAL:
        return
    if certain and not executed and errors(reply) - GENERAL_ERRORS and not errors(reply) & _UNCLEAR:
        raise _NotPaid(f"The bank refused the transfer: {words(reply)}.", "Nothing was paid.")
    raise SaysoError(f"It said {words(reply)}.")
