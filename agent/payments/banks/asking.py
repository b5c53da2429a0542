"""The bank's questions, put to the person while the bank waits."""

from datetime import timedelta
from typing import Literal

from agent.runs.questions import Ask, Choice, Questions
from connectors.errors import SaysoError

ANSWER_WITHIN = timedelta(minutes=5)


class NeedsPerson(SaysoError):
    """The bank has a question, and the work was started by nobody who could answer it."""


class Asker:
    def __init__(self, questions: Questions | None, bank: str, purpose: str) -> None:
        self._questions = questions
        self._bank = bank
        self._purpose = purpose

    def choose(self, question: str, options: dict[str, str]) -> str | None:
        return self._ask(question, "Sayso remembers this until you enter the PIN again.", "choice", options)

    def tan(self, challenge: str) -> str | None:
        text = f"{challenge}\n\nEnter the TAN only if the message that carries it shows the same details."
        return self._ask("Your bank asks for a TAN", text, "secret", {})

    def approved_in_app(self, challenge: str, again: bool) -> bool | None:
        title = "Your bank has not seen the approval yet" if again else "Approve this in your banking app"
        return (
            True if self._ask(title, challenge, "choice", {"done": "I have approved it in the app"}) else None
        )

    def pay_anyway(self, finding: str) -> bool | None:
        text = f"{finding}\n\nIf you pay anyway, the money may reach somebody else and not come back."
        options = {"stop": "Do not pay", "pay": "Pay anyway"}
        answer = self._ask("Your bank could not confirm the payee", text, "choice", options)
        return None if answer is None else answer == "pay"

    def _ask(
        self, title: str, text: str, style: Literal["choice", "secret"], options: dict[str, str]
    ) -> str | None:
        if self._questions is None:
            raise NeedsPerson(
                f"{self._bank} wants your approval before it gives out more statements.",
                "Choose “Fetch statements” in Settings, under Banks.",
            )
        choices = tuple(Choice(label, value) for value, label in options.items())
        text = f"{self._purpose}\n\n{text}"
        return self._questions.wait_for_answer(
            Ask(title, text, style, choices, ANSWER_WITHIN, asked_by=self._bank, context={"from_bank": True})
        )
