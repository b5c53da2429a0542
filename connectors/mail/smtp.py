"""Tries a sign-in at an SMTP server. Sending is in connectors.irreversible."""

import asyncio

from connectors.mail.servers import Login
from connectors.mail.smtp_link import signed_in


def check(login: Login) -> None:
    async def sign_in() -> None:
        async with signed_in(login):
            pass

    asyncio.run(sign_in())
