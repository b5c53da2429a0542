"""Questions of the person's that nobody answered, and a draft that asks again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlmodel import col, select

from agent.base import clock
from agent.base.origin import Origin
from agent.drafting.voice import language_of, voice_to
from agent.gate.gate import Gate, Proposal
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for, signed
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import content_of
from agent.mailbox.sync import Syncer
from agent.policy.policy import Policy
from agent.replies.awaited import AwaitedAnswers
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.tables import LIVE, Action, State
from agent.text.phrases import in_register, resource
from agent.text.sizes import counted
from connectors.errors import SaysoError
from connectors.mail.compose import reply_to
from connectors.progress import Progress

TOO_OLD = timedelta(days=14)
"""After this long, a follow-up is drafted only on request."""
BEFORE_THE_ACCOUNT = timedelta(days=7)
"""How long before its account was added a mail can have been sent and still get a draft."""
MOST_DRAFTS = 3
"""That wait at once, and that are made in a day."""
_INTENT = "follow-up:"
Reword = Callable[[str, str], str]
"""From the usual words of a follow-up and their language to those that the person asked for."""


class FollowUps:
    def __init__(
        self,
        database: Database,
        gate: Gate,
        accounts: Accounts,
        mailbox: Mailbox,
        syncer: Syncer,
        policy: Policy,
        awaited: AwaitedAnswers,
    ) -> None:
        self._database = database
        self._gate = gate
        self._accounts = accounts
        self._mailbox = mailbox
        self._syncer = syncer
        self._policy = policy
        self._awaited = awaited

    def unanswered(self) -> list[StoredMail]:
        """Oldest first."""
        return [stored for _, stored in self._awaited.overdue()]

    def draft(self, progress: Progress) -> str:
        self._awaited.update()
        self.withdraw_answered()
        earlier = self._drafts()
        today = clock.now() - timedelta(days=1)
        room = MOST_DRAFTS - sum(action.state in LIVE or action.created_at > today for action in earlier)
        followed = {action.context["follows"] for action in earlier}
        made = 0
        for stored in self.unanswered() if room > 0 else ():
            progress.update("Looking for unanswered questions")
            thread = [each.key for each in self._mailbox.thread(stored.key)]
            if made < room and followed.isdisjoint(thread) and self._may_follow(stored):
                with suppress(SaysoError):  # such as a recipient that cannot be written to
                    if proposal := self._proposal(stored, thread):
                        self._gate.propose(proposal)
                        made += 1
        return f"Drafted {made} follow-up{'s' * (made > 1)}." if made else ""

    def draft_for(self, key: str, reword: Reword | None = None) -> Action:
        """At the person's request, however long they have waited."""
        stored, thread = self._mailbox.get(key), [each.key for each in self._mailbox.thread(key)]
        if not stored or not (proposal := self._proposal(stored, thread, reword)):
            raise SaysoError("Sayso cannot word a follow-up to this mail.", "Write a new mail instead.")
        return self._gate.propose(proposal, announce=False)

    def withdraw_answered(self) -> None:
        for action in self._gate.in_state(State.WAITING, State.APPROVED):
            if "follows" not in action.context or "copy_of" in action.context:
                continue
            stored = self._mailbox.get(action.context["follows"])
            if stored and self._awaited.has_news(stored, action.context["asked"]):
                self._gate.withdraw(
                    action.id, "There is news in this conversation, so it needs no follow-up."
                )

    def _may_follow(self, sent: StoredMail) -> bool:
        account = self._accounts.get(sent.account_id)
        if not account or sent.date < max(account.added_at - BEFORE_THE_ACCOUNT, clock.now() - TOO_OLD):
            return False
        # Until then the answer may lie in a folder that has not been fetched.
        settled = self._mailbox.all_listed(account.id) or clock.now() - account.added_at > timedelta(days=1)
        return settled and self._syncer.recent_ready(account.id) and self._policy.may_draft(sent.key)

    def _drafts(self) -> list[Action]:
        with self._database.read() as session:
            return list(session.exec(select(Action).where(col(Action.intent).startswith(_INTENT))))

    def _proposal(
        self, stored: StoredMail, thread: list[str], reword: Reword | None = None
    ) -> Proposal | None:
        """None in a language without a template."""
        mail, own = self._mailbox.read(stored.key), self._accounts.own_addresses()
        identity = identity_for(self._accounts.all(), mail, stored)
        asked = [one for one in mail.to if one.address not in own]
        name = asked[0].name if len(asked) == 1 else ""
        voice = voice_to(name, mail.new_text, [mail.new_text], identity.sender.name)
        template = resource("phrases", "follow_ups").get(language_of(mail))
        if not template:
            return None
        text = in_register(template, voice.formal)
        text = reword(text, voice.language) if reword else text
        if voice.language == "de" and voice.greeting.endswith(","):
            text = text[0].lower() + text[1:]
        body = signed("\n\n".join(filter(None, [voice.greeting, text, voice.sign_off])), identity.signature)
        letter = replace(reply_to(mail, identity.sender, body, own=own), to=asked)
        days = (clock.now() - stored.date).days
        when = f"{counted(days, 'day')} ago" if days else "today"
        context = {
            "about": f"Follow-up: {mail.subject}",
            "source": {"type": "mail", "key": stored.key},
            "follows": stored.key,
            "asked": [one.address for one in asked],
            "answers": {
                "key": stored.key, "sender": stored.sender, "reply_to": [], "thread": thread,
                "was_answered": self._mailbox.is_answered(stored.key),
            },
            "remarks": [f"You asked {when}, and Sayso has seen no answer by mail."],
        }  # fmt: skip
        origins = {"to": Origin("mail", "your own mail's To line", stored.key)}
        return Proposal(
            "mail", _INTENT + stored.key, content_of(letter), origins, context=context, replaces=bool(reword)
        )
