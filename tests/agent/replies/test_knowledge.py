import pytest

from agent.policy.confidence import THRESHOLD
from agent.policy.levels import LEVEL, Level
from agent.policy.rules import Rule, Then, When
from agent.replies.drafts import drawn_from
from agent.runs import rewind
from agent.runs.questions import Ask
from agent.store.tables import RunState, State
from connectors.errors import SaysoError
from tests.servers.model import ScriptedModel
from tests.support.gate import carry_out, say_yes
from tests.support.mail import SENDER, use_model
from tests.support.triage import with_embedder

PRICE = "A logo costs [price], and I could start on [date]."


def review_of(office, item):
    return office.core.gate.review(item.id)


@pytest.fixture
def priced(office):
    office.core.knowledge.save("What do you charge for a logo?", PRICE)
    use_model(office.core, ScriptedModel(PRICE))
    return office


def test_an_inquiry_that_matches_a_guideline_is_drafted_with_gaps_that_must_be_filled(priced):
    gate = priced.core.gate
    priced.receive("Hello,\n\nWhat would you charge for a logo?\n\nMaya")
    [item] = priced.work()
    review = review_of(priced, item)
    assert PRICE in review.view.details["body"]
    assert "your guideline for “What do you charge" in drawn_from(review).rows[0].chosen.source
    with pytest.raises(SaysoError, match=r"Fill in \[price\], \[date\]"):
        say_yes(gate, item.id)
    gate.edit(item.id, review.digest, {"body": "A logo costs 900 euros, and I could start on Monday."})
    assert carry_out(gate, item.id).state == State.DONE


@pytest.mark.parametrize(
    ("level", "kind"), [(Level.DRAFT_AND_WAIT, "question"), (Level.TELL_ME_LATER, "mail")]
)
def test_below_the_threshold_the_run_pauses_and_says_why(priced, level, kind):
    priced.core.settings.set(THRESHOLD, 0.999)
    priced.core.settings.set(LEVEL, level)
    priced.receive("What would you charge for a logo?")
    assert [item.kind for item in priced.work()] == [kind]
    for question in priced.core.questions.unanswered():
        [row] = priced.core.drafts.for_question(question).rows
        assert "not sure that your guideline" in row.aside[0] and row.options[0].sentence == PRICE


@pytest.mark.model
@pytest.mark.parametrize(
    ("question", "fits"),
    [
        ("How much would a new logo cost me?", True),
        ("Was kostet bei Ihnen ein Logo?", True),
        ("Can we meet?", False),
    ],
)
def test_guidelines_match_by_meaning(priced, question, fits):
    with_embedder(priced.core)
    matches = priced.core.knowledge.matches_for("a@b.example", "Hello", question, "", "en")
    assert any(match.score >= THRESHOLD.default for match in matches) == fits


def test_a_rule_can_carry_the_guideline(office):
    office.core.policy.rules.save(
        Rule(When(sender="harbour.example"), Then(guideline="Thursday works for me."))
    )
    office.receive("Can we meet on Thursday?")
    assert [item.kind for item in office.work()] == ["mail"]


@pytest.mark.parametrize(
    ("text", "sender", "kind"),
    [
        ("May we print 300 bags with the logo?", SENDER, "mail"),
        ("May we print 900 bags with the logo?", SENDER, "question"),
        ("May we print 300 mugs with the logo?", SENDER, "question"),
        ("May we print 300 bags with the logo?", "ben@c.example", "question"),
    ],
)
def test_a_remembered_answer_holds_for_that_sender_and_question_alone(office, text, sender, kind):
    asked = "May we print 300 bags with the logo?"
    office.core.knowledge.save(asked, "That is fine with me.", "maya@harbour.example")
    office.receive(text, sender=sender)
    assert [item.kind for item in office.work()] == [kind]


def test_identical_questions_are_one_and_one_answer_serves_both(office, notices):
    office.receive("Can we meet on Thursday?")
    office.receive("Can we meet on Thursday?")
    [item] = office.work()
    assert len(notices) == 1
    office.core.questions.answer(item.id, "Thursday works for me.")
    assert [item.kind for item in office.work()] == ["mail", "mail"]


