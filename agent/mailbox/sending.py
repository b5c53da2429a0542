"""Sending a mail."""

import mimetypes
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from email.parser import BytesHeaderParser
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from agent.base import clock
from agent.gate.kind import Attempt, Caution, Changes, Content, Field, File, Kind, Outcome, View
from agent.mailbox.accounts import Accounts
from agent.mailbox.lookalike import NOT_THE_SAME, imitated
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sync import Syncer
from agent.store.cache import StoredMail
from agent.store.mail_accounts import Account
from agent.store.tables import Action, State
from agent.text.grounding import ungrounded
from connectors.errors import OutcomeUnknown, SaysoError, Unavailable
from connectors.mail import wire
from connectors.mail.compose import MAX_BYTES, Letter, format_addresses, freeze, parse_addresses, thaw
from connectors.mail.imap import Imap, Refused, Throttled
from connectors.mail.message import Address, Attachment
from connectors.mail.servers import SendingRefused

_DATE_STAYS_FRESH = timedelta(minutes=10)
_IN_DRAFTS = Outcome(
    State.HANDED_OFF,
    "It has not been sent. It is in your Drafts folder: send it from your usual mail program.",
    needs_attention=True,
)
_SAYS_ATTACHED = re.compile(
    r"\b(attached|attaching|attachment|enclosed|anbei|anhang|angehängt|beigefügt|ci-jointe?s?|pièce jointe"
    r"|bijlage|bijgevoegd|adjunt[oa]s?|allegat[oaie])\b",
    re.IGNORECASE,
)


def content_of(letter: Letter) -> Content:
    frozen = freeze(letter, clock.now().astimezone())
    return Content(frozen.data, frozen.envelope)


def file_at(path: Path) -> File:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise SaysoError(f"{path.name} cannot be attached.", "Choose a file of less than 25 MB.")
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise SaysoError(f"{path.name} could not be read: {error.strerror}.") from error


def attachment_of(file: File) -> Attachment:
    return Attachment(file.name, _type_of(file.name), file.data)


def letter_in(content: Content) -> Letter:
    return content.read_by(_thawed)


def _thawed(content: Content) -> Letter:
    return thaw(content.payload, content.destination)


