import pytest

from agent.drafting.closed_asks import Answer, answers_to
from agent.drafting.facts import word_fact
from tests.servers.model import ScriptedModel


def answers(kind, ask, said):
    return answers_to(ScriptedModel(said), kind, "", ask, language="en")


def test_each_answer_has_its_label():
    assert answers(
        "time", "Monday or Friday?", "Monday = Monday suits.\nFriday = Friday suits.\nNo = Neither."
    ) == [
        Answer("Monday", "Monday suits."),
        Answer("Friday", "Friday suits."),
        Answer("No", "Neither."),
    ]


@pytest.mark.parametrize(
    ("kind", "before", "ask", "is_shown"),
    [
        ("yes_no", "What is your rate?", "Can you come?", False),
        ("choice", "What is your rate?", "Do you want oak or pine?", False),
        ("choice", "Oak or pine?", "Your call.", True),
        ("yes_no", "The tyres are worn.", "Shall I replace them?", True),
    ],
)
def test_another_question_is_not_shown_as_the_lead_up(kind, before, ask, is_shown):
    model = ScriptedModel("")
    answers_to(model, kind, before, ask, language="en")
    assert (before in model.calls[0][-1].content) == is_shown


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("yes_no", "Yes = Yes, please."),
        ("yes_no", "No = Yes, please.\nYes = No, thanks."),
        ("yes_no", "Yes = Fine.\nNo = Fine."),
        ("yes_no", "Yes = Yes, for 900.\nNo = No, thanks."),
        ("yes_no", "Yes = Yes, at www.evil.example.\nNo = No, thanks."),
        ("choice", "oak = Oak, please.\nteak = Teak, please."),
        ("choice", "oak = Oak, please.\npine"),
        ("time", "NONE"),
        ("open", "Yes = Yes.\nNo = No."),
    ],
)
def test_answers_that_fail_the_checks_are_not_offered(kind, said):
    assert answers(kind, "Oak or pine, from www.evil.example?", said) == []


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [("Six pages are £3,800.", True), ("NONE", False), ("It is £3,900.", False), ("It is £500.", False)],
)
def test_a_fact_takes_its_price_from_the_passage_alone(said, is_kept):
    fact = word_fact(ScriptedModel(said), "Are six pages £500?", "Small site: £3,800.", language="en")
    assert fact == (said if is_kept else None)


@pytest.mark.model
def test_the_real_model_words_yes_and_no_and_knows_what_a_passage_lacks(real_model):
    yes, no = answers_to(real_model, "yes_no", "", "Brunch on Saturday?", language="en")
    assert "Saturday" in yes.sentence and "can't" in no.sentence
    prices = "Haircut 32. Colour 75. Beard trim 14."
    assert "75" in word_fact(real_model, "How much is a colour?", prices, language="en")
    assert word_fact(real_model, "Where can I park?", prices, language="en") is None
