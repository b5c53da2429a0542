"""No order of events runs an action without a standing approval of its digest, or runs it twice."""

from contextlib import suppress
from datetime import timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from agent.base import clock
from agent.base.events import Events
from agent.gate import audit
from agent.gate.approval import approve
from agent.gate.executor import Executor
from agent.gate.gate import Gate
from agent.store.database import Database
from agent.store.tables import LIVE, State
from connectors.errors import OutcomeUnknown, SaysoError, Unavailable
from tests.support.gate import Crash, NoteKind, note

PICK = st.integers(0, 5)
TEXTS = st.sampled_from(["100", "50", "7"])
MISHAPS = [None, "busy", "refused", "cut", "crash before", "crash after"]
MEANWHILE = [None, "rival", "rival in flight", "undo", "undo, edit, approve"]


class GateMachine(RuleBasedStateMachine):
    def __init__(self, template, databases, pass_time, runs):
        super().__init__()
        self.databases = databases
        databases[0].path.write_bytes(template)
        self.pass_time, self.runs = pass_time, runs
        self.world, self.ids, self.drawn = [], [], []
        self.yeses = {}
        self.open()

    def open(self):
        self.gates = [Gate(database, Events()) for database in self.databases]
        for gate in self.gates:
            gate.register(NoteKind(self.world))
            gate.kinds["note"].after = self.check_last_run
        self.gate = self.gates[0]

    def teardown(self):
        assert audit.verify(self.gate.database) >= len(set(self.ids))
        self.runs.extend(self.world)
        for gate in self.gates:
            gate.database.close()

    def check_last_run(self):
        action_id, text = self.world[-1]
        approved_text, approved_at = self.yeses.pop(action_id, (None, clock.now()))
        if text != approved_text or clock.now() - approved_at > timedelta(minutes=15, seconds=5):
            self.world.append("unapproved")

    def pick(self, number):
        return self.ids[-1 - number % min(len(self.ids), 3)]

    @initialize(text=TEXTS)
    def begin_with_a_yes(self, text):
        self.propose("a", text, False, True)

    @rule(intent=st.sampled_from("abc"), text=TEXTS, replaces=st.booleans(), say_yes=st.booleans())
    def propose(self, intent, text, replaces, say_yes):
        with suppress(SaysoError):
            self.ids.append(self.gate.propose(note(text, intent, replaces=replaces)).id)
            self.draw(0)
            if say_yes:
                self.approve(0)

    @rule(number=PICK)
    def draw(self, number):
        self.drawn.append(self.gate.review(self.pick(number)))

    @rule(number=PICK)
    def approve(self, number):
        """Also from a dialog that was drawn long ago."""
        review = self.drawn[-1 - number % len(self.drawn)]
        with suppress(SaysoError):
            approve(self.gate, review, {}, 2)
            self.yeses[review.action.id] = review.view.details["text"], clock.now()

    @rule(number=PICK, text=TEXTS)
    def edit(self, number, text):
        with suppress(SaysoError):
            action = self.gate.get(self.pick(number))
            self.gate.edit(action.id, action.digest, {"text": text})

    @rule(number=PICK, verb=st.sampled_from(["deny", "undo", "withdraw", "hurry", "propose_again"]))
    def decide(self, number, verb):
        action_id = self.pick(number)
        with suppress(SaysoError):
            result = getattr(self.gate, verb)(action_id, *(["why"] if verb == "withdraw" else []))
            if verb in ("deny", "undo") or result is True:
                self.yeses.pop(action_id, None)
            if verb == "propose_again":
                self.ids.append(result.id)

    @rule(minutes=st.sampled_from([1, 16]))
    def wait(self, minutes):
        self.pass_time(minutes=minutes)

    @rule()
    def restart(self):
        for gate in self.gates:
            gate.database.close()
        self.open()
        Executor(self.gate).recover()

    @rule(which=st.integers(0, 1), mishap=st.sampled_from(MISHAPS), meanwhile=st.sampled_from(MEANWHILE))
    def execute(self, which, mishap, meanwhile):
        kind, rival = self.gates[which].kinds["note"], Executor(self.gates[1 - which])

        def between_look_and_commit():
            if meanwhile == "rival":
                rival.run_due()
            elif meanwhile and meanwhile.startswith("undo"):
                self.decide(0, "undo")
                if "edit" in meanwhile:
                    self.edit(0, "changed")
                    self.draw(0)
                    self.approve(0)
                    self.decide(0, "hurry")

        def before():
            if meanwhile == "rival in flight":
                rival.recover()
                rival.run_due()
            if error := {"busy": Unavailable(""), "refused": SaysoError(""), "crash before": Crash()}.get(
                mishap
            ):
                raise error

        def after():
            self.check_last_run()
            if error := {"cut": OutcomeUnknown(""), "crash after": Crash()}.get(mishap):
                raise error

        self.pass_time(seconds=11)
        kind.on_refresh, kind.before, kind.after = between_look_and_commit, before, after
        try:
            Executor(self.gates[which]).run_due()
        except Crash:
            self.restart()
        kind.on_refresh = kind.before = lambda: None
        kind.after = self.check_last_run

    @invariant()
    def each_run_was_approved_and_happened_once(self):
        assert "unapproved" not in self.world
        ran = [action_id for action_id, _ in self.world]
        assert len(ran) == len(set(ran))
        actions = self.gate.in_state(*State)
        assert all(action.state in (State.DONE, State.UNKNOWN) for action in actions if action.id in ran)
        assert all(action.id in ran for action in actions if action.state == State.DONE)
        live = [action.intent for action in actions if action.state in LIVE]
        assert len(live) == len(set(live))


def test_the_gate_holds_in_any_order(tmp_path, pass_time):
    # Closed and reopened at each restart, but made once: compiling their statements is most of the cost.
    databases = [Database(tmp_path / "db", "main") for _ in range(2)]
    for database in databases:
        database.close()
    template, runs = (tmp_path / "db").read_bytes(), []
    options = {"derandomize": True, "deadline": None, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(
        lambda: GateMachine(template, databases, pass_time, runs),
        settings=settings(
            max_examples=80, stateful_step_count=30, phases=[Phase.generate], database=None, **options
        ),
    )
    assert len(runs) > 15, "too few actions ran for this to show anything"
