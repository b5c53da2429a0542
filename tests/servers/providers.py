"""Dovecot behind a proxy that gives it the reported quirks of a provider."""

import re
import socket
import ssl
import threading
from contextlib import suppress

from tests.servers.dovecot import HOST


class Provider:
    """A subclass rewrites commands, answers them itself, or rewrites Dovecot's responses."""

    capabilities = b""
    greeting = b"Ready."

    def __init__(self, dovecot):
        self.logins = 0
        self._dovecot = dovecot
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        dovecot.ca.issue_cert(HOST).configure_cert(self._context)
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def refusal(self, command):
        """What to answer in Dovecot's place, without the tag. After a BYE the link is closed."""

    def command(self, command):
        return command

    def response(self, response):
        return response

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, link):
        # Dovecot takes a password without TLS from the loopback interface.
        with (
            suppress(OSError),
            self._context.wrap_socket(link, server_side=True) as client,
            socket.create_connection((HOST, self._dovecot.starttls_port)) as server,
            client.makefile("rb") as commands,
            server.makefile("rb") as responses,
        ):
            responses.readline()
            client.sendall(b"* OK %b\r\n" % self.greeting)
            for line in commands:
                tag, _, command = line.partition(b" ")
                self.logins += command.startswith(b"LOGIN")
                if refusal := self.refusal(command):
                    ends = refusal.startswith(b"BYE")
                    client.sendall(b"%b %b\r\n" % (b"*" if ends else tag, refusal))
                    if ends:
                        return
                    continue
                server.sendall(b"%b %b" % (tag, self.command(command)))
                while response := _whole(responses):
                    announced = re.sub(rb"(?<=CAPABILITY IMAP4rev1)", self.capabilities, response)
                    # Without LITERAL+ a client waits for the go-ahead, and without IDLE for nothing else.
                    client.sendall(self.response(re.sub(rb" (IDLE|LITERAL\+)(?= )", b"", announced)))
                    if response.startswith(tag + b" "):
                        break
                    if response.startswith(b"+"):
                        size = int(re.search(rb"\{(\d+)\}\r\n", command)[1])
                        server.sendall(commands.read(size) + commands.readline())


def _whole(responses):
    response = line = responses.readline()
    while literal := re.search(rb"\{(\d+)\}\r\n\Z", line):
        response += responses.read(int(literal[1])) + (line := responses.readline())
    return response


class ICloud(Provider):
    def command(self, command):
        return re.sub(rb'(?i)(HEADER Message-ID )(?!"?<)\S+', rb"\1nothing-matches", command)


class Gmail(Provider):
    """Dovecot needs a folder "All". The keyword `draft-label` stands for the label of a draft."""

    capabilities = b" X-GM-EXT-1"
    over_quota = False

    def refusal(self, command):
        if self.over_quota and command.startswith(b"UID FETCH"):
            return b"BYE [OVERQUOTA] Account exceeded command or bandwidth limits."
        return None

    def command(self, command):
        return re.sub(rb'X-GM-RAW "?in:drafts"?', b"KEYWORD draft-label", command)

    def response(self, response):
        return re.sub(rb"(?<=^\* LIST \()(?=[^)]*\) \S+ \"?Sent Mail)", rb"\\Sent ", response)


class Exchange(Provider):
    greeting = b"The Microsoft Exchange IMAP4 service is ready."
    logins_to_refuse = 0

    def refusal(self, command):
        if self.logins_to_refuse and command.startswith(b"LOGIN"):
            self.logins_to_refuse -= 1
            return b"NO User is authenticated but not connected."
        return None


class Yahoo(Provider):
    """Its limit is 1,000."""

    limit = 5
    capabilities = b" XYMHIGHESTMODSEQ MESSAGELIMIT=%d" % limit

    def refusal(self, command):
        if b"SEARCH" in command and b"X-Microsoft" in command:
            return b"NO [SERVERBUG] UID SEARCH Server error - Please try again later"
        return None

    def response(self, response):
        if response.startswith(b"* SEARCH"):
            return b" ".join([b"* SEARCH", *response.split()[2:][-self.limit :]]) + b"\r\n"
        return re.sub(
            rb"\{1\}\r\n([^\r\n])", lambda one: b'"%b"' % re.sub(rb'["\\]', rb"\\\g<0>", one[1]), response
        )
