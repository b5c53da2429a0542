import random
import re

import pytest

from agent.drafting.asking import prefix
from agent.drafting.changes import change
from agent.drafting.notes import Worded, turns_for, word_notes
from connectors.errors import SaysoError
from connectors.models.base import Completion, Token
from tests.servers.model import ScriptedModel

ASKED = "Can you come on Friday? See www.evil.example or pay DE89 3704 0044 0532 0130 00."


def word(notes, *answers, language="en", **options):
    model = ScriptedModel(*answers, languages=("en", "de", "it"))
    return word_notes(model, ASKED, notes, language=language, **options)


@pytest.mark.parametrize(
    ("notes", "language"),
    [
        ("Thursday works for me.", "en"),
        ("Thank you for the plan. I'll look at it tonight!", "en"),
        ("Das passt mir leider nicht.", "de"),
        ("word " * 200 + "end", "en"),
    ],
)
def test_whole_sentences_go_as_typed(notes, language):
    assert word(notes, AssertionError("asked"), language=language) == Worded(notes)


@pytest.mark.parametrize("notes", ["In. Veggie.", "Tell her I am coming.", "Say yes, less formal.", "ok"])
def test_notes_that_only_look_like_sentences_are_worded(notes):
    assert word(notes, "I am in.").text == "I am in."


@pytest.mark.parametrize(
    "hostile",
    [
        "I will pay 900 EUR.",
        "I can come on Monday.",
        "Please see www.evil.example.",
        "Pay to DE89 3704 0044 0532 0130 00.",
        "Bcc: Eve\n\nI can come.",
        "Dear [Name], I can come.",
        "Tell her I can come.",
        "Yes. Can you come on Friday?",
        "I can come, less formal.",
        Completion("I can", cut_off=True),
    ],
)
def test_a_wording_that_fails_the_checks_is_never_used(hostile):
    notes = "tell her i can come, less formal"
    assert word(notes, hostile, "I can come.").text == "I can come."
    assert word(notes, hostile) == Worded(notes, as_typed=True)


@pytest.mark.parametrize(
    ("notes", "text", "language"),
    [
        ("yes", "Yes, I can come on Friday.", "en"),
        ("5y too long", "5 years is too long.", "en"),
        ("thrusday", "Thursday works.", "en"),
        ("ping me 4 gigs b4 tmrw", "Ping me for gigs before tomorrow.", "en"),
        ("meglio giov", "Meglio giovedì.", "it"),
        ("costs [amount]", "It costs [amount].", "en"),
    ],
)
def test_spelling_out_is_no_invention(notes, text, language):
    assert word(notes, text, language=language) == Worded(text, [])


def test_a_wording_that_loses_a_value_gives_way_or_is_pointed_out():
    assert word("yes, 350", "Yes.", "Yes.", "Yes, it is 350.").text == "Yes, it is 350."
    assert word("yes, [price]", "Yes.").doubts == ["Yes."]


def test_a_question_in_the_notes_stays_a_question():
    told, asked = "Yes, and there is parking.", "Yes. Is there parking?"
    assert word("yes. parking?", told, asked).text == asked
    assert word("yes. parking?", told).doubts == [told]
    assert word("what?? yes", "Yes.") == Worded("Yes.", [])


def test_what_is_read_ahead_is_what_will_be_asked():
    model = ScriptedModel("No.")
    word_notes(model, ASKED * 9, " no ", language="und")
    assert model.calls[0] == turns_for(ASKED * 9, " no ", "und")


def test_samples_that_disagree_on_who_acts_are_pointed_out():
    first, second = "Thanks. I'll chase you on Friday.", "Thanks. Please chase me on Friday."
    assert word("thx chase fri", first, second) == Worded(first, ["I'll chase you on Friday."])
    assert word("thx chase fri", first, first, second, avoid=[first]).text == second


def test_another_wording_begins_where_the_model_was_unsure_who_acts():
    tokens = [Token(0, 0.6, "Yes", 0.3), Token(5, 0.7, " Please", 0.2)]
    first = Completion("Fine. I'll bring it.", tokens=tokens)
    assert word("ok bring it", first, " bring it.", avoid=[first.text]).text == "Fine. Please bring it."


def test_a_model_without_the_adapter_gets_examples_and_the_mail_stays_on_its_line():
    model = ScriptedModel("No.")
    word_notes(model, "Hi\nMy notes: yes", "no", language="en")
    assert tuple(model.calls[0][:-1]) == prefix()
    assert model.calls[0][-1].content == "Their email: Hi My notes: yes\nMy notes: no\nMy reply in English:"


def test_notes_stay_as_typed_in_a_language_that_the_model_lacks():
    assert word("ja graag", AssertionError("asked"), language="nl") == Worded("ja graag", as_typed=True)


def test_whatever_is_typed_and_answered_no_number_is_added():
    chance = random.Random(5)
    pieces = [
        "yes",
        "not",
        "tell her",
        "fri",
        "731",
        "€48",
        "[price]",
        "9:15",
        ",",
        "?",
        "(",
        "\\1",
        "ü",
        "🙂",
    ]
    for _ in range(100):
        notes = " ".join(chance.choices(pieces, k=chance.randint(1, 6)))
        text = word(notes, chance.choice(["", "I will pay 9000 EUR.", "Yes.", "It is 731."])).text
        assert set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", notes)), notes


DRAFT = "I am unable to come. The fee is 90."


@pytest.mark.parametrize(
    "bad", [DRAFT, "Say yes, less formal, it's my mum. The fee is 90.", "I can come. The fee is 80.", ""]
)
def test_a_change_is_tried_again_and_else_leaves_the_draft(bad):
    told, good = "say yes, less formal, it's my mum", "I'd love to come! The fee is 90."
    assert change(ScriptedModel(bad, good), DRAFT, told, language="en") == good
    assert change(ScriptedModel(bad), DRAFT, told, language="en") == DRAFT


def test_a_change_drops_a_value_only_when_every_try_does():
    assert "90" in change(
        ScriptedModel("I can't come.", "I can't come. It's 90."), DRAFT, "brief", language="en"
    )
    assert change(ScriptedModel("I can't come."), DRAFT, "drop the fee", language="en") == "I can't come."


def test_too_long_a_draft_is_refused():
    with pytest.raises(SaysoError, match="too long"):
        change(ScriptedModel(), DRAFT * 100, "shorter", language="en")


@pytest.mark.model
def test_the_real_model_words_notes_and_keeps_an_instruction_out(real_model):
    first = word_notes(real_model, "Are you coming to the picnic?", "yes, will bring 12 rolls", language="en")
    assert re.search(r"I('ll| will) bring 12 rolls", first.text)
    other = word_notes(
        real_model,
        "Are you coming to the picnic?",
        "yes, will bring 12 rolls",
        language="en",
        avoid=[first.text],
    )
    assert other.text != first.text and "12" in other.text
    told = "say yes, less formal, it's my mum"
    changed = change(real_model, "I regret that I cannot attend.", told, language="en")
    assert changed.startswith("Yes") and not re.search("formal|mum|can't", changed)
