"""Finds the invitations in mail, and asks the person about each that is open."""

from datetime import timedelta

from sqlmodel import col, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.base.origin import CODE, Origin
from agent.calendar import invitation_reply
from agent.calendar.agenda import Agenda
from agent.calendar.calendars import Calendars
from agent.calendar.entry import day_in_words
from agent.calendar.invitations import IGNORED, Invitations, coming, name_of, version_of, when_of
from agent.calendar.sentences import Wording
from agent.gate.audit import SAYSO
from agent.gate.gate import Proposal
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import content_of
from agent.policy.policy import Policy
from agent.runs.questions import Ask, Choice
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.cache import StoredMail
from agent.store.calendar import Invitation, SeenMail
from agent.store.database import Database
from agent.store.mail_accounts import Account
from agent.store.tables import RunState, State
from agent.text.language import detect
from agent.text.phrases import LANGUAGES, resource
from agent.text.time_zones import own_zone
from connectors.calendar import reader
from connectors.calendar.events import BadCalendar, Message
from connectors.errors import SaysoError
from connectors.mail.compose import Letter, reply_to
from connectors.mail.message import Address

SKILL = "invitation"
_CHOICES = (Choice("Accept", "ACCEPTED"), Choice("Maybe", "TENTATIVE"), Choice("Decline", "DECLINED"))
_SERIES_REACH = timedelta(days=3 * 365)
_SENT_REACH = timedelta(days=30)
_MOST_GUESTS, _MOST_FILES = 8, 3


class InvitationFinder:
    def __init__(
        self,
        cache: Database,
        events: Events,
        mailbox: Mailbox,
        calendars: Calendars,
        invitations: Invitations,
    ) -> None:
        self._cache = cache
        self._events = events
        self._mailbox = mailbox
        self._calendars = calendars
        self._invitations = invitations

    def read_inbox(self, account: Account, recent: list[StoredMail]) -> None:
        """Sent mail too, for the answers that the person gave in another program."""
        sent = [
            one for one in self._mailbox.sent_since(clock.now() - _SENT_REACH) if one.account_id == account.id
        ]
        mails = {
            mail.key: mail
            for mail in (*reversed(recent), *sent)
            if mail.has_attachment and not mail.unreadable
        }
        with self._cache.read() as session:
            seen = set(session.exec(select(SeenMail.key).where(col(SeenMail.key).in_(mails))))
        for mail in (mail for key, mail in mails.items() if key not in seen):
            try:
                self._read(account, mail)
            except BadCalendar as error:
                title = f"Sayso cannot read an invitation from {mail.sender_name or mail.sender}"
                self._events.notice.emit(Notice(title, str(error)))
            with self._cache.write() as session:
                session.merge(SeenMail(key=mail.key))

    def _read(self, account: Account, mail: StoredMail) -> None:
        scope = self._calendars.scope(_SERIES_REACH)
        for data in self._mailbox.read(mail.key).calendar_messages()[:_MOST_FILES]:
            for message in sorted(reader.read_invitation(data, scope), key=lambda one: one.occurrence):
                me = next((address for address in message.guests if address in scope.own), "")
                if message.method == "REPLY":
                    if me and mail.in_sent:
                        self._note_own_answer(message, me)
                elif message.organiser not in scope.own and not mail.in_sent:
                    self._take(message, mail, me or account.address.lower())

    def _note_own_answer(self, message: Message, me: str) -> None:
        invitation = self._invitations.get((message.organiser, message.uid, message.occurrence))
        is_an_answer = message.answers[me] in (choice.value for choice in _CHOICES)
        if invitation and is_an_answer and message.sequence >= invitation.sequence:
            self._invitations.note_answer(invitation, message.answers[me])

    def _take(self, message: Message, mail: StoredMail, me: str) -> None:
        if called_off := self._invitations.take(message, mail.key, mail.sender, me):
            title = f"Cancelled: {called_off.title}"
            self._events.notice.emit(Notice(title, f"{when_of(called_off)}. That time is free again."))


