"""The jobs that end in a mail: tell somebody something, reply to them, send them something, or forward."""

import re
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from agent.ask import choosing
from agent.ask.enclosures import Enclosures, Theirs, with_files
from agent.ask.job import DROPPED, HANDED_OVER, AskedJob
from agent.ask.mails import Fitting, Mails, pick_mail
from agent.ask.notes import hints_of, notes_of
from agent.ask.people import People, Purpose
from agent.ask.vocabulary import key_words, language_named, means_this
from agent.base.origin import CODE, MODEL, PERSON, Origin
from agent.drafting.changes import change
from agent.drafting.new_mail import proposal_of
from agent.drafting.notes import word_notes
from agent.drafting.voice import Voice
from agent.drafting.voices import Voices
from agent.gate.audit import SAYSO
from agent.inbox.lines import Line
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for
from agent.mailbox.lookalike import same_organisation
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sending import attachment_of
from agent.replies.drafts import Drafts
from agent.replies.letters import Letters, context_of, frame_of
from agent.replies.preparing import Preparer
from agent.replies.reply import Replies
from agent.replies.rows import Option
from agent.replies.wants import wishes_in
from agent.runs.steps import EditablePart, Steps
from agent.text.secrets import is_private
from agent.text.words import capitalised, sentences
from connectors.errors import SaysoError
from connectors.mail.compose import Letter, bare_subject
from connectors.mail.message import Address
from connectors.models.embedding import Embedder

_LONGEST_SUBJECT = 60
_A_SHORT_ANSWER = 4
_SAME_TOPIC, _ASKED_FOR = 0.3, 0.15


