"""One mail from arrival to its Sent copy, in a process that is killed at a chosen point."""

import itertools
import os
import signal
from contextlib import contextmanager

from agent.app.core import Core
from agent.base import clock
from agent.gate.executor import Executor
from agent.store.tables import State
from agent.text.spoken_times import TIME_LANGUAGES, spoken_times
from connectors.secrets import Secrets
from tests.servers.dovecot import PASSWORD
from tests.servers.model import ScriptedModel
from tests.support.gate import say_yes
from tests.support.mail import Office, use_model
from tests.support.triage import without_embedder

# One fork server serves every test, and only the first to start it says what it loads.
PRELOADED = [
    "tests.support.lifecycle",
    "tests.support.transfer_lifecycle",
    "connectors.mail.smtp",
    "connectors.banks.fints",
]
MAIL = "Can we meet on Thursday?"
# Compiling these patterns takes a second, which each of some ninety processes would spend again.
for language in TIME_LANGUAGES:
    spoken_times(MAIL, clock.now(), language)


def live(home, die_at=None):
    """Does whatever is left to do. The points lie just before and just after each transaction."""
    core = Core(home, Secrets(use_keyring=False))
    [account] = core.accounts.all()
    core.accounts.set_password(account.id, PASSWORD)
    use_model(core, ScriptedModel("Thursday works for me."))
    without_embedder(core)
    points, write = itertools.count(), core.database.write

    def pass_point():
        if next(points) == die_at:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def mortal_write():
        with write() as session:
            yield session
            session.flush()
            pass_point()
        pass_point()

    core.database.write = mortal_write
    executor, office = Executor(core.gate), Office(core, None, None, None, account)
    executor.recover()
    office.work()
    for question in core.questions.unanswered():
        core.questions.answer(question.id, "Thursday works for me.")
    office.work()
    for action in core.gate.in_state(State.WAITING):
        say_yes(core.gate, action.id)
    for action in core.gate.in_state(State.APPROVED):
        core.gate.hurry(action.id)
    executor.run_due()
    executor.run_due()
    office.work()
    core.close()
