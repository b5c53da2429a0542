"""How much reversible work Sayso does by itself. Sending, paying and deleting ask at every level."""

from enum import StrEnum

from agent.store.settings import Option


class Level(StrEnum):
    ONLY_WHEN_ASKED = "only_when_asked"
    DRAFT_AND_WAIT = "draft_and_wait"
    ASK_WHEN_UNSURE = "ask_when_unsure"
    TELL_ME_LATER = "tell_me_later"


LEVEL: Option[str] = Option("autonomy", Level.DRAFT_AND_WAIT)

DESCRIPTIONS = {
    Level.ONLY_WHEN_ASKED: ("Only when I ask", "Sayso fetches your mail, and you start each step."),
    Level.DRAFT_AND_WAIT: (
        "Draft and wait",
        "It reads and drafts by itself, and asks before rearranging mail or files.",
    ),
    Level.ASK_WHEN_UNSURE: ("Ask when unsure", "It also tidies by your rules, and asks only when in doubt."),
    Level.TELL_ME_LATER: ("Tell me later", "It does all that can be undone. You review it in Activity."),
}
