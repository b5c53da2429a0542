"""What the order of its words shows about a point of English notes."""

import re
from itertools import pairwise

from agent.drafting import word_tables
from agent.drafting.lexicon import is_unknown, roles
from agent.drafting.shorthand import form
from agent.text.phrases import resource
from agent.text.words import GAP

ASKS = (
    r"(?:(?:wh(?:at|en|ere|o|ich|y)|how)"
    r"(?:'s|(?: (?!SUBJECT\b)\w+){0,2} (?:is|are|was|do|does|did|can|could|should|will|would))"
    r"|(?:can|could|would|will|shall|should|may|are|did|have) (?:you|i|we|they|he|she)|do (?:you|i|we|they)"
    r"|(?:is|does|would|will) (?:it|that|this|there)|(?:how|what) about|how (?:many|much|long)|any chance)\b"
)
_MODIFIERS = r"(?:(?:ADVERB|DEGREE|not) )*"


def is_a(kind: str, word: str) -> bool:
    return bool(form(kind).fullmatch(word))


def can_be_noun(word: str) -> bool:
    found = roles(word)
    return bool(found & {"noun", "plural"}) or is_a("ACTIVITY", word) or not (found or is_a(r"|\w+ly", word))


def _ends_a_thing(word: str) -> bool:
    return can_be_noun(word) or is_a(
        r"all|both|else|(?:every|no)(?:thing|one|body)|one|two|three|mine|yours", word
    )


def starts_object(rest: list[str]) -> bool:
    if rest and re.fullmatch(r"[$€£]\d.*|\d{3,}|\d+\.(?:[6-9]\d|\d[1-46-9])", rest[0]):
        return True
    if not rest or form(r"(?:(?:(?:all )?(?:last|this|next)|every|all) PERIOD|MOMENT)\b(?<!the)").match(
        " ".join(rest)
    ):
        return bool(rest) and rest[0] == "the"
    return is_a("DETERMINER|OBJECT", rest[0]) or (can_be_noun(rest[0]) and "adverb" not in roles(rest[0]))


def _splits(text: str) -> list[tuple[list[str], str, list[str]]]:
    """Each way to read it as a thing, then words such as "still not", then what is said of the thing."""
    said, found = text.split(), []
    for at in range(1, min(len(said), 7)):
        last = said[at - 1]
        if is_a(r"(?!for|of)PREPOSITION|ADVERB|not|no|but|when", last) or is_a("for|of|and|or", said[0]):
            break
        if last == "now" or (last.isdigit() and len(said) > at + 1 and said[at + 1].isdigit()):
            break  # Two points without their comma: "gas 40 water 12".
        if _ends_a_thing(last):
            between = form(_MODIFIERS).match(" ".join(said[at:]) + " ")
            words_between = between[0] if between else ""
            if rest := said[at + len(words_between.split()) :]:
                found.append((said[:at], words_between, rest))
    return found


def _is_plural(thing: list[str]) -> bool:
    head = re.split(r" (?:for|of|on|in|at|after|until|this) ", " ".join(thing))[0].split()
    if re.match(r"\d", head[0]) and is_a("PERIODs|euros|dollars|pounds", head[-1]):
        return False
    looks_plural = not roles(head[-1]) and is_a(r"(?-i:[a-z]+[^su]s)|WEEKDAYs", head[-1])
    return "plural" in roles(head[-1]) or looks_plural or head[-1] == "both" or "and" in head


def _has_open_verb(text: str) -> bool:
    for thing, between, (verb, *rest) in _splits(text):
        found = roles(verb)
        if roles(thing[0]) & {"ing", "verb"} and not can_be_noun(thing[0]):
            return False
        acts = is_a("DETERMINER|OBJECT", "".join(rest[:1])) and starts_object(rest)
        is_past = "past" in found and "verb" not in found and len(thing) < 4
        acts = acts or (is_past and is_a("out|up|down|off", "".join(rest[:1])) and len(rest) == 1)
        if is_past and (acts or "participle" not in found or is_a("HAPPENED", verb)):
            return True
        # "The tap drips at night" against "the green tiles".
        goes_on = between or (
            rest and is_a("the|my|your|our", thing[0]) and "adjective" not in roles(thing[-1])
        )
        if "third" in found and not _is_plural(thing) and (acts or goes_on or "plural" not in found):
            return True
        if "verb" in found and _is_plural(thing) and (acts or is_a("work|look|need|start|cost|suit", verb)):
            return True
    return False


def has_verb(text: str) -> bool:
    """Whether it reads as a sentence."""
    if form(r"(?:FINITE|(?:and )?(?:wh\w+|how)(?:'s)?)\b.*\?").fullmatch(text):
        return True
    text = text.rstrip(".!?")
    main = form(r" (?:if|when|because|once|unless|as soon as) .*").sub("", text)
    return bool(
        form(rf"(?:SUBJECT|please|COURTESY)\b|{ASKS}").match(text)
        or form(r"(?!(?:ADVERB|not) FINITE\b)\S.* FINITE\b").match(main)
        or _has_open_verb(main)
        or form(r"(?:\w+ ){0,2}\w+'s (?:no|not|DETERMINER|PREPOSITION|ADVERB|DEGREE|STATE|fine|ok)\b").match(
            main
        )
    )


