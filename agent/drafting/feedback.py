"""Changes a denied draft as the person's reason asks. Code makes the usual changes, the model the rest."""

import re

from agent.drafting.checks import content
from agent.drafting.shorthand import form, spelt_out
from agent.drafting.voice import Voice, in_tone
from agent.drafting.wording import LONGEST_NOTES, Worded, Worder, together
from agent.text.phrases import phrases_in, say
from agent.text.values import Value, values_in
from agent.text.words import capitalised, sentences, stems

_TONES = ("casual", "formal", "shorter", "warmer")
_CONTRACTIONS = {
    "cannot": "can't", "will not": "won't", "do not": "don't", "does not": "doesn't", "did not": "didn't",
    "have not": "haven't", "is not": "isn't", "I am": "I'm", "I will": "I'll", "I would": "I'd",
    "it is": "it's", "that is": "that's", "there is": "there's", "we are": "we're", "we will": "we'll",
    "thank you": "thanks",
}  # fmt: skip
_PADDING = re.compile(
    r"(?i)\b(?:I(?: am|'m) afraid|I would like to remind you that"
    r"|(?<=you )please|(?<=I )please|unfortunately,?) "
)


def _asks_for(name: str, reason: str, language: str) -> re.Match[str] | None:
    """The person may write English to Sayso whatever the mail's language."""
    shapes = [phrases_in(code).get("feedback", {}).get(name, "(?!)") for code in (language, "en")]
    find = re.search if name in _TONES else re.fullmatch
    return next(filter(None, (find(shape, reason, re.I) for shape in shapes)), None)


def _reasons(line: str, language: str) -> list[tuple[list[str], str]]:
    """Remarks on the tone come first ("too formal, and say that…"), each with the tones that it names."""
    found: list[tuple[list[str], str]] = []
    while line := line.strip(" .!"):
        first, *rest = re.split(r"[,.;] | and (?=\w)| und ", line, maxsplit=1)
        about_content = re.search(
            r"(?i)\b(?:say|tell|ask|mention|that|is|will|takes?|need)\b.* \w+ \w+", first
        )
        tones = [tone for tone in _TONES if _asks_for(tone, first, language) and not about_content]
        if not tones:
            return [*found, ([], line)]
        found.append((tones, first))
        line = "".join(rest)
    return found


def voice_after(voice: Voice, feedback: str) -> Voice:
    for line in feedback.splitlines():
        for tones, _ in _reasons(line[:LONGEST_NOTES], voice.language):
            if "casual" in tones or "formal" in tones:
                voice = in_tone(voice, formal="casual" not in tones)
    return voice


def revised(worder: Worder, draft: Worded, line: str) -> Worded | None:
    """None if some of the reason could not be followed."""
    for tones, reason in _reasons(line[:LONGEST_NOTES], worder.voice.language):
        for tone in tones:
            draft = draft._replace(text=_in_tone(draft.text, tone, worder.voice))
        if not tones:
            return _changed(worder, draft, reason)
    return draft


def _in_tone(text: str, tone: str, voice: Voice) -> str:
    thanks = [say(voice.language, "receipt", formal) for formal in (voice.formal, not voice.formal)]
    if tone == "warmer":
        return text if text.lower().startswith(thanks[0][:5].lower()) else f"{thanks[0]} {capitalised(text)}"
    if tone == "shorter":
        kept = [
            one
            for one in sentences(text)
            if one not in thanks and not form(r"COURTESY\b[^,]*").fullmatch(one)
        ]
        text = " ".join(capitalised(_PADDING.sub("", one)) for one in kept) or text
    if voice.language != "en" or (tone == "shorter" and voice.formal):
        return text
    for long, short in _CONTRACTIONS.items():
        old, new = (short, long) if tone == "formal" else (long, short)
        # "Yes, I am." has no short form, and "it's been" is not "it is been".
        place = (
            r"(?! been| got| to\b)" if tone == "formal" else "" if re.search("not|you", long) else r"(?= \w)"
        )
        for cased in (str, capitalised):
            text = re.sub(
                rf"(?<!I )(?<!to )\b{cased(old)}\b{place}" if "thank" in old else rf"\b{cased(old)}\b{place}",
                cased(new),
                text,
            )
    return text


def _changed(worder: Worder, draft: Worded, reason: str) -> Worded | None:
    language = worder.voice.language
    reason = spelt_out(reason) if language == "en" else reason
    if drop := _asks_for("drop", reason, language):
        text = _without(draft.text, next(filter(None, drop.groups())), language)
        return draft._replace(text=text) if text else None
    addition = _asks_for("add", reason, language)
    swap = None if addition else _asks_for("swap", reason, language)
    if swap and (text := _swapped(draft.text, swap, language)):
        return draft._replace(text=text)
    if addition or worder.orders().is_order(re.split(r",| and ", reason)[0]):
        more = worder.word(next(filter(None, addition.groups())) if addition else reason)
        return together([more, draft] if more.text.startswith("I am sorry") else [draft, more], " ")
    if not worder.model.speaks(language) or len(draft.text) > LONGEST_NOTES:
        return None
    return worder.whole(" ".join(draft.text.split()), feedback=reason)


def _without(text: str, topic: str, language: str) -> str:
    """Empty unless the topic is found and something else remains."""
    wanted = set(content(topic, language)) or stems(topic)
    said = sentences(text)
    kept = []
    for sentence in said:
        if not wanted or not wanted <= stems(sentence):
            kept.append(sentence)
            continue
        # A later clause can go without harm to those before it.
        clauses = sentence.split(", ")
        first = next((n for n, clause in enumerate(clauses) if wanted & stems(clause)), 0)
        kept += [", ".join(clauses[:first]) + "."] * bool(first)
    return " ".join(kept) if kept != said else ""


def _swapped(text: str, swap: re.Match[str], language: str) -> str:
    """Empty unless it is plain what is to be replaced."""
    named = {name[:3]: value for name, value in swap.groupdict().items() if value}
    new = named["new"]
    if "old" in named:
        changed, count = re.subn(rf"(?i)(?<!\w){re.escape(named['old'])}(?!\w)", lambda _: new, text)
        return changed if count == 1 and len(new.split()) <= len(named["old"].split()) + 1 else ""
    values = list(values_in(new, language))
    if len(values) != 1 or values[0].end - values[0].start != len(new):
        return ""
    alike = [value for value in values_in(text, language) if _sort(value) == _sort(values[0])]
    return text[: alike[0].start] + new + text[alike[0].end :] if len(alike) == 1 else ""


def _sort(value: Value) -> str:
    if any(reading.startswith(("clock", "time")) for reading in value.readings):
        return "time"
    return "money" if value.is_money else value.kind
