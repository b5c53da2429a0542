"""A minimal kind of action, and the person's yes, for tests of the gate."""

from agent.base.origin import PERSON
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.gate.gate import Proposal
from agent.gate.kind import Content, Field, Kind, Outcome, Response, View
from agent.store.tables import State


class Crash(BaseException):
    """The process ends here: nothing catches it."""


class NoteKind(Kind):
    """Carrying it out appends to `world`. `before` and `after` run around that."""

    name, category, verb, past = "note", "tool", "Run", "run"
    copied_fields = ("to",)

    def __init__(self, world=None):
        self.world = [] if world is None else world
        self.cautions = []
        self.before = self.after = self.on_refresh = lambda: None
        self.proof = None

    def show(self, content):
        text, to = content.payload.decode(), content.destination["to"]
        fields = [Field("to", "To", to, editable=False), Field("text", "Text", text, "text")]
        return View(f"Note to {to}", fields, {"text": text})

    def edit(self, content, changes):
        return Content(changes["text"].encode(), content.destination)

    def check(self, action, content):
        return list(self.cautions)

    def refresh(self, action, content):
        self.on_refresh()

    def carry_out(self, attempt):
        self.before()
        self.world.append((attempt.action.id, attempt.content.payload.decode()))
        self.after()
        return Outcome(State.DONE)

    def reconcile(self, action, content):
        return self.proof


def note(text="hello", intent="greet", origin=PERSON, **more):
    return Proposal("note", intent, Content(text.encode(), {"to": "desk"}), {"to": origin}, **more)


def say_yes(gate, action_id):
    """Approves as a careful person would, meeting each warning's demand."""
    review = gate.review(action_id)
    responses = {caution.key: Response(True, caution.expects) for caution in review.cautions}
    approve(gate, review, responses, seconds_shown=5.0)
    return review


def carry_out(gate, action_id):
    """Approves, skips the undo window, and runs the executor through its follow-up."""
    say_yes(gate, action_id)
    gate.hurry(action_id)
    executor = Executor(gate)
    executor.run_due()
    executor.run_due()
    return gate.get(action_id)
