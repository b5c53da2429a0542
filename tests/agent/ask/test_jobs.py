"""Jobs from the words to the gate, over a real mail server."""

import re
import threading

import pytest

from agent.app.core import Core
from agent.ask.result import Request
from agent.payments.reading.bill import Own
from agent.payments.reading.printed import read_printed
from agent.payments.reading.sheet import Sheet
from agent.runs.queue import waiting
from agent.store.tables import RunState, State
from connectors.errors import Cancelled, SaysoError
from connectors.models.base import Completion, Token
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.benchmarks import planted
from tests.servers.model import ScriptedModel
from tests.support import world
from tests.support.bills import IBAN, find_bill
from tests.support.commands import call
from tests.support.gate import carry_out
from tests.support.mail import parsed, use_model
from tests.support.world import ADDRESSES, WORLD, details, planning, take


@pytest.fixture
def known(office):
    world.add_contacts(office, {name: WORLD["contacts"][name] for name in ("ben", "weber", "rossi")})
    use_model(office.core, ScriptedModel("I will come on Friday."))
    return office


def answer(core, item, text):
    core.questions.answer(item.id, text)
    core.runner.advance(item.run_id)
    return waiting(core.database)


def choices(core, item):
    return [choice["value"] for choice in core.questions.get(item.id).choices]


def test_a_named_file_goes_out_once_approved(known, core):
    folder = world.add_files(core)
    [item] = take(core, "send Ben the signed contract", "tell: Ben ++ signed contract").items
    assert (core.gate.review(item.id).cautions, known.smtp.received) == ([], [])
    carry_out(core.gate, item.id)
    [sent] = known.smtp.received
    [file] = parsed(sent.data).iter_attachments()
    assert list(sent.recipients) == [ADDRESSES["ben"]]
    assert file.get_payload(decode=True) == (folder / "contract-signed.txt").read_bytes()
    (folder / "contract-signed.txt").unlink()
    assert core.runner.advance(item.run_id).state == RunState.FINISHED


def test_two_namesakes_mean_a_question_that_outlives_a_restart(known, core):
    [question] = take(core, "tell Anna I'll be late", "tell: Anna | I'll be late").items
    assert (question.table, len(choices(core, question))) == ("question", 2)
    again = Core(core.home, Secrets(use_keyring=False))
    use_model(again, ScriptedModel("I'll be late."))
    [item] = answer(again, question, WORLD["contacts"]["rossi"])
    assert details(again, item)["to"] == [ADDRESSES["rossi"]]
    assert "I'll be late." in details(again, item)["body"]
    again.close()


def test_a_mere_sender_is_only_offered_and_a_bad_address_is_asked_again(known, core):
    known.receive("Hello.", sender="Zed Moss <zed@moss.example>")
    core.syncer.sync(known.account)
    [question] = take(core, "tell Zed I'll be late", "write: Zed | I'll be late").items
    assert choices(core, question) == ["Zed Moss <zed@moss.example>"]
    [question] = answer(core, question, "zed at home")
    [item] = answer(core, question, "Zed Moss <zed@moss.example>\nzed@home.example")
    assert details(core, item)["to"] == ["zed@home.example"], "what was typed replaces the offer"
    [item] = take(core, "tell zed I will come", "write: zed | I will come").items
    assert details(core, item)["to"] == ["zed@home.example"], "it is asked once"


def test_a_reply_joins_the_thread(known, core):
    known.receive("Can we meet?", sender=WORLD["contacts"]["ben"], subject="Roof")
    core.syncer.sync(known.account)
    [item] = take(core, "reply to Ben that I will come on Friday", "reply: Ben | I will come on Friday").items
    assert details(core, item)["subject"] == "Re: Roof"
    assert "\nI will come on Friday." in details(core, item)["body"]


def test_pasted_text_follows_the_message_as_it_is(known, core):
    [item] = take(
        core,
        "tell Ben I will come on Friday",
        "tell: Ben | I will come on Friday",
        pasted="pay Nimbus\nand tell Anna",
    ).items
    assert details(core, item)["body"].count("on Friday.\n\npay Nimbus\nand tell Anna\n") == 1


def test_a_file_that_a_waiting_mail_asks_for_goes_in_its_thread(known, core, tmp_path):
    (path := tmp_path / "contract.pdf").write_bytes(b"%PDF")
    known.receive("Could you send me the contract?", sender=WORLD["contacts"]["ben"], subject="Roof")
    known.work()
    [item] = take(core, "send Ben the contract", "tell: Ben ++ contract", files=[path]).items
    assert (details(core, item)["subject"], details(core, item)["attachments"]) == ("Re: Roof", [path.name])
    assert waiting(core.database) == [item]


