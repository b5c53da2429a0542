"""A mail as the numbers that the classifier weighs. Training makes them in the same way."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from agent.drafting.needs import Needs, assess
from agent.sorting.regression import Features, terms_in
from agent.text.phrases import resource
from agent.text.words import sentences, straight
from connectors.mail.message import Mail
from connectors.models.embedding import numbers

# The embedder's last two layers keep the topic and drop the tone, which tells a request from a report.
LAYERS = 10
# Of the opening, the subject and the crux. These scales, and those in `mail_features`, were cross-validated.
SCALES = (2.4, 1.0, 1.2)
_READ = 6000
_OPENING, _SENTENCES, _CRUX = 3, 7, 2
_LONGEST_SENTENCE = 300
_QUESTION_MARKS = ("?", "？")
_REQUEST_CUES = ("asks_you", "awaits", "commands", "wishes", "invites")
_FINISHED = re.compile(r"(?:\w\w\.|[!?。？])$")
_LINK = re.compile(r"(?:https?://|www\.)\S+")


@dataclass(frozen=True)
class Reading:
    """What code alone sees in a mail."""

    needs: Needs
    cues: dict[str, int]
    requests: bool
    """Whether one sentence has the form of a question or a request, and is not just politeness."""
    ends_asking: bool
    """Whether the last thing said is such a question. A rhetorical one is followed by its answer."""
    gist: str
    """What is compared with the lessons. The embedder reads some 80 words, so questions are moved forward."""
    opening: str
    subject: str
    crux: str
    """The last requests, wherever they stand, or else the last sentences. In a whole mail they drown."""
    terms: set[str]

    @property
    def passages(self) -> list[str]:
        """What the embedder reads for the classifier."""
        return [self.opening, self.subject, self.crux]


def read(mail: Mail) -> Reading:
    needs, subject = assess(mail), mail.subject[:_LONGEST_SENTENCE]
    text = _without_small_print(_ends(mail.new_text or mail.text))
    whole = straight(f"{subject}\n{text}")
    cues = {name: len({hit.lower() for hit in cue.findall(whole)}) for name, cue in _cues().items()}
    # A footer is often cut off as a signature. In a reply, the rest is somebody else's text.
    if not mail.in_reply_to:
        for name in ("unsubscribe", "leaves_list", "sales_role"):
            cues[name] = cues[name] or int(_has(straight(mail.text[-1000:]), name))
    text = _LINK.sub("", text)
    said = _said(text)
    requests = [one for one in said if _is_request(one)]
    substance = [one for one in said if one in requests or not _has(one, "courtesy")] or said
    asked = [_LINK.sub("", question)[:_LONGEST_SENTENCE] for question in needs.questions[:3]]
    gist = " ".join([f"{subject}.", *dict.fromkeys([*said[:_OPENING], *asked, *said[_OPENING:_SENTENCES]])])
    return Reading(
        needs,
        cues,
        requests=bool(requests),
        ends_asking=any(one in requests and one.endswith(_QUESTION_MARKS) for one in substance[-1:]),
        gist=gist,
        opening=" ".join([f"{subject}.", *text.split()]),
        subject=subject,
        crux=" ".join((requests or substance)[-_CRUX:]),
        terms=terms_in(_LINK.sub("", whole)),
    )


def mail_features(reading: Reading, vectors: Sequence[bytes]) -> Features:
    """The vectors are those of the passages, after `LAYERS` layers."""
    needs = reading.needs
    signs = [
        *reading.cues.values(),
        reading.requests,
        reading.ends_asking,
        bool(needs.questions),
        any("?" in question for question in needs.questions),
        needs.kind == "none",
    ]
    values = [
        *(number for vector in vectors for number in numbers(vector)),
        *(math.sqrt(min(count, 4) / 2) for count in signs),
    ]
    in_crux = {f">{term}" for term in terms_in(reading.crux)}
    return Features(values, _weighed(reading.terms, 2.5) | _weighed(in_crux, 1.5))


def _weighed(terms: set[str], weight: float) -> dict[str, float]:
    """All terms together weigh the same, however long the text."""
    return dict.fromkeys(terms, weight / math.sqrt(len(terms) or 1))


def _has(text: str, *names: str) -> bool:
    return any(_cues()[name].search(straight(text)) for name in names)


def _is_request(sentence: str) -> bool:
    asks = sentence.endswith(_QUESTION_MARKS) or _has(sentence, *_REQUEST_CUES)
    return asks and not _has(sentence, "if_need_be", "no_reply", "small_talk", "leaves_list")


def _without_small_print(text: str) -> str:
    """A legal footer asks the reader to notify the sender, and can be longer than the mail."""
    first, *rest = text.split("\n\n")
    return "\n\n".join([first, *(one for one in rest if not _has(one, "small_print"))])


def _ends(text: str) -> str:
    return text if len(text) <= _READ else f"{text[: _READ // 2]}\n\n{text[-_READ // 2 :]}"


def _said(text: str) -> list[str]:
    """Without greetings, names and addresses, which have no full stop but an initial's."""
    found = (sentence[:_LONGEST_SENTENCE] for sentence in sentences(text))
    return [one for one in found if _FINISHED.search(one) or _is_prose(one) or _is_request(one)]


def _is_prose(line: str) -> bool:
    pieces = line.split()
    return len(pieces) > 3 and sum(piece[0].islower() for piece in pieces) > len(pieces) / 3


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    listed = resource("triage", "cues")
    return {name: re.compile(rf"\b(?:{'|'.join(phrases)})", re.I) for name, phrases in listed.items()}
