"""The kinds of mail and of ask that the model tells apart, in the order of its scores."""

from typing import Literal, get_args

from agent.sorting.sorting import Label

AskKind = Literal["yes_no", "choice", "time", "fact", "file", "acknowledge", "open"]
ASK_KINDS: tuple[AskKind, ...] = get_args(AskKind)
# A word's scores: whether it is part of an ask, whether an ask begins with it, and then one for each kind.
INSIDE, BEGINS, FIRST_KIND = 0, 1, 2
MAIL_KINDS: dict[str, Label] = {
    "asks": "reply",
    "bill": "pay",
    "informs": "read",
    "receipt": "read",
    "notice": "read",
    "news": "skip",
    "pitch": "skip",
    "scam": "skip",
}
