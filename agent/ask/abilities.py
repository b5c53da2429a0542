"""The one list of what Sayso does on request: for Ask by the planner's verb, for the inbox by a key."""

from collections.abc import Mapping
from typing import NamedTuple


class Ability(NamedTuple):
    kind: str
    """Of the job. Each is carried out by the part that the windows use."""
    slots: Mapping[str, str] = {}
    """The fields of the job that the planner fills, by their signs in a plan."""
    modes: tuple[str, ...] = ("",)
    """The first holds if the planner names none."""
    plan: str = ""
    """For the Scratchpad. A job that only looks something up has none, and starts no run."""
    title: str = ""
    key: str = ""
    """The two by which the inbox offers it for the chosen mails."""


_MAIL = {"": "who", "|": "say", "++": "what", "~": "manner", "#": "about", "^": "copies"}
_FORWARD = _MAIL | {"#": "what"}
_WHAT, _WHEN = {"": "what"}, {"": "when"}
_ANSWERS, _SETS = ("", "yes", "no", "all", "only"), ("", "all", "ads", "read")
_INVITATION = "answer the invitation"
LANGUAGES = ("en", "de", "fr", "es", "it", "pt")
ABILITIES = {
    "reply": Ability("reply", _MAIL, _ANSWERS, "reply to {who}", "Reply", "R"),
    "tell": Ability("mail", _MAIL, _ANSWERS, "write to {who}"),
    "write": Ability("mail", _MAIL, ("new",), "write to {who}"),
    "forward": Ability("forward", _FORWARD, ("",), "find the mail, and forward it to {who}", "Forward", "F"),
    "chase": Ability(
        "chase", _MAIL | {"++": "about"}, ("", "all", "oldest"), "find your mail, and ask again"
    ),
    "archive": Ability("archive", _WHAT, _SETS, "find the mail, and archive it", "Archive", "E"),
    "snooze": Ability("snooze", _WHAT | {"|": "when"}, _SETS, "find the mail, and snooze it", "Snooze", "H"),
    "flag": Ability("flag", _WHAT, _SETS, "find the mail, and flag it", "Flag", "S"),
    "seen": Ability("seen", _WHAT, _SETS, "find the mail, and mark it as read", "Mark as read", "Shift+U"),
    "move": Ability("move", _WHAT | {"|": "about"}, _SETS, "find the mail, and move it", "Move", "M"),
    "unsubscribe": Ability(
        "unsubscribe", _WHAT, _SETS, "find the list, and prepare leaving it", "Unsubscribe", "U"
    ),
    "delete": Ability("delete", _WHAT, _SETS, "find the mail, and prepare deleting it", "Delete", "Del"),
    "pay": Ability("pay", _WHAT, ("", "all", "overdue"), "find the bill, and prepare its payment"),
    "remind": Ability("remind", _WHEN | {"|": "what"}, plan="set a reminder"),
    "accept": Ability("invitation", _WHAT | {"|": "say"}, ("ACCEPTED",), _INVITATION),
    "maybe": Ability("invitation", _WHAT | {"|": "say"}, ("TENTATIVE",), _INVITATION),
    "decline": Ability("invitation", _WHAT | {"|": "say"}, ("DECLINED",), _INVITATION),
    "tool": Ability("tool", plan="use one of your tools"),
    "find": Ability("answer", {"": "question"}),
    "file": Ability("file", _WHAT),
    "summary": Ability("summarise", _WHAT),
    "translate": Ability("translate", _WHAT, ("", *LANGUAGES)),
    "inbox": Ability("inbox"),
    "todo": Ability("todo"),
    "due": Ability("due", _WHEN, ("", "overdue")),
    "waiting": Ability("waiting", _WHAT),
    "calendar": Ability("calendar", _WHEN),
    "reminders": Ability("reminders"),
    # The mode is the nearest thing that Sayso can do.
    "cannot": Ability("cannot", _WHAT, ("", "mail", "remind", "file", "pay", "find", "archive", "todo")),
    "nothing": Ability("nothing"),
    "more": Ability("more"),
}
PLANS = {ability.kind: ability.plan for ability in ABILITIES.values() if ability.plan}
PLANS["send"] = PLANS["mail"]  # the kind of a mail with a file, in runs that earlier releases stored
ON_A_MAIL = {verb: ability for verb, ability in ABILITIES.items() if ability.key}
