"""Hands a mail to the SMTP server, and says exactly what is known about the outcome."""

import asyncio
import re
from collections.abc import Callable

from aiosmtplib import SMTP, SMTPDataError, SMTPResponseException

from connectors.errors import OutcomeUnknown, SaysoError
from connectors.mail.servers import Login
from connectors.mail.smtp_link import refusal, signed_in

# RFC 5321 gives the server this long to answer the final dot.
_FINAL_ANSWER_SECONDS = 600
_TOO_MANY = re.compile(r"\b[45]\.5\.3\b|too many recipients", re.I)
_NO_ROOM = re.compile(r"\b4\.(2\.2|3\.1)\b|quota|full|storage", re.I)


def send(
    login: Login, sender: str, recipients: list[str], data: bytes, before_data: Callable[[], None]
) -> None:
    """Blocks, and returns once the server has accepted the mail for every recipient.

    `before_data` is the last moment to stop: if it raises, nothing is sent. OutcomeUnknown means that the
    mail may have gone. After any other SaysoError it has not, and after Unavailable a retry may work.
    """
    asyncio.run(_send(login, sender, recipients, data, before_data))


async def _send(
    login: Login, sender: str, recipients: list[str], data: bytes, before_data: Callable[[], None]
) -> None:
    host = login.smtp.host
    async with signed_in(login) as client:
        await _address(client, host, sender, recipients, data)
        try:
            before_data()
        except Exception as error:
            stopped = error  # raised below, where it is not taken for a failure of the link
        else:
            return await _hand_over(client, host, data)
    raise stopped


async def _hand_over(client: SMTP, host: str, data: bytes) -> None:
    try:
        await client.data(data, timeout=_FINAL_ANSWER_SECONDS)
    except Exception as error:
        if isinstance(error, SMTPDataError) and 400 <= error.code < 600:
            raise refusal(f"{host} refused the mail", error) from error
        raise OutcomeUnknown(
            f"{host} did not confirm the mail, so it may or may not have been sent.",
            "Sayso will not send it again by itself.",
        ) from error


async def _address(client: SMTP, host: str, sender: str, recipients: list[str], data: bytes) -> None:
    if not recipients:
        raise SaysoError("The mail has no recipient.", "Nothing was sent.")
    options = []
    if not all(address.isascii() for address in (sender, *recipients)):
        if not client.supports_extension("smtputf8"):
            raise SaysoError(
                f"{host} cannot send to or from addresses with accents or non-Latin letters.",
                "Nothing was sent. Use another address.",
            )
        options.append("SMTPUTF8")
    if not data.isascii() and client.supports_extension("8bitmime"):
        options.append("BODY=8BITMIME")
    if client.supports_extension("size"):
        options.append(f"SIZE={len(data)}")
    address, accepted = sender, 0
    try:
        await client.mail(sender, options=options, encoding="utf-8")
        for address in recipients:
            await client.rcpt(address, encoding="utf-8")
            accepted += 1
    except SMTPResponseException as error:
        if accepted and _means_too_many(error):
            raise SaysoError(
                f"{host} takes only {accepted} recipient{'s' * (accepted > 1)} for one mail, and this one "
                f"has {len(recipients)}.",
                "Nothing was sent. Send it to fewer people at a time.",
            ) from error
        what = f"mail from {address}" if address is sender else f"the recipient {address}"
        raise refusal(f"{host} refused {what}", error) from error
    except ValueError as error:
        raise SaysoError(f"{address!r} is not a mail address.", "Nothing was sent.") from error


def _means_too_many(error: SMTPResponseException) -> bool:
    """RFC 5321 has 452 for this and for a full mailbox. Older servers say 552."""
    return bool(_TOO_MANY.search(error.message) or (error.code == 452 and not _NO_ROOM.search(error.message)))
