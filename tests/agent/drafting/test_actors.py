import pytest

from agent.drafting.draft import write_reply
from agent.drafting.voice import Voice
from tests.agent.drafting.mails import mail
from tests.servers.model import ScriptedModel


def drafted(question, notes, answer):
    return write_reply(ScriptedModel(answer), mail(question), notes, Voice("", "", False, "en"))


@pytest.mark.parametrize(
    ("question", "notes", "wrong"),
    [
        ("Is Tom coming?", "will be late", "I will be late."),
        ("How is your mother?", "much better", "It is much better."),
        ("Is Ella better?", "still has a cough", "It still has a cough."),
        ("Is the laptop fixed?", "won't boot", "I won't boot."),
        ("Can I pay later?", "can pay in March", "I can pay in March."),
        ("What do the meters say?", "gas 40 water 12", ""),
        ("Can you add a page?", "ready by Friday", "I am ready by Friday."),
        ("Have you paid?", "pay Friday", "Please pay on Friday."),
        ("Are you in the office?", "no working from home", "I am not working from home."),
        ("Have you heard from the vet?", "she is away", "You are away."),
    ],
)
def test_notes_stay_as_typed_rather_than_change_who_does_what(question, notes, wrong):
    draft = drafted(question, notes, wrong)
    assert (draft.body.lower(), draft.as_typed) == (f"{notes.lower()}.", True)


@pytest.mark.parametrize(
    ("question", "notes", "right"),
    [
        ("Where shall we meet?", "cafe by station", "Let's meet at the cafe by the station."),
        ("Can you come?", "no away", "No, I am away."),
        ("Can you come?", "note new address", "Please note the new address."),
        ("Is Tom coming?", "will be late", "Tom will be late."),
        ("Is the laptop fixed?", "won't boot", "The laptop won't boot."),
        ("Can I pay later?", "can pay in March", "You can pay in March."),
    ],
)
def test_the_model_may_say_who_acts(question, notes, right):
    assert drafted(question, notes, right).body == right


@pytest.mark.parametrize(
    ("question", "notes", "text"),
    [
        ("Are you coming?", "will be late", "I will be late."),
        ("Is Tom coming?", "will ask him", "I will ask him."),
        ("Do you drive?", "dont drive", "I don't drive."),
        ("May we use it?", "fine if you ask first", "That is fine if you ask first."),
        ("Is it done?", "report to follow", "Report will follow."),
        ("Can you come?", "no prob", "No problem."),
        ("Any allergies?", "no eggs", "No eggs, please."),
        ("Can we pay later?", "fine this once", "That is fine this once."),
        ("Can I keep the key?", "she can keep it", "You can keep it."),
    ],
)
def test_a_plain_case_is_worded_by_code(question, notes, text):
    assert drafted(question, notes, "").body == text


@pytest.mark.parametrize(
    ("notes", "wrong"),
    [("Tom is away, back Friday", "I am back on Friday."), ("car broke down, won't start", "I won't start.")],
)
def test_a_point_may_be_about_the_one_before(notes, wrong):
    draft = drafted("Can you come?", notes, wrong)
    assert draft.as_typed and wrong not in draft.body


@pytest.mark.parametrize("notes", ["box a bit squashed", "last one delayed"])
def test_a_thing_is_not_taken_for_a_command(notes):
    assert "Please" not in drafted("Did it arrive?", notes, "").body


def test_what_happened_to_a_thing_is_not_said_of_the_writer():
    assert drafted("Did you get my mail?", "went to spam", "I went to spam.").body == "It went to spam."
