"""How the person opens and closes a mail to one correspondent."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.text.language import UNKNOWN, detect
from agent.text.phrases import LANGUAGES, pattern, resource, say
from agent.text.secrets import is_private
from agent.text.words import straight, words
from connectors.mail.message import Mail

_LONGEST_LINE = 60
_LINES_OF_A_CLOSING = 16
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
    signature: str = ""
    """What the person's own mails have below the name, with the line breaks before it."""

    @property
    def closing(self) -> str:
        return self.sign_off + self.signature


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


def voice_for(
    mail: Mail, earlier: list[str], own_name: str, to_others: Sequence[str] = (), name: str | None = None
) -> Voice:
    """`earlier` holds the person's own mails to this correspondent, without quotes, newest first.

    `to_others` holds their latest to anybody. `name` is the one to greet, if not the mail's sender.
    """
    language = language_of(mail)
    if language == UNKNOWN and len(mail.new_text.split()) < 25:
        language = next((code for code in map(detect, [*earlier, *to_others]) if code != UNKNOWN), UNKNOWN)
    name = mail.sender.name if name is None else name
    return _voice(name, earlier, own_name, language, is_formal(mail, language), to_others)


def voice_to(
    name: str,
    notes: str,
    earlier: list[str],
    own_name: str,
    language: str = "",
    to_others: Sequence[str] = (),
) -> Voice:
    """For a mail that answers nothing, to someone with this display name."""
    shown = map(detect, [notes, *earlier, *to_others])
    language = language or next((code for code in shown if code != UNKNOWN), "en")
    return _voice(name, earlier, own_name, language, language != "en", to_others)


def first_name(display_name: str) -> str:
    return _called(display_name, formal=False) or display_name


def _voice(
    name: str, earlier: list[str], own_name: str, language: str, formal: bool, to_others: Sequence[str]
) -> Voice:
    def in_language(texts: Sequence[str]) -> list[str]:
        return [text for text in texts if detect(text) in (language, UNKNOWN)]

    earlier, alike = in_language(earlier), in_language(to_others)
    shown = (formality(text, language) for text in earlier)
    formal = next((choice for choice in shown if choice is not None), formal)
    if language != "en":
        alike = [text for text in alike if formality(text, language) == formal]
    greeting = next(filter(None, (_greeting_in(text, language, name) for text in earlier)), "")
    usual = _usual(name, own_name, language, formal)
    # What they write to most people, never what they write to their family, goes to somebody new.
    closings = [closing for text in alike if (closing := _closing_in(text, language, own_name))[0]]
    habit = max(closings, key=lambda one: (bool(one[1]), closings.count(one)), default=("", ""))
    own = (closing for text in earlier if (closing := _closing_in(text, language, own_name))[0])
    sign_off, below = next(own, habit if closings.count(habit) > 1 else ("", ""))
    signatures = [_closing_in(text, language, own_name)[1] for text in {*earlier, *to_others}]
    below = (
        below
        if sign_off
        else Counter(filter(None, signatures)).most_common(1)[0][0]
        if any(signatures)
        else ""
    )
    return replace(
        usual,
        greeting=greeting or _habitual_greeting(alike, language, name, formal) or usual.greeting,
        sign_off=sign_off or usual.sign_off,
        signature=_recurring(below, signatures),
    )


def _habitual_greeting(texts: Sequence[str], language: str, name: str, formal: bool) -> str:
    """Only in English is the word the same for everybody: "Liebe" and "Lieber" would be a guess."""
    opening = pattern(language, "greeting", r"{}(?= \w+,)")
    used = Counter(found[0] for text in texts if (found := opening.match(text.lstrip())))
    called = _called(name, False)
    if language != "en" or formal or not called or not used or max(used.values()) < 2:
        return ""
    return f"{used.most_common(1)[0][0]} {called},"


def _recurring(below: str, everywhere: list[str]) -> str:
    """A signature is what stands below the name in two mails, or below "-- ". A postscript is not."""
    lines = below.split("\n")
    while lines and not below.lstrip("\n").startswith("-- \n"):
        if sum(other.split("\n")[: len(lines)] == lines for other in everywhere) > 1:
            break
        lines.pop()
    return "\n".join(line for line in lines if not is_private(line)).rstrip()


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


def _closing_in(text: str, language: str, own_name: str) -> tuple[str, str]:
    """The closing words with the name, and what stands below them."""
    lines = [line if line == "-- " else line.rstrip() for line in text.strip().splitlines()][1:]
    lines = lines[-_LINES_OF_A_CLOSING:]
    end = lines.index("-- ") if "-- " in lines else len(lines)
    closing_words = pattern(language, "sign_off", r"{}[,.!]?")

    def is_name(line: str) -> bool:
        first = "".join(words(line)[:1])
        is_short = len(line.split()) <= 3 and len(line) < _LONGEST_LINE and not line.endswith(("?", "!", ":"))
        return (
            is_short
            and bool(first)
            and (own_name.lower().startswith(first[:3]) and (first != "i" or line == "I"))
        )

    for n, line in enumerate(lines[:end]):
        opening = closing_words.match(line)
        if is_name(line) or (opening and is_name(line[opening.end() :])):
            above = "".join(lines[max(0, n - 1) : n])
            leads = closing_words.fullmatch(above) or (above.endswith(",") and len(above.split()) <= 4)
            return f"{above}\n{line}" if leads else line, "".join(f"\n{one}" for one in lines[n + 1 :])
    for n in reversed(range(max(0, end - 2), end)):
        if closing_words.fullmatch(lines[n]):
            return f"{lines[n]}\n{own_name}".strip(), "".join(
                f"\n{one}" for one in ["", *lines[end:]]
            ).rstrip()
    return "", ""
