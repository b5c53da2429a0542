"""Cuts English notes into points, one for each sentence to be."""

import re
from dataclasses import dataclass

from agent.drafting.actors import misassigned
from agent.drafting.clauses import ASKS, has_verb, reads_as_report, with_subject
from agent.drafting.lexicon import roles, without_slips
from agent.drafting.orders import Orders
from agent.drafting.shorthand import form, spelt_out
from agent.text.phrases import ready_made, resource
from agent.text.values import values_in
from agent.text.words import GAP, LIST_ITEM, sentences, straight, words

_OUTSIDE_BRACKETS = r"(?![^\[(]{0,80}[\])])"
_ORDER_VERBS = (
    "ask|tell|say|suggest|propose|offer|thank|apologi[sz]e|remind|mention|wish|let|decline|confirm|explain"
)
_BREAK = (
    r"(?:(?:[,;]| [-–—]) +(?:(but|so|and) )?|(?<!\ball)(?<!thing) (but) "
    r"| (so) (?=SUBJECT\b|will|can|no\b|need|please)"
    rf"| (and) (?=(?:{_ORDER_VERBS}|will|need|that(?! FINITE)|to IMPERATIVE|(?:can|could) you)\b)"
    rf"|(?<=\w\w),(?=[a-z]{{2}})){_OUTSIDE_BRACKETS}"
)
# Where a comma is left out between two points.
_RUN_ON = (
    r"\b(?!(?:PREPOSITION|ADVERB|LEAD|and|but|so|or|that|think|hope|guess|say|know|him|her|them|you"
    r"|wh\w+|how|once|as|since|mention|explain|confirm|promise|afraid|maybe|otherwise|means|MOMENT)\b)"
    r"([\w']+) (?=I'll |I will )"
    r"|(?<!\S)(?!(?:SUBJECT|PREPOSITION|ADVERB|LEAD|and|but|so|or|him|her|them|ask|say|know|me|FINITE)\b)"
    r"[^\s,;-]*[^\s,;:–—-](?= (?:please IMPERATIVE|(?:wh\w+|how) (?:can|do|should|shall) (?:I|you|we))\b)"
    r"|\b(?:can't|no|yes|OK)(?= sorry (?!for|about|to)\w)|(?<!^)\b(?:no|yes)(?= \w+ (?:no|yes)\b)"
    r"|\b(?:yet|late|fine|OK|works|anymore|done|(?:want|got|need|have|like|love|sent|found) (?:it|them))"
    r"(?= (?:will|can't|won't|need to|start|please \w+|I (?!think|guess|hope|believe)\w+|IMPERATIVE \w+)\b)"
)
_NARROWS = (
    r"(?:if (?!.* (?:I|please) )|as long as|provided|only (?:PREPOSITION|when|MOMENT)"
    r"|(?:once|twice)$|(?:for )?(?:both|all|\d+|one|two|three) PERIODs?$"
    r"|(?:on|at|from|until|by|after|before) MOMENT$"
    r"|(?:for|with) (?!.*\bFINITE\b))"
)
_AFTERTHOUGHTS = "please|thanks|thank you|sorry|though|instead|hopefully|I think"
_AFTERTHOUGHT = rf"(?<!\bto)(?<!\bam)(?<!'m)(?<!\bso)(?<!many)(?<!very)(?<!say)(?<!what) ({_AFTERTHOUGHTS})$"


@dataclass(slots=True)
class Point:
    text: str
    joint: str = ""
    """What links it to the point before, such as ", but ". Empty at the start of a sentence."""
    opening: str = ""
    """A word such as "otherwise", which goes before the sentence unchanged."""
    tail: str = ""
    """An addition such as ", thanks", which follows the sentence unchanged."""
    end: str = "."
    settled: bool = False
    """It stands as it is."""
    is_lead: bool = False


