import json
from datetime import UTC, datetime, timedelta

import pytest

from agent.base import clock
from agent.sorting import train
from agent.sorting.classifier import Context, decide
from agent.sorting.features import read
from connectors.demo.samples import sample_mails
from connectors.errors import SaysoError, Unavailable
from connectors.mail.parse import parse
from connectors.progress import Progress
from tests.support.commands import call
from tests.support.mail import SENDER, letter
from tests.support.triage import with_embedder

LIST = {"List_Unsubscribe": "<https://lists.example/leave>"}
OFFER = "Everything is 30% off until Sunday. Shop now at https://shop.example\n\nUnsubscribe"
PITCH = (
    "Hi,\n\nWe help studios like yours get more leads with our platform. Do you have 15 minutes for a demo?"
)
BILL = "Invoice 77\n\nAmount due: 119.00 EUR\n\nPlease transfer it to IBAN DE89 3704 0044 0532 0130 00."


def key_of(office, subject):
    return next(mail.key for mail in office.core.mailbox.recent(50) if mail.subject == subject)


def arrives(office, text, subject, **options):
    office.receive(text, subject=subject, **options)
    office.work()
    return office.core.triage.sorting_of(key_of(office, subject))


def test_the_weights_were_made_from_the_examples_as_they_are():
    assert json.loads((train.FOLDER / "weights.json").read_bytes())["made_from"] == train.fingerprint()


@pytest.mark.parametrize(
    ("text", "options", "label"),
    [
        ("Can we meet on Thursday?", {}, "reply"),
        (BILL, {"subject": "Invoice 77"}, "pay"),
        ("Thanks a lot!", {}, "read"),
        ("Your parcel comes today. Not at home?", {"sender": "no-reply@post.example"}, "read"),
        (OFFER, LIST, "skip"),
        ("Back in May.", {"subject": "Automatic reply: Thursday"}, "skip"),
    ],
)
def test_without_the_model_headers_and_wording_decide(core, text, options, label):
    assert core.triage.sort(parse(letter("r@vale.example", text, **options)), Progress()).label == label


@pytest.mark.parametrize(
    ("headers", "written_to", "barred"), [({}, True, "skip"), (LIST, False, "reply"), (LIST, True, "reply")]
)
def test_no_lesson_hides_a_correspondent_or_answers_a_list(headers, written_to, barred):
    mail = parse(letter("r@vale.example", f"Are you ready?\n\n{OFFER}", **headers))
    assert decide(mail, read(mail), [], Context(written_to, None, {barred: 1e9})).label == "read"


def reading_of(text):
    return read(parse(letter("r@vale.example", text)))


def test_a_request_is_found_beyond_what_the_embedder_reads():
    reading = reading_of("The harvest was good this year. " * 40 + "Is the barn free in May? We hope so.")
    assert reading.crux == "Is the barn free in May?"
    assert reading.requests and not reading.ends_asking


@pytest.mark.parametrize(
    "padding",
    [
        "How are you?",
        "Wie geht es dir?",
        "Don't want these emails?",
        "If you are not the intended recipient, tell us at once.",
        "Sind Sie nicht der richtige Adressat, so teilen Sie uns dies mit.",
    ],
)
def test_small_talk_and_small_print_ask_nothing(padding):
    assert not reading_of(f"The barn is painted.\n\n{padding}").requests


def test_a_closing_question_counts_though_thanks_and_a_name_follow():
    assert reading_of("The barn looks fine. Was the paint dear?\n\nThanks!\n\nMrs J.").ends_asking


def test_an_address_block_is_not_taken_for_the_last_words():
    text = "The barn is painted. The gate is next.\n\nLong Acre Farm, 2 Mill Road, Ely CB7 4AA"
    assert reading_of(text).crux == "The barn is painted. The gate is next."


def test_a_correction_stops_or_starts_the_reply_and_stays(office):
    triage = office.core.triage
    arrives(office, "Can we meet on Thursday?", "Meeting")
    key = key_of(office, "Meeting")
    office.core.reply_starter.correct(key, "read")
    assert office.work() == [] and triage.sorting_of(key).label == "read"
    office.core.reply_starter.correct(key, "reply")
    assert [item.kind for item in office.work()] == ["question"]
    assert [right for _, _, right in office.core.confidence.history("sorting")] == [False]