def with_subject(text: str) -> str:
    """Unchanged unless it is a set phrase or plainly starts with its verb."""
    first, *rest = text.split()
    is_word = first.istitle() and roles(first) and not "".join(rest[:1]).istitle()
    uncapped = text[0].lower() + text[1:] if is_word or form(r"IMPERATIVE\b").match(text) else text
    for shape, sentence in resource("phrases", "notes")["subjects"]:
        match = form(shape).fullmatch(text if sentence.startswith(("\\1", "how about")) else uncapped)
        if match and text.endswith("?") == shape.endswith(r"\?"):
            return match.expand(sentence)
    verb, *rest = form("^(?:ADVERB )*").sub("", uncapped).split()
    found = roles(verb)
    if "?" in text or has_verb(text) or not (_takes_object(rest) and verb.islower()):
        return text
    # "Found" and "saw" are far more often the past of another verb than verbs of their own.
    is_past = "past" in found and any(base != verb for base in word_tables.lemmas(verb).get("VERB", ()))
    if is_past and not is_a("HAPPENED|closed|provided", verb):
        return f"I {uncapped}"
    is_command = "verb" in found and not rest[0].isdigit()  # "Room 2 beds" is none.
    return f"please {uncapped}" if is_command and not is_a("STATE|last|past", verb) else text


def _takes_object(rest: list[str]) -> bool:
    is_adverbial = form(r"(?!it |them )(?:\S+ ){1,2}(?:PERIOD|once|ago|bit|little|lot)\b").match(
        " ".join(rest)
    )
    is_counted = (
        len(rest) > 1 and rest[0].isdigit() and "plural" in roles(rest[1]) and not is_a("PERIODs", rest[1])
    )
    is_named = is_a("DETERMINER|OBJECT", "".join(rest[:1])) and starts_object(rest)
    return (is_counted or is_named) and not is_adverbial


def plainest(text: str, asked: str, before: str) -> str | None:
    """The sentence that claims least, for when the model finds none."""
    if text.endswith("?"):
        return None if "verb" in roles(text[:-1].partition(" ")[0]) else f"how about {text[:-1]}"
    for shape, question, sentence in resource("phrases", "notes")["plainest"]:
        match = form(shape).fullmatch(text)
        if match and (not question or (not before and form(question).search(asked))):
            return match.expand(sentence).replace("BE", "are" if _is_plural(text.split()) else "is")
    for thing, between, rest in _splits(text):
        if len(rest) == 1 and is_a("STATE", rest[0]):
            return f"{' '.join(thing)} {'are' if _is_plural(thing) else 'is'} {between}{rest[0]}"
    return None


def reads_as_report(text: str) -> bool:
    """A thing and then its state, with only the "is" left out: "first week taken"."""
    return any(
        not starts_object(rest[1:])
        and not is_a("an?|bit|\\d+", thing[-1])
        and (is_a("STATE", rest[0]) or ("participle" in roles(rest[0]) and "noun" not in roles(rest[0])))
        for thing, _, rest in _splits(text)
    )


def is_written_out(text: str) -> bool:
    """It has its subject, and no word looks like a slip or like a noun without its article."""
    if not form(rf"(?!there (?:in|by|at) )(?:SUBJECT|DETERMINER|WEEKDAY|please|COURTESY)\b|{ASKS}").match(
        text
    ):
        return False
    said = GAP.sub("it", text).rstrip("?").replace(",", "").split()
    if any(map(is_unknown, said)) or not has_verb(text) or is_a("NEEDS_OBJECT", said[-1]):
        return False
    has_article = False
    for before, word in pairwise(said):
        has_article = is_a(r"DETERMINER|no|\d.*|last|next|\w+'s", before) or (
            has_article and bool(roles(before) & {"adjective", "noun"})
        )
        if _lacks_a_link(before, word) or (_is_a_noun_after(before, word) and not has_article):
            return False
    return True


def _is_a_noun_after(before: str, word: str) -> bool:
    found = roles(word)
    if "noun" not in found or "adverb" in found or not word.islower() or is_a("MOMENT|STATE|FINITE", word):
        return False
    is_verb = found & {"past", "participle", "ing"} or ("verb" in found and not is_a("have|is|was", before))
    return not (is_verb and is_a("SUBJECT|FINITE|ADVERB|please|to|not|me|be", before))


def _lacks_a_link(before: str, word: str) -> bool:
    """ "Send tomorrow" lacks its object, and "come Monday" its preposition."""
    if is_a("NEEDS_OBJECT", before) and not is_a("DETERMINER|OBJECT", word):
        return True
    is_moment = is_a(r"WEEKDAY|\d+(?:[ap]m|st|nd|rd|th)", word)
    return is_moment and not is_a("PREPOSITION|DETERMINER|next|last|or|and|do|about", before)