def is_prose(sentence: str, orders: Orders) -> bool:
    """Written out with care, so that it stands as it is."""
    if not re.fullmatch(r"[A-Z\d\[].*[.!?:][\"”)]?", sentence) or spelt_out(sentence) != straight(sentence):
        return False
    pieces = form(_BREAK).split(straight(sentence).rstrip(".!?"))[::5]
    if any(orders.is_order(piece) and not piece.lower().startswith("thank you") for piece in pieces):
        return False
    first = form(r"^(?:LEAD|no|thanks), ").sub("", straight(sentence))
    opens = form(r"(?:SUBJECT|please|COURTESY|an?|the|my|our|your|if|as|for|to your)\b").match(first)
    small = set(resource("phrases", "notes")["grammar"].split())
    found = words(first)
    is_wordy = len(found) > 4 and sum(word in small for word in found) >= len(found) / 4
    leading = roles("".join(found[:1]))
    subjectless = not has_verb(first) or bool(form(rf"(?!{ASKS})(?:ADVERB )?FINITE\b").match(first))
    subjectless = subjectless or (
        bool(leading & {"verb", "past", "ing"}) and not form(r"\S+ FINITE\b").match(first)
    )
    return bool((opens and len(found) > 2) or (is_wordy and not subjectless))


def points_in(notes: str, orders: Orders) -> list[Point]:
    found: list[Point] = []
    is_shouted = notes.isupper() and len(words(notes)) > 2
    for line in filter(str.strip, (notes.lower() if is_shouted else notes).splitlines()):
        line = " ".join(LIST_ITEM.sub("", line, 1).split() if LIST_ITEM.match(line) else line.split())
        line = re.sub(r"(?i)\b(at|to|invoice|order|flat|room|house) no\. ?(?=\d)", r"\1 number ", line)
        for sentence in [line] if ready_made(line, "en", False) else sentences(line):
            if ready_made(sentence, "en", False) or (is_prose(sentence, orders) and not orders.seen):
                found.append(Point(sentence, end="", settled=True))
            else:
                found += _points_of(without_slips(spelt_out(sentence), orders.names), orders)
    return found


def _points_of(sentence: str, orders: Orders) -> list[Point]:
    sentence = re.sub(r"\b(\d+ [a-z]+s) (?=\d+ [a-z]{3,}(?:,|$))(?<!hours )", r"\1 and ", sentence)
    sentence = form(_RUN_ON).sub(lambda match: f"{match[0].strip()}, ", sentence).replace(",  ", ", ")
    body = sentence.rstrip(".!?,; ")
    parts = form(_BREAK).split(body)
    pieces = [("", parts[0])] + [
        (next(filter(None, parts[at : at + 4]), "").lower(), parts[at + 4]) for at in range(1, len(parts), 5)
    ]
    found: list[Point] = []
    for index, (link, piece) in enumerate(pieces):
        piece = form(r"^that (?!FINITE\b)(?=.* FINITE\b)").sub("", piece) if link == "and" else piece
        if link == "and" and orders.seen:
            piece = form(r"^to (?=IMPERATIVE\b)").sub("please ", piece)
        if not piece.strip() or orders.is_style(piece):
            continue
        last = found[-1] if found else None
        is_order = orders.is_order(piece)
        text, is_sentence = orders.carry_out(piece)
        asked = "?" * (index == len(pieces) - 1 and "?" in sentence[len(body) :])
        if (
            last
            and not last.is_lead
            and not (asked and form("MOMENT").fullmatch(text) and not link)
            and not is_order
            and _continues(last, text, [p for _, p in pieces[index:]])
        ):
            at = "at " * bool(re.fullmatch(r"\d\d?(?::\d\d|(?::\d\d)? ?[ap]m)", text))
            more = f", {link} {text}" if link else f", {at}{text}"
            if last.tail or last.settled or re.fullmatch(_AFTERTHOUGHTS, text, re.I):
                last.tail += more
            else:
                last.text += more
            last.end = asked or last.end
            continue
        joint = f", {link} " if link and last and last.end != "?" else ""
        runs_on = last and last.is_lead and not form("HEDGE|no, thanks?(?: you)?").fullmatch(last.text)
        joint = joint or (", " if runs_on else "")
        while not is_sentence and (lead := form(r"LEAD(?: +(but )?|$)").match(text)) and not asked:
            said = re.sub(r"(?i)^(yes|no) (?!problem)", r"\1, ", lead[0].removesuffix("but ").strip())
            found.append(Point(said, joint, settled=True, is_lead=True))
            joint = ", but " if lead[1] else ", "
            text, is_sentence = orders.carry_out(text[lead.end() :])
        condition = form(r"((?:only )?if|as long as|provided) (\S+ .+)").fullmatch(text)
        if condition and found and found[-1].is_lead and not asked and reads_as_report(condition[2]):
            found.append(Point(condition[2], f"{joint or ', '}{condition[1]} "))
        elif text and found and found[-1].is_lead and form(_NARROWS).match(text) and not asked:
            text = form(r"^(?=\S+ PERIODs?$)(?!for|only|on|at)").sub("for ", text)
            found[-1].tail, found[-1].is_lead = f"{joint or ', '}{text}", False
        elif text:
            text += asked * (not text.endswith("?"))
            before = next((point.text for point in reversed(found) if not point.is_lead), "")
            found.append(_point(text, joint, is_sentence, orders.question, before))
    if found and found[-1].end == "." and "!" in sentence[len(body) :]:
        found[-1].end = "!"
    return found


