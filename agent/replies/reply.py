"""Answering a mail: list its asks, fill in what is known, ask for the rest, and stop at the gate."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlmodel import select

from agent.base.origin import CODE, MODEL, Origin
from agent.drafting.changes import change
from agent.drafting.notes import word_notes
from agent.drafting.voice import without_frame
from agent.gate import audit
from agent.gate.gate import Proposal
from agent.llm.models import Models
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.mailbox.sending import content_of
from agent.policy.confidence import Confidence
from agent.policy.policy import Policy
from agent.replies.letters import Addressed, Letters, context_of
from agent.replies.preparing import Preparer
from agent.replies.rows import LATER, Option, Row, answers, picked, rows_from, stored, text_of
from agent.runs.questions import Ask, Choice
from agent.runs.runner import Runner
from agent.runs.steps import EditablePart, Steps
from agent.store.database import Database
from agent.store.tables import Action, Run, RunState, State, Step
from connectors.errors import SaysoError, Unavailable
from connectors.mail.message import Address, Mail

SKILL = "reply"
GONE = "The mail is no longer there."
AS_TYPED = "Your words stand as you gave them: the model could not safely improve on them."
_ASKS = "asks"
_TURNED_OFF = "Drafting was turned off."
_KEEP_WAITING_AT_MOST = timedelta(days=3)


def run_key(mail_key: str) -> str:
    return f"{SKILL}:{mail_key}"


class Prepared(NamedTuple):
    rows: list[Row]
    without_model: bool
    at: datetime


class Replies:
    def __init__(self, database: Database, runner: Runner, originals: Originals) -> None:
        self._database = database
        self._runner = runner
        self._originals = originals

    def start(
        self,
        key: str,
        notes: str | None,
        *,
        everyone: bool | None = None,
        given: Sequence[Option] = (),
        pasted: str = "",
        afresh: bool = False,
        hints: Sequence[str] = (),
        copies: Sequence[Address] = (),
    ) -> Run:
        """The person's own request. With notes it takes the place of any question or draft for this mail.

        `given` are answers and files that were looked up for it. `pasted` follows the notes as it is.
        `hints` say how to word it. `copies` join its Cc, and need notes: nothing is filled in for them.
        """
        runner = self._runner
        mail = self._originals.read(key)
        if mail.nature in ("bounce", "automatic"):
            raise SaysoError("This mail was sent by a machine, so nobody would read a reply.")
        for earlier in self.under_way(key):
            if notes is None and earlier.state != RunState.READY and not afresh:
                return earlier
            # A finished draft stays until the new one is there to replace it.
            if earlier.state != RunState.AT_GATE:
                runner.stop(earlier.id, "You asked for a new draft.")
        name = run_key(key) + (f":{uuid.uuid4().hex}" if runner.started([run_key(key)]) else "")
        values: dict[str, Any] = {"mail": key, "notes": notes, "requested": True, "everyone": everyone}
        values |= {"given": [asdict(option) for option in given], "pasted": pasted}
        values |= {"hints": [*hints], "copies": [list(one) for one in copies if notes is not None]}
        return runner.start(SKILL, name, f"Reply to {_who(mail)}", values, urgent=True)

    def hand_in(self, run_id: int, body: str, wording: Sequence[Option]) -> None:
        """What the person has on screen becomes the run's draft, so that no emptier one is ever queued."""
        written = {"body": body, "loose": [asdict(option) for option in wording], "remarks": []}
        with self._database.write() as session:
            run = session.get_one(Run, run_id)
            run.input = run.input | {"written": written}

    def prepared(self, run_id: int) -> Prepared | None:
        """What this run found, before the person had a say. None if it is no reply, or not that far."""
        query = select(Step).join(Run).where(Run.id == run_id, Run.skill == SKILL, Step.name == _ASKS)
        with self._database.read() as session:
            step = session.exec(query).first()
        if not step or not step.value:
            return None
        return Prepared(rows_from(step.value["rows"]), step.value["without_model"], step.at)

    def under_way(self, key: str) -> list[Run]:
        return [run for run in self._runner.unfinished(SKILL) if run.input["mail"] == key]