def test_questions_from_outside_are_never_merged(core):
    core.runner.skills["test"] = lambda steps: steps.ask("q", Ask("Go on?", "", asked_by="Your bank")).value
    for key in "ab":
        core.runner.advance(core.runner.start("test", key, "A test", {}).id)
    core.questions.answer(1, "yes")
    assert [question.id for question in core.questions.unanswered()] == [2]


def test_a_known_correspondent_gets_a_holding_reply_that_still_needs_a_yes(office, pass_time):
    office.receive("Hello", folder="Sent", to=SENDER, sender=office.address, subject="Earlier")
    office.receive("Can we meet on Thursday?")
    office.work()
    pass_time(days=4)
    office.core.questions.expire_overdue()
    [item] = office.work()
    assert "get back to you" in review_of(office, item).view.details["body"]
    assert office.smtp.received == []


def step_named(core, run_id, name):
    return next(step for step in rewind.steps_of(core.gate, run_id) if step.name == name)


def test_a_branch_withdraws_the_old_draft_and_inherits_no_approval(office):
    core = office.core
    old = say_yes(core.gate, office.draft()).action
    use_model(core, ScriptedModel("Friday is better for me."))
    answer = step_named(core, old.run_id, "decide")
    branch = rewind.rewind(core.gate, core.runner, old.run_id, answer.id, {"": "Friday is better for me."})
    [item] = office.work()
    assert (item.run_id, core.gate.get(old.id).state) == (branch.id, State.WITHDRAWN)
    assert core.runner.get(old.run_id).state == RunState.STOPPED
    assert core.gate.get(item.id).state == State.WAITING
    assert "Friday is better" in review_of(office, item).view.details["body"]


def test_a_branch_knows_what_was_already_sent(office):
    core = office.core
    sent = carry_out(core.gate, office.draft())
    office.work()
    rewind.rewind(core.gate, core.runner, sent.run_id, step_named(core, sent.run_id, "learn").id, {})
    assert office.work() == []
    rewind.rewind(
        core.gate, core.runner, sent.run_id, step_named(core, sent.run_id, "draft").id, {"body": "More"}
    )
    [item] = office.work()
    assert [caution.code for caution in review_of(office, item).cautions] == ["duplicate"]
    assert len(office.smtp.received) == 1


def test_a_hint_has_the_draft_written_again_without_asking_again(office):
    core = office.core
    run_id = core.gate.get(office.draft()).run_id
    use_model(core, ScriptedModel("Thursday works for me. Please bring the samples."))
    rewind.add_hint(core.gate, core.runner, run_id, "also say: please bring the samples")
    [item] = office.work()
    assert "bring the samples" in review_of(office, item).view.details["body"]


def test_decisions_calibrate_the_confidence_in_drafts(office):
    carry_out(office.core.gate, office.draft())
    office.core.gate.deny(office.draft(subject="Again"))
    office.work()
    assert [right for _, _, right in office.core.confidence.history("draft")] == [True, False]


@pytest.mark.parametrize(
    ("text", "sender", "kind"),
    [
        ("Could you remind me of your VAT number?", SENDER, "mail"),
        ("What is your old VAT number?", SENDER, "question"),
        ("What is your VAT number?", "ben@c.example", "question"),
    ],
)
@pytest.mark.model
def test_a_remembered_answer_serves_a_rewording_and_is_offered_for_the_like(office, text, sender, kind):
    with_embedder(office.core)
    office.core.knowledge.save("What is your VAT number?", "It is GB 118.", "maya@harbour.example")
    use_model(office.core, ScriptedModel("It is GB 118."))
    office.receive(text, sender=sender)
    assert [item.kind for item in office.work()] == [kind]
    for question in office.core.questions.unanswered():
        assert {"label": "As before: It is GB 118.", "value": "It is GB 118."} in question.choices


def test_a_question_warns_of_a_sender_who_imitates_a_correspondent(office):
    office.receive("Hello", folder="Sent", to=SENDER, sender=office.address, subject="Earlier")
    office.receive("Can you send me the files?", sender="Maya Lindqvist <maya@harb0ur.example>")
    [item] = office.work()
    assert "looks like maya@harbour.example" in office.core.questions.get(item.id).context["doubt"]
