"""Other agents, as clients of Sayso: they propose and ask, and read only if the person allows it."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from sqlmodel import Session, col, or_, select

from agent.ask.agents import offers, status
from agent.ask.agents.reads import AgentReads
from agent.base import clock
from agent.base.events import Events
from agent.base.origin import Origin
from agent.drafting.new_mail import new_mail
from agent.gate import audit
from agent.gate.gate import Gate, Proposal
from agent.gate.states import Changed
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for
from agent.payments.bills.bills import Bills
from agent.runs.questions import Ask, Choice, Questions
from agent.store.database import Database
from agent.store.tables import Action, Question, QuestionState, State
from agent.store.tools import AgentClient, AgentRequest
from connectors.errors import SaysoError
from connectors.mail.compose import parse_addresses

MOST_WAITING_EACH, MOST_WAITING = 50, 100
_LONGEST_NAME = 60
_NO_APPROVAL = "Your answer goes to that agent. It approves nothing in Sayso."


def called(client: str) -> str:
    """A client chooses its own name, so that is always quoted: it cannot pass for Sayso or the person."""
    return f"the agent “{client}”"


class Agents:
    """It emits the topic "tools"."""

    def __init__(
        self,
        database: Database,
        events: Events,
        gate: Gate,
        questions: Questions,
        accounts: Accounts,
        bills: Bills,
        reads: AgentReads,
    ) -> None:
        self._database = database
        self._events = events
        self._gate = gate
        self._questions = questions
        self._accounts = accounts
        self._bills = bills
        self._reads = reads
        self._status = status.RequestStatus(database, gate, questions)

    def clients(self) -> list[AgentClient]:
        with self._database.read() as session:
            return list(session.exec(select(AgentClient).order_by(AgentClient.name)))

    def allow_reading(self, client: str, allowed: bool) -> None:
        with self._database.write() as session:
            session.merge(AgentClient(name=client, may_read=allowed))
            text = f"The agent “{client}” may {'now' if allowed else 'no longer'} read mail and files."
            audit.record(session, "agent_allowed", audit.PERSON, text)
        self._events.changed.emit("tools")

    def deny_all(self, client: str) -> None:
        """Clears away a flood."""
        reason = "The person turned down everything that this client had waiting."
        with self._database.read() as session:
            items = {
                (each.action_id, each.question_id) for each in _waiting(session) if each.client == client
            }
        for action_id, question_id in items:
            with suppress(Changed):
                if action_id:
                    self._gate.deny(action_id, reason)
                elif question_id:
                    self._questions.dismiss(question_id, note=reason)

    def waiting(self) -> Counter[str]:
        with self._database.read() as session:
            return Counter(each.client for each in _waiting(session))

    def answer(self, client_name: str, offer: str, arguments: dict[str, Any]) -> dict[str, Any]:
        asked, client = _parsed(offer, arguments), self._meet(client_name)
        match asked:
            case offers.ProposeMail():
                return self._queue(client.name, asked, lambda: self._mail(client.name, asked))
            case offers.ProposePayment():
                return self._queue(client.name, asked, lambda: self._payment(client.name, asked))
            case offers.AskPerson():
                return self._queue(client.name, asked, lambda: _question(client.name, asked))
            case offers.CheckStatus():
                return self._status.of(self._own_request(client.name, asked.id))
        if not client.may_read:
            raise SaysoError(
                f"The person has not allowed “{client.name}” to read mail or files.",
                "They can do so in Sayso's Settings, under Tools.",
            )
        return self._reads.answer(called(client.name), asked)

    def _meet(self, given: str) -> AgentClient:
        plain = "".join(
            letter if letter.isprintable() and letter not in '“”"' else " " for letter in given[:500]
        )
        name = " ".join(plain.split())[:_LONGEST_NAME] or "unnamed"
        with self._database.read() as session:
            client = session.get(AgentClient, name)
        if not client:
            with self._database.write() as session:
                client = session.get(AgentClient, name) or AgentClient(name=name)
                session.add(client)
            self._events.changed.emit("tools")
        return client

    def _mail(self, client: str, asked: offers.ProposeMail) -> Proposal:
        to = [address for typed in asked.to for address in parse_addresses(typed)]
        if not to or not asked.body.strip():
            raise SaysoError("A mail needs a recipient and a text.")
        identity, who = identity_for(self._accounts.all()), called(client)
        return new_mail(identity, to, asked.subject, asked.body, Origin("agent", who), who)

    def _payment(self, client: str, asked: offers.ProposePayment) -> Proposal:
        who = called(client)
        return self._bills.propose_payment(
            asked.payee,
            str(asked.amount),
            asked.currency,
            iban=asked.iban,
            account=asked.account,
            reference=asked.reference,
            origin=Origin("agent", who),
            proposed_by=who,
        )

    def _queue(
        self, client: str, asked: offers.Request, prepare: Callable[[], Proposal | Ask]
    ) -> dict[str, Any]:
        item = prepare()
        digest = hashlib.sha256(ascii(asked.model_dump()).encode()).hexdigest()
        same_key = select(AgentRequest).where(
            AgentRequest.client == client, AgentRequest.key == asked.request_key
        )
        new: Action | Question | None = None
        with self._gate.change() as session:
            request = session.exec(same_key).first() if asked.request_key else None
            if not request:
                _refuse_a_flood(session, client)
                request = AgentRequest(client=client, key=asked.request_key, digest=digest, at=clock.now())
                if isinstance(item, Ask):
                    new = self._questions.add(session, item)
                    request.question_id = new.id
                else:
                    action, is_new = self._gate.add(session, item)
                    request.action_id, new = action.id, action if is_new else None
                session.add(request)
        if isinstance(new, Action):
            self._gate.announce(new)
            return status.of_action(new, {})
        if new:
            self._questions.announce(new)
        told = self._status.of(request)
        if request.digest != digest:
            told["warning"] = (
                "This request key was used for something else. This is that item: nothing new was queued."
            )
        return told

    def _own_request(self, client: str, name: str) -> AgentRequest:
        if found := re.fullmatch(r"([aq])([0-9]{1,15})", name):
            column = AgentRequest.action_id if found[1] == "a" else AgentRequest.question_id
            with self._database.read() as session:
                own = select(AgentRequest).where(AgentRequest.client == client, column == int(found[2]))
                if request := session.exec(own).first():
                    return request
        raise SaysoError(f"This client has no item “{name[:40]}”.", "Use the id that proposing returned.")


def _parsed(offer: str, arguments: dict[str, Any]) -> offers.Offer:
    if offer not in offers.OFFERS:
        raise SaysoError(
            f"Sayso has no tool “{offer[:60]}”.", "Only the person can approve, in Sayso's own dialog."
        )
    try:
        return offers.OFFERS[offer].model_validate(arguments)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc']))[:60]}: {each['msg']}." for each in error.errors()[:5]]
        raise SaysoError("The arguments are not valid.", " ".join(faults)) from error


def _question(client: str, asked: offers.AskPerson) -> Ask:
    if not asked.question.strip():
        raise SaysoError("The question is empty.")
    choices = tuple(Choice(text, text) for text in dict.fromkeys(asked.choices))
    title = f"“{client}” has a question"
    return Ask(
        title,
        asked.question,
        "choice" if choices else "text",
        choices,
        asked_by=called(client),
        context={"doubt": _NO_APPROVAL},
    )


def _waiting(session: Session) -> list[AgentRequest]:
    """One for each client's item, however often it asked for that."""
    actions = select(Action.id).where(Action.state == State.WAITING)
    questions = select(Question.id).where(Question.state == QuestionState.OPEN)
    waits = or_(col(AgentRequest.action_id).in_(actions), col(AgentRequest.question_id).in_(questions))
    item = (col(AgentRequest.client), col(AgentRequest.action_id), col(AgentRequest.question_id))
    return list(session.exec(select(AgentRequest).where(waits).group_by(*item)))


def _refuse_a_flood(session: Session, client: str) -> None:
    waiting = Counter(each.client for each in _waiting(session))
    if waiting[client] >= MOST_WAITING_EACH or waiting.total() >= MOST_WAITING:
        who = (
            f"{waiting[client]} from this client"
            if waiting[client] >= MOST_WAITING_EACH
            else f"{waiting.total()} from agents"
        )
        raise SaysoError(
            f"Too many requests: {who} already wait for the person, so this one was not queued.",
            "Try again when they have decided on some.",
        )