class MailKind(Kind):
    """Its context may hold:

    - `answers`: the key, people and asks of the mail that it answers, and the thread as it was then
    - `machine_text` and `supplied`: what a model or another agent wrote, and what the person gave it

    With `drafts` in its destination, which the approval covers, it goes to that folder and is not sent.
    """

    name = "mail"
    category = "mail"
    verb = "Send"
    past = "sent"
    approval_lasts = timedelta(days=1)
    copied_fields = ("to",)
    commits_itself = True

    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        syncer: Syncer,
        before_sending: Callable[[Action], None] = lambda _: None,
        after_sending: Callable[[Action], None] = lambda _: None,
    ) -> None:
        self._before_sending = before_sending
        self._accounts = accounts
        self._mailbox = mailbox
        self._syncer = syncer
        self._after_sending = after_sending

    def show(self, content: Content) -> View:
        return self.view_of(letter_in(content), to_drafts=_to_drafts(content))

    @staticmethod
    def view_of(letter: Letter, *, to_drafts: bool = False) -> View:
        everyone = [*letter.to, *letter.cc, *letter.bcc]
        others = {1: "", 2: " and 1 other"}.get(len(everyone), f" and {len(everyone) - 1} others")
        what = "a reply" if letter.in_reply_to else "a mail"
        files = tuple(File(attachment.filename, attachment.data) for attachment in letter.attachments)
        fields = [
            Field("from", "From", format_addresses([letter.sender])),
            Field("to", "To", format_addresses(letter.to)),
            Field("cc", "Cc", format_addresses(letter.cc)),
            Field("bcc", "Bcc", format_addresses(letter.bcc)),
            Field("subject", "Subject", letter.subject),
            Field("body", "Message", letter.body, "text"),
            Field("attachments", "Files", style="files", files=files),
            Field("quoted", "Quoted", letter.quoted, "quote"),
        ]
        details = {
            "from": letter.sender.address,
            **{line: [one.address for one in getattr(letter, line)] for line in ("to", "cc", "bcc")},
            "subject": letter.subject,
            "body": letter.body,
            "attachments": [file.name for file in files],
        }
        if letter.calendar:
            fields.append(Field("calendar", "For their calendar", letter.calendar, "quote", editable=False))
        if not everyone:
            return View(f"Write {what}", fields, details)
        whom = f"{everyone[0].name or everyone[0].address}{others}"
        if to_drafts:
            return View(
                f"Save {what} to {whom} in Drafts", fields, details | {"drafts": True}, "Save to Drafts"
            )
        return View(f"Send {what} to {whom}", fields, details)

    def edit(self, content: Content, changes: Changes) -> Content:
        return self._routed(content_of(self.edited(letter_in(content), changes)))

    def edited(self, letter: Letter, changes: Changes) -> Letter:
        edits: dict[str, Any] = {}
        for name, value in changes.items():
            if not isinstance(value, str):
                types = {attachment.filename: attachment.content_type for attachment in letter.attachments}
                edits[name] = [
                    Attachment(f.name, types.get(f.name) or _type_of(f.name), f.data) for f in value
                ]
            elif name == "from":
                edits["sender"] = self._own_sender(value)
            else:
                edits[name] = parse_addresses(value) if name in ("to", "cc", "bcc") else value
        return replace(letter, **edits)

    def freshen(self, content: Content) -> Content:
        """A draft made at night must not arrive dated at night."""
        dated = parsedate_to_datetime(BytesHeaderParser().parsebytes(content.payload)["Date"])
        is_fresh = abs(clock.now() - dated) < _DATE_STAYS_FRESH
        return self._routed(content if is_fresh else content_of(letter_in(content)))

    def check(self, action: Action, content: Content) -> list[Caution]:
        letter = letter_in(content)
        cautions = [*self._about_recipients(action, letter), *_about_the_text(action, letter)]
        if not (account := self._accounts.sending_as(letter.sender.address)):
            text = (
                f"Sayso has no account for {letter.sender.address}. Add it in Settings, or edit the sender."
            )
            cautions.append(Caution("no_account", text, "from", blocks=True))
        elif _to_drafts(content):
            text = (
                "This will not be sent, because your mail server does not let Sayso send. Your yes puts it "
                "in your Drafts folder, and you send it from your usual mail program."
            )
            cautions.append(Caution("drafts_only", text, "from"))
        elif account.sending_refused:
            text = f"{account.sending_refused} When you next open this, Sayso offers to save it in Drafts."
            cautions.append(Caution("sending_refused", text, "from", blocks=True))
        if newer := [mail for mail in self._new_in_thread(action) if not mail.from_me]:
            who = newer[-1].sender_name or newer[-1].sender
            count = "A newer mail" if len(newer) == 1 else f"{len(newer)} newer mails"
            cautions.append(Caution("stale", f"{count} arrived in this conversation, the last from {who}."))
        return cautions

    def obsolete(self, action: Action) -> str | None:
        answers = action.context.get("answers")
        if not answers or "copy_of" in action.context:
            return None
        newly_answered = not answers["was_answered"] and self._mailbox.is_answered(answers["key"])
        return "You have already answered this mail." if newly_answered else None

    def refresh(self, action: Action, content: Content) -> None:
        account = self._account(content)
        try:
            if "answers" in action.context:
                self._syncer.refresh(account)
            self._accounts.login(account)
        except SaysoError as error:
            # A missing password or a refusing mailbox can be put right while the approval lasts.
            raise Unavailable(error.headline, error.advice) from error
        self._before_sending(action)

    def lane(self, content: Content) -> str:
        return f"mail from {content.destination['sender']}"

    def carry_out(self, attempt: Attempt) -> Outcome:
        content = attempt.content
        account = self._account(content)
        if _to_drafts(content):
            return self._save_in_drafts(account, attempt)
        login = self._accounts.login(account)
        sender, recipients = content.destination["sender"], content.destination["recipients"]
        try:
            attempt.effects.smtp.send(login, sender, recipients, content.payload, attempt.commit)
        except SendingRefused as error:
            Imap(login).close()  # raises if it is the password that is wrong
            # The next try meets the new warning, and so goes back to the person.
            self._accounts.note_sending(account.id, error.headline)
            raise Unavailable(error.headline, "Nothing was sent.") from error
        return Outcome(State.DONE, "Your mail server accepted it.")

    def finish(self, action: Action, content: Content) -> None:
        if not _to_drafts(content):
            self._syncer.file_in_sent(self._account(content), _message_id(content), content.payload)
            self._after_sending(action)

    def reconcile(self, action: Action, content: Content) -> Outcome | None:
        account, message_id = self._account(content), _message_id(content)
        if _to_drafts(content):
            return _IN_DRAFTS if self._syncer.in_drafts(account, message_id) else None
        if self._syncer.in_sent(account, message_id):
            return Outcome(State.DONE, "It is in your Sent folder, so it was sent.")
        return None

    def _routed(self, content: Content) -> Content:
        """To Drafts for as long as the sender's account cannot send."""
        account = self._accounts.sending_as(content.destination["sender"])
        destination = {name: value for name, value in content.destination.items() if name != "drafts"}
        route = {"drafts": True} if account and account.sending_refused else {}
        return Content(content.payload, destination | route)

    def _save_in_drafts(self, account: Account, attempt: Attempt) -> Outcome:
        # A draft has no envelope, so this header is the only place for its hidden recipients.
        bcc = wire.header("Bcc", wire.address_words(letter_in(attempt.content).bcc))
        with Imap(self._accounts.login(account)) as imap:
            folder = imap.drafts_folder() or imap.create_own_folder("Drafts")
            attempt.commit()
            try:
                imap.append_as_draft(folder, bcc + attempt.content.payload)
            except (Refused, Throttled):
                raise
            except Unavailable as error:
                raise OutcomeUnknown(
                    "The connection was lost, so it may or may not be in your Drafts folder.",
                    "It was not sent.",
                ) from error
        return _IN_DRAFTS

    def _account(self, content: Content) -> Account:
        sender = letter_in(content).sender.address
        if account := self._accounts.sending_as(sender):
            return account
        raise SaysoError(f"Sayso has no account for {sender}.", "Add it in Settings.")

    def _own_sender(self, typed: str) -> Address:
        senders, own = parse_addresses(typed), self._accounts.own_addresses()
        if len(senders) != 1 or senders[0].address.lower() not in own:
            raise SaysoError("The sender must be one of your own addresses:", ", ".join(sorted(own)))
        return senders[0]

    def _new_in_thread(self, action: Action) -> list[StoredMail]:
        answers = action.context.get("answers")
        if not answers or not (original := self._mailbox.get(answers["key"])):
            return []
        # Older mail can turn up later too, while a first sync works its way back.
        later = [mail for mail in self._mailbox.thread(original.key) if mail.date >= original.date]
        return [mail for mail in later if mail.key not in answers["thread"]]

    def _about_recipients(self, action: Action, letter: Letter) -> list[Caution]:
        answers = action.context.get("answers", {})
        wrote = answers.get("sender", "")
        own = self._accounts.own_addresses()
        on_the_mail = {wrote, *(address.lower() for _, address in answers.get("others", ()))}
        cautions = []
        for line in ("to", "cc", "bcc"):
            for recipient in getattr(letter, line):
                address = recipient.address.lower()
                if address != wrote and address in answers.get("reply_to", ()):
                    text = f"The mail came from {wrote}, but asks for replies to go to {address}."
                    cautions.append(Caution("reply_to_differs", text, line))
                if address in own or self._mailbox.has_written_to(address):
                    continue
                if model := imitated(recipient, self._mailbox.known_correspondents()):
                    text = f"{address} looks like {model.address}, {NOT_THE_SAME}"
                    cautions.append(Caution("lookalike_sender", text, line))
                elif address not in on_the_mail:
                    cautions.append(
                        Caution("new_recipient", f"You have not written to {address} before.", line)
                    )
        return cautions


