"""The job of answering an invitation."""

from agent.ask.job import DROPPED, HANDED_OVER, AskedJob
from agent.ask.mails import Fitting, Mails, pick_mail
from agent.ask.vocabulary import key_words, keys, listed
from agent.base.origin import CODE
from agent.calendar import inviting
from agent.replies.reply import Replies
from agent.runs.questions import Questions
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.tables import Question
from agent.text.words import words
from connectors.errors import SaysoError

_NOTES = {"ACCEPTED": "yes, I accept", "TENTATIVE": "maybe, not sure yet", "DECLINED": "sorry, can't make it"}


class Inviting:
    def __init__(self, questions: Questions, runner: Runner, replies: Replies, mails: Mails) -> None:
        self._questions = questions
        self._runner = runner
        self._replies = replies
        self._mails = mails

    def answer(self, steps: Steps, job: AskedJob) -> str:
        missing = f"I found no open invitation for “{job.what or job.words}”."
        if not (key := pick_mail(steps, job.what, lambda: self._fitting(steps, job.what), missing)):
            return DROPPED

        def hand_over() -> int | None:
            if question := self._open().get(key):
                self._questions.answer(question.id, job.mode)
                return question.run_id
            if any(run.input["mail"] == key for run in self._runner.unfinished(inviting.SKILL)):
                raise SaysoError("An answer to that invitation already waits.", "Discard it to give another.")
            notes = ", ".join(filter(None, [_NOTES[job.mode], job.say]))
            return self._replies.start(key, notes).id  # an invitation in plain words

        steps.do(HANDED_OVER, hand_over, CODE, lambda _: "Started the answer.")
        return "Handed over as the answer to an invitation."

    def _open(self) -> dict[str, Question]:
        """By the key of the mail."""
        mails = {run.id: run.input["mail"] for run in self._runner.unfinished(inviting.SKILL)}
        return {mails[one.run_id]: one for one in self._questions.unanswered() if one.run_id in mails}

    def _fitting(self, steps: Steps, what: str) -> Fitting:
        inbox, asked = self._mails.inbox(), self._open()
        invitations = [
            line
            for line in inbox
            if line.key in asked or not listed("invitation_words").isdisjoint(words(line.subject))
        ]
        if not key_words(what, "mail_words"):
            return Fitting(invitations, sure=True)
        if named := self._mails.named(what, invitations) or self._mails.named(what, inbox):
            return Fitting(named, sure=True)
        # One word may do, such as the "weds" of a Wednesday.
        stems = tuple(
            key.removesuffix("s") for key in keys(" ".join(key_words(what, "mail_words"))) if len(key) > 2
        )
        if partly := [
            one
            for one in invitations
            if any(key.startswith(stems) for key in keys(f"{one.who} {one.subject}"))
        ]:
            return Fitting(partly, sure=True)
        return Fitting(self._mails.on_topic(what, invitations, steps.cancel) or invitations)
