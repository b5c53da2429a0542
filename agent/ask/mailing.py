"""The jobs that end in a mail: tell somebody something, reply to them, or send them a file."""

import mimetypes
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.ask import choosing, german
from agent.ask.files import FileChooser
from agent.ask.job import DROPPED, AskedJob
from agent.ask.people import People
from agent.ask.vocabulary import means_this
from agent.base.origin import CODE, MODEL, PERSON, Origin
from agent.drafting.draft import write_new
from agent.drafting.new_mail import new_mail
from agent.drafting.voice import Voice, voice_to
from agent.drafting.wording import LONGEST_NOTES
from agent.gate.audit import SAYSO
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for, signed
from agent.mailbox.mailbox import Mailbox
from agent.payments.dropped import load
from agent.replies.reply import Replies
from agent.runs.questions import Choice
from agent.runs.steps import EditablePart, Steps
from agent.store.tables import State
from agent.text.language import detect
from agent.text.phrases import in_register
from agent.text.words import capitalised, sentences
from connectors.errors import SaysoError
from connectors.mail.compose import format_addresses, parse_addresses
from connectors.mail.message import Address, Attachment

REPLY_STEP = "hand over"
_LONGEST_SUBJECT = 60
_LONGEST_ORDER = 30
_MAILS_TO_LEARN_VOICE_FROM = 3
_RECENT_MAILS = 500
_PRONOUNS = {"him": "he|him|his", "her": "she|her"}
_COVER = {"en": "I have attached {}.", "de": "anbei {{schicke ich dir|sende ich Ihnen}} {}."}
_THE_FILES = {"en": ("the file", "the files"), "de": ("die Datei", "die Dateien")}


