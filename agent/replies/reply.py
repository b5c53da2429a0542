"""Answering a mail: read it, settle what to say, draft, and stop at the gate."""

import uuid
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from agent.base.origin import CODE, MODEL, Origin
from agent.drafting.draft import prefix, write_reply
from agent.drafting.voice import voice_for
from agent.gate import audit
from agent.gate.gate import Proposal
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import Identity, identity_for, signed
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.mailbox.sending import content_of
from agent.policy.confidence import Confidence
from agent.policy.policy import Policy
from agent.replies.deciding import Deciding, Decision
from agent.replies.knowledge import GAP
from agent.runs.runner import Runner
from agent.runs.steps import EditablePart, Steps
from agent.store.database import Database
from agent.store.tables import Action, Run, RunState, State
from connectors.errors import SaysoError, Unavailable
from connectors.mail.compose import reply_to
from connectors.mail.message import Mail

SKILL = "reply"
_TURNED_OFF = "Drafting was turned off."
_MOST_TO_READ = 20_000
_MAILS_TO_LEARN_VOICE_FROM = 3


def run_key(mail_key: str) -> str:
    return f"{SKILL}:{mail_key}"


class Replies:
    def __init__(self, runner: Runner, originals: Originals, models: Models) -> None:
        self._runner = runner
        self._originals = originals
        self._models = models

    def start_unasked(self, key: str, who: str) -> Run:
        return self._runner.start(SKILL, run_key(key), f"Reply to {who}", {"mail": key})

    def start(self, key: str, notes: str | None, *, everyone: bool = False) -> Run:
        """The person's own request. It takes the place of any question or draft for this mail."""
        runner = self._runner
        mail = self._originals.read(key)
        if mail.nature in ("bounce", "automatic"):
            raise SaysoError("This mail was sent by a machine, so nobody would read a reply.")
        for earlier in runner.unfinished(SKILL):
            # A finished draft stays until the new one is there to replace it.
            if earlier.input["mail"] == key and earlier.state != RunState.AT_GATE:
                runner.stop(earlier.id, "You asked for a new draft.")
        name = run_key(key) + (f":{uuid.uuid4().hex}" if runner.started([run_key(key)]) else "")
        values = {"mail": key, "notes": notes, "requested": True, "everyone": everyone}
        return runner.start(SKILL, name, f"Reply to {_who(mail)}", values, urgent=True)

    def get_ready(self) -> None:
        """Loads the model while the person is still reading the question."""
        if self._models.ready():
            self._models.warm(prefix())


