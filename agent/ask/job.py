"""One thing that the person asked for. All of its texts are their own words."""

from dataclasses import dataclass, field
from typing import Literal

DROPPED = "You dropped this job."
Kind = Literal["answer", "summarise", "mail", "reply", "send", "pay", "remind", "tool"]


@dataclass(frozen=True)
class AskedJob:
    kind: Kind
    words: str
    """The part of the request that this job is."""
    who: list[str] = field(default_factory=list)
    what: str = ""
    """Names the file, the bill or the text; for a reminder, its matter and its time."""
    say: str = ""
    order: str = ""
    """What is to be done with `say`, such as "ask you". Empty for passing it on."""
    language: str = "en"
    tools: list[int] = field(default_factory=list)
    """Those that fit the words."""
