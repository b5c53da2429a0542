"""Turns the bytes of a mail into a `Mail`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from fast_mail_parser import (
    DecodeError,
    ParseError,
    PyAddress,
    PyLazyMail,
    PyLazyMimePart,
    parse_email,
    parse_email_tree,
)

from connectors.mail import smime
from connectors.mail.addresses import bare_address, one_line, salvage_addresses
from connectors.mail.bounces import read_bounce
from connectors.mail.filenames import safe_filename
from connectors.mail.html import html_to_text
from connectors.mail.mending import looks_misread, mend_headers
from connectors.mail.message import Address, Attachment, Mail, UnreadableMail
from connectors.mail.nature import nature_of
from connectors.mail.quotes import new_text

__all__ = ["UnreadableMail", "parse"]

MAX_BYTES = 100_000_000
MAX_HEADER_BYTES = 200_000
MAX_TEXT = 2_000_000
_MOST_SIGNED_LAYERS = 3
CUT_NOTE = "\n\n[The rest of this very long mail is not shown.]"
_MAIL_HEADERS = frozenset(
    ["from", "to", "subject", "date", "message-id", "received", "content-type", "mime-version", "return-path"]
)
_SPACED_NAME = re.compile(rb"^([\w-]+)[ \t]+:", re.MULTILINE)
_ENCODED_WORD = re.compile(r"=\?[\w-]+\?[bBqQ]\?[!->@-~]*\?=", re.ASCII)
_MOST_WORD_STEPS = 500_000_000
_LONG_LINE = re.compile(rb"^[^\n]{1000,}", re.MULTILINE)
# The library takes "base64 " for an unknown encoding.
_PADDED_ENCODING = re.compile(rb"(ncoding:[ \t]*+(?i:base64|quoted-printable))[ \t;]++(?=\r?\n)")
_CHARSET = re.compile(
    rb"\ncontent-type:(?:.|\n[ \t]){0,300}?charset ?= ?+\"?+(?!(?:us-)?ascii)", re.IGNORECASE
)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_ID = re.compile(r"<[^<>]+>")
_HTML_STUB = re.compile(
    r"(?:not|n't|nicht|kein)\b.{0,40}html|html.{0,40}(?:compatible|capable|enabled|fähig)"
    r"|(?:view|read|display) this .{0,60}html|this (?:is an? |e?-?mail is in |message is in )html",
    re.IGNORECASE,
)
_BASE64_BODY = re.compile(
    rb"(^content-transfer-encoding:\s{0,9}base64[^\n]*\n(?:[^\r\n][^\n]{0,998}\n){0,30}+\r?\n)"
    rb"((?:(?!--++\S)[^\n]*\n?)*+)",
    re.IGNORECASE | re.MULTILINE,
)


def parse(raw: bytes, attachment_data: bool = True) -> Mail:
    """Reads a whole, cut or header-only mail. Without `attachment_data`, attachments are only listed."""
    try:
        return _parse(raw, attachment_data, _MOST_SIGNED_LAYERS)
    except ParseError as error:
        reason = str(error).removeprefix("Message parsing error: ")[:200]
        raise UnreadableMail(f"This mail is damaged ({reason}).") from error
    except UnreadableMail:
        raise
    except Exception as error:  # each pass over mail skips an unreadable one, and would stop at anything else
        raise UnreadableMail(f"Reading this mail failed ({type(error).__name__}).") from error


def _parse(raw: bytes, attachment_data: bool, layers: int) -> Mail:
    if len(raw) > MAX_BYTES:
        raise UnreadableMail("This mail is larger than the 100 MB that Sayso reads.")
    if b"\n" not in raw:  # as old Mac programs saved it
        raw = raw.replace(b"\r", b"\n")
    if len(raw) > MAX_HEADER_BYTES and not _BLANK_LINE.search(raw, 0, MAX_HEADER_BYTES):
        raise UnreadableMail("This mail's headers are longer than the 200 kB that Sayso reads.")
    if _is_stuffed(raw):
        raise UnreadableMail("This mail has a line with far more encoded words than Sayso reads.")
    # Listing a mail needs only its text, which comes first.
    if _PADDED_ENCODING.search(raw, 0, len(raw) if attachment_data else 32_000):
        raw = _PADDED_ENCODING.sub(rb"\1", raw)
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip().removesuffix(b"\r")
    mail = _read(raw, attachment_data)
    if looks_misread(mail) and (mended := mend_headers(raw)) != raw:
        with suppress(ParseError, UnreadableMail):
            mail, raw = _read(mended, attachment_data), mended
    if layers and any(map(smime.may_hold_mail, mail.attachments)):
        files = mail.attachments if attachment_data else _read(raw, True).attachments
        _open_signed(mail, files, attachment_data, layers - 1)
    return mail


def _open_signed(mail: Mail, files: list[Attachment], attachment_data: bool, layers: int) -> None:
    """Puts what the first signed part holds in its place. `files` are the attachments with their data."""
    for index, file in enumerate(files):
        if smime.may_hold_mail(file) and (part := smime.signed_part(file.data)):
            with suppress(ParseError, UnreadableMail):
                inner = _parse(b"MIME-Version: 1.0\r\n" + part, attachment_data, layers)
                mail.text = f"{inner.text}\n\n{mail.text}".strip()
                mail.new_text = new_text(mail.text, mail.sender.name)
                mail.attachments[index : index + 1] = inner.attachments
                mail.damaged += inner.damaged
            return


def _is_stuffed(raw: bytes) -> bool:
    """For each "=?" in a header, the library may read on to the end of the line."""
    if len(raw) < 20_000 or b"?" not in raw or raw.count(b"=?") * len(raw) < _MOST_WORD_STEPS:
        return False
    return sum(line[0].count(b"=?") * len(line[0]) for line in _LONG_LINE.finditer(raw)) > _MOST_WORD_STEPS


def _read(raw: bytes, attachment_data: bool) -> Mail:
    try:
        parsed = parse_email(raw, mode="lazy")
    except DecodeError:
        raw = _mended(raw)
        parsed = parse_email(raw, mode="lazy")
    headers = _lower_case(parsed.headers)
    if _MAIL_HEADERS.isdisjoint(headers):
        if _SPACED_NAME.match(raw):  # "From  : …", which RFC 822 allowed.
            return _read(_SPACED_NAME.sub(rb"\1:", raw), attachment_data)
        raise UnreadableMail(
            "This is not a mail: it has no mail headers.", "Choose a mail saved as an .eml file."
        )
    text, inline_files = _text(raw, parsed, headers)
    attachments, damaged = _attachments(raw, parsed, attachment_data)
    for part in inline_files:
        data = (part.content or b"") if attachment_data else b""
        attachments.append(Attachment(_filename(part.filename, part.content_type), part.content_type, data))
    parents = _ids(headers, "in-reply-to")
    own_ids = _ids(headers, "message-id")
    sender = _sender(parsed.from_, headers)
    mail = Mail(
        message_id=own_ids[0] if own_ids else None,
        subject=one_line(parsed.subject),
        sender=sender,
        to=_addresses(parsed.to, headers.get("to")),
        cc=_addresses(parsed.cc, headers.get("cc")),
        reply_to=_addresses(parsed.reply_to, headers.get("reply-to")),
        date=_date(parsed),
        in_reply_to=parents[0] if parents else None,
        references=_ids(headers, "references"),
        text=text,
        new_text=new_text(text, sender.name),
        attachments=attachments,
        nature="personal",
        headers=headers,
        attachments_loaded=attachment_data or not attachments,
        damaged=damaged,
    )
    mail.nature = nature_of(mail)
    if mail.nature == "bounce":
        if bounce := read_bounce(mail, _reports(parsed)):
            mail.bounced_id, mail.bounce_reason, mail.delayed = bounce
        else:
            mail.nature = "automatic"
    return mail


def _lower_case(headers: dict[str, list[str]]) -> dict[str, list[str]]:
    lowered = dict(zip(map(str.lower, headers), headers.values(), strict=True))
    if len(lowered) < len(headers):
        lowered = {}
        for name, values in headers.items():
            lowered.setdefault(name.lower(), []).extend(values)
    return lowered


def _ids(headers: dict[str, list[str]], name: str) -> list[str]:
    if name not in headers:
        return []
    value = headers[name][0]
    if "<" not in value:
        return [f"<{word}>" for word in value.split() if "@" in word or name == "message-id"]
    return _ID.findall("".join(value.split()))


def _date(parsed: PyLazyMail) -> datetime | None:
    # The library reads words without a date as 1970, and Windows cannot show such times.
    date = parsed.date_parsed
    return date if date and 1970 < date.year < 3000 else None


def _address(parsed: PyAddress) -> Address:
    return Address(one_line(parsed.display_name or ""), bare_address(parsed.address))


def _addresses(parsed: list[PyAddress], values: list[str] | None) -> list[Address]:
    if not values:
        return []
    found = [_address(each) for each in parsed]
    for value in values[1:] if parsed else values:
        found += salvage_addresses(one_line(value))
    return found


def _sender(parsed: PyAddress | None, headers: dict[str, list[str]]) -> Address:
    if parsed:
        return _address(parsed)
    value = one_line((headers.get("from") or headers.get("sender") or [""])[0])
    # The last one: a name that looks like an address comes before the real one.
    return (salvage_addresses(value) or [Address(value.strip('<>" '), "")])[-1]


def _text(raw: bytes, parsed: PyLazyMail, headers: dict[str, list[str]]) -> tuple[str, list[PyLazyMimePart]]:
    """The text, and the files that the library took for text because they are marked inline."""
    plain, html = parsed.text_plain, parsed.text_html
    files: list[PyLazyMimePart] = []
    if not (plain or html or parsed.attachments):
        # A multipart whose boundary never comes. What there is, is text.
        text = "".join(parse_email(b"Content-Type: text/plain; charset=utf-8\r\n" + raw).text_plain)
    elif len(plain) + len(html) < 2:
        text = _plain(plain[0], headers) if plain else html_to_text(html[0]) if html else ""
    elif len(plain) == len(html) == 1 and "alternative" in headers.get("content-type", [""])[0][:24].lower():
        text = html_to_text(html[0]) if _is_stub(plain[0]) else _plain(plain[0], {})
    else:
        try:
            tree = parse_email_tree(raw, mode="lazy")
        except ParseError:  # A broken attached mail must not cost the text around it.
            text = "\n\n".join(plain or map(html_to_text, html))
        else:
            bodies = _bodies(tree, {"text/plain": iter(plain), "text/html": iter(html)}, files)
            text = "\n\n".join(html_to_text(body) if is_html else body for is_html, body in bodies)
    if len(text) > MAX_TEXT:
        text = text[:MAX_TEXT] + CUT_NOTE
    if not text.isascii() and not _CHARSET.search(b"\n" + raw[:MAX_HEADER_BYTES]):
        from ftfy import fix_encoding  # late: few mails need it

        text = fix_encoding(text)  # The library reads undeclared UTF-8 as Windows-1252.
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "").strip(), files


def _bodies(
    part: PyLazyMimePart, decoded: dict[str, Iterator[str]], files: list[PyLazyMimePart]
) -> list[tuple[bool, str]]:
    """Each body in order, as (is it HTML, its text), with one of each set of alternatives."""
    kind = part.content_type
    if kind in decoded and (part.disposition or "").lower() != "attachment":
        body = next(decoded[kind], "")
        if part.filename:
            files.append(part)
            return []
        return [(True, body)] if kind == "text/html" else [(False, _plain(body, _lower_case(part.headers)))]
    if not kind.startswith("multipart/"):
        return []
    children = [bodies for child in part.children if (bodies := _bodies(child, decoded, files))]
    # When an inner boundary begins with the outer one, the library moves the inner parts up a level.
    emptied = any(c.content_type == "multipart/alternative" and not c.children for c in part.children)
    if children and (emptied or kind == "multipart/alternative"):
        plain = (each for each in children if not any(is_html or _is_stub(body) for is_html, body in each))
        return next(plain, children[-1])
    return [body for bodies in children for body in bodies]


def _is_stub(plain: str) -> bool:
    return (
        not plain
        or plain.isspace()
        or (len(plain) < 300 and "?" not in plain and _HTML_STUB.search(plain) is not None)
    )


def _plain(text: str, headers: dict[str, list[str]]) -> str:
    """Joins the lines of format=flowed text (RFC 3676)."""
    parameters = headers.get("content-type", [""])[0].lower().replace('"', "")
    if "format=flowed" not in parameters:
        return text
    lines: list[str] = []
    open_depth = None
    for line in text[: MAX_TEXT + 1].replace("\r", "").split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        if depth != open_depth or content == "-- ":
            lines.append("\n" + ">" * depth + " " * bool(depth and content))
        open_depth = depth if content.endswith(" ") and content != "-- " else None
        lines.append(content[:-1] if open_depth is not None and "delsp=yes" in parameters else content)
    return "".join(lines)


def _attachments(raw: bytes, parsed: PyLazyMail, with_data: bool) -> tuple[list[Attachment], tuple[str, ...]]:
    attachments, damaged = [], []
    mended = None
    for index, part in enumerate(parsed.attachments):
        name = _filename(part.filename, part.mimetype)
        try:
            data = part.content if with_data else b""
        except DecodeError:
            damaged.append(name)
            try:
                mended = mended or parse_email(_mended(raw), mode="lazy").attachments
                data = mended[index].content
            except (ParseError, IndexError):
                data = b""
        attachments.append(Attachment(name, part.mimetype, data))
    return attachments, tuple(damaged)


def _filename(name: str, content_type: str) -> str:
    if "=?" in name:  # The library decodes such words only where white space surrounds them.
        name = _ENCODED_WORD.sub(lambda word: parse_email(f"Subject: {word[0]}\n\n").subject, name[:2000])
    return safe_filename(name, content_type)


def _mended(raw: bytes) -> bytes:
    """Makes base64 bodies whole that were cut off, lack their padding or got a list's footer."""

    def mend(match: re.Match[bytes]) -> bytes:
        data = re.split(rb"=|\n\r?\n", match[2].strip(), maxsplit=1)[0]
        data = re.sub(rb"[^A-Za-z0-9+/]+", b"", data)
        data = data[:-1] if len(data) % 4 == 1 else data
        return match[1] + data + b"=" * (-len(data) % 4) + b"\r\n"

    above, _, last = raw.rpartition(b"\n")
    return _BASE64_BODY.sub(mend, above if last.startswith(b"--") else raw)  # Half a boundary is none.


def _reports(parsed: PyLazyMail) -> Iterator[str]:
    """The start of each part of a bounce that may hold the server's report or the returned headers."""
    for part in parsed.attachments:
        if part.mimetype.startswith(("message/", "text/")):
            try:
                yield part.content[:50_000].decode(errors="replace")
            except DecodeError:
                continue
