"""Whether a sentence is one point of the notes with small words put in.

The model may not drop or replace a word, so little is left by which it could change the meaning.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations

from agent.drafting import word_tables
from agent.drafting.checks import abbreviates
from agent.drafting.clauses import reads_as_report
from agent.drafting.lexicon import is_unknown, roles
from agent.drafting.shorthand import form
from agent.text.phrases import phrases_in
from agent.text.values import values_in
from agent.text.words import sentences, stem, stems, straight, words

_TOKEN = re.compile(r"\[[^\]]*\]|\w+(?:[.,:/@'-]\w+)*|[^\w\s.,!?]")
_OWN_OPENING = re.compile(r"(?i)^(?:(?:yes|no|sure|however|also|unfortunately|(?:i am )?sorry), (?:but )?)+")
_SMALL = set(
    words("a an the my your his her their it them that this on at in for of to from with and but as")
)
_BEING = set(words("i you he she we there they am is are was were be been have has had do does did"))
_FRAMING = set(words("will would can like prefer need please me ones get got go goes")) | {"lets"}
_OF_VALUES = set(words("price cost costs take takes follow come comes work works ok good due best"))
_NEARLY_EMPTY = set(words("available included done number time day idea appointment possible think"))
_NEVER_BORROWED = set(
    words("not no never without unable yes our us still if or because any could shall may must")
    + words("when what where which who why how")
)
_BINDING = set(words("not if unless only but than or ok"))
_LONG_FORMS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "no": "not",
    "okay": "ok",
    "fine": "ok",
    "till": "until",
}
_ENDINGS = {"n't": " not", "'ll": " will", "'m": " am", "'re": " are", "'ve": " have", "'d": " would"}


def _tokens(text: str) -> list[str]:
    values = phrases_in("en")["values"]
    digits = {name: str(n) for n, name in enumerate(values["numbers"].split())}
    digits |= {name: str(n) for n, name in enumerate(values["ordinals"].split(), 1)}
    found: list[str] = []
    for token in _TOKEN.findall(re.sub(r"(?<=s)'(?= )", "", straight(text))):
        if not token.startswith("["):
            token = _LONG_FORMS.get(token.lower(), token.lower())
            token = re.sub(r"(?:n't|'ll|'m|'re|'ve|'d)$", lambda match: _ENDINGS[match[0]], token)
            token = re.sub(r"^(it|that|there|he|she|what)'s$", r"\1 is", token).replace("'s", "s")
            token = re.sub(r"^(\d+)(?:st|nd|rd|th)$", r"\1", digits.get(token, token))
            token = re.sub(r"(?<=\d)(?=[a-z]+$)|(?<=[a-z])-(?=[a-z])", " ", token)
        found += [token] if token.startswith("[") else token.split()
    return found


def _same(noted: str, said: str) -> bool:
    """Only what is no word may be spelt out ("appt") or have a slip put right."""
    if _is_same_verb(noted, said):
        return True
    if noted == said or not (is_unknown(noted) and roles(said) and noted[0] == said[0]):
        return noted == said
    is_slip = len(noted) > 3 and SequenceMatcher(None, noted, said).ratio() >= 0.8
    return is_slip or abbreviates(noted, said) or (len(noted) > 2 and said.startswith(noted))


def _is_same_verb(noted: str, said: str) -> bool:
    """ "Trying tomorrow" may become "I will try tomorrow". Other endings say who acts, or when."""
    return (
        noted[:2] == said[:2] and "ing" in roles(noted) and said in word_tables.lemmas(noted).get("VERB", ())
    )


def respelt(sentence: str, answer: str) -> str:
    """The sentence with its slips put right, and its names capitalised, as in the model's answer."""
    offered = re.findall(r"[^\W\d_]+", answer)
    typed = set(words(sentence))

    def better(match: re.Match[str]) -> str:
        if not is_unknown(match[0]):
            return match[0]
        alike = (
            one
            for at, one in enumerate(offered)
            if (at and one.lower() == match[0]) or (one.lower() not in typed and _same(match[0], one.lower()))
        )
        found = next(alike, match[0])
        return found if found.lower() == match[0] else found.lower()

    return re.sub(r"(?<!\S)[a-z]+(?![^\s,])(?![^\[]*\])", better, sentence)


def filled(answer: str, point: str, question: str, *, loosely: bool = False) -> str | None:
    """The model's answer without its full stop, if it says the point and no more.

    `loosely` lets a short point change its order, and gain a word such as "available".
    """
    said = _OWN_OPENING.sub("", answer.strip('"')) if not _OWN_OPENING.match(f"{point}, ") else answer
    asks, said = said.endswith("?"), _from_my_side(said.rstrip(".!?"), point, question)
    if asks != point.endswith("?") or len(sentences(said)) != 1:
        return None
    if asks and form(r"(?:it|there|I)\b").match(said) and not form(r"(?:it|there|I)\b").match(point):
        return None
    noted = _tokens(re.sub(r"^me\b", "I", point.rstrip("?")))
    if form(r"\b(?:is|are|was|were) (?:ADVERB|yes|no|too|maybe)$").search(said):
        return None
    if noted[-1:] == ["please"] and re.match(r"(?:I|We) would (?:like|prefer) (?!.*please$)", said):
        noted.pop()
    if not noted or _undertakes(said, point, question):
        return None
    allowed, borrowed = _fillers(point, question), stems(question) - stems(" ".join(_NEVER_BORROWED | _BEING))
    allowed |= {token for token in _tokens(said) if token.isalpha() and stem(token) in borrowed}
    allowed |= _NEARLY_EMPTY if loosely else set()
    # The "one" of "a cheaper one" is no number.
    uncounted = said if "1" in noted else form(r"\b((?:the|an?) \w+) one\b(?! PERIOD)").sub(r"\1", said)
    for order in _orders(noted, point, loosely):
        added = _added(_tokens(uncounted), order)
        if added and all(set(group) <= allowed for group in added) and _is_sound(added, order, noted, point):
            return _with_noted_numbers(said, point) if _each_clause_is_noted(said, noted) else None
    return None


