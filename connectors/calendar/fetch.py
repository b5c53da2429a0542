"""Gets a calendar from its file, feed or CalDAV server, and reads it. Runs in a child process."""

import time
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx

from connectors import child
from connectors.calendar import ics
from connectors.calendar.addresses import require_encryption
from connectors.calendar.events import MAX_BYTES, BadCalendar, Reading, Scope, Source, too_large
from connectors.errors import SaysoError, Unavailable
from connectors.mail.tls import context

_SILENCE_SECONDS = 15
_DOWNLOAD_SECONDS = 60
_fetched: dict[Source, ics.Parts] = {}


def fetch(source: Source, scope: Scope) -> None:
    """Apart from `read`, since a server is given more time than an event."""
    if source.kind == "file":
        data = _file(Path(source.address))
    else:
        data = _feed(source) if source.kind == "feed" else _account(source, scope)
    child.report("")
    _fetched[source] = ics.cut(data)


def read(source: Source, scope: Scope) -> Reading:
    return ics.read(_fetched.pop(source), scope)


def _file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Unavailable(f"There is no file {path}.", "If it has moved, add it again.")
        if path.stat().st_size > MAX_BYTES:
            raise too_large()
        return path.read_bytes()
    except OSError as error:
        raise Unavailable(f"Sayso could not read {path} ({error.strerror}).") from error


def _client() -> httpx.Client:
    hooks = {"request": [lambda request: require_encryption(str(request.url))]}
    return httpx.Client(verify=context(), timeout=_SILENCE_SECONDS, event_hooks=hooks)


def _feed(source: Source) -> bytes:
    """The address is a secret, so messages name only its host."""
    host, data = urlsplit(source.address).hostname or "", bytearray()
    auth = (source.user, source.password) if source.user else None
    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    try:
        with (
            _client() as client,
            client.stream("GET", source.address, auth=auth, follow_redirects=True) as reply,
        ):
            _check_status(reply.status_code, host, bool(auth))
            for chunk in reply.iter_bytes():
                data += chunk
                child.report("")
                if len(data) > MAX_BYTES:
                    raise too_large()
                if time.monotonic() > deadline:
                    raise Unavailable(
                        f"{host} took more than a minute to send the calendar.", "Try again later."
                    )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _unreachable(host, error) from None
    return bytes(data)


def _check_status(status: int, host: str, signed_in: bool) -> None:
    if status == 401 and signed_in:
        raise _refused(host)
    if status == 401:
        raise SaysoError(f"{host} asks for a user name and a password.", "Add the calendar with both.")
    if status == 429 or status >= 500:
        raise Unavailable(f"{host} is not answering properly (HTTP {status}).", "Try again later.")
    if status != 200:
        raise SaysoError(
            f"{host} has no calendar at this address (HTTP {status}).",
            "A private address stops working when it is reset. Copy it from your calendar's settings again.",
        )


def _account(source: Source, scope: Scope) -> bytes:
    import truststore

    truststore.inject_into_ssl()
    import caldav
    from caldav.lib.error import AuthorizationError
    from requests.adapters import HTTPAdapter

    class OnlyThisComputer(HTTPAdapter):
        def add_headers(self, request: Any, **_: Any) -> None:
            require_encryption(request.url)

    host = urlsplit(source.address).hostname or ""
    try:
        client = caldav.DAVClient(
            _entrance(source.address),
            username=source.user,
            password=source.password,
            timeout=_SILENCE_SECONDS,
        )
        # The server names further addresses, and the password goes to each.
        client.session.mount("http://", OnlyThisComputer())
        texts = []
        for calendar in (calendars := client.principal().calendars()):
            child.report("")
            # Repeats are worked out here, since servers differ in how well they do it.
            found = calendar.search(start=scope.since, end=scope.until, event=True, expand=False)
            texts += [one.data for one in found]
    except SaysoError:
        raise
    except AuthorizationError:
        raise _refused(host) from None
    except (OSError, httpx.HTTPError) as error:
        raise _unreachable(host, error) from None
    except Exception:  # the library raises errors of many kinds for an answer that is not CalDAV
        raise BadCalendar(
            f"{host} did not answer as a CalDAV server does.",
            "Check the address on your provider's help pages.",
        ) from None
    if not calendars:
        raise BadCalendar(f"This account at {host} has no calendar.", "Make one in your calendar program.")
    if sum(map(len, texts)) > MAX_BYTES:
        raise too_large()
    return "\n".join(["BEGIN:VCALENDAR", "END:VCALENDAR", *texts]).encode()


def _entrance(address: str) -> str:
    """A server's bare name leads on through its well-known address (RFC 6764)."""
    if urlsplit(address).path.strip("/"):
        return address
    with _client() as client:
        reply = client.head(urljoin(address, "/.well-known/caldav"))
    return urljoin(address, reply.headers["location"]) if reply.has_redirect_location else address


def _refused(host: str) -> SaysoError:
    return SaysoError(
        f"{host} refused the user name or the password.", "Many providers want an app password for calendars."
    )


def _unreachable(host: str, error: Exception) -> SaysoError:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return SaysoError(f"The certificate of {host} is not trusted.", "Check the calendar's address.")
    return Unavailable(f"Sayso could not reach {host}.", "Check your internet connection and the address.")
