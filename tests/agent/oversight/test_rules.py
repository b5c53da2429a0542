from dataclasses import fields
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.gate.executor import Executor
from agent.policy.levels import LEVEL, Level
from agent.policy.rules import KINDS, Facts, Rule, Then, When
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.gate import NoteKind, note, say_yes

MAYA = When(sender="harbour.example")
FACTS = Facts(
    ["maya@mail.harbour.example", "Maya Lindqvist (bank.example)"],
    lambda: ("Your  INVOICE\nis here", "<news.harbour.example>"),
    lambda: "pay",
    lambda: Decimal("119.00"),
)


@pytest.mark.parametrize(
    ("when", "holds"),
    [
        (When(sender="Maya@Mail.Harbour.example"), True),
        (When(sender="x@y.example, @harbour.example"), True),
        (When(sender="maya lindqvist"), True),
        (When(sender="bour.example"), False),
        (When(sender="may"), False),
        (When(sender="(bank.example)"), False),
        (When(words="receipt; your invoice"), True),
        (When(words="invoice", kind="reply"), False),
        (When(mailing_list="news.harbour"), True),
        (When(at_least="119.00"), True),
        (When(at_least="119.01"), False),
    ],
)
def test_conditions(when, holds):
    assert when.holds_for(FACTS) == holds


@pytest.mark.parametrize("rule", [Rule(When(words=" , "), Then(archive=True)), Rule(MAYA, Then())])
def test_a_rule_needs_a_condition_and_an_effect(core, rule):
    with pytest.raises(SaysoError):
        core.policy.rules.save(rule)


def test_never_draft_spares_other_senders(office):
    office.core.policy.rules.save(Rule(MAYA, Then(never_draft=True)))
    office.receive("Can we meet on Thursday?")
    office.receive("Can we meet on Friday?", sender="Ben <ben@c.example>", subject="Friday")
    assert ["Ben" in item.title for item in office.work()] == [True]


def test_a_rule_has_a_level_of_its_own(office):
    office.core.settings.set(LEVEL, Level.ONLY_WHEN_ASKED)
    office.core.policy.rules.save(Rule(MAYA, Then(level=Level.DRAFT_AND_WAIT)))
    office.receive("Can we meet on Thursday?")
    office.receive("Can we meet on Friday?", sender="Ben <ben@c.example>", subject="Friday")
    assert ["Maya" in item.title for item in office.work()] == [True]


@pytest.mark.parametrize(
    ("level", "asks", "archived"),
    [
        (Level.ONLY_WHEN_ASKED, False, 0),
        (Level.DRAFT_AND_WAIT, True, 1),
        (Level.ASK_WHEN_UNSURE, False, 1),
        (Level.TELL_ME_LATER, False, 1),
    ],
)
def test_the_level_governs_tidying_and_activity_undoes_it(office, level, asks, archived):
    core = office.core
    core.settings.set(LEVEL, level)
    core.policy.rules.save(Rule(When(mailing_list="news"), Then(archive=True)))
    office.receive("This week", List_Id="<news.harbour.example>")
    items = office.work()
    assert len(items) == asks
    if asks:
        assert office.dovecot.messages(office.user, "Archive") == []
        core.questions.answer(items[0].id, "yes")
    assert office.work() == []
    assert len(office.dovecot.messages(office.user, "Archive")) == archived
    for line in core.activity.search("your rule"):
        if line.undoable:
            core.journal.undo(line.undoable)
    assert office.work() == []
    assert len(office.dovecot.messages(office.user)) == 1
    assert not any(line.undoable for line in core.activity.search(""))


def test_notify_at_once_does_so_once_and_the_preview_changes_nothing(office, notices):
    office.core.policy.rules.save(Rule(MAYA, Then(notify=True, never_draft=True)))
    office.receive("Hello")
    office.work()
    office.work()
    assert [(notice.title, notice.urgent) for notice in notices] == [("Mail from Maya Lindqvist", True)]
    fitting, tried = office.core.tidying.preview(When(words="hello"))
    assert (len(fitting), tried) == (1, 1)


def test_a_rule_can_demand_an_edit_or_refuse(office):
    gate, action_id = office.core.gate, office.draft()
    office.core.policy.rules.save(Rule(MAYA, Then(must_edit=True)))
    gate.edit(action_id, gate.get(action_id).digest, {"subject": "Re: Thursday"})
    with pytest.raises(SaysoError, match="at least one edit"):
        say_yes(gate, action_id)
    gate.edit(action_id, gate.get(action_id).digest, {"body": "See you then."})
    say_yes(gate, action_id)
    office.core.policy.rules.save(Rule(When(words="see you"), Then(refuse=True)))
    gate.hurry(action_id)
    Executor(gate).run_due()
    assert (gate.get(action_id).state, office.smtp.received) == (State.WAITING, [])


def test_turning_down_a_sender_again_and_again_suggests_a_rule(office):
    for number in range(3):
        office.receive("Would you like to buy?", subject=f"Offer {number}")
    for item in office.work():
        office.core.questions.dismiss(item.id)
    insights = office.core.insights.gather()
    assert insights.weeks[-1].counts["asked"] == 3
    [suggestion] = insights.suggestions
    office.core.policy.rules.save(suggestion.rule)
    assert office.core.insights.gather().suggestions == []


SWITCHES = {field.name: st.booleans() for field in fields(Then) if field.type is bool}
RULES = st.builds(
    Rule,
    st.builds(When, sender=st.sampled_from(["harbour.example", ""]), kind=st.sampled_from(["", *KINDS])),
    st.builds(
        Then, level=st.sampled_from(["", *Level]), guideline=st.sampled_from(["", "Say yes."]), **SWITCHES
    ),
)


def test_no_level_and_no_rules_run_or_loosen_anything(office, pass_time):
    core = office.core
    core.gate.register(kind := NoteKind())
    standing = [office.draft(Reply_To="other@else.example"), core.gate.propose(note()).id]
    core.knowledge.save("Do you bind theses?", "Yes, I bind theses.")
    usual = [set(core.gate.review(action_id).warning_keys) for action_id in standing]

    @settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(Level), st.lists(RULES, max_size=3))
    def check(level, rules):
        core.settings.set(LEVEL, level)
        for rule in core.policy.rules.all():
            core.policy.rules.delete(rule)
        for rule in rules:
            if rule.when != When() and str(rule.then):
                core.policy.rules.save(rule)
        office.receive("Do you bind theses?", subject=str(id(rules)))
        office.work()
        Executor(core.gate).run_due()
        assert core.gate.in_state(*State) == core.gate.in_state(State.WAITING)
        for action_id, warnings in zip(standing, usual, strict=True):
            assert warnings <= set(core.gate.review(action_id).warning_keys)

    check()
    pass_time(days=2)
    Executor(core.gate).run_due()
    assert (office.smtp.received, kind.world) == ([], [])
    assert len(core.gate.in_state(State.WAITING)) > len(standing)
