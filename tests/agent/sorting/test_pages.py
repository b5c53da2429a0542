import pytest

from agent.sorting.asks import asks_by_model, questions_in
from agent.sorting.kinds import ASK_KINDS
from agent.sorting.pages import Mark, Owner, sheets
from connectors.mail.message import Address
from connectors.mail.parse import parse
from connectors.models.tagging import Tagged
from tests.support.mail import letter

ME, OTHER = "Philip Vale <pv@vale.example>", "Priya Nair <priya@harbour.example>"
OWNER = Owner.of([Address("Philip Vale", "PV@vale.example")])


def page_of(text, to=ME, owner=OWNER, **options):
    return sheets(parse(letter(to, text, **options)), owner)[0].page


def marked(page, mark):
    return " ".join(word.text for word in page.words if mark in word.marks)


@pytest.mark.parametrize(
    ("text", "to", "options", "holds", "does_not"),
    [
        ("Hi Phil, lunch?", ME, {}, {Mark.IN_TO, Mark.ONE_IN_TO, Mark.GREETS_OWNER}, {Mark.IN_CC}),
        ("Priya, lunch?", OTHER, {"Cc": ME}, {Mark.IN_CC, Mark.GREETS_OTHER}, {Mark.GREETS_OWNER}),
        ("Lunch?", f"{OTHER}, {ME}", {}, {Mark.IN_TO, Mark.FEW_IN_TO}, {Mark.FIRST_IN_TO}),
        ("Lunch?", "all@vale.example", {}, {Mark.NOT_LISTED}, {Mark.IN_TO}),
        ("Priya, lunch?", OTHER, {"sender": ME}, {Mark.IN_TO, Mark.GREETS_OWNER}, {Mark.NOT_LISTED}),
    ],
)
def test_the_model_is_told_where_the_person_stands(text, to, options, holds, does_not):
    facts = set(page_of(text, to, **options).facts)
    assert holds <= facts and not does_not & facts


def test_without_an_account_the_first_recipient_is_the_reader():
    assert Mark.GREETS_OWNER in page_of("Priya, lunch?", OTHER, Owner.of([])).facts


def test_the_persons_name_is_hidden_and_a_word_like_it_is_not():
    page = page_of("Philip, the walk through the vale was long.")
    assert marked(page, Mark.TEXT) == "Alex, the walk through the vale was long."


@pytest.mark.parametrize(("writer", "is_own"), [(ME, True), (OTHER, False)])
def test_an_answer_to_the_persons_own_question_is_known_by_its_quote(writer, is_own):
    page = page_of(f"Blue.\n\nOn 4 May 2026 at 10:00, {writer} wrote:\n> Which colour?", subject="Re: Door")
    assert marked(page, Mark.QUOTED) == "Which colour?"
    assert (Mark.FOLLOWS_OWN_QUESTION in page.facts) == is_own


def test_a_bare_forward_is_read_by_what_it_forwards():
    header = f"---------- Forwarded message ---------\nFrom: {OTHER}\nSubject: Door\nTo: a@b.example"
    page = page_of(f"{header}\n\nThe door is red now.", subject="Fwd: Door")
    assert marked(page, Mark.FORWARDED) == "The door is red now."


def test_without_the_model_each_question_is_an_open_ask():
    mail = parse(letter(ME, "We need a site. Can Dr. Lee come on 3. May?\n1. And you?\nBye"))
    assert [(ask.text, ask.kind, ask.before) for ask in questions_in(mail.new_text, sheets(mail, OWNER))] == [
        ("Can Dr. Lee come on 3. May?", "open", "We need a site."),
        ("And you?", "open", "Can Dr. Lee come on 3. May?"),
    ]


def test_scores_for_words_become_whole_clauses():
    mail = parse(letter(ME, "The van is back. What does it cost, and can you\nstart in May? Thanks"))
    [sheet] = sheets(mail, OWNER)
    # The model wavers on "it", as it may.
    kinds = dict.fromkeys(["What", "does", "cost,"], "fact") | dict.fromkeys(
        ["can", "you", "start", "in", "May?"], "yes_no"
    )
    rows = [
        [5 if word in kinds else -5, 5 if word in ("What", "can") else -5]
        + [float(kinds.get(word) == kind) for kind in ASK_KINDS]
        for word, _ in sheet.page.words
    ]
    assert [(ask.text, ask.kind) for ask in asks_by_model(mail.new_text, [sheet], [Tagged([], rows)])] == [
        ("What does it cost", "fact"),
        ("can you start in May?", "yes_no"),
    ]


def test_a_long_reason_after_an_ask_neither_hides_it_nor_joins_it():
    text = "Is it dry? Send me the width as I have lost the note that you gave me last week."
    mail = parse(letter(ME, text))
    [sheet] = sheets(mail, OWNER)
    asking = text.split()[:7]
    rows = [
        [4 if 0 <= n < len(asking) else -2, 5 if n in (0, 3) else -5] + [0] * len(ASK_KINDS)
        for n in range(-sheet.first, len(sheet.page.words) - sheet.first)
    ]
    found = asks_by_model(mail.new_text, [sheet], [Tagged([], rows)])
    assert [ask.text for ask in found] == ["Is it dry?", "Send me the width"]
