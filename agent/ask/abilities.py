"""All that Ask can do, by the verb that the planner writes for it."""

from typing import NamedTuple


class Ability(NamedTuple):
    kind: str
    """Of the job. Each is carried out by the part that the windows use."""
    slots: tuple[str, ...] = ()
    """The fields of the job that the planner fills, in order."""
    modes: tuple[str, ...] = ("",)
    """The first holds if the planner names none."""
    plan: str = ""
    """For the Scratchpad. A job that only looks something up has none, and starts no run."""


_MAIL, _SETS = ("who", "say", "about"), ("", "all", "ads", "read")
_INVITATION = "answer the invitation"
LANGUAGES = ("en", "de", "fr", "es", "it", "pt")
ABILITIES = {
    "reply": Ability("reply", _MAIL, plan="reply to {who}"),
    "tell": Ability("mail", _MAIL, plan="write to {who}"),
    "write": Ability("mail", _MAIL, ("new",), "write to {who}"),
    "send": Ability("send", ("who", "what", "say"), ("", "new"), "find it, and send it to {who}"),
    "forward": Ability("forward", ("who", "what", "say"), plan="find the mail, and forward it to {who}"),
    "chase": Ability("chase", ("who", "about"), ("", "all"), "find your mail, and ask again"),
    "archive": Ability("archive", ("what",), _SETS, "find the mail, and archive it"),
    "snooze": Ability("snooze", ("what", "when"), _SETS, "find the mail, and snooze it"),
    "unsubscribe": Ability("unsubscribe", ("what",), _SETS, "find the list, and prepare leaving it"),
    "delete": Ability("delete", ("what",), _SETS, "find the mail, and prepare deleting it"),
    "pay": Ability("pay", ("what",), ("", "all", "overdue"), "find the bill, and prepare its payment"),
    "remind": Ability("remind", ("when", "what"), plan="set a reminder"),
    "accept": Ability("invitation", ("what",), ("ACCEPTED",), _INVITATION),
    "maybe": Ability("invitation", ("what",), ("TENTATIVE",), _INVITATION),
    "decline": Ability("invitation", ("what",), ("DECLINED",), _INVITATION),
    "tool": Ability("tool", plan="use one of your tools"),
    "find": Ability("answer", ("question",)),
    "file": Ability("file", ("what",)),
    "summary": Ability("summarise", ("what",)),
    "translate": Ability("translate", ("what",), ("", *LANGUAGES)),
    "inbox": Ability("inbox"),
    "todo": Ability("todo"),
    "due": Ability("due", ("when",), ("", "overdue")),
    "waiting": Ability("waiting", ("what",)),
    "calendar": Ability("calendar", ("when",)),
    "reminders": Ability("reminders"),
    # The mode is the nearest thing that Sayso can do.
    "cannot": Ability("cannot", (), ("", "mail", "remind", "file", "pay", "find", "archive", "todo")),
    "nothing": Ability("nothing"),
    "more": Ability("more"),
}
PLANS = {ability.kind: ability.plan for ability in ABILITIES.values() if ability.plan}
