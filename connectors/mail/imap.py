"""One signed-in IMAP connection. Folders are opened read-only, so nothing is ever marked as read."""

import imaplib
import re
import select
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import LoginError

from connectors.errors import SaysoError, Unavailable
from connectors.mail import tls
from connectors.mail.roles import Listed, Role, assign_roles
from connectors.mail.servers import Login, LoginRefused, login_refused

# The UIDs of a folder come as one line, and the default limit is reached at about 140,000 mails.
imaplib._MAXLINE = 64_000_000  # type: ignore[attr-defined]

_ANSWER_SECONDS = 60
_ALIVE_SECONDS = 5
_TEMPORARY = re.compile(r"\[(UNAVAILABLE|INUSE|SERVERBUG)\]|try again later", re.I)
# Outlook says this now and then to a good login, and always to one that may not use IMAP.
_NOT_CONNECTED = "authenticated but not connected"
_OVER_QUOTA = re.compile(r"\[OVERQUOTA\]|bandwidth", re.I)
_THROTTLED = re.compile(r"\[(LIMIT|THROTTLED)\]|too many|backoff time|bandwidth", re.I)
_BACK_OFF = re.compile(r"backoff time:? (\d{1,12}) milli", re.I)
_USUAL_PAUSE_SECONDS, _QUOTA_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 60.0, 1800.0, 3600.0
_UID = re.compile(rb"[( ]UID (\d+)", re.I)
_SIZE = re.compile(rb"RFC822\.SIZE (\d+)", re.I)
_FLAGS = re.compile(rb"FLAGS \(([^)]*)\)", re.I)
_ARRIVED = re.compile(rb'INTERNALDATE "([^"]+)"', re.I)
_QUOTED_BODY = re.compile(rb'BODY\[[^\]]*\](?:<0>)? "((?:[^"\\]|\\.)*+)"', re.I)


class Refused(Unavailable):
    """The server turned down one command. The connection still works."""


class Throttled(Unavailable):
    """The server asks for a pause."""

    def __init__(self, headline: str, advice: str = "", seconds: float = _USUAL_PAUSE_SECONDS) -> None:
        super().__init__(headline, advice)
        self.seconds = seconds


class Selected(NamedTuple):
    uidvalidity: int
    exists: int
    uidnext: int | None


class Fetched(NamedTuple):
    uid: int
    raw: bytes
    whole: bool
    arrived: datetime | None
    answered: bool
    deleted: bool