def _point(text: str, joint: str, is_sentence: bool, asked: str, before: str) -> Point:
    opening = tail = ""
    if not is_sentence and (first := re.match(r"(?i)(otherwise|then|also|anyway|by the way) (?=\S+ )", text)):
        opening, text = first[0] if first[1].lower() == "then" else f"{first[1]}, ", text[first.end() :]
    if not is_sentence and (last := re.search(_AFTERTHOUGHT, text, re.I)) and last[1] != "please":
        text, tail = text[: last.start()], last[0] if last[1] == "instead" else f", {last[1]}"
    asks = text.endswith("?") or bool(form(ASKS).match(text))
    if not (is_sentence or form(ASKS).match(text) or misassigned(with_subject(text), text, asked, before)):
        text = with_subject(text)
    joint = "" if asks and joint == ", and " else joint
    return Point(text.rstrip("?"), joint, opening, tail, "?" if asks else ".")


def _continues(last: Point, text: str, rest: list[str]) -> bool:
    """Whether what follows a comma belongs to the point before it."""
    if form(rf"(?!which (?:is|was|would|will)){ASKS}").match(text) and not form("if ").match(last.text):
        return False
    if (
        form(r"(?:if|when|once|unless|as soon as)\b").match(last.text)
        and "," not in last.text + last.tail
        and last.end != "?"
    ):
        return True
    if form(
        rf"{_AFTERTHOUGHTS}|too|no (?:later|earlier|sooner|more|less)|\w+ permitting"
        r"|(?:or|which|wh\w+ever|if|unless|because|as long as) .*"
    ).fullmatch(text):
        return True
    if form(r"no \w+s").fullmatch(text) and form(r".*s are (?:OK|fine|welcome)").fullmatch(last.text):
        return True
    if has_verb(text) or reads_as_report(text) or with_subject(text) != text or form("LEAD").fullmatch(text):
        return False
    if ": " in last.text:
        return True
    if form(r"(?:not |only |just |ideally |preferably )?PREPOSITION\b").match(text):
        # "Can't come, at a wedding" gives a reason, where "Friday is OK, at 3" narrows.
        return not form(r"(?:at|on|in) (?!MOMENT$)").match(text)
    if form(
        r"not (?:MOMENT|(?:the|my|your|a) .*|\d.*|\w+(?<!ing)(?<!ed))|(?:max|min|ideally|preferably) .*"
    ).fullmatch(text):
        return True
    bare = GAP.sub("", text)
    for value in reversed(list(values_in(bare, "en"))):
        bare = bare[: value.start] + bare[value.end :]
    is_name = bool(re.fullmatch(r"[A-Z]\S*(?: [A-Z\d]\S*)*", text)) and not form("MOMENT").match(text)
    is_item = bool(re.fullmatch(r"[a-z]+(?<!ing)(?<!ed)", text)) and not has_verb(last.text)
    is_item = is_item and roles(text) != {"verb"}
    is_item = is_item or bool(form(r"(?:just|only) (?:me|you|yourself)").fullmatch(text))
    ends_list = next((piece for piece in rest if len(piece.split()) > 2), "")
    in_list = re.fullmatch(r"(?:\S+ ){1,2}(?:and|or)(?: \S+){1,3}", ends_list) and not has_verb(ends_list)
    return bool(re.fullmatch(r"\W*\w{0,2}", bare.strip()) or is_name or is_item or in_list)
