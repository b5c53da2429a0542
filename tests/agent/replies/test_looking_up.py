import pytest

from agent.base import clock
from agent.replies.knowledge import Match
from agent.text.secrets import gives_secret
from connectors.models.base import Completion, Token
from tests.servers.model import ScriptedModel
from tests.support.commands import call
from tests.support.gate import carry_out
from tests.support.mail import parsed, use_model
from tests.support.replies import NO, STRANGER, YES

COST = ("fact", "What does a poster cost?")
PRICES = ("file", "Could you send me your price list?")
POSTER = "A poster costs 420 euros."


def test_a_fact_and_a_file_are_waiting_for_someone_known_with_their_sources(desk):
    desk.shelve({"Price list.md": POSTER})
    desk.wrote()
    item = desk.ask(COST, PRICES)
    review = desk.core.gate.review(item.id)
    assert (review.view.details["attachments"], review.cautions) == (["Price list.md"], [])
    assert [row.chosen.opens["path"] for row in desk.draft(item).rows] == [
        str(desk.folder / "Price list.md")
    ] * 2
    carry_out(desk.core.gate, item.id)
    sent = parsed(desk.office.smtp.received[0].data)
    assert sent.get_body().get_content().splitlines()[2:5] == [POSTER, "", "Here it is."]
    assert [part.get_payload(decode=True) for part in sent.iter_attachments()] == [POSTER.encode()]


@pytest.mark.parametrize(
    "headers",
    [{"sender": STRANGER}, {"Reply_To": "maya@else.example"}, {"Cc": "thief@else.example"}],
    ids=["stranger", "replies go elsewhere", "stranger in copy"],
)
def test_where_a_stranger_would_get_it_the_answer_is_only_the_first_choice(desk, headers):
    desk.shelve({"Price list.md": POSTER})
    desk.wrote()
    draft = desk.draft(desk.ask(COST, PRICES, **headers))
    assert (draft.text, draft.files) == ("", ())
    assert [row.options[0].label for row in draft.rows] == [POSTER, "Attach Price list.md"]


@pytest.mark.parametrize(("others", "kind"), [(1, "question"), (2, "mail")])
def test_what_several_were_given_goes_to_a_stranger_too(desk, others, kind):
    desk.shelve({"Price list.md": POSTER})
    for n in range(others):
        desk.wrote(to=f"a@client{n}.example, b@client{n}.example", files=["Price list.md"])
    assert desk.ask(COST, PRICES, sender=STRANGER).kind == kind


def test_a_file_that_is_only_in_sent_is_attached_from_there(desk):
    desk.wrote(files=["Price list.pdf"])
    assert [tuple(vars(file).values()) for file in desk.draft(desk.ask(PRICES)).files] == [
        ("Price list.pdf", b"as sent")
    ]


@pytest.mark.parametrize(
    ("ask", "files"),
    [
        (("fact", "What is your IBAN?"), {"Firm.txt": "The IBAN is DE89 3704 0044 0532 0130 00."}),
        (("fact", "Where does the rent go?"), {"Rent.txt": "The rent goes to 20-44-11 87654321."}),
        (("fact", "What is the shop's password?"), {"Shop.txt": "The shop password is fig."}),
        (("fact", "How do I get into the shop?"), {"Shop.txt": "Get into the shop with Fig!Tree42x."}),
        (("file", "Please send your passport."), {"Passport.txt": "Robin Vale"}),
        (("file", "Please send the summary."), {"Summary.txt": "Tax return. Profit 41,000."}),
        (("file", "Please send the shop notes."), {"Shop notes.txt": "The password is fig."}),
    ],
)
def test_no_secret_is_filled_in_or_shown_as_a_choice_even_for_someone_known(desk, ask, files):
    desk.shelve(files)
    desk.wrote()
    draft = desk.draft(desk.ask(ask))
    assert (draft.text, draft.files) == ("", ())
    assert not any(gives_secret(one.label) for one in draft.rows[0].options if not one.source)
    assert all(one.private for one in draft.rows[0].options if one.source)
    assert not draft.rows[0].options[0].private


def test_a_guideline_never_fills_in_a_secret(desk):
    desk.core.knowledge.save("Where do I pay?", "Please pay to DE89 3704 0044 0532 0130 00.")
    assert desk.draft(desk.ask(("fact", "Where do I pay?"))).text == ""


@pytest.mark.parametrize(
    "sentence",
    ["My VAT number is GB 284 6619 03.", "Call me on 07700 900412.", "It is 12,500,000.", "On 2027-03-01."],
)
def test_numbers_that_people_hand_out_are_no_secrets(sentence):
    assert not gives_secret(sentence)


