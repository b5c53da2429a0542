"""Whether a sentence gives the notes' action to somebody whom they may not mean.

"Will be late" is about me after "Are you coming?", and about Tom after "Is Tom coming?". The rules and the
model are held to this alike.
"""

import re

from agent.drafting.clauses import is_a, starts_object
from agent.drafting.lexicon import roles
from agent.drafting.orders import SOMEBODY_ELSE
from agent.drafting.shorthand import form
from agent.text.words import stem, stems, words

_SUBJECT = re.compile(
    r"(?:^|(?<=[.?!,] ))(?:(?:wh\w+|how)(?: \w+)? )?"
    r"(?:is|are|was|were|has|have|do|does|did|can|could|will|would|shall|should|may|must) ([^.?!]+)\?",
    re.I,
)
_BEFORE_VERB = r"^(?:(?:ADVERB|not|am|be|will|won't|can|can't|cannot|could|would|should|might|must|don't) )*"
_OF_THE_WRITER = (
    r"\b(?:think|hope|guess|know|sure|afraid|sorry|prefer|want|need|like|love|waiting|check\w*)\b"
)
_OF_A_THING_TOO = (
    r"(?:ADVERB )?(?:won't|wouldn't|should|might|must"
    r"|am (?:not )?(?:busy|free|back|stuck|running|on the way))\b"
)


def misassigned(sentence: str, point: str, asked: str, before: str = "") -> bool:
    """`asked` are the mail's questions. `before` is the point before this one, if any."""
    actor, _, said = re.sub(r"^I'm\b", "I am", re.sub(r"^I'll\b", "I will", sentence)).partition(" ")
    actor = actor.lower().removesuffix("'s")
    if actor not in ("i", "it", "please") or actor in words(point.replace("'", " ")) or point.endswith("?"):
        return False
    verb, *rest = form(_BEFORE_VERB).sub("", said).split() or [""]
    has_object = starts_object(rest) or is_a("NEEDS_OBJECT(?:ing)?", verb)
    subjects = _SUBJECT.findall(asked)

    def asks_about(subject: str, *, with_verb: bool = False) -> bool:
        about = [one for one in subjects if form(rf"(?:{subject})\b").match(one)]
        return any(stem(verb) in stems(one) for one in about) if with_verb else bool(about)

    if actor == "please":
        if re.search(r"(?i)\b(?:me|us|my|your?)\b", point) or re.search(r"\b(?:me|us) to\b", asked):
            return False
        asks_what_i_do = re.search(
            r"(?i)\b(?:when|how) (?:will|do|did) you\b|\bdo you (?!need|want|have)", asked
        )
        return asks_about("you", with_verb=True) or bool(asks_what_i_do and not before)
    if actor == "i" and form(_OF_THE_WRITER).search(said) and not asks_about("I", with_verb=True):
        return False
    if actor == "i" and form(r"(?:am|will be) ready (?:from|by|on|in|at)\b").match(said):
        return not asks_about("you") or not re.search(r"\bready\b", asked)
    if re.match(r"(?i)s?he\b", before) or any(map(_is_a_person, subjects)):
        if actor == "it" and verb in ("has", "wants", "needs"):
            return True
        return not has_object or (verb.endswith("ing") and rest[:1] == ["it"])
    follows_a_person = SOMEBODY_ELSE.match(before) or form(r"(?-i:[A-Z][a-z]+)(?<!day) (?:is|has)\b").match(
        before
    )
    if follows_a_person and (actor == "it" or form(r"(?:am|will be) (?:back|away|home|late)\b").match(said)):
        return not form(r"(?:it|that|this|there)\b").match(before)
    if actor == "it":
        return False
    if before and not form(r"SUBJECT\b|please").match(before) and said.startswith("won't"):
        return not has_object and " be " not in said
    if asked and is_a("HAPPENED", verb) and not (has_object or asks_about("you", with_verb=True)):
        return True
    if asks_about("I", with_verb=True) and form(r"(?:ADVERB )?(?:can|can't|must|should|need)\b").match(said):
        return True
    may_be_the_thing = asks_about("the|my|our|your|it", with_verb=True) or (
        asks_about("the|my|our|your|it") and bool(form(_OF_A_THING_TOO).match(said))
    )
    return may_be_the_thing and not has_object


def _is_a_person(subject: str) -> bool:
    """Of a question, from its subject on: "Tom coming", "your mother"."""
    first = subject.split()[0]
    if first.istitle():
        is_an_option = form(r"\b(?:ok|okay|possible|good|work|suit|convenient)\b").search(subject)
        return (
            first != "I" and not (is_a("MOMENT", first) or is_an_option) and roles(first) <= {"noun", "verb"}
        )
    if form(r"the (?:tenant|client|customer|landlord|buyer|doctor|\w{3,}(?:ist|ian))s?\b").match(subject):
        return True
    return is_a("s?he", first) or bool(re.match("my |our |your ", subject) and SOMEBODY_ELSE.match(subject))


def may_lack_a_comma(point: str, asked: str) -> bool:
    """ "No working from home" may be "No, working from home", which says the opposite."""
    first, following, *_ = *words(point), "", ""
    found = roles(following)
    is_no_thing = "ing" in found or (bool(found & {"past", "adverb"}) and not found & {"noun", "adjective"})
    is_named = is_a("ACTIVITY", following) or stem(following) in stems(asked)
    return first == "no" and bool(asked) and is_no_thing and not is_named
