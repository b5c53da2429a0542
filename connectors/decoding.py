"""The one place where the bytes of a text file become text."""

from connectors.errors import SaysoError


def as_text(data: bytes, encoding: str = "") -> str:
    """UTF-8 or UTF-16 where it is that, else what Windows writes in Western Europe."""
    return data.decode(encoding or _unicode_form(data) or "cp1252", "replace").removeprefix("\ufeff")


def is_unicode(data: bytes) -> bool:
    """If not, `as_text` may have the letters of other alphabets wrong."""
    return _unicode_form(data) is not None


def _unicode_form(data: bytes) -> str | None:
    from ftfy import guess_bytes

    try:
        encoding = guess_bytes(data)[1]
    except UnicodeDecodeError as error:
        raise SaysoError("This file's UTF-16 text is damaged.", "Save it again as UTF-8.") from error
    return encoding if encoding.startswith("utf") else None
