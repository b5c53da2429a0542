"""What a reply should say. Asking the person is the last resort, after their rules and guidelines."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from agent.base.origin import CODE, Origin
from agent.drafting.needs import assess
from agent.mailbox.lookalike import imitated
from agent.mailbox.mailbox import Mailbox
from agent.policy.confidence import THRESHOLD, Confidence
from agent.policy.policy import Policy
from agent.replies.knowledge import Knowledge
from agent.runs.questions import Ask, Choice
from agent.runs.steps import EditablePart, Steps
from agent.search.library import Library
from agent.sorting.triage import Triage
from agent.store.settings import Settings
from agent.text.phrases import say
from connectors.mail.message import Mail

_KINDS = {
    "decision": "It asks for a decision of yours.",
    "acknowledge": "It needs no decision, only a short acknowledgement.",
    "none": "It needs no reply.",
}
_UNDERSTANDING = (
    EditablePart("kind", "Conclusion", _KINDS),
    EditablePart("questions", "What it asks, one question a line"),
)
_KEEP_WAITING_AT_MOST = timedelta(days=3)
_OFFERED_ANSWERS = 2
_OFFERED_PASSAGES = 2


@dataclass(frozen=True)
class Decision:
    notes: str
    source: str = ""
    """To follow "from", where the person did not just say it themselves."""
    score: float = 1.0


class Deciding:
    def __init__(
        self,
        settings: Settings,
        mailbox: Mailbox,
        policy: Policy,
        confidence: Confidence,
        triage: Triage,
        library: Library,
        knowledge: Knowledge,
        steps: Steps,
        mail: Mail,
    ) -> None:
        self._settings = settings
        self._mailbox = mailbox
        self._policy = policy
        self._confidence = confidence
        self._triage = triage
        self._library = library
        self._knowledge = knowledge
        self._steps = steps
        self._mail = mail
        self._key: str = steps.run.input["mail"]

    def decide(self) -> Decision | str:
        """Or the reason why there will be no reply."""
        steps = self._steps
        needs = steps.do("understand", self._understand, CODE, _tell_understanding, _UNDERSTANDING).value
        if steps.run.input.get("requested"):
            return self._ask(needs, {})
        if needs["kind"] == "none":
            return _KINDS["none"]
        form = (EditablePart("notes", "What the reply should say"),)
        found = steps.do("look up", lambda: self._look_up(needs), Origin("rule"), _tell_finding, form)
        if found.origin.source == "person":
            return Decision(found.value["notes"])
        if found.value["doubt"] or (needs["kind"] == "decision" and not found.value["notes"]):
            return self._ask(needs, found.value)
        return Decision(found.value["notes"], found.value["source"], found.value["score"])

    def _understand(self) -> dict[str, Any]:
        needs = assess(self._mail)
        answers = [[answer.label, answer.notes] for answer in needs.answers]
        return {
            "kind": needs.kind,
            "questions": needs.questions,
            "answers": answers,
            "language": needs.language,
        }

    def _look_up(self, needs: dict[str, Any]) -> dict[str, Any]:
        mail = self._mail
        found: dict[str, Any] = {"notes": "", "source": "", "score": 1.0, "doubt": "", "offers": []}
        if by_rule := self._policy.guidelines_for(self._key):
            return found | {"notes": "\n".join(by_rule), "source": "your rule"}
        if needs["kind"] == "acknowledge":
            return found  # denying a needless draft is no more work than answering a question
        if match := self._knowledge.best_for(
            mail.sender.address, mail.subject, needs["questions"], needs["language"]
        ):
            asked = match.guidance.asked.splitlines()[0]
            source = f"your {'remembered answer to' if match.guidance.sender else 'guideline for'} “{asked}”"
            found |= {"notes": match.guidance.answer, "source": source, "score": match.score}
            if not self._is_too_unsure(self._confidence.calibrated("draft", match.score)):
                return found
            found["doubt"] = f"Sayso is not sure that {source} fits."
            found["offers"].append([f"Use it: {match.guidance.answer}", match.guidance.answer])
        # What is in the person's files or was told to somebody else goes out only if they pick it.
        for answer in self._knowledge.remembered_like(needs["questions"], _OFFERED_ANSWERS):
            found["offers"].append([f"As before: {answer}", answer])
        for passage in self._library.own_facts(needs["questions"], _OFFERED_PASSAGES, self._steps.cancel):
            found["offers"].append([f"{passage.text} (from {passage.title})", passage.text])
            found.setdefault("titles", {})[passage.text] = passage.title
        return found

    def _is_too_unsure(self, confidence: float) -> bool:
        return confidence < self._settings.get(THRESHOLD) and self._policy.asks_when_unsure(self._key)

    def _doubts_about_mail(self) -> Iterator[str]:
        sender = self._mail.sender
        if known := imitated(sender, self._mailbox.known_correspondents()):
            yield f"{sender.address} looks like {known.address}, whom you know, but is a different address."
        sorting = self._triage.sorting_of(self._key)
        if sorting and sorting.label == "reply" and self._is_too_unsure(sorting.confidence):
            yield "Sayso is not sure that this needs a reply."

    def _ask(self, needs: dict[str, Any], found: dict[str, Any]) -> Decision | str:
        mail, asked = self._mail, "\n".join(needs["questions"])
        answers = [*needs["answers"], *found.get("offers", [])]
        if needs["kind"] == "acknowledge":
            answers.insert(0, ["Acknowledge it", ""])
        context = {
            "source": {"type": "mail", "key": self._key},
            "dismiss": "No reply",
            "doubt": " ".join(filter(None, [*self._doubts_about_mail(), found.get("doubt")])),
        }
        if asked:
            context["remember"] = {"asked": asked.replace("\n", " "), "sender": mail.sender.address}
        # Somebody whom the person knows should not wait in silence: they get a holding reply to approve.
        holds = bool(asked) and self._mailbox.has_written_to(mail.sender.address)
        ask = Ask(
            title=f"What shall I tell {mail.sender.name or mail.sender.address}?",
            text=asked or mail.subject,
            choices=tuple(Choice(label, notes) for label, notes in answers),
            within=_KEEP_WAITING_AT_MOST if holds else Ask.within,
            fallback=say("en", "later", False) if holds else None,
            context=context,
            same_as=f"{mail.sender.address}\n{mail.subject}\n{mail.new_text}",
        )
        answer = self._steps.ask("decide", ask)
        if answer.value is None:
            return "You left it unanswered."
        if title := found.get("titles", {}).get(answer.value):
            return Decision(answer.value, title)
        waited = (
            "" if answer.origin.source == "person" else "a holding reply, since the question is still open"
        )
        return Decision(answer.value, waited)


def _tell_understanding(needs: dict[str, Any]) -> str:
    return "\n".join([_KINDS[needs["kind"]], *(f"• {question}" for question in needs["questions"])])


def _tell_finding(found: dict[str, Any]) -> str:
    if found["doubt"]:
        return f"{found['doubt']} So it asks you."
    if found["notes"]:
        return f"Took the answer from {found['source']}:\n{found['notes']}"
    return "No rule, guideline or remembered answer of yours applies."
