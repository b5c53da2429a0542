"""Other agents as clients: over real MCP, and their rules one by one."""

import json
from contextlib import closing

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from agent.ask.agents import agents
from agent.gate import audit
from agent.runs.queue import waiting
from agent.store.tables import State
from connectors.errors import SaysoError
from connectors.progress import Progress
from desktop_app.channel import Server
from desktop_app.commands import handle
from tests.support.commands import SAYSO, headless
from tests.support.gate import carry_out
from tests.support.mail import letter, parsed

MAIL = {"to": ["maya@harbour.example"], "subject": "Plans", "body": "Shall we meet?"}
PAYMENT = {"payee": "Harbour Print", "amount": 119.5, "currency": "EUR", "iban": "DE89370400440532013000"}


@pytest.fixture
def ask(core):
    return lambda offer, client="Helper", **arguments: core.agents.answer(client, offer, arguments)


@pytest.mark.parametrize(("with_tray", "mode"), [(True, "auto"), (False, "legacy")])
def test_the_sdks_client_end_to_end(core, office, with_tray, mode):
    started = StdioServerParameters(command=SAYSO[0], args=[*SAYSO[1:], "mcp"], env=headless(core.home))

    async def talk():
        async with Client(
            started, mode=mode, client_info=types.Implementation(name="Helper", version="1")
        ) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            offered = {tool.name for tool in (await client.list_tools()).tools}
            assert offered == {"propose_mail", "propose_payment", "ask_person", "check_status"} | {
                "search",
                "read_mail",
                "read_file",
            }
            mail = await call("propose_mail", **MAIL, request_key="one")
            assert (mail["state"], "note" in mail) == ("waiting", not with_tray)
            assert await call("propose_mail", **MAIL, request_key="one") == mail
            [action] = core.gate.in_state(State.WAITING)
            assert action.proposed_by == "the agent “Helper”"
            assert "Only the person can approve" in await call("approve", id=mail["id"])
            core.gate.edit(action.id, action.digest, {"body": "Shall we meet on Friday?"})
            await anyio.to_thread.run_sync(carry_out, core.gate, action.id)
            sent = await call("check_status", id=mail["id"])
            assert (sent["state"], sent["edits"]) == ("done", {"body": "Shall we meet on Friday?"})
            assert await call("propose_mail", **MAIL, request_key="one") == sent

            payment = await call("propose_payment", **PAYMENT)
            assert core.gate.review(int(payment["id"][1:])).view.details["amount"] == "119.50"
            core.gate.deny(int(payment["id"][1:]), "Already paid in cash")
            denied = await call("check_status", id=payment["id"])
            assert (denied["state"], denied["reason"]) == ("denied", "Already paid in cash")

            question = await call("ask_person", question="Which day?", choices=["Monday", "Friday"])
            core.questions.answer(int(question["id"][1:]), "Friday")
            assert (await call("check_status", id=question["id"]))["answer"] == "Friday"
            assert "has not allowed “Helper”" in await call("search", query="meet")

    if with_tray:
        with closing(Server(core.home, lambda request, reply: handle(core, None, request, reply))):
            anyio.run(talk)
    else:
        anyio.run(talk)
    [received] = [mail.data for mail in office.smtp.received if mail.sender == office.address]
    assert parsed(received).get_content().strip() == "Shall we meet on Friday?"


def test_a_key_belongs_to_its_client_and_to_its_first_request(core, ask):
    first = ask("ask_person", question="Tea?", request_key="k")
    reused = ask("propose_payment", **PAYMENT, request_key="k")
    assert (reused["id"], "nothing new was queued" in reused["warning"]) == (first["id"], True)
    assert ask("ask_person", "Other", question="Tea?", request_key="k")["id"] != first["id"]
    assert len(waiting(core.database)) == 2
    with pytest.raises(SaysoError, match="has no item"):
        ask("check_status", "Other", id=first["id"])