class ReplyRun:
    """One pass of the skill over one mail."""

    def __init__(
        self,
        database: Database,
        mailbox: Mailbox,
        originals: Originals,
        models: Models,
        policy: Policy,
        confidence: Confidence,
        letters: Letters,
        preparer: Preparer,
        steps: Steps,
    ) -> None:
        self._database = database
        self._mailbox = mailbox
        self._originals = originals
        self._models = models
        self._policy = policy
        self._confidence = confidence
        self._letters = letters
        self._preparer = preparer
        self._steps = steps
        self._given = steps.run.input
        self._key: str = self._given["mail"]

    def run(self) -> str:
        steps = self._steps
        if action := steps.ended("reply"):
            return self._ended(action)
        if self._turned_off():
            return _TURNED_OFF
        if not self._originals.has(self._key):
            if self._mailbox.is_filling():
                raise Unavailable("Drafting waits until your mail has been fetched again.")
            return GONE
        reply = self._letters.addressed(self._key, self._given.get("everyone"))
        reply = reply.copied_to([Address(*one) for one in self._given.get("copies", [])])
        told = f"Read “{reply.mail.subject}” from {_who(reply.mail)}, without its quotes and signature."
        read = steps.do("read", self._read, Origin("mail", "the mail", self._key), lambda _: told).value
        if self._given.get("requested") or steps.run.branch_of:
            read = read | {"was_answered": self._mailbox.is_answered(self._key)}
        elif read["was_answered"]:
            return "You have already answered this mail."
        rows, notes = list[Row](), self._given.get("notes")
        if notes is None:
            rows = rows_from(steps.do(_ASKS, lambda: self._prepare(reply), CODE, _tell_rows).value["rows"])
        if not all(row.chosen for row in rows):
            if (answer := steps.ask("decide", self._question(reply, rows)).value) is None:
                return "You left it unanswered."
            rows, notes = picked(rows, answer)
        form = (EditablePart("body", "The draft"),)
        draft = steps.do("draft", lambda: self._draft(reply, rows, notes or ""), MODEL, _tell_draft, form)
        if self._turned_off():
            return _TURNED_OFF
        action = steps.propose("reply", self._proposal(reply, rows, read, draft.value, draft.origin))
        return self._ended(action) if action else "A reply was already waiting."

    def _turned_off(self) -> bool:
        asked_for = self._steps.run.urgent or self._given.get("requested")
        return not asked_for and not self._policy.may_draft(self._key)

    def _read(self) -> dict[str, Any]:
        thread = [other.key for other in self._mailbox.thread(self._key)]
        return {"thread": thread, "was_answered": self._mailbox.is_answered(self._key)}

    def _prepare(self, reply: Addressed) -> dict[str, Any]:
        model = self._preparer.model(urgent=self._steps.run.urgent)
        rows = self._preparer.rows(reply, model, self._steps.cancel)
        return {"rows": stored(rows), "without_model": model is None}

    def _question(self, reply: Addressed, rows: list[Row]) -> Ask:
        mail, still_open = reply.mail, [row for row in rows if not row.chosen]
        options = [option for row in still_open for option in row.options]
        later = [option.sentence for option in options if option.label == LATER]
        # Somebody whom the person knows should not wait in silence: they get a holding reply to approve.
        holds = bool(still_open[0].text and later) and self._mailbox.has_written_to(mail.sender.address)
        return Ask(
            title=f"What shall I tell {_who(mail)}?",
            text="\n".join(row.text for row in still_open) or mail.subject,
            choices=tuple(Choice(option.label, option.sentence) for option in options),
            within=_KEEP_WAITING_AT_MOST if holds else Ask.within,
            fallback="\n".join(later) if holds else None,
            context={
                "source": {"type": "mail", "key": self._key},
                "doubt": " ".join(self._preparer.doubts_about(self._key, mail)),
            },
            same_as=f"{mail.sender.address}\n{mail.subject}\n{mail.new_text}",
        )

    def _draft(self, reply: Addressed, rows: list[Row], notes: str) -> dict[str, Any]:
        if "written" in self._given and not self._steps.run.branch_of:
            return dict(self._given["written"])
        steps, frame, loose, remarks = self._steps, reply.frame, list[Option](), list[str]()
        loose += [Option(**one) for one in self._given.get("given", [])]
        model = self._models.get(urgent=steps.run.urgent)
        text = "\n\n".join(filter(None, [text_of(rows), *(option.sentence for option in loose)]))

        def show(so_far: str) -> None:
            steps.show_draft(replace(frame, closing="").around(so_far))

        if notes := without_frame(notes, reply.voice):
            theirs = " ".join(f"{ask.before} {ask.text}" for ask in self._preparer.asks_in(reply.mail))
            worded = word_notes(
                model, theirs or reply.mail.new_text, notes,
                language=frame.language, on_text=show, cancel=steps.cancel,
            )  # fmt: skip
            loose.append(Option("", worded.text, evidence=notes, notes=notes, doubts=[*worded.doubts]))
            text, remarks = f"{text}\n\n{worded.text}".strip(), [AS_TYPED] * worded.as_typed
        for hint in self._given.get("hints", []):
            text = change(model, text, hint, language=frame.language, on_text=show, cancel=steps.cancel)
            loose.append(Option("", text, evidence=hint))
        body = frame.around(f"{text}\n\n{self._given.get('pasted', '')}".strip())
        return {"body": body, "loose": [asdict(option) for option in loose], "remarks": remarks}

    def _proposal(
        self, reply: Addressed, rows: list[Row], read: dict[str, Any], draft: dict[str, Any], by: Origin
    ) -> Proposal:
        mail, loose, remarks = reply.mail, [Option(**one) for one in draft["loose"]], [*draft["remarks"]]
        files = [self._letters.file_of(option) for option in loose if option.attaches]
        files += self._letters.files_of(rows, remarks)
        # Notes answer the mail as a whole, so no row is left open beside them.
        rows = [row for row in rows if row.chosen or not any(one.notes for one in loose)]
        has_notes = not rows or any(one.notes for one in loose)
        asks = self._preparer.asks_in(mail) if has_notes else []
        asked = [row.text for row in rows] or [ask.text for ask in asks]
        times = self._preparer.time_context(reply, asks) if has_notes else {}
        answered = {
            "key": self._key,
            "sender": mail.sender.address,
            "reply_to": [one.address for one in mail.reply_to],
            "others": [list(one) for one in reply.audience.others],
            "text": "\n".join(asked),
        }
        context = times | context_of(rows, reply.frame, loose)
        context |= {
            "about": mail.subject,
            "source": {"type": "mail", "key": self._key},
            "answers": read | answered,
            "remarks": remarks,
        }
        # Only an address that the mail does not show as its sender needs explaining.
        origins = {"to": Origin("mail", "the mail's Reply-To line" if mail.reply_to else "", self._key)}
        origins["body"] = Origin(by.source)
        try:
            content = content_of(reply.letter(draft["body"], files))
        except SaysoError as error:
            if self._given.get("given") or not files:
                raise
            context["remarks"].append(f"Nothing is attached. {error}")
            content = content_of(reply.letter(draft["body"]))
        replaces = bool(self._given.get("requested"))
        return Proposal("mail", self._intent(mail), content, origins, context=context, replaces=replaces)

    def _intent(self, mail: Mail) -> str:
        """One mail in two accounts gets one reply. Two mails that share an id get one each."""
        first, own = self._mailbox.find(mail.message_id or ""), self._mailbox.get(self._key)
        is_twin = first and own and (first.subject, first.preview) != (own.subject, own.preview)
        return f"reply:{self._key if is_twin else mail.message_id or self._key}:{mail.sender.address}"

    def _ended(self, action: Action) -> str:
        """A draft was right if it was approved with no edit beyond filling its gaps."""

        def observe() -> bool:
            edited = audit.latest(self._database, 1, action.id, events=["edited"])
            right = action.state != State.DENIED and (not edited or bool(action.context.get("gaps")))
            scores = [option.score for option in answers(rows_from(action.context.get("rows", [])))]
            self._confidence.observe("draft", min(scores, default=1.0), right)
            return right

        if action.state != State.WITHDRAWN:
            told = {True: "Noted that this draft was right.", False: "Noted that this draft fell short."}
            self._steps.do("learn", observe, CODE, told.__getitem__)
        return f"The reply ended as: {action.state}."


def _tell_rows(found: dict[str, Any]) -> str:
    lines = []
    for row in rows_from(found["rows"]):
        source = f", from {row.chosen.source}" if row.chosen and row.chosen.source else ""
        lines.append(f"• {row.text or 'It asks nothing in particular.'}")
        lines.append(f"   Filled in{source}." if row.chosen else "   For you to say.")
    return "\n".join(["Looked up what it asks:", *lines])


def _tell_draft(draft: dict[str, Any]) -> str:
    return f"Drafted:\n{draft['body']}"


def _who(mail: Mail) -> str:
    return mail.sender.name or mail.sender.address