class InvitationAnswers:
    def __init__(
        self,
        runner: Runner,
        accounts: Accounts,
        mailbox: Mailbox,
        policy: Policy,
        invitations: Invitations,
        agenda: Agenda,
    ) -> None:
        self._runner = runner
        self._accounts = accounts
        self._mailbox = mailbox
        self._policy = policy
        self._invitations = invitations
        self._agenda = agenda

    def ask_about_open(self, *_: object) -> None:
        """One run for each open invitation as it now stands, and none for any other."""
        wanted = {}
        for invitation in self._invitations.unanswered():
            if answer := self._agenda.answer_in_calendar(invitation):
                self._invitations.note_answer(invitation, answer)
            # While a mailbox is fetched afresh, a mail may be missing only for the moment.
            elif self._mailbox.get(invitation.mail_key) or self._mailbox.is_filling():
                wanted[f"{SKILL}:{version_of(invitation)}"] = invitation
        for run in self._runner.unfinished(SKILL):
            if run.key not in wanted and run.state != RunState.READY:
                self._runner.stop(run.id, "The invitation was changed, cancelled or answered.", SAYSO)
        for key in wanted.keys() - self._runner.started(wanted):
            one = wanted[key]
            if self._mailbox.get(one.mail_key) and self._policy.may_draft(one.mail_key):
                given = {"name": name_of(one), "version": version_of(one), "mail": one.mail_key}
                self._runner.start(SKILL, key, f"Invitation: {one.title}", given)

    def answer(self, steps: Steps) -> str:
        """The skill. A reply that is denied leads back to the question."""
        attempt = 1
        while ended := steps.ended(f"reply {attempt}"):
            if ended.state != State.DENIED:
                return ended.note
            attempt += 1
        invitation = self._invitations.get(steps.run.input["name"])
        if not invitation or version_of(invitation) != steps.run.input["version"] or not coming(invitation):
            return "The invitation was changed or cancelled, or the event is over."
        if not (answer := steps.ask(f"answer {attempt}", self._question(invitation)).value):
            if not self._mailbox.has_written_to(invitation.organiser):
                self._invitations.note_answer(invitation, IGNORED)
            return "You left it unanswered."
        steps.propose(f"reply {attempt}", self._proposal(invitation, answer))
        return "An answer to it already waits."

    def _question(self, invitation: Invitation) -> Ask:
        self._agenda.catch_up()
        first, guests = coming(invitation)[0], invitation.guests
        more = f" and {len(guests) - _MOST_GUESTS} more" if len(guests) > _MOST_GUESTS else ""
        facts = {
            "When": when_of(invitation),
            "Where": invitation.place,
            "From": str(Address(invitation.organiser_name, invitation.organiser)),
            "With": ", ".join(guests[:_MOST_GUESTS]) + more,
        }
        lines = [f"{label}: {value}" for label, value in facts.items() if value]
        cautions = self._agenda.cautions_for(invitation)
        doubts = [caution.text for caution in cautions]
        if any(caution.code == "time_taken" for caution in cautions):
            lines.append("It clashes with another appointment.")
        elif not doubts:
            lines.append("You are free then." if self._agenda.has_calendar() else "No calendar is set up.")
        day = [entry.line() for entry in self._agenda.on(first.first_day) if entry.uid != invitation.uid]
        also = ["", f"Also on {day_in_words(first.start)}:", *day] if day else []
        what = "Updated invitation" if invitation.sequence else "Invitation"
        return Ask(
            f"{what}: {invitation.title or '(no title)'}",
            "\n".join([*lines, *also]),
            "choice",
            _CHOICES,
            within=invitation.ends - clock.now(),
            context={"source": {"type": "mail", "key": invitation.mail_key}, "doubt": " ".join(doubts)},
            same_as=version_of(invitation),
        )

    def _proposal(self, invitation: Invitation, answer: str) -> Proposal:
        account = self._accounts.sending_as(invitation.invited_as)
        if not account:
            raise SaysoError(f"Sayso has no account for {invitation.invited_as}.", "Add it in Settings.")
        mail, me = self._mailbox.read(invitation.mail_key), Address(account.name, invitation.invited_as)
        language = detect(mail.text)
        wording = Wording(language if language in LANGUAGES else "en", True, own_zone(), names_zone=True)
        subject = (
            f"{resource('phrases', 'meetings')['answers'][wording.language][answer]}: {invitation.title}"
        )
        thread = reply_to(mail, me, "")
        letter = Letter(
            me,
            [Address(invitation.organiser_name, invitation.organiser)],
            subject=subject,
            body=f"{subject}\n{wording.when(coming(invitation)[0], whole_day=invitation.all_day)}\n",
            in_reply_to=thread.in_reply_to,
            references=thread.references,
            calendar=reader.reply(invitation.ics, me.address, me.name, answer, clock.now()),
        )
        context = {
            "source": {"type": "mail", "key": invitation.mail_key},
            invitation_reply.KEY: {"name": name_of(invitation), "version": version_of(invitation)},
        }
        origins = {"to": Origin("mail", "the invitation's organiser"), "body": CODE}
        return Proposal(
            SKILL, f"{SKILL}:{version_of(invitation)}", content_of(letter), origins, context=context
        )