class Mailing:
    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        models: Models,
        replies: Replies,
        files: FileChooser,
        steps: Steps,
        job: AskedJob,
    ) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._models = models
        self._replies = replies
        self._files, self._steps, self._job = files, steps, job

    def run(self) -> str:
        job, steps = self._job, self._steps
        identity_for(self._accounts.all())  # without an account, no question is worth the person's time
        to: list[Address] = []
        for name in job.who:
            if not (found := self._recipients(name)):
                return DROPPED
            to += [one for one in found if one not in to]
        paths = steps.run.input["files"]
        if job.kind == "send" and not paths and not (means_this(job.what) and steps.run.input["pasted"]):
            if not (path := self._files.file_named(steps, job.what)):
                return DROPPED
            paths = [path]
        if job.kind != "send" and not job.say and not job.order:
            if not (say := steps.ask("message", choosing.asking(steps, "What should the mail say?")).value):
                return DROPPED
            self._job = job = replace(job, say=say)
        if (
            job.kind == "reply"
            and len(to) == 1
            and not (paths or steps.run.input["pasted"])
            and self._hand_to_replies(to[0])
        ):
            return "Handed over as a reply to their last mail."
        return self._propose(to, [Path(path) for path in paths])

    def _recipients(self, name: str) -> list[Address]:
        if "@" in name:
            return parse_addresses(name)
        steps = self._steps
        found = steps.do(f"find {name}", lambda: self._look_up(name), CODE, lambda f: _told(name, f)).value
        if found["known"]:
            labels = {one: one for one in found["known"]}
            return parse_addresses(
                choosing.pick(steps, f"which {name}", f"Which “{name}” do you mean?", labels) or ""
            )
        choices = tuple(Choice(one, one) for one in found["like"])
        title, attempt = f"What is the mail address of “{name}”?", 1
        while typed := steps.ask(
            f"address of {name} {attempt}", choosing.asking(steps, title, choices)
        ).value:
            try:
                return parse_addresses(typed.splitlines()[-1])  # typed text follows a chosen offer
            except SaysoError as error:
                title, attempt = f"{error.headline} What is the mail address of “{name}”?", attempt + 1
        return []

    def _look_up(self, name: str) -> dict[str, list[str]]:
        """Anybody can write under any name, so a mere sender is only ever offered."""
        mailbox = self._mailbox
        people = People(mailbox.known_correspondents())
        received = [m for m in mailbox.recent(_RECENT_MAILS) if m.nature == "personal" and not m.from_me]
        senders = People({m.sender: Address(m.sender_name, m.sender) for m in received}.values())
        like = {one.address: one for one in (*senders.called(name), *people.like(name))}
        return {
            "known": [format_addresses([one]) for one in people.called(name)],
            "like": [format_addresses([one]) for one in like.values()][: choosing.MOST_CHOICES],
        }

    def _hand_to_replies(self, to: Address) -> bool:

        def start() -> int | None:
            theirs = (m for m in self._mailbox.inbox(_RECENT_MAILS) if m.sender == to.address.lower())
            last = next((mail for mail in theirs if mail.nature == "personal"), None)
            return self._replies.start(last.key, self._notes(self._voice([to]))).id if last else None

        def told(run_id: int | None) -> str:
            return "Started a reply to their last mail." if run_id else "Found no mail of theirs to reply to."

        return self._steps.do(REPLY_STEP, start, CODE, told).value is not None

    def _propose(self, to: list[Address], paths: list[Path]) -> str:
        steps, identity = self._steps, identity_for(self._accounts.all())
        feedback, previous, attempt = [*steps.run.input.get("hints", [])], "", 1
        while True:
            draft = steps.do(
                f"draft {attempt}",
                lambda: self._draft(to, paths, feedback, previous),  # noqa: B023 (called at once)
                MODEL,
                lambda draft: f"Drafted:\n{draft['body']}",
                (EditablePart("subject", "The subject"), EditablePart("body", "The draft")),
            )
            subject, body = draft.value["subject"], draft.value["body"]
            action = steps.ended(f"mail {attempt}")
            if action is None:
                typed = all("@" in name for name in self._job.who)
                origin = PERSON if typed else Origin("person", "the name you gave")
                text, files = signed(body, identity.signature), [_attachment(path) for path in paths]
                proposal = new_mail(identity, to, subject, text, origin, SAYSO, files)
                supplied = [self._job.words, self._job.say, steps.run.input["pasted"], *feedback]
                context = {
                    "machine_text": body if draft.origin.source == "model" else "",
                    "supplied": [*supplied, identity.signature, identity.sender.name],
                    "remarks": [f"Attached from {path}." for path in paths],
                }
                action = steps.propose(
                    f"mail {attempt}", replace(proposal, context=proposal.context | context)
                )
            if action is None:
                return "The same mail was already waiting."
            if action.state != State.DENIED or not action.result.get("try_again"):
                return f"The mail ended as: {action.state}."
            feedback, previous, attempt = [*feedback, action.note], draft.value["worded"], attempt + 1

    def _draft(
        self, to: list[Address], paths: list[Path], feedback: list[str], previous: str
    ) -> dict[str, Any]:
        job, steps, voice = self._job, self._steps, self._voice(to)
        parts = [self._cover(voice, len(paths))] if job.kind == "send" and paths else []
        if job.say or job.order:
            draft = write_new(
                self._models.get(urgent=True), self._notes(voice), voice,
                feedback="\n".join(feedback), previous=previous,
                on_text=steps.show_draft, cancel=steps.cancel,
            )  # fmt: skip
            greeting, *worded, sign_off = _paragraphs(draft.body, voice)
            parts += [capitalised(text) for text in worded] if parts else worded
        else:
            greeting, sign_off, worded = voice.greeting, voice.sign_off, []
        # Pasted text goes in as it is. No model reads it.
        parts = list(filter(None, [*parts, steps.run.input["pasted"].strip()]))
        return {
            "subject": _subject(parts[0], paths),
            "body": "\n\n".join(filter(None, [greeting, *parts, sign_off])),
            "worded": "\n\n".join(filter(None, [voice.greeting, *worded, voice.sign_off])),
        }

    def _cover(self, voice: Voice, count: int) -> str:
        language, what = "de" if voice.language == "de" else "en", self._job.what
        is_a_phrase = re.match(r"(?:the|my|our|den|die|das|mein\w*|unser\w*) ", what, re.I)
        thing = what if is_a_phrase and not means_this(what) else _THE_FILES[language][count > 1]
        return in_register(_COVER[language].format("\0"), voice.formal).replace("\0", thing)

    def _notes(self, voice: Voice) -> str:
        job = self._job
        if job.language == "de" and voice.language == "de":
            return german.addressed(job.order, job.say, voice.formal)
        # Notes this long stand as they are typed, and an order in front would reach the reader.
        if voice.language != job.language or len(job.say) > LONGEST_NOTES - _LONGEST_ORDER:
            return job.say
        # The drafting turns "he" into "you" once the order has called the reader "him".
        pronouns = [one for one, forms in _PRONOUNS.items() if re.search(rf"\b(?:{forms})\b", job.say)]
        order = (job.order or "tell you").replace("you", pronouns[0] if len(pronouns) == 1 else "you")
        return f"{order} {job.say}".strip()

    def _voice(self, to: list[Address]) -> Voice:
        job = self._job
        single = to[0] if len(to) == 1 else Address("", "")
        earlier = []
        for sent in self._mailbox.sent_to(single.address, _MAILS_TO_LEARN_VOICE_FROM):
            with suppress(SaysoError):  # they only lend their greeting
                earlier.append(self._mailbox.read(sent.key).new_text)
        # "Tell Jürgen: ich komme später" is a German mail.
        said_in = detect(job.say) if not job.order and len(job.say.split()) > 2 else ""
        language = said_in if said_in in ("en", "de") else job.language
        own_name = identity_for(self._accounts.all()).sender.name
        return voice_to(single.name, job.say, earlier, own_name, language)


def _told(name: str, found: dict[str, list[str]]) -> str:
    return (
        f"Looked for “{name}” among the people you have written to: {'; '.join(found['known']) or 'nobody'}."
    )


def _paragraphs(body: str, voice: Voice) -> list[str]:
    """The greeting first and the sign-off last, also where there is none."""
    return [*[""] * (not voice.greeting), *body.split("\n\n"), *[""] * (not voice.sign_off)]


def _attachment(path: Path) -> Attachment:
    try:
        file = load(path)
    except SaysoError as error:
        raise SaysoError(f"{path.name} cannot be attached.", error.headline) from error
    return Attachment(file.name, mimetypes.guess_type(file.name)[0] or "application/octet-stream", file.data)


def _subject(text: str, paths: list[Path]) -> str:
    if paths:
        return capitalised(", ".join(re.sub("[_-]+", " ", path.stem) for path in paths))[
            : _LONGEST_SUBJECT * 2
        ]
    first = capitalised(next(iter(sentences(text)), "").rstrip("."))
    return first if len(first) <= _LONGEST_SUBJECT else first[:_LONGEST_SUBJECT].rsplit(" ", 1)[0] + " …"