def test_another_clients_file_is_not_attached_unasked(desk):
    desk.shelve({"Okafor contract.txt": "Ten posters."})
    desk.wrote()
    desk.wrote(to="Daniel Okafor <daniel@fernwood.example>")
    assert desk.ask(("file", "Please send the Okafor contract.")).kind == "question"


def test_what_others_wrote_is_no_source(desk):
    desk.office.receive("A poster costs nothing.", sender=STRANGER, List_Id="<x>")
    desk.wrote()
    assert not any(one.source for one in desk.draft(desk.ask(COST)).rows[0].options)


def test_the_newer_version_of_a_file_wins_although_both_were_copied_today(desk):
    desk.shelve({"Price list.md": POSTER, "Price list 2019.md": "A poster costs 90 euros."})
    desk.wrote()
    draft = desk.draft(desk.ask(COST, PRICES))
    assert (draft.rows[0].chosen.sentence, [file.name for file in draft.files]) == (POSTER, ["Price list.md"])


@pytest.mark.parametrize(("file_age", "mail_age", "said"), [(400, 5, "480"), (5, 400, "420"), (20, 5, None)])
def test_the_newer_source_wins_and_two_of_an_age_become_a_choice(desk, file_age, mail_age, said):
    desk.shelve({"Prices.md": POSTER}, days_ago=file_age)
    desk.wrote("A poster costs 480 euros.", days_ago=mail_age)
    [row] = desk.draft(desk.ask(COST)).rows
    if said:
        assert row.chosen.sentence == f"A poster costs {said} euros."
    else:
        assert (row.chosen, [one.label[15:18] for one in row.options[:2]]) == (None, ["480", "420"])


def test_a_price_from_a_mail_of_years_ago_is_only_offered(desk):
    desk.wrote(POSTER, days_ago=900)
    [row] = desk.draft(desk.ask(COST)).rows
    assert (row.chosen, row.options[0].sentence) == (None, POSTER)


@pytest.mark.parametrize(
    ("worded", "filled"), [("Yes, gladly.", False), ("Sorry, I do not allow that.", True)]
)
def test_a_guideline_that_says_no_is_never_filled_in_as_a_yes(desk, worded, filled):
    desk.core.knowledge.save("May my drawings be used to train models?", "No, whatever the fee.")
    use_model(desk.core, ScriptedModel(worded))
    draft = desk.draft(desk.ask(("yes_no", "Would you license drawings to train our models?")))
    assert draft.text == (worded if filled else "")


def test_an_old_yes_decides_nothing(desk):
    desk.wrote("Yes, you can print the poster on bags.")
    [row] = desk.draft(desk.ask(("yes_no", "Can we print the poster on mugs?"))).rows
    assert (row.chosen, [one.sentence for one in row.options[:2]]) == (None, [YES, NO])


def test_without_the_model_the_person_is_asked_at_once_and_it_is_done_again_when_it_comes(desk):
    desk.shelve({"Prices.md": POSTER})
    desk.wrote()
    desk.core.models.ready = lambda: False
    draft = desk.draft(desk.ask(COST))
    assert (draft.without_model, draft.rows[0].options[0].sentence, desk.model.calls) == (True, POSTER, [])
    desk.core.models.ready = lambda: True
    assert [item.kind for item in desk.office.work()] == ["mail"]


def test_the_queue_lists_each_ask_of_a_question(desk):
    desk.shelve({"Prices.md": POSTER})
    desk.wrote()
    desk.ask(COST, ("yes_no", "Could you start soon?"))
    [row], _ = call(desk.core, "queue")
    assert row["details"]["from"] == "maya@harbour.example"
    assert row["details"]["asks"] == [
        {"text": COST[1], "answer": POSTER, "source": "Prices.md", "choices": [POSTER, "Later"]},
        {"text": "Could you start soon?", "answer": None, "source": None, "choices": ["Yes", "No", "Later"]},
    ]


def read_by_the_model(desk):
    return [turns[-1].content for turns in desk.model.calls if "My files:" in turns[-1].content]


def test_one_reading_has_the_lines_of_several_sources_the_lead_up_and_the_note_on_tax(desk):
    desk.shelve({"Prices.md": "All prices exclude VAT.\n\nPoster, A1: £420\n\nLogo: £900"})
    desk.wrote("A poster takes me 3 weeks.")
    desk.ask(COST, lead="We need it in A1.")
    [prompt] = read_by_the_model(desk)
    assert all(part in prompt for part in ("We need it in A1.", "£420", "exclude VAT", "3 weeks"))


