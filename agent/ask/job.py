"""One thing that the person asked for. Its names, times and messages are their own words."""

from dataclasses import dataclass, field

DROPPED = "You dropped this job."
HANDED_OVER = "hand over"
"""The step whose value is the id of another run, which carries the job on."""
QUEUED = "queue"
"""The step whose value lists, under "actions", what the job put in the queue."""


@dataclass(frozen=True)
class AskedJob:
    """Runs store it, so a field is only ever added."""

    kind: str
    """See `abilities.ABILITIES`."""
    words: str
    """The whole request."""
    who: list[str] = field(default_factory=list)
    what: str = ""
    """Names the mails, files, facts or bill; for a reminder, its matter. `things` lists them."""
    say: str = ""
    order: str = ""
    """Only in older runs: what is to be done with `say`, such as "ask you"."""
    language: str = "en"
    tools: list[int] = field(default_factory=list)
    """Those that fit the words."""
    when: str = ""
    about: str = ""
    """Tells one of somebody's mails from another; for a move, the folder."""
    mode: str = ""
    """One of its ability's `modes`."""
    question: str = ""
    """In the model's words and in English. It is only ever searched for."""
    manner: str = ""
    """How the mail is to be worded. It is no part of the message."""
    copies: list[str] = field(default_factory=list)

    @property
    def things(self) -> list[str]:
        return self.what.split("; ") if self.what else []
