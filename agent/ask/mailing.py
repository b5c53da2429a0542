"""The jobs that end in a mail: tell somebody something, reply to them, or send them a file."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agent.ask import choosing, german
from agent.ask.files import FileChooser
from agent.ask.job import DROPPED, AskedJob
from agent.ask.people import People
from agent.ask.vocabulary import means_this
from agent.base.origin import CODE, MODEL, PERSON, Origin
from agent.drafting.changes import change
from agent.drafting.new_mail import new_mail
from agent.drafting.notes import LONGEST_NOTES, word_notes
from agent.drafting.voice import Voice
from agent.drafting.voices import Voices
from agent.gate.audit import SAYSO
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import attachment_of, file_at
from agent.replies.letters import frame_of
from agent.replies.reply import Replies
from agent.runs.questions import Choice
from agent.runs.steps import EditablePart, Steps
from agent.search.terms import terms_of
from agent.text.language import detect
from agent.text.phrases import in_register
from agent.text.words import capitalised, sentences
from connectors.errors import SaysoError
from connectors.mail.compose import format_addresses, parse_addresses
from connectors.mail.message import Address

REPLY_STEP = "hand over"
_LONGEST_SUBJECT = 60
_LONGEST_ORDER = 30
_A_SHORT_ANSWER = 4
_RECENT_MAILS = 500
_PRONOUNS = {"him": "he|him|his", "her": "she|her"}
_COVER = {"en": "I have attached {}.", "de": "Anbei {{schicke ich dir|sende ich Ihnen}} {}."}
_THE_FILES = {"en": ("the file", "the files"), "de": ("die Datei", "die Dateien")}


class Mailing:
    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        voices: Voices,
        models: Models,
        replies: Replies,
        files: FileChooser,
        steps: Steps,
        job: AskedJob,
    ) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._voices = voices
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
            len(to) == 1
            and not steps.ended("mail 1")
            and self._hand_to_replies(to[0], [Path(path) for path in paths])
        ):
            return "Handed over as a reply to their mail."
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

    def _hand_to_replies(self, to: Address, paths: list[Path]) -> bool:
        """A job that answers a mail stays in its thread."""

        def start() -> int | None:
            if not (key := self._answered_mail(to)):
                return None
            voice, pasted = self._voice([to]), self._steps.run.input["pasted"].strip()
            cover = [self._cover(voice, len(paths))] if self._job.kind == "send" and paths else []
            notes = self._notes(voice) if self._job.say or self._job.order else ""
            return self._replies.start(
                key, notes, files=paths, pasted="\n\n".join([*cover, pasted]).strip()
            ).id

        def told(run_id: int | None) -> str:
            return (
                "Started a reply to their mail." if run_id else "Found no mail of theirs that this answers."
            )

        return self._steps.do(REPLY_STEP, start, CODE, told).value is not None

    def _answered_mail(self, to: Address) -> str | None:
        """Their last, if the person said "reply". Else one that awaits an answer on the job's topic."""
        job, inbox = self._job, self._mailbox.inbox(_RECENT_MAILS)
        theirs = [mail for mail in inbox if mail.sender == to.address.lower() and mail.nature == "personal"]
        if job.kind == "reply":
            return theirs[0].key if theirs else None
        topic = {term.stem for term in terms_of(f"{job.what} {job.say}")}
        waiting = [mail for mail in theirs if self._replies.under_way(mail.key)]
        for mail in waiting:
            if topic & {term.stem for term in terms_of(f"{mail.subject} {mail.preview}", limit=None)}:
                return mail.key
        is_short_answer = job.kind == "mail" and len(job.say.split()) < _A_SHORT_ANSWER
        return waiting[0].key if len(waiting) == 1 and is_short_answer else None

    def _propose(self, to: list[Address], paths: list[Path]) -> str:
        steps, identity = self._steps, identity_for(self._accounts.all())
        frame = frame_of(self._voice(to), identity.signature)
        form = (EditablePart("subject", "The subject"), EditablePart("body", "The draft"))
        draft = steps.do(
            "draft 1", lambda: self._draft(to, paths), MODEL, lambda d: f"Drafted:\n{d['body']}", form
        )
        if not (action := steps.ended("mail 1")):
            subject, body = draft.value["subject"], draft.value["body"]
            typed = all("@" in name for name in self._job.who)
            origin = PERSON if typed else Origin("person", "the name you gave")
            files = [attachment_of(file_at(path)) for path in paths]
            proposal = new_mail(identity, to, subject, body, origin, SAYSO, files)
            given = steps.run.input
            context = {
                "machine_text": body if draft.origin.source == "model" else "",
                "supplied": [
                    self._job.words,
                    self._job.say,
                    given["pasted"],
                    *given.get("hints", []),
                    frame.closing,
                ],
                "remarks": [f"Attached from {path}." for path in paths],
                "frame": asdict(frame),
            }
            action = steps.propose("mail 1", replace(proposal, context=proposal.context | context))
        return f"The mail ended as: {action.state}." if action else "The same mail was already waiting."

    def _draft(self, to: list[Address], paths: list[Path]) -> dict[str, Any]:
        job, steps, voice = self._job, self._steps, self._voice(to)
        parts = [self._cover(voice, len(paths))] if job.kind == "send" and paths else []
        if job.say or job.order:
            model, language = self._models.get(urgent=True), voice.language
            text = word_notes(
                model,
                "",
                self._notes(voice),
                language=language,
                on_text=steps.show_draft,
                cancel=steps.cancel,
            ).text
            for hint in steps.run.input.get("hints", []):
                text = change(model, text, hint, language=language, cancel=steps.cancel)
            parts.append(text)
        # Pasted text goes in as it is. No model reads it.
        parts = list(filter(None, [*parts, steps.run.input["pasted"].strip()]))
        frame = frame_of(voice, identity_for(self._accounts.all()).signature)
        return {"subject": _subject(parts[0], paths), "body": frame.around("\n\n".join(parts))}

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
        pronouns = [one for one, forms in _PRONOUNS.items() if re.search(rf"\b(?:{forms})\b", job.say)]
        if not job.order and not pronouns:
            clause = re.fullmatch(r"(?i)(?:that )?((?:i|we|you|it|the|my|our)\b[^.!?]*)", job.say)
            return f"{capitalised(clause[1])}." if clause else job.say
        # The model turns "he" into "you" once the order has called the reader "him".
        order = (job.order or "tell you").replace("you", pronouns[0] if len(pronouns) == 1 else "them")
        return f"{order} {job.say}".strip()

    def _voice(self, to: list[Address]) -> Voice:
        job = self._job
        # "Tell Jürgen: ich komme später" is a German mail.
        said_in = detect(job.say) if not job.order and len(job.say.split()) > 2 else ""
        language = said_in if said_in in ("en", "de") else job.language
        return self._voices.for_new_mail(to, identity_for(self._accounts.all()).sender, job.say, language)


def _told(name: str, found: dict[str, list[str]]) -> str:
    return (
        f"Looked for “{name}” among the people you have written to: {'; '.join(found['known']) or 'nobody'}."
    )


def _subject(text: str, paths: list[Path]) -> str:
    if paths:
        return capitalised(", ".join(re.sub("[_-]+", " ", path.stem) for path in paths))[
            : _LONGEST_SUBJECT * 2
        ]
    first = capitalised(next(iter(sentences(text)), "").rstrip("."))
    return first if len(first) <= _LONGEST_SUBJECT else first[:_LONGEST_SUBJECT].rsplit(" ", 1)[0] + " …"
