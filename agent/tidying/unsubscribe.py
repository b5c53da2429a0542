"""Leaving mailing lists by their one-click links. Leaving by mail is an ordinary mail."""

import hashlib
import json
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from agent.base.origin import Origin
from agent.gate.gate import Proposal
from agent.gate.kind import Attempt, Content, Field, Kind, Outcome, View
from agent.gate.states import Changed
from agent.mailbox.mailbox import Mailbox
from agent.store.tables import Action, State
from connectors.errors import OutcomeUnknown, SaysoError
from connectors.mail.message import Address

_CONFIRMS = re.compile(
    r"(?:been|are|were|successfully|now) unsubscribed|unsubscri\w+ (?:confirmed|successful|complete)"
    r"|(?:wurden?|erfolgreich) abgemeldet|désinscription confirmée|bent (?:afgemeld|uitgeschreven)",
    re.IGNORECASE,
)


class Subscription(NamedTuple):
    name: str
    sender: str
    link: str


def leaving(lists: dict[str, Subscription], proposed_by: str) -> Proposal:
    """`lists` is by the key of the mail that each link came from."""
    content = Content(json.dumps(list(lists.values())).encode(), {})
    links = " ".join(sorted(each.link for each in lists.values()))
    origin = Origin("mail", "the mail's List-Unsubscribe line", next(iter(lists)))
    context: dict[str, Any] = {"about": ", ".join(each.sender for each in lists.values())[:300]}
    if len(lists) == 1:
        context["source"] = {"type": "mail", "key": origin.reference}
    intent = f"unsubscribe:{hashlib.sha256(links.encode()).hexdigest()}"
    return Proposal(UnsubscribeKind.name, intent, content, {"lists": origin}, proposed_by, context)


class UnsubscribeKind(Kind):
    name = "unsubscribe"
    category = "delete"
    verb = "Unsubscribe"
    past = "unsubscribed"
    copied_fields = ("lists",)
    commits_itself = True

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox

    def show(self, content: Content) -> View:
        lists = _lists(content)
        hosts = ", ".join(dict.fromkeys(urlsplit(each.link).hostname or "" for each in lists))
        listed = "\n\n".join(f"{Address(each.name, each.sender)}\n{each.link}" for each in lists)
        effect = "The site learns that your address is in use. If the mail is spam, delete it instead."
        fields = [
            Field("sites", "Website", hosts, editable=False),
            Field("lists", "List" if len(lists) == 1 else "Lists", listed, "text", editable=False),
            Field("effect", "Note", effect, "quote", editable=False),
        ]
        what = (lists[0].name or lists[0].sender) if len(lists) == 1 else f"{len(lists)} lists"
        return View(f"Unsubscribe from {what}", fields, {"items": [each._asdict() for each in lists]})

    def carry_out(self, attempt: Attempt) -> Outcome:
        """One list that fails does not stop the rest. None is asked twice."""
        lists, committed = _lists(attempt.content), False
        errors: dict[Subscription, SaysoError] = {}

        def commit_once() -> None:
            nonlocal committed
            if not committed:
                attempt.commit()
                committed = True

        for each in lists:
            try:
                attempt.effects.unsubscribe.one_click(each.link, commit_once)
            except Changed:
                raise
            except SaysoError as error:
                errors[each] = error
        if not errors:
            return Outcome(State.DONE, "The request was accepted. A list can take a few days to stop.")
        if not committed or len(lists) == 1:
            raise next(iter(errors.values()))
        failures = " ".join(f"{each.sender}: {error.headline}" for each, error in errors.items())
        if len(errors) < len(lists):
            return Outcome(State.DONE, f"Not all of them worked. {failures}", needs_attention=True)
        unsure = any(isinstance(error, OutcomeUnknown) for error in errors.values())
        raise OutcomeUnknown(failures) if unsure else SaysoError(failures)

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        """A list cannot be asked without acting again, so only its own confirmation is proof."""
        since = action.approved_at or action.created_at
        for each in _lists(content):
            if not any(_CONFIRMS.search(m.subject) for m in self._mailbox.from_since(each.sender, since)):
                return None
        return Outcome(State.DONE, "The list confirmed it by mail.")


def _lists(content: Content) -> list[Subscription]:
    return [Subscription(*each) for each in json.loads(content.payload)]