class Imap:
    """For one thread at a time."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self._host = login.imap.host
        self._idle_tag: bytes | None = None
        self.reconnect()

    def reconnect(self) -> None:
        try:
            self._connect()
        except LoginRefused:
            if not self.login.renew:
                raise
            self.login = replace(self.login, password=self.login.renew(self.login.password))
            self._connect()
        except Refused as error:
            if _NOT_CONNECTED not in error.headline:
                raise
            self._connect()

    def _connect(self) -> None:
        self.close()
        self._asked_ahead: tuple[tuple[str, str], bytes] | None = None
        server = self.login.imap
        context = tls.context_for(server, self.login.ca_pem)
        try:
            with self._explaining():
                self._client = client = IMAPClient(
                    server.host,
                    server.port,
                    ssl=server.security == "tls",
                    ssl_context=context,
                    timeout=SocketTimeout(tls.CONNECT_SECONDS, _ANSWER_SECONDS),
                )
                client._imap.debug = 0  # or each mail is formatted for the log
                if server.security == "starttls":
                    if not client.has_capability("STARTTLS"):
                        raise tls.not_encrypted(server.host)
                    client.starttls(context)
                self._sign_in()
                if client.has_capability("ID"):  # 163.com opens no folder without it
                    with suppress(IMAPClient.Error):
                        client.id_({"name": "Sayso"})
                self.is_gmail: bool = client.has_capability("X-GM-EXT-1")
                self.can_idle: bool = client.has_capability("IDLE")
                # Yahoo and AOL, the only ones with this capability, show just a folder's newest mails.
                self.hides_old_mail: bool = client.has_capability("XYMHIGHESTMODSEQ")
                limits = re.findall(rb"\bMESSAGELIMIT=([1-9]\d*)", b" ".join(client.capabilities()))
                self._most_found = int(limits[0]) if limits else None
                self._is_exchange = b"Microsoft Exchange" in (client.welcome or b"")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        # No LOGOUT: it could wait on a dead link, and a read-only session has nothing to save.
        with suppress(Exception):
            self._client.shutdown()

    def __enter__(self) -> "Imap":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def is_alive(self) -> bool:
        """Quick also after sleep, when a link is dead without having been closed."""
        try:
            self._client.socket().settimeout(_ALIVE_SECONDS)
            self._client.noop()
            self._client.socket().settimeout(_ANSWER_SECONDS)
        except (OSError, IMAPClient.Error):
            return False
        return True

    def folders(self) -> dict[str, Role]:
        """The folders worth reading."""
        not_own = []
        with suppress(Refused), self._explaining():
            if self._client.has_capability("NAMESPACE"):
                _, others, shared = self._client.namespace()
                not_own = [prefix for prefix, _ in (*(others or ()), *(shared or ())) if prefix]
        return assign_roles(self._listed(), self.is_gmail, self._is_exchange, not_own)

    def drafts_folder(self) -> str | None:
        listed = self._listed()
        flagged = [each.name for each in listed if r"\drafts" in each.flags]
        named = [each.name for each in listed if re.fullmatch(r"(inbox.)?drafts", each.name, re.I)]
        return next(iter(flagged + named), None)

    def select(self, folder: str) -> Selected:
        self._asked_ahead = None
        with self._explaining():
            found = self._client.select_folder(folder, readonly=True)
        return Selected(found.get(b"UIDVALIDITY", 0), found.get(b"EXISTS", 0), found.get(b"UIDNEXT"))

    def uids(self, lowest: int = 1, *criteria: str | date) -> set[int]:
        found = self.search("UID", f"{lowest}:*", *criteria)
        return {uid for uid in found if uid >= lowest}  # "n:*" matches the last mail whatever n is

    def search(self, *criteria: object) -> set[int]:
        """Yahoo gives only the newest 1,000 matches and does not say so, so the older are asked for again."""
        with self._explaining():
            found = set(page := self._client.search(list(criteria)))
            while self._most_found and len(page) >= self._most_found and (below := min(found) - 1):
                page = set(self._client.search([*criteria, "UID", f"1:{below}"])) - found
                found |= page
        return found

    def gmail_drafts(self, lowest: int) -> set[int]:
        """Those in the open folder. Gmail does not flag the drafts that are written on its site."""
        found = self.uids(lowest, "DRAFT")
        with suppress(Refused):
            found |= self.uids(lowest, "X-GM-RAW", "in:drafts")
        return found

    def lowest_uid(self) -> int:
        with self._explaining():
            return int(min(self._client.search(["1"]), default=1))

    def has_message_id(self, message_id: str) -> bool:
        def is_in(header: str) -> bool:
            charset = None if message_id.isascii() else "UTF-8"
            with self._explaining():
                return bool(self._client.search(["HEADER", header, message_id], charset))

        if is_in("Message-ID"):
            return True
        try:  # Outlook may give a sent mail an id of its own, and keeps ours here.
            return is_in("X-Microsoft-Original-Message-ID")
        except Refused:  # Yahoo searches only the headers that it knows
            if self._is_exchange:
                raise
            return False

    def fetch(self, uids: Sequence[int], limit: int | None = None) -> list[Fetched]:
        """At most `limit` bytes of each mail. Those that the server does not hand over are left out."""
        return self._fetch(uids, _body(limit), limit)

    def ask_ahead(self, uids: Sequence[int], limit: int) -> None:
        """Lets the server start on what `fetch` will be asked for next."""
        request = _request(uids, _body(limit))
        with self._explaining():
            self._asked_ahead = request, self._client._imap._command("UID", "FETCH", *request)

    def fetch_message_ids(self, uids: Sequence[int]) -> list[Fetched]:
        """Each `raw` is that header alone."""
        return self._fetch(uids, "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)]", None)

    def _fetch(self, uids: Sequence[int], part: str, limit: int | None) -> list[Fetched]:
        request, ahead, self._asked_ahead = _request(uids, part), self._asked_ahead, None
        with self._explaining():
            # IMAPClient's reader of these answers takes longer than parsing the mails themselves.
            link = self._client._imap
            if ahead:
                status, text = link._command_complete("UID", ahead[1])
            if not ahead or ahead[0] != request:
                link.untagged_responses.pop("FETCH", None)
                status, text = link._simple_command("UID", "FETCH", *request)
            parts = link.untagged_responses.pop("FETCH", [])
            if status != "OK":
                raise IMAPClient.Error(text[-1])
        wanted = set(uids)
        return [mail for mail in _read_fetched(parts, limit) if mail.uid in wanted]

    def create_sent_folder(self) -> str:
        return self.create_own_folder("Sent")

    def create_own_folder(self, name: str) -> str:
        """Returns its full name, which some servers start with "INBOX."."""
        with self._explaining():
            personal = self._client.namespace().personal if self._client.has_capability("NAMESPACE") else None
            name = f"{personal[0][0] if personal else ''}{name}"
            self._client.create_folder(name)
            with suppress(IMAPClient.Error):
                self._client.subscribe_folder(name)
        return name

    def append_as_read(self, folder: str, data: bytes) -> None:
        with self._explaining():
            self._client.append(folder, data, [rb"\Seen"])

    def append_as_draft(self, folder: str, data: bytes) -> None:
        with self._explaining():
            self._client.append(folder, data, [rb"\Seen", rb"\Draft"])

    def start_idle(self) -> None:
        """From now on a change in the selected folder ends `wait`."""
        with self._explaining():
            link = self._client._imap
            link.untagged_responses.clear()
            tag = link._command("IDLE")
            # IMAPClient.idle fails if news comes before the go-ahead.
            while link._get_response() is not None:
                if link.tagged_commands[tag]:
                    self.can_idle = False
                    return
            self._client._idle_tag = self._idle_tag = tag

    def wait(self, seconds: float, alarm: socket.socket) -> bool:
        """True as soon as the server says something, the link closes or `alarm` is readable."""
        watched = [alarm, self._client.socket()] if self._idle_tag else [alarm]
        return bool(select.select(watched, [], [], seconds)[0])

    def end_idle(self) -> None:
        tag, self._idle_tag = self._idle_tag, None
        if tag:
            with self._explaining():
                self._client.socket().settimeout(_ALIVE_SECONDS)
                self._client.idle_done()
                self._client.socket().settimeout(_ANSWER_SECONDS)

    def _listed(self) -> list[Listed]:
        with self._explaining():
            return [
                Listed(name, (separator or b"").decode(), {flag.decode().lower() for flag in flags})
                for flags, separator, name in self._client.list_folders()
            ]

    def _sign_in(self) -> None:
        username, password = self.login.username, self.login.password
        # LOGIN carries only ASCII, and imaplib does not quote the user name.
        fits = re.fullmatch(r"[\w@.+-]+", username, re.A) and password.isascii() and password.isprintable()
        try:
            if self.login.is_token:
                self._client.oauth2_login(username, password)
            elif fits and not self._client.has_capability("LOGINDISABLED"):
                self._client.login(username, password)
            else:
                self._client.plain_login(username, password)
        except LoginError as error:
            cause = error.__context__
            if isinstance(cause, IMAPClient.AbortError):
                raise cause from None
            if _NOT_CONNECTED in str(error):
                raise Refused(
                    f"{self._host} did not let Sayso in ({_answer(error)}).",
                    "This usually passes. If it lasts, check that IMAP is switched on for this account.",
                ) from error
            if any(passing.search(str(error)) for passing in (_TEMPORARY, _THROTTLED, _OVER_QUOTA)):
                raise
            raise login_refused(self.login, _answer(error)) from error

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError) as error:
            raise tls.link_failure(self._host, error) from error
        except IMAPClient.AbortError as error:
            # A server that hangs up may say why in its BYE.
            if _THROTTLED.search(str(error)) or _OVER_QUOTA.search(str(error)):
                raise self._throttled(error) from error
            raise tls.link_failure(self._host, error) from error
        except IMAPClient.Error as error:
            if _THROTTLED.search(str(error)):
                raise self._throttled(error) from error
            if "AccessTokenExpired" in str(error):  # Outlook then refuses everything on this connection
                self.close()
                raise tls.link_failure(self._host, error) from error
            raise Refused(
                f"{self._host} refused a request ({_answer(error)}).", "Try again later."
            ) from error

    def _throttled(self, error: Exception) -> Throttled:
        seconds = _QUOTA_PAUSE_SECONDS if _OVER_QUOTA.search(str(error)) else _USUAL_PAUSE_SECONDS
        if asked := _BACK_OFF.search(str(error)):
            seconds = min(int(asked[1]) / 1000, _LONGEST_PAUSE_SECONDS)
        return Throttled(f"{self._host} is busy ({_answer(error)}).", "Try again later.", seconds)


def check(login: Login) -> None:
    """Signing in is not enough: Outlook accepts some sign-ins and then refuses everything."""
    with Imap(login) as imap:
        try:
            imap.select("INBOX")
        except Refused as error:
            raise SaysoError(error.headline, "Check that IMAP is switched on for this account.") from error


def _body(limit: int | None) -> str:
    return f"RFC822.SIZE BODY.PEEK[]{f'<0.{limit}>' if limit else ''}"


def _request(uids: Sequence[int], part: str) -> tuple[str, str]:
    return ",".join(map(str, sorted(uids))), f"(UID FLAGS INTERNALDATE {part})"


def _answer(error: Exception) -> str:
    return re.sub(r"^b['\"]|['\"]$", "", str(error))[:300]


def _read_fetched(parts: list[Any], limit: int | None) -> Iterator[Fetched]:
    """imaplib gives a mail as (the text before it, its bytes), and then the text after it."""
    remaining = iter(parts)
    for part in remaining:
        if isinstance(part, tuple):
            text, raw = part[0] + next(remaining), part[1]
        elif part and (quoted := _QUOTED_BODY.search(part)):  # a short body may come as a string
            text, raw = part[: quoted.start()] + part[quoted.end() :], re.sub(rb"\\(.)", rb"\1", quoted[1])
        else:
            continue
        if uid := _UID.search(text):
            flags = found[1].lower() if (found := _FLAGS.search(text)) else b""
            # Exchange only estimates the size, so it is asked only when the mail may have been cut.
            size = int(found[1]) if (found := _SIZE.search(text)) else None
            whole = not limit or len(raw) < limit // 2 or len(raw) == size
            yield Fetched(
                int(uid[1]), raw, whole, _arrived(text), rb"\answered" in flags, rb"\deleted" in flags
            )


def _arrived(text: bytes) -> datetime | None:
    if found := _ARRIVED.search(text):
        with suppress(ValueError, OverflowError):
            moment = parsedate_to_datetime(found[1].decode())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