class Mailing:
    def __init__(
        self,
        accounts: Accounts,
        mailbox: Mailbox,
        voices: Voices,
        models: Models,
        embedder: Embedder,
        letters: Letters,
        preparer: Preparer,
        replies: Replies,
        drafts: Drafts,
        mails: Mails,
        people: People,
        enclosures: Enclosures,
        steps: Steps,
        job: AskedJob,
    ) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._voices = voices
        self._models = models
        self._embedder = embedder
        self._letters = letters
        self._preparer = preparer
        self._replies = replies
        self._drafts = drafts
        self._mails = mails
        self._people = people
        self._enclosures = enclosures
        self._steps, self._job, self._given = steps, job, steps.run.input

    def run(self) -> str:
        job, steps = self._job, self._steps
        identity_for(self._accounts.all())  # without an account, no question is worth the person's time
        if action := steps.ended("mail 1"):
            return f"The mail ended as: {action.state}."
        forwarded = None
        if job.kind == "forward" and not self._given["files"]:
            forwarded = pick_mail(steps, job.what, lambda: self._mails.anywhere(job.what, steps.cancel))
            if not forwarded:
                return DROPPED
        if not (to := self._recipients()):
            return DROPPED
        key = self._answered_mail(to[0]) if len(to) == 1 and self._may_answer() else ""
        copies = self._addresses(job.copies, "new")
        if key is None or (job.copies and not copies):
            return DROPPED
        voice = self._letters.addressed(key).voice if key else self._voice(to)
        if (enclosed := self._enclosed(to, voice, key)) is None:
            return DROPPED
        notes = notes_of(job)
        can_stand_alone = enclosed or forwarded or self._given["pasted"].strip() or (key and not copies)
        if not (notes or can_stand_alone):
            notes = steps.ask("message", choosing.asking(steps, "What should the mail say?")).value or ""
            if not notes:
                return DROPPED
        if key:
            return self._hand_over(key, notes, enclosed, copies, voice)
        return self._propose(to, copies, voice, notes, enclosed, forwarded)

    def _may_answer(self) -> bool:
        return self._job.kind != "forward" and self._job.mode != "new"

    def _recipients(self) -> list[Address]:
        job, steps = self._job, self._steps
        names = job.who or [steps.ask("who", choosing.asking(steps, "Who is it for?")).value or ""]
        encloses = self._things() or self._given["files"] or self._given["pasted"]
        purpose: Purpose = "enclose" if encloses else "reply"
        if len(names) > 1 or not self._may_answer() or is_private(job.what):
            purpose = "new"
        return self._addresses(names, purpose)

    def _addresses(self, names: list[str], purpose: Purpose) -> list[Address]:
        to: list[Address] = []
        for name in names:
            if not name or not (found := self._people.meant(self._steps, name, purpose)):
                return []
            to += [one for one in found if one not in to]
        return to

    def _things(self) -> list[str]:
        return [] if self._job.kind == "forward" else self._job.things

    def _answered_mail(self, to: Address) -> str | None:
        """Empty for a new mail. None if the person was asked and gave no answer."""
        steps = self._steps

        def told(keys: list[str]) -> str:
            return "It answers a mail of theirs." if keys else "Found no mail of theirs that this answers."

        if not (keys := steps.do("answers", lambda: [one.key for one in self._theirs(to)], CODE, told).value):
            return ""
        lines = [Line.of(mail) for mail in self._mailbox.some(keys)]
        return pick_mail(steps, to.name or to.address, lambda: Fitting(lines, sure=True))

    def _theirs(self, to: Address) -> list[Line]:
        """A reply always answers a mail. Another job does if a mail on its topic waits for an answer."""
        job, cancel = self._job, self._steps.cancel
        theirs = [
            line for line in self._mails.personal() if line.mail and line.mail.sender == to.address.lower()
        ]
        if not theirs and not (job.what or self._given["files"] or self._given["pasted"]):
            return [line for line, one in self._people.introductions(to.name) if one.address == to.address]
        if job.about and (on_topic := self._mails.on_topic(job.about, theirs, cancel)):
            return on_topic
        waiting = [line for line in theirs if line.label == "reply" or self._replies.under_way(line.key)]
        waiting = [line for line in waiting if line.state != "replied"]
        texts = {n: f"{one.subject}. {one.mail and one.mail.preview}" for n, one in enumerate(waiting)}
        topic = f"{job.what} {job.say}"
        named = {n for word in key_words(topic) for n in choosing.named([word], texts)}
        scores = choosing.closeness(topic, {n: [text] for n, text in texts.items()}, self._embedder, cancel)
        fitting = [
            waiting[n]
            for n in sorted(named) or choosing.leaders(scores, _ASKED_FOR if job.what else _SAME_TOPIC)
        ]
        is_stranger = not self._mailbox.has_written_to(to.address)
        if job.kind == "reply" or job.mode or is_stranger:
            return fitting or waiting or theirs[:1]
        is_short_answer = not job.what and len(job.say.split()) < _A_SHORT_ANSWER
        return fitting or (waiting if is_short_answer else [])

    def _enclosed(self, to: list[Address], voice: Voice, key: str) -> list[Option] | None:
        job, given = self._job, self._given
        if given["files"] or not self._things() or (means_this(job.what) and given["pasted"]):
            return with_files(given["files"], voice)
        if means_this(job.what):
            raise SaysoError("There is nothing to send yet.", "Drop a file on the Ask window, or name it.")
        theirs = Theirs()
        if key:
            asks = self._preparer.asks_in(mail := self._letters.addressed(key).mail)
            theirs = Theirs(bare_subject(mail.subject), [*asks, *wishes_in(mail.new_text, asks)])
        return self._enclosures.for_things(self._steps, job.things, to[0].name, voice, theirs)

    def _hand_over(
        self, key: str, notes: str, enclosed: list[Option], copies: list[Address], voice: Voice
    ) -> str:
        """Without notes, the reply is the one that Sayso prepares by itself."""
        pasted, hints = self._given["pasted"].strip(), hints_of(self._job, voice.language)

        def start() -> int:
            said, given, afresh = notes, enclosed, bool(hints)
            # "Thank Ewan and offer Sofia a call" are one reply if Ewan introduced her.
            for run in self._replies.under_way(key):
                afresh |= bool((found := self._replies.prepared(run.id)) and found.without_model)
                if run.id in self._given.get("earlier_runs", []):
                    said = ", ".join(filter(None, [run.input["notes"], said]))
                    given = [*(Option(**one) for one in run.input["given"]), *given]
            everyone = self._to_everyone(key, bool(given or pasted))
            return self._replies.start(
                key, said if said or given or pasted else None, everyone=everyone, given=given,
                pasted=pasted, afresh=afresh, hints=hints, copies=copies,
            ).id  # fmt: skip

        self._steps.do(HANDED_OVER, start, CODE, lambda _: "Started a reply to their mail.")
        return "Handed over as a reply to their mail."

    def _to_everyone(self, key: str, encloses: bool) -> bool | None:
        """What the person sends to Rachel may go to her colleagues in copy, and to nobody else there."""
        if self._job.mode in ("all", "only"):
            return self._job.mode == "all"
        audience = self._letters.addressed(key).audience
        are_colleagues = all(same_organisation(one.address, audience.to[0].address) for one in audience.cc)
        is_personal = is_private(self._job.what) or self._given["files"] or self._given["pasted"]
        return False if encloses and (is_personal or not are_colleagues) else None

    def _propose(
        self,
        to: list[Address],
        copies: list[Address],
        voice: Voice,
        notes: str,
        enclosed: list[Option],
        forwarded: str | None,
    ) -> str:
        steps, given, identity = self._steps, self._given, identity_for(self._accounts.all())
        letter = (forwarded and self._drafts.new(forwarded).letter) or Letter(identity.sender)
        form = (EditablePart("subject", "The subject"), EditablePart("body", "The draft"))
        frame = frame_of(voice, identity.signature)

        def write() -> dict[str, Any]:
            loose = [*enclosed, *([self._worded(notes, voice)] if notes else [])]
            # Pasted text goes in as it is. No model reads it.
            text = "\n\n".join(filter(None, [*(one.sentence for one in loose), given["pasted"].strip()]))
            subject = letter.subject or self._subject(text, enclosed)
            return {"subject": subject, "body": frame.around(text), "loose": [asdict(one) for one in loose]}

        draft = steps.do("draft 1", write, MODEL, lambda draft: f"Drafted:\n{draft['body']}", form).value
        files = [attachment_of(self._letters.file_of(one)) for one in enclosed if one.attaches]
        letter = replace(
            letter,
            to=to,
            cc=[one for one in copies if one not in to],
            subject=draft["subject"],
            body=draft["body"],
            attachments=[*letter.attachments, *files],
        )
        context = context_of([], frame, [Option(**one) for one in draft.get("loose", [])])
        context["supplied"] += [self._job.words, given["pasted"]]
        context["remarks"] = [f"Prepared from {one.source}." for one in enclosed]
        if forwarded:
            context["source"] = {"type": "mail", "key": forwarded}
        origin = (
            PERSON if all("@" in name for name in self._job.who) else Origin("person", "the name you gave")
        )
        action = steps.propose("mail 1", proposal_of(letter, origin, SAYSO, context))
        return f"The mail ended as: {action.state}." if action else "The same mail was already waiting."

    def _worded(self, notes: str, voice: Voice) -> Option:
        steps, model = self._steps, self._models.get(urgent=True)
        hints = [*hints_of(self._job, voice.language), *self._given.get("hints", [])]
        worded = word_notes(
            model, "", notes, language=voice.language, on_text=steps.show_draft, cancel=steps.cancel
        )
        text = worded.text
        for hint in hints:
            text = change(model, text, hint, language=voice.language, cancel=steps.cancel)
        return Option("", text, evidence="\n".join([notes, *hints]), notes=notes, doubts=[*worded.doubts])

    def _voice(self, to: list[Address]) -> Voice:
        """Somebody whom the person has written to gets the language that they got before."""
        is_new = not self._mailbox.has_written_to(to[0].address)
        me = identity_for(self._accounts.all()).sender
        if language := language_named(self._job.manner):
            return self._voices.for_new_mail(to, me, "", language)
        return self._voices.for_new_mail(to, me, self._job.say * is_new, self._job.language * is_new)

    def _subject(self, text: str, enclosed: list[Option]) -> str:
        files = [re.sub("[_-]+", " ", PurePath(one.attaches).stem) for one in enclosed if one.attaches]
        subject = ", ".join(files) or self._job.about or next(iter(sentences(text)), "").rstrip(".")
        is_short = len(subject) <= _LONGEST_SUBJECT
        return capitalised(subject if is_short else subject[:_LONGEST_SUBJECT].rsplit(" ", 1)[0] + " …")