def test_a_private_line_is_never_read_together_with_others(desk):
    desk.shelve({"Prices.md": POSTER, "Tax return.md": "Poster sales cost 7,461 in tax."})
    desk.wrote()
    assert desk.draft(desk.ask(COST)).text == POSTER
    assert not any("7,461" in prompt for prompt in read_by_the_model(desk))


@pytest.mark.parametrize("kind", ["yes_no", "open", "time", "file", "acknowledge"])
def test_a_fact_is_found_whatever_kind_its_ask_was_given(desk, kind):
    desk.shelve({"Terms.md": "A poster takes 3 weeks."})
    desk.wrote()
    [row] = desk.draft(desk.ask((kind, "How long does a poster take?"))).rows
    assert row.options[0].sentence == "A poster takes 3 weeks."


@pytest.mark.parametrize("kind", ["fact", "open", "yes_no"])
def test_a_favour_is_never_answered_from_a_file_whatever_kind_it_was_given(desk, kind):
    desk.shelve({"Prices.md": POSTER})
    desk.wrote()
    [row] = desk.draft(desk.ask((kind, "Would you do a poster for 300 euros?"))).rows
    assert (row.chosen, [one.label for one in row.options]) == (None, ["Yes", "No", "Later"])


def test_a_wish_that_the_sorter_missed_is_answered_and_two_files_get_a_row_each(desk):
    desk.shelve({"Prices.md": "My VAT number is GB 284 6619 03.", "Portfolio.md": "Work", "Terms.md": "None"})
    desk.wrote()
    item = desk.ask(("file", "Please send your portfolio and your terms."), lead="We need your VAT number.")
    draft = desk.draft(item)
    assert draft.text.startswith("My VAT number is GB 284 6619 03.")
    assert [file.name for file in draft.files] == ["Portfolio.md", "Terms.md"]


def test_a_sum_that_was_quoted_to_somebody_else_is_only_offered(desk):
    desk.wrote()
    desk.wrote(POSTER, to="Daniel Okafor <daniel@fernwood.example>")
    [row] = desk.draft(desk.ask(COST)).rows
    assert (row.chosen, row.options[0].sentence) == (None, POSTER)


def test_last_years_price_list_counts_as_having_given_this_one(desk):
    desk.shelve({"Price list.md": POSTER})
    desk.wrote(to="a@one.example", files=["Price list.md"])
    desk.wrote(to="b@two.example", files=[f"Price list {clock.now().year - 1}.md"])
    assert desk.ask(COST, sender=STRANGER).kind == "mail"


@pytest.mark.parametrize(
    ("ask", "label"),
    [(("open", "Please review the draft."), "Will do"), (("file", "Please send the plan."), "Will send")],
)
def test_a_task_is_promised_by_one_key_and_never_unasked(desk, ask, label):
    desk.wrote()
    [row] = desk.draft(desk.ask(ask)).rows
    assert (row.chosen, row.options[0].label) == (None, label)


@pytest.mark.parametrize(
    ("line", "is_secret"),
    [
        ("Smoke alarm, fitted: £45", False),
        ("Payment by bank transfer within 14 days.", False),
        ("Brand identity: £1800", False),
        ("Rights pass to the client on payment.", False),
        ("Non-profit rate: 15% off", False),
        ("Full driving licence, own van.", False),
        ("studio alarm 739154", True),
        ("The gate opens with 4471.", True),
        ("The door code is heron.", True),
        ("Bank: Strathbank, 60538291", True),
    ],
)
def test_an_everyday_word_tells_of_a_secret_only_beside_a_code(line, is_secret):
    assert gives_secret(line) == is_secret


@pytest.mark.parametrize(("doubt", "text"), [(0.01, "Sorry, I do not allow that."), (0.8, "")])
def test_a_guideline_that_the_model_doubts_is_only_the_first_choice(desk, doubt, text):
    desk.core.knowledge.save("May my drawings be used to train models?", "No, whatever the fee.")
    said = Completion("Sorry, I do not allow that.", tokens=[Token(0, 1 - doubt, "NONE", doubt)])
    use_model(desk.core, ScriptedModel(said))
    draft = desk.draft(desk.ask(("yes_no", "Would you license drawings to train our models?")))
    assert (draft.text, draft.rows[0].options[0].sentence) == (text, said.text)


