"""One FinTS transfer, in a process that the test kills."""

import fints.client  # noqa: F401  (loaded once, by the fork server)

from agent.app.core import Core
from agent.gate.executor import Executor
from agent.payments.payers import pin_name
from connectors.secrets import Secrets
from tests.servers.bank import USER
from tests.support.banks import answer_with


def live(home, pin, answers, at_question=None):
    """Does whatever is left to do. `at_question` is told of each question, and answers when it may go on."""
    core = Core(home, Secrets(use_keyring=False))
    core.secrets.set(pin_name(f"37040044/{USER}"), pin)

    def after_pause(answer):
        if at_question:
            at_question.send("question")
            at_question.recv()
        return answer

    answer_with(core, *(lambda answer=answer: after_pause(answer) for answer in answers))
    executor = Executor(core.gate)
    core.questions.recover()
    executor.recover()
    executor.run_due()
    executor.run_due()
    core.close()