def _undertakes(sentence: str, point: str, question: str) -> bool:
    """ "Post on table" is no promise to post, unless it was asked for or the point says when."""
    first = point.split()[0]
    promises = re.match(rf"(?i)(?:I|we)(?: will|'ll) {re.escape(first)}\b", sentence)
    return bool(promises) and stem(first) not in stems(question) and not any(values_in(point, "en"))


def _orders(noted: list[str], point: str, loosely: bool) -> Iterator[list[str]]:
    """Words may move only where there is no "not", and no second value or name, to misplace."""
    yield noted
    names = [word for word in point.split() if word.istitle() and not form("MOMENT").match(word)]
    if _BINDING & set(noted) or len(list(values_in(point, "en"))) > 1 or len(names) > 1 or len(noted) > 5:
        return
    if len(noted) <= 3 and (noted[0][0].isdigit() or "adjective" in roles(noted[0])):
        yield [*noted[1:], noted[0]]  # "Bad signal" may become "The signal is bad".
    if loosely and not (names or {"to", "from"} & set(noted)):
        yield from map(list, permutations(noted))


def _fillers(point: str, question: str) -> set[str]:
    allowed = _SMALL | _BEING | _FRAMING
    if not re.search(r"(?i)\b(?:my|our)\b", question):
        allowed.remove("your")  # nothing says that the thing is the sender's
    if question.lower().startswith("why"):
        allowed.add("because")
    if any(values_in(point, "en")) or form(r"\bMOMENT\b(?<!the)(?<!on)(?<!at)(?<!or)|\[").search(point):
        allowed |= _OF_VALUES
    return allowed | ({"how", "about", "what", "shall", "could"} if point.endswith("?") else set())


def _added(said: list[str], noted: list[str]) -> list[list[str]]:
    """What stands before each noted word, and after the last. Empty if one is missing."""
    added: list[list[str]] = [[]]
    for token in said:
        if len(added) <= len(noted) and _same(noted[len(added) - 1], token):
            added.append([])
        else:
            added[-1].append(token)
    return added if len(added) > len(noted) else []


def _is_sound(added: list[list[str]], order: list[str], noted: list[str], point: str) -> bool:
    """Rules out the ways in which small words alone garble a point."""
    before, *within, after = added
    if any(len(group) > 7 for group in [*within, after]):
        return False
    if order != noted:
        return True
    # "The 700 is a week" takes a number for a thing.
    if before == ["the"] and re.fullmatch(r"[\d.,]+", point.split()[0]) and _BEING & {*added[1]}:
        return False
    if before[-1:] in (["like"], ["prefer"]) and form(r"IMPERATIVE \S").match(point):
        return False
    is_no_thing = roles(noted[0]) & {"adverb", "ing"} and not form("ADVERB|ACTIVITY").match(point)
    if before[-1:] in (["have"], ["has"]) and is_no_thing:
        return "adjective" in roles(noted[0])
    if before[-1:] == ["is"] and form(r"not (?:MOMENT|this PERIOD)$").match(point):
        return False
    if before[-1:] in (["is"], ["are"], ["was"], ["be"]) and "there" not in before:
        return not (reads_as_report(point) and not any(_BEING & set(group) for group in within))
    return True


def _each_clause_is_noted(sentence: str, noted: list[str]) -> bool:
    """Words from the question must not make a claim of their own."""
    # In "I can, but only if ..." the rest of the sentence narrows the claim.
    clauses = re.split(r", (?!but only)|(?<!,) but | and (?=I |it )", sentence)
    return all(any(_same(word, token) for word in noted for token in _tokens(clause)) for clause in clauses)


def _with_noted_numbers(sentence: str, point: str) -> str:
    """Digits stay digits, and a count gains no "the"."""
    for number, name in enumerate(phrases_in("en")["values"]["numbers"].split()):
        if str(number) in point.split() and name not in words(point):
            sentence = re.sub(rf"(?i)\b{name}\b", str(number), sentence, count=1)
    if count := form(r"(?:\d+%?|one|two|three|four|five|six) (?!MONTH)").match(point):
        return re.sub(rf"(?i)(?:^the|\ba(?= \S+% (?:if|for|on)\b)) (?={re.escape(count[0])})", "", sentence)
    return sentence


def _from_my_side(text: str, notes: str, question: str) -> str:
    """The sender's "our brochure" is "your brochure" in the answer, and a bare "husband" is mine."""
    if not (form("RELATIVE").search(question) or form(r"\bthe RELATIVE").search(notes)):
        text = form(r"\bthe (?=RELATIVE\b)").sub("my ", text)

    def turned(match: re.Match[str]) -> str:
        owner = "my" if match[1].lower() == "your" else "your"
        is_swapped = match[0].lower() in question.lower() or f"{owner} {match[2]}".lower() in notes.lower()
        if not is_swapped or match[0].lower() in notes.lower():
            return match[0]
        return f"{owner.title() if match[1].istitle() else owner} {match[2]}"

    return re.sub(r"(?i)\b(my|our|your) (\w+)", turned, text)
