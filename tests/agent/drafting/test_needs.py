import pytest

from agent.drafting.needs import assess
from tests.agent.drafting.mails import mail

LATER = "I'll get back to you"
OPEN = [LATER, "I can't say yet"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Thanks!", "none"),
        ("Hi Sam,\n\nPerfect, thanks a lot Sam.\n\nBest,\nAnna", "none"),
        ("Super, vielen Dank!", "none"),
        ("Merci beaucoup !", "none"),
        ("Hi Sam,\nHere are the files. Let me know if you have any questions.\nAnna", "acknowledge"),
        ("Please find attached the minutes.", "acknowledge"),
        ("Hallo Sam,\nanbei die Fotos von gestern.\nViele Grüße\nAnna", "acknowledge"),
        ("Please find attached the contract and sign it.", "decision"),
        ("Here is our offer for the roof.", "decision"),
        ("Here are the files. Please check them.", "decision"),
        ("Thanks! The heating is still off.", "decision"),
        ("Thanks!\nBest,\nAnna\nPS call me", "decision"),
        ("We are giving up the flat in May.", "decision"),
        ("Dziękuję, w załączniku są pliki.", "decision"),
        ("", "decision"),
    ],
)
def test_kind(text, kind):
    assert assess(mail(text)).kind == kind


def test_questions_are_the_senders_sentences():
    text = (
        "Hi Sam,\n\nHow are you? I saw https://example.org/?a=1 today. Could you ask Dr. Lee whether the\n"
        "room is free? I need the floor plan too. Let me know.\n\nAnna"
    )
    assert assess(mail(text)).questions == [
        "Could you ask Dr. Lee whether the room is free?",
        "I need the floor plan too.",
    ]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Can you come on Friday?", ["Yes", "No", LATER]),
        ("Can you send it when you are back?", ["Yes", "No", LATER]),
        ("Could you send the link? I need it within the hour.", ["Yes", "No", LATER]),
        ("Your place or mine?", ["My place", "Your place", "Neither", LATER]),
        ("Shall we meet at my office or yours?", ["Your office", "My office", "Neither", LATER]),
        ("Please send the plan.", ["Yes", "No", LATER]),
        ("Would you mind if I came later?", ["Fine with me", "Rather not", LATER]),
        (
            "Does Tuesday at 10 or Wednesday at 2pm work?",
            ["Tuesday at 10", "Wednesday at 2pm", "Neither", LATER],
        ),
        ("Can we meet Tuesday at 10 or 2?", ["Tuesday at 10", "Tuesday at 2", "Neither", LATER]),
        (
            "Are you free Monday, Tuesday or Friday morning?",
            ["Monday", "Tuesday", "Friday morning", "None of these", LATER],
        ),
        ("Do you prefer the blue or the green?", ["The blue", "The green", "Neither", LATER]),
        ("Passt dir Montag um 10 Uhr oder Dienstag?", ["Montag um 10 Uhr", "Dienstag", "Neither", LATER]),
        ("Können Sie mir die Rechnung schicken?", ["Yes", "No", LATER]),
        ("I can do Monday at 9 or Friday. Which suits you?", ["Monday at 9", "Friday", "Neither", LATER]),
        ("Tea or coffee?", ["Tea", "Coffee", "Neither", LATER]),
        ("What would it cost?", OPEN),
        ("Could you tell me when you arrive?", OPEN),
        ("Please let me know what it costs.", OPEN),
        ("Wann können Sie liefern?", OPEN),
        ("Where is it? What does it cost?", OPEN),
        ("Can you send it by Monday or Tuesday?", ["Monday", "Tuesday", "Neither", LATER]),
    ],
)
def test_answers_fit_the_question(text, labels):
    assert [answer.label for answer in assess(mail(text)).answers] == labels


def test_several_questions_get_no_bare_yes():
    labels = [answer.label for answer in assess(mail("Can you come? Can you pay for it too?")).answers]
    assert labels[:3] == ["Yes to both", "No to both", "Yes: Can you come?"]
    assert "Yes" not in labels