def _about_the_text(action: Action, letter: Letter) -> list[Caution]:
    cautions = []
    # What the person typed into the draft needs no source.
    machine_text = action.context.get("machine_text", "")
    answered = action.context.get("answers", {}).get("text", "")
    marks = ungrounded(letter.body, action.context.get("supplied", []), answered) if machine_text else []
    if marks := [mark for mark in marks if mark.text in machine_text]:
        listed = ", ".join(f"“{text}”" for text in dict.fromkeys(mark.text for mark in marks))
        spans = tuple((mark.start, mark.end) for mark in marks)
        only_repeats = all(mark.in_mail and mark.kind in ("date", "number") for mark in marks)
        tick = "" if only_repeats else "Keep it: I mean this"
        cautions.append(Caution("ungrounded", f"This did not come from you: {listed}.", "body", spans, tick))
    if not letter.attachments and (said := _SAYS_ATTACHED.search(letter.body)):
        text = f"The message says “{said[0]}”, but no file is attached."
        cautions.append(Caution("missing_attachment", text, "body", (said.span(),)))
    return cautions


def _to_drafts(content: Content) -> bool:
    return bool(content.destination.get("drafts"))


def _message_id(content: Content) -> str:
    return letter_in(content).message_id or ""


def _type_of(filename: str) -> str:
    return mimetypes.guess_type(filename)[0] or "application/octet-stream"
