from datetime import UTC, datetime, timedelta

import pytest
from safetensors import safe_open
from training.sorter.examples import fingerprint

from agent.base import clock
from agent.sorting import triage
from agent.sorting.classifier import Context, decide
from agent.sorting.reading import TAUGHT, MailReader, Reading
from connectors.demo.samples import sample_mails
from connectors.errors import SaysoError, Unavailable
from connectors.mail.parse import parse
from connectors.progress import Progress
from tests.support.commands import call
from tests.support.mail import SENDER, letter
from tests.support.triage import with_embedder, with_tagger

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
    with safe_open(TAUGHT, framework="numpy") as taught:
        assert taught.metadata()["made_from"] == fingerprint()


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
def test_without_the_model_headers_and_question_marks_decide(core, text, options, label):
    assert core.triage.sort(parse(letter("r@vale.example", text, **options)), Progress()).label == label


@pytest.mark.parametrize(
    ("headers", "written_to", "barred"), [({}, True, "skip"), (LIST, False, "reply"), (LIST, True, "reply")]
)
def test_no_lesson_hides_a_correspondent_or_answers_a_list(headers, written_to, barred):
    mail = parse(letter("r@vale.example", f"Are you ready?\n\n{OFFER}", **headers))
    assert decide(mail, Reading([], False), Context(written_to, None, {barred: 1e9})).label == "read"


def test_new_mail_goes_ahead_of_a_backlog(office, monkeypatch):
    monkeypatch.setattr(triage, "_PORTION", 2)
    core = office.core
    for hours in range(1, 6):
        office.receive("Is it done?", subject=f"Old {hours}", arrived=clock.now() - timedelta(hours=hours))
    order, read = [], core.mailbox.read

    def noting(key):
        if (subject := core.mailbox.get(key).subject) not in order:
            order.append(subject)
        if order == ["Old 1", "Old 2"] and len(core.mailbox.recent()) == 5:
            office.receive("Is it done?", subject="New")
            core.syncer.sync(office.account)
        return read(key)

    core.syncer.sync(office.account)
    core.bills_in_mail.read_inbox(office.account, core.mailbox.inbox())
    monkeypatch.setattr(core.mailbox, "read", noting)
    core.inbox.consider()
    assert order == ["Old 1", "Old 2", "New", "Old 3", "Old 4", "Old 5"]
    assert len(core.triage.since(clock.now() - timedelta(days=1))) == 6


def test_while_the_model_downloads_only_new_mail_is_sorted(office):
    office.receive("The roof is done, and we start on the walls.", arrived=clock.now() - timedelta(days=1))
    sorted_meanwhile = []

    def download(progress):
        arrives(office, "Can we meet on Thursday?", "New", arrived=clock.now() + timedelta(seconds=5))
        sorted_meanwhile.extend(mail.subject for mail, _ in office.core.triage.since(week_ago))
        raise Unavailable("The hub could not be reached.")

    week_ago, office.core.tagger.ensure = clock.now() - timedelta(days=7), download
    with pytest.raises(Unavailable):
        office.core.triage.prepare(Progress())
    office.work()
    assert sorted_meanwhile == ["New"]
    assert len(office.core.triage.since(week_ago)) == 2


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

    office.core.tagger.ensure = refuse
    office.core.passes.run_all(Progress())
    assert arrives(office, "Can we meet on Thursday?", "Meeting").label == "reply"
    (tmp_path / "a.eml").write_bytes(letter(office.address, "Can we meet on Thursday?"))
    [row], errors = call(office.core, "read", tmp_path / "a.eml", "--triage")
    assert (row["triage"], errors) == ("reply", [])
    assert office.core.triage.since(clock.now() - timedelta(days=1))[0][0].subject == "Meeting"


def test_a_model_that_fails_is_done_without(office):
    def crash(*_):
        raise SaysoError("The sorting model stopped.")

    office.core.tagger.ready = lambda: True
    office.core.tagger.tag = crash
    assert arrives(office, OFFER, "Sale", **LIST).label == "skip"


@pytest.mark.model
def test_mail_is_looked_at_again_once_the_model_is_there(office):
    assert arrives(office, PITCH, "Quick question").label == "reply"
    with_tagger(office.core)
    assert office.work() == []
    assert office.core.triage.sorting_of(key_of(office, "Quick question")).label == "skip"
    office.receive("Hello", folder="Sent", to=SENDER, sender=office.address, subject="Earlier")
    assert arrives(office, PITCH, "Another question").label != "skip"


@pytest.mark.model
@pytest.mark.parametrize("how", ["corrected", "answered"])
def test_what_the_person_did_carries_over_to_similar_mail(office, how):
    core = office.core
    with_tagger(core)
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
    with_tagger(core)
    thanks = "Perfect, thank you! It all arrived and everyone is delighted."
    for text, label in ((thanks, "read"), (f"{thanks} Does the lid come off?", "reply")):
        mail = parse(letter("r@vale.example", text, subject="Re: Boxes", In_Reply_To="<a@vale.example>"))
        assert core.triage.sort(mail, Progress()).label == label


@pytest.mark.model
def test_a_file_is_sorted_as_the_accounts_owner_sees_it(office, tmp_path):
    with_tagger(office.core)
    me, other = f"Robin Vale <{office.address}>", "Priya Nair <priya@harbour.example>"
    for name, to, cc in (("Robin", me, other), ("Priya", other, me)):
        text = f"{name},\n\nCan you send me the signed lease today?\n\nMaya"
        (tmp_path / f"{name}.eml").write_bytes(letter(to, text, subject="Lease", Cc=cc))
    rows, _ = call(office.core, "read", tmp_path / "Robin.eml", tmp_path / "Priya.eml", "--triage")
    assert [row["triage"] for row in rows] == ["reply", "read"]


@pytest.mark.model
def test_each_ask_is_quoted_with_its_kind_also_deep_in_a_long_mail(core):
    with_tagger(core)
    news = "The harvest was good this year, and the new barn has kept everything dry. " * 14
    text = f"Hi Robin, how are you?\n\n{news}\n\nWhat is your day rate? Please send me the contract.\n\nMaya"
    mail = parse(letter("Robin Vale <r@vale.example>", text))
    assert [(ask.kind, mail.new_text[ask.start : ask.end]) for ask in core.triage.asks_in(mail)] == [
        ("fact", "What is your day rate?"),
        ("file", "Please send me the contract."),
    ]
    assert core.triage.sort(mail, Progress()).label == "reply"


@pytest.mark.model
def test_the_model_reads_any_text(core):
    reader = MailReader(core.accounts, core.mailbox, with_tagger(core))
    for text in ("", "\u200b", "你好吗" * 400, "?" * 1000, "<mask> </s> " * 80):
        reading = reader.by_model(parse(letter("r@vale.example", text, subject="")), whole=True)
        assert sum(reading.kinds.values()) == pytest.approx(1)


@pytest.mark.model
def test_the_demo_mailbox_is_sorted_sensibly(core):
    with_tagger(core)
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
