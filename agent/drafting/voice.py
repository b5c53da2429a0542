"""How the person opens and closes a mail to one correspondent."""

import re
from dataclasses import dataclass, field, replace

from agent.text.language import UNKNOWN, detect
from agent.text.phrases import LANGUAGES, pattern, resource, say
from agent.text.words import straight, words
from connectors.mail.message import Mail

_LONGEST_LINE = 60
_TITLE = re.compile(r"(?:dr|prof|mrs?|ms|mx|herr|frau|mme|m|sra?|dott|ing)\.?", re.I)


@dataclass(frozen=True, slots=True)
class Voice:
    greeting: str
    sign_off: str
    """The closing words and, on the next line, the person's name."""
    formal: bool
    language: str
    to: str = field(default="", compare=False)
    own_name: str = field(default="", compare=False)


def language_of(mail: Mail) -> str:
    """The subject and the quoted thread help when the new text is too short to tell."""
    language = detect(mail.new_text)
    if language == UNKNOWN and len(mail.new_text.split()) < 12:
        return detect(f"{mail.subject}\n{mail.text}")
    return language


def formality(text: str, language: str) -> bool | None:
    formal, familiar = (
        len(pattern(language, name).findall(straight(text))) for name in ("formal", "familiar")
    )
    return None if formal == familiar else formal > familiar


def is_formal(mail: Mail, language: str) -> bool:
    shown = formality(mail.new_text, language)
    return language != "en" if shown is None else shown


def voice_for(mail: Mail, earlier: list[str], own_name: str) -> Voice:
    """`earlier` holds the person's own mails to this correspondent, without quotes, newest first."""
    language = language_of(mail)
    if language == UNKNOWN and earlier and len(mail.new_text.split()) < 12:
        language = detect(earlier[0])
    return _voice(mail.sender.name, earlier, own_name, language, is_formal(mail, language))


def voice_to(name: str, notes: str, earlier: list[str], own_name: str, language: str = "") -> Voice:
    """For a mail that answers nothing, to someone with this display name."""
    language = language or next((code for code in map(detect, [notes, *earlier]) if code != UNKNOWN), "en")
    return _voice(name, earlier, own_name, language, language != "en")


def _voice(name: str, earlier: list[str], own_name: str, language: str, formal: bool) -> Voice:
    earlier = [text for text in earlier if detect(text) in (language, UNKNOWN)]
    shown = (formality(text, language) for text in earlier)
    formal = next((choice for choice in shown if choice is not None), formal)
    greeting = next(filter(None, (_greeting_in(text, language, name) for text in earlier)), "")
    sign_off = next(filter(None, (_sign_off_in(text, language, own_name) for text in earlier)), "")
    usual = _usual(name, own_name, language, formal)
    return replace(usual, greeting=greeting or usual.greeting, sign_off=sign_off or usual.sign_off)


def in_tone(voice: Voice, *, formal: bool) -> Voice:
    """With the usual greeting and sign-off of that register in place of the person's own."""
    name = voice.to or voice.greeting.partition(" ")[2].strip(",:! ")
    return _usual(name, voice.own_name or voice.sign_off.rpartition("\n")[2], voice.language, formal)


def without_frame(notes: str, voice: Voice) -> str:
    """A greeting or sign-off that the person typed would stand twice in the mail."""
    theirs, own = ("|".join(words(name)) or "(?!)" for name in (voice.to, voice.own_name))
    greeting = pattern(voice.language, "greeting", rf"\A{{}}(?: (?:{theirs}))+[,:!]?\s+")
    sign_off = pattern(voice.language, "sign_off", rf"(?:(?<=[.!?]) +|\n+){{}},?(?:\s+(?:{own}))+\Z")
    return sign_off.sub("", greeting.sub("", notes.strip()))


def _usual(name: str, own_name: str, language: str, formal: bool) -> Voice:
    called, signed = _called(name, formal), own_name if formal else _called(own_name, False) or own_name
    if language not in LANGUAGES:
        return Voice(f"{called}," if called else "", signed, formal, language, name, own_name)
    template = say(language, "greeting" if called else "greeting_nameless", formal)
    closing = f"{say(language, 'sign_off', formal)}\n{signed}".strip()
    return Voice(template.replace("NAME", called), closing, formal, language, name, own_name)


def _called(display_name: str, formal: bool) -> str:
    """The first name, or formally the whole name, since "Mr" or "Ms" would be a guess. Empty for a firm."""
    name = re.split(r" [-|–] | via | from | at |[(\[|]", display_name[:100])[0].strip(" \"'")
    if set(words(name)) & set(resource("phrases", "notes")["not_a_person"].split()):
        return ""
    last, comma, first = name.partition(",")
    if comma and len(last.split()) > 1 and last[0].isupper():
        first = ""  # "Ann Lee, PhD"
    parts = f"{first} {last}".split()
    if not 0 < len(parts) <= 4 or not all(re.fullmatch(r"[^\W\d_]+(?:['’-][^\W\d_]+)*\.?", p) for p in parts):
        return ""
    if name.isupper() or name.islower():
        parts = [part.title() for part in parts]
    given = [part for part in parts if not _TITLE.fullmatch(part)]
    if not given:
        return ""
    has_first_name = len(given[0].rstrip(".")) > 1 and (len(given) > 1 or given == parts)
    return given[0] if has_first_name and not formal else " ".join(parts)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip() and not line.startswith(">")]


def _greeting_in(text: str, language: str, name: str) -> str:
    line = next(iter(_lines(text)), "")
    opening = pattern(language, "greeting", r"{}\b,?").match(line)
    if not opening:
        return line if line.endswith(",") and line[:-1] in name.split() else ""
    rest = re.match(
        r"(?:[^,:!.?]|(?<=\b\w\w)\.|(?<=Mrs)\.|(?<=Prof)\.){0,40}(?:[,:!]|$)", line[opening.end() :]
    )
    if not rest or len(rest[0].split()) > 4:
        return ""
    called = words(rest[0])
    if not called:
        return opening[0] + rest[0]
    # A mail to a group, or to a colleague with this person in copy, greets somebody else.
    known = {word[:3] for word in words(name)}
    is_theirs = known & {word[:3] for word in called} if known else rest[0].strip()[0].isupper()
    return opening[0] + rest[0] if is_theirs else ""


def _sign_off_in(text: str, language: str, own_name: str) -> str:
    lines = _lines(text.partition("\n-- \n")[0])[1:][-8:]
    for index in reversed(range(len(lines))):
        if pattern(language, "sign_off", r"{}[,.!]?").fullmatch(lines[index]):
            below = "".join(lines[index + 1 : index + 2])
            is_name = below[:1].lower() == own_name[:1].lower() and len(below.split()) <= 3
            return f"{lines[index]}\n{below if is_name and len(below) < _LONGEST_LINE else own_name}".strip()
    return ""
