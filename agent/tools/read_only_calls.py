"""Calls of read-only tools. They need no yes, and each is logged."""

import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress

from agent.gate import audit
from agent.policy.policy import on_request
from agent.runs.questions import Questions
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.database import Database
from agent.tools.calling import in_brief
from agent.tools.input_requests import Interview
from agent.tools.tool_list import Source, ToolList
from connectors.errors import SaysoError, Unavailable
from connectors.tools import calling
from connectors.tools.call import Call, Redefined

PATIENCE_SECONDS = 2.0


class ReadOnlyCalls:
    def __init__(self, database: Database, questions: Questions, runner: Runner, tool_list: ToolList) -> None:
        self._database = database
        self._questions = questions
        self._runner = runner
        self._tool_list = tool_list
        self._under_way: dict[tuple[int, str], Future[str]] = {}

    def read(self, steps: Steps, step_name: str, source: Source, call: Call) -> str:
        """Runs share their threads, so one with a slow tool steps aside until the answer is there."""
        key = (steps.run.id, step_name)
        if not (answer := self._under_way.get(key)):
            answer = self._under_way[key] = Future()
            threading.Thread(target=self._fetch, args=(answer, key, source, call), daemon=True).start()
            wait([answer], PATIENCE_SECONDS)
        if not answer.done() and not on_request.get():
            raise Unavailable(f"{call.source} has not answered yet.")
        return self._under_way.pop(key).result()

    def _fetch(self, answer: Future[str], key: tuple[int, str], source: Source, call: Call) -> None:
        try:
            text = self._result(source, call)
            with self._database.write() as session:
                told = f"Ran {call.title}, which you marked as read-only. {in_brief(text)}"
                audit.record(session, "tool_read", audit.SAYSO, told, run_id=key[0], arguments=call.arguments)
        except Exception as error:
            answer.set_exception(error)
        else:
            answer.set_result(text)
        # More than once, since the run may be stepping aside at this very moment.
        for pause in (0.05, 1, 3):
            time.sleep(pause)
            if key in self._under_way:
                with suppress(SaysoError):
                    self._runner.retry_now()

    def _result(self, source: Source, call: Call) -> str:
        tool_list, ask = self._tool_list, Interview(self._questions, call)
        try:
            result = calling.make(call, tool_list.secrets_of(source), lambda: None, ask)
        except Redefined:
            raise
        except SaysoError as error:
            return f"The call failed. {error}"
        return f"The tool reported an error. {result.text}" if result.is_error else result.text