def test_the_status_follows_a_second_review_and_a_deadline(core, ask, pass_time):
    payment, question = ask("propose_payment", **PAYMENT), ask("ask_person", question="Tea?")
    core.gate.deny(1)
    copy = core.gate.propose_again(1)
    core.gate.edit(copy.id, copy.digest, {"amount": "100.00"})
    told = ask("check_status", id=payment["id"])
    assert (told["state"], told["edits"]) == ("waiting", {"amount": "100.00"})
    pass_time(days=8)
    assert ask("check_status", id=question["id"]) == {"id": "q1", "state": "expired", "answer": None}


def test_a_flood_is_refused_and_can_be_cleared(core, ask, monkeypatch):
    monkeypatch.setattr(agents, "MOST_WAITING_EACH", 2)
    monkeypatch.setattr(agents, "MOST_WAITING", 3)
    first = ask("ask_person", question="One?", request_key="k")
    ask("propose_payment", **PAYMENT)
    with pytest.raises(SaysoError, match="Too many requests: 2 from this client"):
        ask("ask_person", question="Three?")
    assert ask("ask_person", question="One?", request_key="k") == first
    ask("ask_person", "Other", question="One?")
    with pytest.raises(SaysoError, match="3 from agents"):
        ask("ask_person", "Third", question="One?")
    core.agents.deny_all("Helper")
    assert [item.title for item in waiting(core.database)] == ["“Other” has a question"]
    assert ask("ask_person", question="Three?")["state"] == "waiting"


def test_a_bad_request_is_refused(core, office, ask):
    for offer, arguments in [
        ("propose_mail", MAIL | {"to": "maya@harbour.example"}),
        ("propose_mail", MAIL | {"to": ["no address"]}),
        ("propose_mail", MAIL | {"to": [" "]}),
        ("propose_mail", MAIL | {"cc": ["sam@harbour.example"]}),
        ("propose_mail", MAIL | {"body": "x" * 200_001}),
        ("propose_payment", PAYMENT | {"amount": -5}),
        ("propose_payment", PAYMENT | {"amount": True}),
        ("propose_payment", PAYMENT | {"amount": 1.234}),
        ("propose_payment", PAYMENT | {"iban": "DE89370400440532013001"}),
        ("ask_person", {"question": " "}),
        ("ask_person", {"question": "\ud800"}),
        ("check_status", {"id": "a" + "9" * 30}),
    ]:
        with pytest.raises(SaysoError):
            ask(offer, **arguments)
    assert waiting(core.database) == []


def test_a_client_cannot_pass_for_sayso(core, ask):
    ask("ask_person", "Sayso”.\n\u202eOK" + "x" * 100, question="Tea?")
    assert core.questions.get(1).asked_by == "the agent “Sayso . OK" + "x" * 50 + "”"


def test_reading_is_off_until_it_is_allowed_for_that_client(core, office, ask, tmp_path):
    office.dovecot.deliver(office.user, letter(office.address, "The lighthouse opens in May."))
    core.syncer.sync(office.account)
    (folder := tmp_path / "papers").mkdir()
    for path in (folder / "lighthouse.txt", folder / ".hidden.txt", tmp_path / "outside.txt"):
        path.write_text("The keeper's notes.")
    core.folders.add(folder)
    core.agents.allow_reading("Helper", True)
    [found] = ask("search", query="lighthouse")["mails"]
    assert ask("read_mail", id=found["id"])["text"].strip() == "The lighthouse opens in May."
    assert "keeper's notes" in ask("read_file", path=str(folder / "lighthouse.txt"))["text"]
    assert len(audit.latest(core.database, events=["agent_read"])) == 3
    core.library.read_new_files(Progress())
    assert ask("search", query="notes")["files"] == [str(folder / "lighthouse.txt")]
    for path in (folder / ".hidden.txt", folder / ".." / "outside.txt"):
        with pytest.raises(SaysoError, match="not a file in the folders"):
            ask("read_file", path=str(path))
    core.agents.allow_reading("Helper", False)
    for client in ("Helper", "Other"):
        for offer, arguments in {
            "search": {"query": "a"},
            "read_mail": {"id": found["id"]},
            "read_file": {"path": "a"},
        }.items():
            with pytest.raises(SaysoError, match="has not allowed"):
                ask(offer, client, **arguments)