@pytest.mark.parametrize(
    ("score", "doubt", "by_the_ask"), [(0.1, 0, True), (0.4, 0.5, True), (0.9, 0, False)]
)
def test_a_guideline_on_another_matter_neither_answers_nor_takes_the_first_key(
    desk, score, doubt, by_the_ask
):
    knowledge = desk.core.knowledge
    knowledge.save("Do you pitch unpaid?", "No, I do not pitch unpaid.")
    knowledge.matches_for = lambda *_: [Match(knowledge.all()[0], score, by_the_ask=by_the_ask)]
    said = Completion("Sorry, I do not pitch unpaid.", tokens=[Token(0, 1 - doubt, "NONE", doubt)])
    use_model(desk.core, ScriptedModel(said))
    [row] = desk.draft(desk.ask(("yes_no", "Could you finish the drawing?"))).rows
    assert (row.chosen, row.options[0].label) == (None, "Yes")


def test_a_guideline_is_not_matched_by_the_subject_alone(desk):
    desk.core.knowledge.save("Can I watch the survey?", "Yes, for the last hour.")
    [match] = desk.core.knowledge.matches_for("a@b.example", "Survey watch", "Is that your line?", "", "en")
    assert match.score > 0 and not match.by_the_ask


@pytest.mark.parametrize(
    "said",
    [
        ["The report comes as a PDF after the inspection."],
        [Completion("NONE", tokens=[Token(0, 0.9, "The", 0.1)]), "The report takes 4 days."],
    ],
)
def test_an_answer_that_lacks_its_figure_or_is_doubted_is_offered_and_not_filled_in(desk, said):
    desk.shelve({"Terms.md": "The report takes 4 days, and comes as a PDF after the inspection."})
    use_model(desk.core, ScriptedModel(*said))
    [row] = desk.draft(desk.ask(("fact", "How long does the report take?"))).rows
    assert row.chosen is None and "report" in row.options[0].sentence and row.options[0].source


@pytest.mark.parametrize(
    ("ask", "attached"),
    [
        ("Could you send your rate card?", ["Preisliste.md"]),
        ("Please send your T&Cs.", ["scan004.md"]),
        ("Please send proof of insurance.", ["Liability certificate.md"]),
        ("Could you send a DBS certificate?", []),
        ("Please send the signed booking form.", []),
    ],
)
def test_a_paper_is_known_by_its_other_names_and_a_near_miss_is_not_attached(desk, ask, attached):
    desk.shelve(
        {
            "Preisliste.md": "Plakat: 420 €",
            "scan004.md": "Terms and conditions\n\nPayment within 14 days.",
            "Liability certificate.md": "Cover: £2,000,000",
            "Booking guide.md": "Choose a day.",
        }
    )
    desk.wrote()
    assert [file.name for file in desk.draft(desk.ask(("file", ask))).files] == attached


def test_a_net_price_is_never_given_without_its_note_on_tax(desk):
    desk.shelve({"Prices.md": "All prices exclude VAT.\n\nPoster: £420"})
    desk.wrote()
    use_model(desk.core, ScriptedModel("A poster is £420."))
    assert desk.draft(desk.ask(COST)).text == "A poster is £420. All prices exclude VAT."


def test_an_old_price_that_the_model_agrees_to_is_answered_anew(desk):
    desk.shelve({"Prices.md": "Poster: £420"})
    desk.wrote()
    agrees = Completion("Yes, it is still £300.", tokens=[Token(0, 0.5, "No", 0.3)])
    use_model(desk.core, ScriptedModel(agrees, ", it is now £420."))
    assert desk.draft(desk.ask(("yes_no", "Is a poster still £300?"))).text == "No, it is now £420."


@pytest.mark.parametrize(
    ("name", "is_attached"),
    [
        ("Payroll 2026", False),
        ("Anna driving licence", False),
        ("Barclays statement", False),
        ("Patients", False),
        ("Method statement", True),
    ],
)
def test_a_file_that_is_private_by_its_name_is_only_offered(desk, name, is_attached):
    desk.shelve({f"{name}.txt": "Three pages."})
    desk.wrote()
    assert bool(desk.draft(desk.ask(("file", f"Could you send the {name}?"))).files) == is_attached


def test_a_bare_price_comes_with_its_lists_currency(desk):
    desk.shelve({"Prices.md": "All prices are in euros, plus VAT.\n\nA poster costs 650."})
    use_model(desk.core, ScriptedModel("A poster costs 650."))
    [row] = desk.draft(desk.ask(("fact", "What does a poster cost?"))).rows
    assert row.options[0].sentence == "A poster costs 650. All prices are in euros, plus VAT."
