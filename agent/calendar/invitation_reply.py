"""The mail that answers an invitation: an iTIP reply (RFC 5546), sent through the gate like any other."""

import re
from dataclasses import replace

from agent.calendar.agenda import Agenda
from agent.calendar.invitations import Invitations, coming, version_of
from agent.gate.kind import Caution, Content, View
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import MailKind, letter_in
from agent.mailbox.sync import Syncer
from agent.store.calendar import Invitation
from agent.store.tables import Action

KEY = "invitation"
"""In its context: the `name` and the `version` of the invitation."""
_DEEDS = {"ACCEPTED": "Accept", "TENTATIVE": "Say maybe to", "DECLINED": "Decline"}


class InvitationReplyKind(MailKind):
    name = "invitation"

    def __init__(
        self, accounts: Accounts, mailbox: Mailbox, syncer: Syncer, invitations: Invitations, agenda: Agenda
    ) -> None:
        super().__init__(accounts, mailbox, syncer, agenda.freshen_for)
        self._invitations = invitations
        self._agenda = agenda

    def show(self, content: Content) -> View:
        view, letter, answer = super().show(content), letter_in(content), _answer_in(content)
        fields = [
            replace(field, editable=field.name == "body")
            for field in view.fields
            if field.value or field.name == "body"
        ]
        summary = f"{_DEEDS[answer]} the invitation from {letter.to[0].name or letter.to[0].address}"
        summary += ", by way of Drafts" if view.verb else ""
        return View(summary, fields, view.details | {"answer": answer.lower()}, view.verb)

    def check(self, action: Action, content: Content) -> list[Caution]:
        # The body only repeats the event's title, and the organiser need not be someone known.
        needless = ("new_recipient", "missing_attachment")
        cautions = [caution for caution in super().check(action, content) if caution.code not in needless]
        if not (invitation := self._current(action)):
            return cautions
        if invitation.sender != invitation.organiser:
            text = f"It came from {invitation.sender}, but asks for answers to go to {invitation.organiser}."
            cautions.append(Caution("reply_to_differs", text, "to"))
        if _answer_in(content) == "ACCEPTED":
            cautions += self._agenda.cautions_for(invitation, action)
        return cautions

    def obsolete(self, action: Action) -> str | None:
        invitation = self._current(action)
        if not invitation:
            return "The invitation has been changed or cancelled."
        if invitation.answer and "copy_of" not in action.context:
            return "You have already answered this invitation."
        return None if coming(invitation) else "The event is over."

    def finish(self, action: Action, content: Content) -> None:
        if invitation := self._current(action):
            self._invitations.note_answer(invitation, _answer_in(content))
        super().finish(action, content)

    def _current(self, action: Action) -> Invitation | None:
        about = action.context.get(KEY)
        invitation = self._invitations.get(about["name"]) if about else None
        return invitation if about and invitation and version_of(invitation) == about["version"] else None


def _answer_in(content: Content) -> str:
    # Sayso wrote this text, and the library puts PARTSTAT last, after a name that could imitate it.
    guest = re.findall(
        r"^ATTENDEE.*;PARTSTAT=(\w+):mailto:", letter_in(content).calendar.replace("\n ", ""), re.M
    )
    return str(guest[0])
