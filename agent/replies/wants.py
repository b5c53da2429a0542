"""What an ask's own words say that it wants, where they are surer than the sorting model's kind."""

import re
from collections.abc import Iterator, Sequence

from agent.search.lines import wants_a_detail
from agent.sorting.asks import Asked, AskKind
from agent.text.reply_phrases import cue
from agent.text.words import sentences


def kind_of(ask: Asked) -> AskKind:
    text = ask.text
    if ask.kind == "time":
        return "fact" if cue("asks_for_a_term").search(text) and "? " not in text else "time"
    if ask.kind == "fact" and cue("why").match(text):
        return "open"
    if ask.kind in ("yes_no", "open", "acknowledge") and cue("asks_to_tell").search(text):
        return "fact"
    if ask.kind in ("fact", "open") and opens_with_a_modal(text) and not _asks_for_something(text):
        return "choice" if cue("or").search(text) else "yes_no"
    is_open = cue("question_word", r"(?:^|, ){}\b[^,]*\?$").search(text) and not cue("or").search(text)
    return "fact" if ask.kind == "yes_no" and is_open else ask.kind


def is_a_favour(ask: Asked) -> bool:
    """It asks whether the person will do something, of which no file knows."""
    modal_and_you = rf"\b{{}} {cue('you', '{}').pattern}\b"
    return is_decision(ask) and (
        ask.kind != "yes_no" or bool(cue("asks_to_decide", modal_and_you).search(ask.text))
    )


def is_a_task(ask: Asked) -> bool:
    """As in "please review the draft", which wants neither a fact nor a file."""
    is_stated = (
        "?" not in ask.text and not _asks_for_something(ask.text) and not cue("needs").search(ask.text)
    )
    return is_stated and ask.kind in ("open", "yes_no", "acknowledge") and not wants_a_detail(ask.text)


def wishes_in(text: str, asks: Sequence[Asked]) -> Iterator[Asked]:
    """The sentences outside `asks` that read as if they wanted a fact or a file."""
    for sentence in sentences(text):
        said = " ".join(sentence.split())
        if not (at := re.search(r"\s+".join(map(re.escape, said.split())), text)):
            continue
        is_asked = any((one.start < at.end() and at.start() < one.end) or said in one.text for one in asks)
        is_wish = any(cue(name).search(said) for name in ("sending", "needs", "asks_to_tell"))
        if not is_asked and (is_wish or (said.endswith("?") and cue("question_word").match(said))):
            yield Asked(said, "file" if cue("sending").search(said) else "fact", at.start(), at.end(), "")


def is_decision(ask: Asked) -> bool:
    """Only the person, or a guideline of theirs, can answer it."""
    if ask.kind == "yes_no":
        return bool(cue("asks_to_decide").search(ask.text) and not cue("sending").search(ask.text))
    return ask.kind in ("choice", "time")


def wants_a_thing(ask: Asked) -> bool:
    """As "a price list would help" does, and "is the price list right?" does not."""
    if ask.kind == "file":
        return True
    is_wish = (
        ask.kind in ("fact", "open") and "?" not in ask.text and not cue("asks_to_tell").search(ask.text)
    )
    is_wish = is_wish and not cue("question_word").search(ask.text)
    return bool(is_wish or cue("sending").search(ask.text)) and not wants_a_detail(ask.text)


def opens_with_a_modal(text: str) -> bool:
    opening = rf"^(?:{cue('opener', '{}').pattern},? )*{{}}\b"
    return text.endswith("?") and bool(cue("asks_to_decide", opening).match(text))


def _asks_for_something(text: str) -> bool:
    return any(cue(name).search(text) for name in ("asks_to_tell", "sending", "question_word"))
