"""A real SMTP server on loopback that keeps what it receives and fails where it is told to."""

import base64
import re
import ssl
from dataclasses import dataclass

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult

from tests.servers.dovecot import HOST, PASSWORD, free_port

CUT = "cut"
PHASES = ("ehlo", "auth", "mail", "rcpt", "data", "dot", "quit")


@dataclass(frozen=True)
class Received:
    sender: str
    recipients: list[str]
    data: bytes


class SmtpServer:
    """Listens on `tls_port` and `starttls_port`, with a certificate from the trustme CA given.

    `faults[phase]` is CUT or an answer such as "451 Try later", and holds until it is removed. A cut at
    "dot" comes after the mail was received. `on_received` can file a Sent copy, as Gmail does.
    `token_owner` tells whose an XOAUTH2 token is.
    """

    host = HOST
    too_many = "452 4.5.3 Error: too many recipients"

    def __init__(self, ca):
        self.received = []
        self.faults = {}
        self.refused_recipients = {}
        self.most_recipients = 100
        self.passwords = {}
        self.on_received = None
        self.token_owner = lambda token: None
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        ca.issue_cert(HOST, "localhost").configure_cert(self.context)
        self._running = []

    def __enter__(self):
        # aiosmtpd takes a link that was encrypted from its start for a plain one.
        self.tls_port = self._listen(ssl_context=self.context, auth_require_tls=False)
        self.starttls_port = self._listen(tls_context=self.context, require_starttls=True)
        return self

    def __exit__(self, *_):
        for controller in self._running:
            controller.stop()

    def _listen(self, **options):
        controller = _Controller(
            self,
            hostname=HOST,
            port=free_port(),
            server_hostname="localhost",
            ready_timeout=30,
            authenticator=self._authenticate,
            **options,
        )
        controller.start()
        self._running.append(controller)
        return controller.port

    def _authenticate(self, server, session, envelope, mechanism, given):
        expected = self.passwords.get(given.login.decode(), PASSWORD)
        return AuthResult(success=given.password.decode() == expected, handled=False)

    async def auth_XOAUTH2(self, server, arguments):
        given = re.fullmatch(
            r"user=(.*)\x01auth=Bearer (.*)\x01\x01", base64.b64decode(arguments[1]).decode()
        )
        return AuthResult(success=self.token_owner(given[2]) == given[1], handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused_recipients:
            return self.refused_recipients[address]
        if len(envelope.rcpt_tos) >= self.most_recipients:
            return self.too_many
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        fault = self.faults.get("dot")
        if fault not in (None, CUT):
            return fault
        received = Received(envelope.mail_from, list(envelope.rcpt_tos), envelope.original_content)
        self.received.append(received)
        if self.on_received:
            self.on_received(received)
        if fault == CUT:
            server.transport.abort()
        return "250 OK"


def _may_fail(phase):
    async def command(self, argument):
        fault = self.event_handler.faults.get(phase)
        if fault == CUT:
            self.transport.abort()
        elif fault:
            await self.push(fault)
        else:
            await getattr(SMTP, f"smtp_{phase.upper()}")(self, argument)

    return command


class _Protocol(SMTP):
    smtp_EHLO = _may_fail("ehlo")
    smtp_AUTH = _may_fail("auth")
    smtp_MAIL = _may_fail("mail")
    smtp_RCPT = _may_fail("rcpt")
    smtp_DATA = _may_fail("data")
    smtp_QUIT = _may_fail("quit")


class _Controller(Controller):
    def factory(self):
        return _Protocol(self.handler, **self.SMTP_kwargs)
