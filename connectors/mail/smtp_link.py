"""A signed-in link to an SMTP server. It can send, so few modules may import it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiosmtplib

from connectors.errors import SaysoError, Unavailable
from connectors.mail import tls
from connectors.mail.servers import Login, SendingRefused

_ANSWER_SECONDS = 60
_QUIT_SECONDS = 3


@asynccontextmanager
async def signed_in(login: Login) -> AsyncIterator[aiosmtplib.SMTP]:
    server = login.smtp
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        use_tls=server.security == "tls",
        start_tls=False,
        tls_context=tls.context_for(server, login.ca_pem),
        local_hostname=tls.OWN_NAME,
        timeout=_ANSWER_SECONDS,
    )
    try:
        await client.connect()
        await client.ehlo()
        if server.security == "starttls":
            if not client.supports_extension("starttls"):
                raise tls.not_encrypted(server.host)
            await client.starttls()
        await _sign_in(client, login)
        yield client
    except aiosmtplib.SMTPResponseException as error:
        if error.code >= 500:
            raise SendingRefused(
                f"{server.host} does not let Sayso send mail ({_answer(error)}).",
                "Check the password, and whether SMTP is switched on for this account.",
            ) from error
        raise refusal(f"{server.host} refused the connection", error) from error
    except (OSError, UnicodeError) as error:
        raise tls.link_failure(server.host, error) from error
    except aiosmtplib.SMTPException as error:
        raise SaysoError(
            f"{server.host} lacks something that Sayso needs ({error.message}).",
            "Check the outgoing server's name and port.",
        ) from error
    finally:
        with suppress(Exception):
            await client.quit(timeout=_QUIT_SECONDS)
        client.close()


async def _sign_in(client: aiosmtplib.SMTP, login: Login) -> None:
    username = login.smtp_username or login.username
    if not login.is_token:
        await client.login(username, login.password)
        return
    try:
        await client.auth_xoauth2(username, login.password)
    except aiosmtplib.SMTPAuthenticationError as error:
        if not login.renew or error.code < 500:
            raise
        await client.auth_xoauth2(username, login.renew(login.password))


def refusal(what: str, error: aiosmtplib.SMTPResponseException) -> SaysoError:
    if error.code >= 500:
        return SaysoError(f"{what} ({_answer(error)}).", "Nothing was sent.")
    return Unavailable(f"{what} for now ({_answer(error)}).", "Nothing was sent. It may work later.")


def _answer(error: aiosmtplib.SMTPResponseException) -> str:
    return " ".join(f"{error.code} {error.message}".split())[:300]
