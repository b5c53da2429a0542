import threading

import pytest

from agent.replies.editing import answered
from agent.replies.rows import remarks_on
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.gate import carry_out
from tests.support.mail import SENDER
from tests.support.replies import NO, STRANGER, YES

START = ("yes_no", "Could you start soon?")
WHY = ("open", "What do you think of the sketch?")
GO_ON = threading.Event()
SIGNED = (
    "Hello {},\n\nThat is all for the moment.\n\nWarm wishes,\nRobin\n\nRobin Vale | Bindery\n01632 960418"
)


def pick(draft, row, choice):
    return answered(draft, row, draft.rows[row].options[choice])


def change(desk, draft, instruction):
    return desk.core.editing.changed(draft, instruction, None, GO_ON)


def test_a_pick_makes_the_whole_draft_without_the_model_and_can_be_changed(desk):
    draft, asked = desk.draft(desk.ask(START)), len(desk.model.calls)
    saved = desk.core.drafts.save(pick(draft, 0, 0))
    assert saved.fields["body"] == f"Hi Maya,\n\n{YES}\n\nBest,\nRobin"
    assert (saved.review.action.version, saved.review.cautions, len(desk.model.calls)) == (1, [], asked)
    assert desk.core.drafts.save(pick(saved, 0, 1)).text == NO


def test_what_was_typed_stays_when_an_answer_changes_and_not_answered_goes_when_filled(desk):
    draft = pick(desk.draft(desk.ask(START, WHY)), 0, 0)
    draft = desk.core.drafts.save(draft.with_text(f"Lovely to hear from you. {YES}\n\nSee you."))
    assert remarks_on(draft.rows) == [f"Not answered: “{WHY[1]}”"]
    worded = desk.core.editing.in_own_words(draft, 1, "too dark", None, GO_ON)
    draft = answered(pick(draft, 0, 1), 1, worded)
    assert draft.text == f"Lovely to hear from you. {NO}\n\nSee you.\n\nToo dark."
    assert remarks_on(desk.core.drafts.save(draft).rows) == []


def test_typed_words_are_in_the_first_version_that_is_queued(desk):
    saved = desk.core.drafts.save(desk.draft(desk.ask(WHY)).with_text("A long thought."))
    assert (saved.review.action.version, saved.text) == (1, "A long thought.")


def test_a_bad_address_leaves_the_question_open(desk):
    draft = pick(desk.draft(desk.ask(START)), 0, 0)
    with pytest.raises(SaysoError):
        desk.core.drafts.save(draft.with_field("cc", "nobody"))
    assert len(desk.core.questions.unanswered()) == 1


def test_typed_words_survive_a_question_that_was_withdrawn_meanwhile(desk):
    item = desk.ask(START)
    draft = desk.draft(item).with_text("A long thought.")
    desk.core.runner.stop(item.run_id, "Gone.")
    assert desk.core.drafts.save(draft).text == "A long thought."


def test_an_instruction_attaches_and_copies_by_code_and_only_the_rest_reaches_the_model(desk):
    desk.shelve({"Price list.md": "A poster costs 420 euros.", "CV.md": "Bookbinder."})
    desk.wrote(to="Helen Aldous <helen@aldous.example>")
    draft = change(
        desk, pick(desk.draft(desk.ask(START)), 0, 0), "shorter, attach my price list and cc Helen"
    )
    details = desk.core.drafts.save(draft).review.view.details
    assert (details["attachments"], details["cc"]) == (["Price list.md"], ["helen@aldous.example"])
    assert draft.text == "A changed text." and "Change it: shorter\n" in desk.model.calls[-1][-1].content
    for instruction, problem in (("cc Olga", "knows no “Olga”"), ("attach the lease", "no file")):
        with pytest.raises(SaysoError, match=problem):
            change(desk, draft, instruction)


def test_a_new_mail_is_worded_from_a_few_words_and_a_forward_keeps_its_original(desk):
    draft = change(desk, desk.core.drafts.new().with_field("to", SENDER), "the proofs are ready")
    assert desk.core.drafts.save(draft).fields["body"] == "Hi Maya,\n\nThe proofs are ready.\n\nBest,\nRobin"
    key = desk.draft(desk.ask(START)).source["key"]
    forward = desk.core.drafts.save(desk.core.drafts.new(key).with_field("to", "bo@example.net"))
    assert forward.fields["subject"] == "Fwd: Thursday" and START[1] in forward.fields["quoted"]


@pytest.mark.parametrize(
    ("headers", "cc"),
    [
        ({"Cc": "Ben <ben@c.example>"}, ["ben@c.example"]),
        ({"Cc": ", ".join(f"p{n}@c.example" for n in range(12))}, []),
    ],
)
def test_those_in_copy_stay_on_without_a_warning_short_of_a_crowd(desk, headers, cc):
    review = desk.core.drafts.save(pick(desk.draft(desk.ask(START, **headers)), 0, 0)).review
    assert (review.view.details["cc"], review.cautions) == (cc, [])


def test_an_introduction_is_answered_to_the_person_introduced(desk):
    desk.wrote()
    item = desk.ask(
        WHY, lead="Robin, meet Daniel, who needs a book bound.", Cc="Daniel Achebe <d@achebe.example>"
    )
    details = desk.core.drafts.save(pick(desk.draft(item), 0, 0)).review.view.details
    assert (details["to"], details["cc"]) == (["d@achebe.example"], ["maya@harbour.example"])
    assert details["body"].startswith(
        "Hi Daniel,\n\nNice to meet you, and thank you for the introduction, Maya."
    )


def test_a_stranger_gets_the_usual_closing_and_signature_and_family_their_own(desk):
    for name in ("Ann", "Bea"):
        desk.wrote(SIGNED.format(name), to=f"{name} <{name.lower()}@client.example>")
    desk.wrote("Hi Maya,\n\nThat is all for the moment.\n\nRob x\n\nPS The key is under the pot.")
    body = desk.draft(desk.ask(START, sender=STRANGER)).fields["body"]
    assert body == SIGNED.format("Sam").replace("That is all for the moment.", "")
    assert desk.draft(desk.ask(START)).fields["body"] == "Hi Maya,\n\n\n\nRob x"


def test_an_answer_that_recurs_can_be_kept_and_the_guideline_applies_to_what_waits(desk):
    ask = ("yes_no", "Do you bind theses?")
    carry_out(desk.core.gate, desk.core.drafts.save(pick(desk.draft(desk.ask(ask)), 0, 1)).review.action.id)
    second = desk.draft(desk.ask(ask, sender=STRANGER))
    desk.ask(ask, sender="ben@c.example")
    assert [one.recurs for one in second.rows[0].options] == [False, True, False]
    desk.core.editing.keep(desk.core.drafts.save(pick(second, 0, 1)), 0)
    assert [(one.asked, one.answer, one.sender) for one in desk.core.knowledge.all()] == [(ask[1], NO, "")]
    assert [desk.draft(item).text for item in desk.office.work()] == [NO, NO]
    assert len(desk.core.gate.in_state(State.WAITING)) == 2