def test_a_list_mail_cannot_be_put_under_reply(office):
    arrives(office, OFFER, "Sale", **LIST)
    with pytest.raises(SaysoError, match="does not answer it"):
        office.core.reply_starter.correct(key_of(office, "Sale"), "reply")


def test_one_correction_serves_all_of_a_lists_mail_and_no_other_lists(office):
    assert arrives(office, OFFER, "First", **LIST).label == "skip"
    office.core.reply_starter.correct(key_of(office, "First"), "read")
    second = arrives(office, "New in March: dark mode.", "Second", **LIST)
    assert (second.label, second.reason) == ("read", "You treated similar mail this way.")
    assert arrives(office, OFFER, "Third", sender="news@other.example", **LIST).label == "skip"


def test_a_hub_that_cannot_be_reached_does_not_hold_up_the_mail(office, tmp_path):
    def refuse(progress):
        raise Unavailable("The hub could not be reached.")

    office.core.embedder.ensure = refuse
    office.core.passes.run_all(Progress())
    assert arrives(office, "Can we meet on Thursday?", "Meeting").label == "reply"
    (tmp_path / "a.eml").write_bytes(letter(office.address, "Can we meet on Thursday?"))
    [row], errors = call(office.core, "read", tmp_path / "a.eml", "--triage")
    assert (row["triage"], errors) == ("reply", [])
    assert office.core.triage.since(clock.now() - timedelta(days=1))[0][0].subject == "Meeting"


def test_a_model_that_fails_is_done_without(office):
    def crash(texts, cancel=None, layers=None):
        raise SaysoError("The sorting model stopped.")

    office.core.embedder.ready = lambda: True
    office.core.embedder.embed = crash
    assert arrives(office, OFFER, "Sale", **LIST).label == "skip"


@pytest.mark.model
def test_mail_is_looked_at_again_once_the_model_is_there(office):
    assert arrives(office, PITCH, "Quick question").label == "reply"
    with_embedder(office.core)
    assert office.work() == []
    assert office.core.triage.sorting_of(key_of(office, "Quick question")).label == "skip"
    office.receive("Hello", folder="Sent", to=SENDER, sender=office.address, subject="Earlier")
    assert arrives(office, PITCH, "Another question").label != "skip"


@pytest.mark.model
@pytest.mark.parametrize("how", ["corrected", "answered"])
def test_what_the_person_did_carries_over_to_similar_mail(office, how):
    core = office.core
    with_embedder(core)
    report = "Hi Robin,\n\nThe {} is finished and the crew moves on to the {} next week.\n\nMaya"
    later = parse(letter(office.address, report.format("roof", "windows"), subject="Site report"))
    assert core.triage.sort(later, Progress()).label == "read"
    for done in ("cellar", "wall", "floor")[: 1 if how == "corrected" else 3]:
        message_id = office.receive(report.format(done, "stairs"), subject="Site report")
        if how == "answered":
            office.answer_from_phone(message_id)
    office.work()
    if how == "corrected":
        core.reply_starter.correct(key_of(office, "Site report"), "reply")
    assert arrives(office, later.text, "Site report, May").label == "reply"
    assert arrives(office, "Got them, thanks!", "Re: Files").label == "read"


@pytest.mark.model
def test_a_question_after_thanks_is_not_lost(core):
    with_embedder(core)
    thanks = "Perfect, thank you! It all arrived and everyone is delighted."
    for text, label in ((thanks, "read"), (f"{thanks} Does the lid come off?", "reply")):
        mail = parse(letter("r@vale.example", text, subject="Re: Boxes", In_Reply_To="<a@vale.example>"))
        assert core.triage.sort(mail, Progress()).label == label


@pytest.mark.model
def test_the_demo_mailbox_is_sorted_sensibly(core):
    with_embedder(core)
    mails = [parse(one.data) for one in sample_mails(datetime.now(UTC)) if one.folder == "INBOX"]
    by_name = {mail.message_id[1:].partition("@")[0]: mail for mail in mails}
    wanted = {
        "reply": ["poster-print", "kickoff-times", "logo-inquiry", "flyer-termin", "brochure-request"],
        "pay": ["print-bill", "photo-reminder"],
        "read": ["parcel-notice", "folder-notice", "hosting-debit", "logo-format-thanks", "order-bounce"],
        "skip": ["counterform-issue", "paper-offer", "owen-away"],
    }
    for label, names in wanted.items():
        sorted_as = {name: core.triage.sort(by_name[name], Progress()).label for name in names}
        assert sorted_as == dict.fromkeys(names, label)
