"""Questions of the person's that nobody answered, and a draft that asks again."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlmodel import col, select

from agent.base import clock
from agent.base.origin import Origin
from agent.drafting.needs import assess
from agent.drafting.voice import voice_to
from agent.gate.gate import Gate, Proposal
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for, signed
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import content_of
from agent.mailbox.sync import Syncer
from agent.policy.policy import Policy
from agent.store.cache import StoredMail
from agent.store.database import Database
from agent.store.tables import LIVE, Action, State
from agent.text.phrases import in_register, resource
from connectors.errors import SaysoError
from connectors.mail.compose import bare_subject, reply_to
from connectors.mail.message import Mail
from connectors.progress import Progress

PATIENCE_IN_WORKING_DAYS = 3
TOO_OLD = timedelta(days=14)
BEFORE_THE_ACCOUNT = timedelta(days=7)
"""How long before its account was added a mail can have been sent and still get a draft."""
MOST_DRAFTS = 3
"""That wait at once, and that are made in a day."""
_INTENT = "follow-up:"


class FollowUps:
    def __init__(
        self,
        database: Database,
        gate: Gate,
        accounts: Accounts,
        mailbox: Mailbox,
        syncer: Syncer,
        policy: Policy,
    ) -> None:
        self._database = database
        self._gate = gate
        self._accounts = accounts
        self._mailbox = mailbox
        self._syncer = syncer
        self._policy = policy

    def unanswered(self) -> list[StoredMail]:
        """Oldest first."""
        return [stored for stored, _ in self._open_questions()]

    def draft(self, progress: Progress) -> str:
        self.withdraw_answered()
        earlier = self._drafts()
        today = clock.now() - timedelta(days=1)
        room = MOST_DRAFTS - sum(action.state in LIVE or action.created_at > today for action in earlier)
        followed = {action.context["follows"] for action in earlier}
        made = 0
        for stored, mail in self._open_questions() if room > 0 else ():
            progress.update("Looking for unanswered questions")
            thread = [each.key for each in self._mailbox.thread(stored.key)]
            if made < room and followed.isdisjoint(thread) and self._may_follow(stored):
                with suppress(SaysoError):  # such as a recipient that cannot be written to
                    if proposal := self._proposal(stored, mail, thread):
                        self._gate.propose(proposal)
                        made += 1
        return f"Drafted {made} follow-up{'s' * (made > 1)}." if made else ""

    def withdraw_answered(self) -> None:
        for action in self._gate.in_state(State.WAITING, State.APPROVED):
            if "follows" not in action.context or "copy_of" in action.context:
                continue
            stored = self._mailbox.get(action.context["follows"])
            if stored and self._has_news(stored, action.context["asked"]):
                self._gate.withdraw(
                    action.id, "There is news in this conversation, so it needs no follow-up."
                )

    def _open_questions(self) -> list[tuple[StoredMail, Mail]]:
        found = []
        own = self._accounts.own_addresses()
        for stored in self._mailbox.sent_since(clock.now() - TOO_OLD):
            if stored.nature != "personal" or not _has_waited(stored) or self._has_news(stored, []):
                continue
            with suppress(SaysoError):
                mail = self._mailbox.read(stored.key)
                asked = [one.address for one in mail.to if one.address not in own]
                asks = any("?" in question or "？" in question for question in assess(mail).questions)
                if asked and asks and not self._has_news(stored, asked):
                    found.append((stored, mail))
        return found

    def _has_news(self, sent: StoredMail, asked: list[str]) -> bool:
        """An answer, also one outside the thread, a later mail of the person's, or a bounce."""
        mailbox, topic = self._mailbox, bare_subject(sent.subject).casefold()
        later = [
            mail
            for mail in mailbox.thread(sent.key)
            if mail.date > sent.date or (sent.message_id and mail.in_reply_to == sent.message_id)
        ]
        for address in asked:
            theirs = mailbox.from_since(address, sent.date)
            later += [mail for mail in theirs if topic and topic in mail.subject.casefold()]
        bounced = {mail.bounced_id for mail in mailbox.bounces_since(sent.date)}
        spoke = any(mail.nature in ("personal", "bulk") for mail in later)
        return spoke or not bounced.isdisjoint([sent.message_id, sent.original_id])

    def _may_follow(self, sent: StoredMail) -> bool:
        account = self._accounts.get(sent.account_id)
        if not account or sent.date < account.added_at - BEFORE_THE_ACCOUNT:
            return False
        # Until then the answer may lie in a folder that has not been fetched.
        settled = self._mailbox.all_listed(account.id) or clock.now() - account.added_at > timedelta(days=1)
        return settled and self._syncer.recent_ready(account.id) and self._policy.may_draft(sent.key)

    def _drafts(self) -> list[Action]:
        with self._database.read() as session:
            return list(session.exec(select(Action).where(col(Action.intent).startswith(_INTENT))))

    def _proposal(self, stored: StoredMail, mail: Mail, thread: list[str]) -> Proposal | None:
        """None in a language without a template."""
        own = self._accounts.own_addresses()
        identity = identity_for(self._accounts.all(), mail, stored)
        asked = [one for one in mail.to if one.address not in own]
        name = asked[0].name if len(asked) == 1 else ""
        voice = voice_to(name, mail.new_text, [mail.new_text], identity.sender.name)
        template = resource("phrases", "follow_ups").get(assess(mail).language)
        if not template:
            return None
        text = in_register(template, voice.formal)
        if voice.language == "de" and voice.greeting.endswith(","):
            text = text[0].lower() + text[1:]
        body = signed("\n\n".join(filter(None, [voice.greeting, text, voice.sign_off])), identity.signature)
        letter = replace(reply_to(mail, identity.sender, body, own=own), to=asked)
        days = (clock.now() - stored.date).days
        context = {
            "about": f"Follow-up: {mail.subject}",
            "source": {"type": "mail", "key": stored.key},
            "follows": stored.key,
            "asked": [one.address for one in asked],
            "answers": {
                "key": stored.key, "sender": stored.sender, "reply_to": [], "thread": thread,
                "was_answered": self._mailbox.is_answered(stored.key),
            },
            "remarks": [f"You asked {days} days ago, and Sayso has seen no answer by mail."],
        }  # fmt: skip
        origins = {"to": Origin("mail", "your own mail's To line", stored.key)}
        return Proposal("mail", _INTENT + stored.key, content_of(letter), origins, context=context)


def _has_waited(sent: StoredMail) -> bool:
    start = sent.date.astimezone()
    days = (start + timedelta(days=passed) for passed in range(1, (clock.now() - start).days + 1))
    return sum(day.weekday() < 5 for day in days) >= PATIENCE_IN_WORKING_DAYS