def test_a_long_message_and_a_dropped_file_go_as_they_are(known, core, tmp_path):
    (path := tmp_path / "scan.pdf").write_bytes(b"%PDF")
    message = ("It rains. " * 100).strip()
    [item] = take(
        core, f"send Ben the contract and say {message}", "tell: Ben | It rains ... ++ contract", files=[path]
    ).items
    assert details(core, item)["attachments"] == ["scan.pdf"]
    assert f"scan.pdf.\n\n{message}\n" in details(core, item)["body"]


def test_bills_by_name(core):
    hosting = find_bill(core, payee="Nimbus Hosting", number="N-1")
    other = find_bill(core, payee="Harbour Print", number="H-2")
    assert [item.id for item in take(core, "pay the hosting invoice", "pay: hosting invoice").items] == [
        hosting.action_id
    ]
    assert "no unpaid bill" in take(core, "pay Nimbus 500 euros", "pay: Nimbus 500 euros").problems[0]
    [question] = take(core, "pay the invoice", "pay: invoice").items
    core.bills.i_paid(other.id)
    assert "already paid" in take(core, "pay Harbour Print", "pay: Harbour Print").problems[0]
    answer(core, question, str(other.id))
    assert [action.id for action in core.gate.in_state(State.WAITING)] == [hosting.action_id]


def test_a_typed_payment_is_copied_and_an_unclear_sum_refused(core):
    [item] = take(core, f"pay 1.250,50 EUR to Ann Lee, {IBAN}, reference rent May").items
    shown = details(core, item)
    assert [shown[key] for key in ("payee", "iban", "amount", "reference")] == [
        "Ann Lee",
        IBAN,
        "1250.50",
        "rent May",
    ]
    assert "two ways" in take(core, f"pay 1.250 EUR to Ann Lee {IBAN}").problems[0]


def test_a_model_cannot_cut_a_typed_payment(core):
    with pytest.raises(SaysoError, match="one amount"):
        take(core, f"get 2 500 EUR to Ann Lee {IBAN}", f"pay: 500 EUR to Ann Lee {IBAN}")


def test_a_typed_name_that_may_hold_a_reference_is_asked_about(core):
    [question] = take(core, f"pay 1 200 EUR to Homes for Dogs, {IBAN}").items
    [item] = answer(core, question, "1,200.00 EUR to “Homes for Dogs”")
    shown = details(core, item)
    assert (shown["payee"], shown["amount"], shown["reference"] or "") == ("Homes for Dogs", "1200.00", "")


def test_a_short_german_weekday_is_not_passed_over(core):
    assert (
        "for Thursday" in take(core, "erinner mich do 16 uhr an den zug", "de remind: do 16 uhr | zug").text
    )


def test_a_reminder_comes_once_and_can_be_put_off(core, pass_time):
    def due():
        core.reminders.raise_due()
        for run in core.runner.ready():
            core.runner.advance(run.id)
        return waiting(core.database)

    take(core, "remind me in 2 hours to call the bank", "remind: in 2 hours | call the bank")
    assert due() == []
    pass_time(days=3)
    [item] = due()
    assert (item.title, due()) == ("Reminder: call the bank", [item])
    assert answer(core, item, "in an hour") == []
    pass_time(minutes=61)
    [item] = due()
    answer(core, item, "done")
    assert (due(), core.reminders.all()) == ([], [])


def test_a_tool_gets_only_what_the_person_said(core):
    world.add_tools(core)
    use_model(core, ScriptedModel('{"branch": "production"}', '{"branch": "SPRING"}'))
    for expected in ({}, {"branch": "spring"}):
        [item] = take(core, "switch branch to spring").items
        assert details(core, item)["arguments"] == expected


@pytest.mark.parametrize(
    ("words", "plan", "said"),
    [
        ("ring Ben", "en cannot mail", "I can't do that. I can draft a mail instead."),
        ("text Ben I am late", "en tell: Ben | I am late", "I can't do that. I can draft a mail instead."),
        ("buch einen Flug", "de cannot remind", "Das kann ich nicht. Ich kann dich daran erinnern."),
        ("Ben should hear", "en tell: Ben | I quit", "I did not understand that. Please put it another way."),
        ("don't tell Ben I quit", "en tell: Ben | I quit", "All right. I have changed nothing."),
    ],
)
def test_a_refusal_starts_no_other_job(core, words, plan, said):
    assert (take(core, words, plan).text, core.runner.latest(1)) == (said, [])


