"""What kind of calendar an address names, and where a mail provider keeps its calendars."""

import ipaddress
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from connectors.calendar.events import Source
from connectors.errors import SaysoError

# By the IMAP server. None of these has been tried against the provider itself.
_CALDAV = {
    "imap.mail.me.com": "https://caldav.icloud.com/",
    "imap.fastmail.com": "https://caldav.fastmail.com/",
    "imap.mailbox.org": "https://dav.mailbox.org/",
    "posteo.de": "https://posteo.de:8443/",
    "imap.gmx.net": "https://caldav.gmx.net/",
    "imap.web.de": "https://caldav.web.de/",
    "imap.mail.yahoo.com": "https://caldav.calendar.yahoo.com/",
}
_GOOGLE = "In Google Calendar's settings, choose your calendar and copy “Secret address in iCal format”."
_MICROSOFT = "In Outlook's settings, open Calendar, Shared calendars, publish yours and copy its ICS link."
_FEED_ONLY = {
    "imap.gmail.com": _GOOGLE,
    "outlook.office365.com": _MICROSOFT,
    "imap-mail.outlook.com": _MICROSOFT,
}


def source_for(typed: str, user: str = "", password: str = "") -> Source:
    """With a user name an address is a CalDAV account, unless it ends in .ics."""
    typed = typed.strip().strip('"')
    if not typed:
        raise SaysoError("Enter the calendar's address, or choose an .ics file.")
    if "://" not in typed and not user:
        return Source("file", str(Path(typed).expanduser().absolute()))
    address = re.sub(r"(?i)^webcals?://", "https://", typed if "://" in typed else f"https://{typed}")
    parts = urlsplit(require_encryption(address))
    if parts.username is not None:  # a password must not be stored as a part of the address
        user, password = user or unquote(parts.username), password or unquote(parts.password or "")
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if user and not password:
        raise SaysoError("This calendar's password is missing.", "Enter it with the user name.")
    is_feed = not user or parts.path.lower().endswith(".ics")
    return Source("feed" if is_feed else "caldav", address, user, password)


def caldav_beside(imap_host: str) -> str:
    """An unknown provider is asked at its mail server, which knows the password already."""
    if steps := _FEED_ONLY.get(imap_host):
        raise SaysoError("This provider's calendar needs its private address.", steps)
    return _CALDAV.get(imap_host, f"https://{imap_host}/")


def require_encryption(address: str) -> str:
    try:
        parts = urlsplit(address)
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not host or parts.scheme not in ("http", "https"):
        raise SaysoError("That is not a calendar's address.", "It begins with https:// or webcal://.")
    if parts.scheme == "http" and not _is_this_computer(host):
        raise SaysoError(
            f"The connection to {host} would not be encrypted, so Sayso did not make it.",
            "Use an address that begins with https://.",
        )
    return address


def _is_this_computer(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