class ReplyRun:
    """One pass of the skill over one mail."""

    def __init__(
        self,
        database: Database,
        accounts: Accounts,
        mailbox: Mailbox,
        originals: Originals,
        models: Models,
        policy: Policy,
        confidence: Confidence,
        deciding: Callable[[Steps, Mail], Deciding],
        steps: Steps,
    ) -> None:
        self._database = database
        self._accounts = accounts
        self._mailbox = mailbox
        self._originals = originals
        self._models = models
        self._policy = policy
        self._confidence = confidence
        self._deciding = deciding
        self._steps = steps
        self._given = steps.run.input
        self._key: str = self._given["mail"]

    def run(self) -> str:
        steps = self._steps
        if self._turned_off():
            return _TURNED_OFF
        if not self._originals.has(self._key):
            if self._mailbox.is_filling():
                raise Unavailable("Drafting waits until your mail has been fetched again.")
            return "The mail is no longer there."
        mail = self._originals.read(self._key)
        told = f"Read “{mail.subject}” from {_who(mail)}, without its quotes and signature."
        origin, form = Origin("mail", "the mail", self._key), (EditablePart("text", "What the mail says"),)
        read = steps.do("read", lambda: self._read(mail), origin, lambda _: told, form).value
        if self._given.get("requested") or steps.run.branch_of:
            read = read | {"was_answered": self._mailbox.is_answered(self._key)}
        elif read["was_answered"]:
            return "You have already answered this mail."
        mail = replace(mail, new_text=read["text"])
        notes = self._given.get("notes")
        decision = self._deciding(steps, mail).decide() if notes is None else Decision(notes)
        if isinstance(decision, str):
            return decision
        feedback, previous, attempt = [*self._given.get("hints", [])], "", 1
        while True:
            draft, origin = self._draft(attempt, mail, decision, feedback, previous)
            if self._turned_off():
                return _TURNED_OFF
            context = _about(draft, origin, decision, feedback) | self._answering(mail, read)
            action = steps.propose(f"reply {attempt}", self._proposal(mail, draft["body"], origin, context))
            if action is None:
                return "A reply was already waiting."
            self._learn(attempt, action, decision.score * draft["confidence"])
            if action.state != State.DENIED or not action.result.get("try_again"):
                return f"The reply ended as: {action.state}."
            feedback, previous, attempt = [*feedback, action.note], draft["body"], attempt + 1

    def _turned_off(self) -> bool:
        asked_for = self._steps.run.urgent or self._given.get("requested")
        return not asked_for and not self._policy.may_draft(self._key)

    def _read(self, mail: Mail) -> dict[str, Any]:
        mailbox = self._mailbox
        return {
            "text": mail.new_text[: _MOST_TO_READ + 1],
            "thread": [other.key for other in mailbox.thread(self._key)],
            "was_answered": mailbox.is_answered(self._key),
        }

    def _identity(self, mail: Mail) -> Identity:
        return identity_for(self._accounts.all(), mail, self._mailbox.get(self._key))

    def _draft(
        self, attempt: int, mail: Mail, decision: Decision, feedback: list[str], previous: str
    ) -> tuple[dict[str, Any], Origin]:
        steps = self._steps

        def write() -> dict[str, Any]:
            sent = self._mailbox.sent_to(mail.sender.address, _MAILS_TO_LEARN_VOICE_FROM)
            voice = voice_for(
                mail, [self._mailbox.read(one.key).text for one in sent], self._identity(mail).sender.name
            )
            model = self._models.get(urgent=steps.run.urgent)
            wishes = "\n".join(feedback)
            return asdict(
                write_reply(
                    model, mail, decision.notes, voice,
                    feedback=wishes, previous=previous, on_text=steps.show_draft, cancel=steps.cancel,
                )
            )  # fmt: skip

        form = (EditablePart("body", "The draft"),)
        draft = steps.do(f"draft {attempt}", write, MODEL, lambda draft: f"Drafted:\n{draft['body']}", form)
        return draft.value, draft.origin

    def _answering(self, mail: Mail, read: dict[str, Any]) -> dict[str, Any]:
        reply_addresses = [one.address for one in mail.reply_to]
        answers = read | {"key": self._key, "sender": mail.sender.address, "reply_to": reply_addresses}
        return {"about": mail.subject, "source": {"type": "mail", "key": self._key}, "answers": answers}

    def _proposal(self, mail: Mail, body: str, written_by: Origin, context: dict[str, Any]) -> Proposal:
        identity, own = self._identity(mail), self._accounts.own_addresses()
        everyone = self._given.get("everyone", False)
        letter = reply_to(mail, identity.sender, signed(body, identity.signature), everyone=everyone, own=own)
        context["supplied"] += [identity.signature, identity.sender.name]
        line = "Reply-To" if mail.reply_to else "From"
        origins = {
            "to": Origin("mail", f"the mail's {line} line", self._key),
            "body": Origin(written_by.source),
        }
        intent = f"reply:{mail.message_id or self._key}:{mail.sender.address}"
        replaces = bool(self._given.get("requested"))
        return Proposal("mail", intent, content_of(letter), origins, context=context, replaces=replaces)

    def _learn(self, attempt: int, action: Action, score: float) -> None:
        """A draft was right if it was approved with no edit beyond filling its gaps."""

        def observe() -> bool:
            edited = audit.latest(self._database, 1, action.id, events=["edited"])
            right = action.state != State.DENIED and (not edited or bool(action.context["gaps"]))
            self._confidence.observe("draft", score, right)
            return right

        if action.state != State.WITHDRAWN:
            told = {True: "Noted that this draft was right.", False: "Noted that this draft fell short."}
            self._steps.do(f"learn {attempt}", observe, CODE, told.__getitem__)


def _about(
    draft: dict[str, Any], written_by: Origin, decision: Decision, feedback: list[str]
) -> dict[str, Any]:
    """What the dialog says about a draft, and what its checks need."""
    remarks = [f"Prepared from {decision.source}."] if decision.source else []
    remarks += [f"Not answered: “{question}”" for question in draft["open_questions"]]
    if draft["as_typed"] and decision.notes and not decision.source:
        remarks.append("Your words stand as you gave them: the model could not safely improve on them.")
    if draft.get("unheeded"):
        remarks.append("Sayso could not follow your wish for this draft. You can edit it yourself.")
    return {
        "machine_text": draft["body"] if written_by.source == "model" else "",
        "supplied": [decision.notes, *feedback],
        "gaps": GAP.findall(decision.notes),
        "remarks": remarks,
    }


def _who(mail: Mail) -> str:
    return mail.sender.name or mail.sender.address