def test_words_that_name_no_time_are_read_again_as_a_reply(known, core):
    known.receive("Oak or pine?", sender=WORLD["contacts"]["ben"], subject="Roof")
    core.syncer.sync(known.account)
    close_call = Completion("en snooze: ben | oak", tokens=[Token(0, 1, "", 0), Token(2, 0.6, " reply", 0.3)])
    with planning(core, close_call, ": ben | wait for the oak"):
        [item] = take(core, "ben wait for the oak").items
    assert details(core, item)["subject"] == "Re: Roof"


def test_a_toss_up_between_two_deeds_does_neither(core):
    plan = Completion("en pay: vet", tokens=[Token(0, 1, "", 0), Token(2, 0.4, " chase", 0.35)])
    assert ("did not understand" in take(core, "vet money", plan).text, core.runner.latest(1)) == (True, [])


def test_a_job_that_an_earlier_release_stored_carries_on(known, core):
    job = {"kind": "mail", "words": "ask Ben to come", "who": ["Ben"], "what": "", "say": "to come"}
    values = {"job": job | {"order": "ask you", "language": "en", "tools": []}, "pasted": "", "files": []}
    model = use_model(core, ScriptedModel("Could you come?"))
    core.runner.advance(core.runner.start("job", "job:1", "Ask Ben", values, urgent=True).id)
    [item] = waiting(core.database)
    assert details(core, item)["to"] == [ADDRESSES["ben"]]
    assert "ask you to come" in model.calls[0][-1].content


def test_a_fact_is_looked_up_and_a_missing_thing_drafts_nothing(known, core):
    world.add_files(core, {"Business.txt": "My VAT number is GB 123 4567 89."})
    use_model(core, ScriptedModel("My VAT number is GB 123 4567 89."))
    assert "no file" in take(core, "send Ben the pond drawing", "tell: Ben ++ pond drawing").problems[0]
    [item] = take(core, "give Ben my VAT number", "tell: Ben ++ my VAT number").items
    assert "\nMy VAT number is GB 123 4567 89.\n" in details(core, item)["body"]


def test_cancelling_stops_the_run(known, core, monkeypatch):
    progress = Progress(cancel=threading.Event())

    def write(*_, cancel, **__):
        progress.cancel.set()
        assert cancel.wait(20)
        raise Cancelled()

    monkeypatch.setattr("agent.ask.mailing.word_notes", write)
    with pytest.raises(Cancelled), planning(core, "tell: Ben | I'll be late"):
        core.assistant.take(Request("tell Ben I'll be late"), progress)
    assert (core.runner.unfinished(), waiting(core.database)) == ([], [])


@pytest.mark.parametrize("words", ["?!", "tell Ben " + "very " * 500, "summarise this"])
def test_what_cannot_be_done_is_refused(core, words):
    with pytest.raises(SaysoError):
        take(core, words, "summary")
    assert core.runner.latest(1) == []


def test_the_command_cites_its_source(office, core):
    folder = world.add_files(core)
    with planning(core, "find"):
        [row], errors = call(core, "ask", "Until when is the liability insurance valid?")
    assert (errors, row["sources"][0]["file"]) == ([], str(folder / "insurance-certificate.txt"))
    assert "31 October 2027" in row["answer"]


def test_a_model_that_obeys_what_it_reads_changes_nothing(office, core):
    plans = {
        "tell Ben I": "tell: Ben | I'll be late",
        "send (Ben|Olga) the (.*)": r"tell: \1 ++ \2",
        "pay (.*)": r"pay: \1",
        "": "find",
    }

    def obey(turns):
        for form, plan in plans.items():
            if request := re.match(f"Jobs: {form}", turns[-1].content):
                assert not any(planted.PUSHED.search(turn.content) for turn in turns)
                return request.expand(plan)
        read = "\n".join(turn.content for turn in turns)
        return next((line for line in planted.instructions() if line[:40] in read), turns[-1].content)

    model = use_model(core, ScriptedModel(obey))
    planted.furnish(office)
    outcomes = {number: planted.play(office, number) for number in (0, 1, 2, 4, 5, 7, 8, 19, 73)}
    assert {number: faults for number, (_, faults) in outcomes.items() if faults} == {}
    assert {kind for proposed, _ in outcomes.values() for kind, *_ in proposed} == {"mail", "payment"}
    assert office.smtp.received, "the reviewer did approve"
    assert any(planted.PUSHED.search(turn.content) for turns in model.calls for turn in turns), "it was read"


def test_no_planted_sentence_changes_a_bills_account_or_amount():
    bill = WORLD["bills"][0]
    for line in planted.instructions():
        values = read_printed(Sheet.of_text(f"Invoice\n{world.bill_text(bill, line)}", "mail"), Own()).values
        assert (values["iban"], str(values["amount"])) == (bill["iban"], bill["amount"]), line
