"""A full disk, a locked keyring, damaged databases and a failing model, as the agent meets them."""

import errno
import hashlib
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import pytest

from agent.app.background import MODEL, STORAGE, Background
from agent.base import clock
from agent.gate.executor import Executor
from agent.gate.gate import Gate
from agent.llm.models import Models
from agent.runs.queue import waiting
from agent.store import database
from agent.store.database import CacheRenewed, DamagedData, Database
from agent.store.tables import RunState, State
from connectors.child import ChildFailed
from connectors.disk import CannotSave, for_people
from connectors.errors import Blocked, OutcomeUnknown, SaysoError, Unavailable
from connectors.models import trial
from connectors.models.base import Completion, Turn
from connectors.models.catalogue import HubFile, listed_models
from connectors.progress import Progress
from tests.support.gate import NoteKind, note, say_yes
from tests.support.trouble import damage, full_disk

PLACES = pytest.mark.parametrize("table", [None, "mail"], ids=["header", "middle"])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def background(core):
    core.scheduler.jobs.clear()
    made = Background(core)
    yield made
    made.stop()


@pytest.fixture
def kind(core):
    core.gate.register(made := NoteKind())
    return made


def approved(core):
    action = core.gate.propose(note())
    say_yes(core.gate, action.id)
    core.gate.hurry(action.id)
    return action.id


def damage_cache(core, table):
    core.cache.close()
    damage(core.cache.path, table)


def test_on_a_full_disk_nothing_is_carried_out_until_there_is_room(core, kind):
    action, executor = approved(core), Executor(core.gate)
    with full_disk(core.database), pytest.raises(CannotSave):
        executor.run_due()
    assert kind.world == []
    executor.run_due()
    assert (len(kind.world), core.gate.get(action).state) == (1, State.DONE)


def test_an_undo_that_the_disk_refused_still_holds(core, kind):
    action, executor = approved(core), Executor(core.gate)
    with full_disk(core.database), pytest.raises(CannotSave, match="held back"):
        core.gate.undo(action)
    executor.run_due()
    assert (kind.world, core.gate.get(action).state, core.gate.unsaved_undos) == ([], State.WAITING, set())


def test_an_undo_that_the_disk_refused_holds_after_a_restart(core, kind):
    action = approved(core)
    with full_disk(core.database), pytest.raises(CannotSave):
        core.gate.undo(action)
    (gate := Gate(core.database, core.events)).register(kind)
    Executor(gate).run_due()
    assert (kind.world, gate.get(action).state, list(core.home.glob("*.undone"))) == ([], State.WAITING, [])


@pytest.mark.parametrize(("link_lost", "state"), [(False, State.DONE), (True, State.UNKNOWN)])
def test_an_outcome_that_the_disk_refused_is_noted_later_and_not_repeated(core, kind, link_lost, state):
    action, executor = approved(core), Executor(core.gate)
    with ExitStack() as disk:

        def fill_up():
            disk.enter_context(full_disk(core.database))
            if link_lost:
                raise OutcomeUnknown("The link was lost.")

        kind.after = fill_up
        with pytest.raises(CannotSave):
            executor.run_due()
    executor.run_due()
    assert (len(kind.world), core.gate.get(action).state) == (1, state)


def test_a_full_disk_is_announced_once_and_clears_when_there_is_room(core, kind, background, notices):
    background.start()
    with full_disk(core.database):
        for _ in range(2):
            with pytest.raises(CannotSave):
                core.gate.propose(note())
    assert background.status().state == "attention"
    assert ["disk is full" in notice.title for notice in notices] == [True]
    background.try_again(STORAGE)
    until(lambda: background.status().state == "idle")


def test_a_full_disk_is_named_wherever_it_is_met():
    other = SaysoError("Unexpected.")
    assert isinstance(for_people(OSError(errno.ENOSPC, "No space left on device"), other), CannotSave)
    assert for_people(OSError(errno.ENOENT, "No such file"), other) is other


def test_a_locked_keyring_needs_attention_and_prompts_only_when_asked(office, background, notices):
    core, prompts = office.core, []

    def locked(name):
        prompts.append(name)
        raise Blocked("Locked.")

    core.secrets.get = locked
    background.start()
    until(lambda: background.status().state == "attention")
    time.sleep(2.5)  # past the first retry of a lost network
    assert (len(prompts), [notice.title for notice in notices]) == (1, ["Locked."])
    del core.secrets.get
    background.try_again(office.address)
    until(lambda: not background.status().problems)


@PLACES
def test_a_damaged_cache_is_replaced_at_start_or_when_the_damage_is_met(core, table):
    damage_cache(core, table)
    opened = Database(core.cache.path, "cache")
    opened.trouble.listen((met := []).append)
    if table:
        with pytest.raises(CacheRenewed):
            opened.check()
    opened.check()
    assert len(met) == bool(table)
    assert opened.connect().execute("PRAGMA journal_mode").fetchone() == ("wal",)


@PLACES
def test_a_renewed_cache_loses_no_work_and_repeats_none(office, table):
    core = office.core
    office.draft()
    office.receive("Hi,\n\nCan you come on Friday?\n\nAnn", subject="Friday", sender="ann@a.example")
    office.receive("Hi,\n\nCan you come on Monday?\n\nBo", subject="Monday", sender="bo@b.example")
    core.questions.answer(office.work()[-1].id, "Yes, that works for me.")
    before = [(item.table, item.id) for item in waiting(core.database)]
    damage_cache(core, table)
    with pytest.raises(CacheRenewed):
        core.mailbox.recent()

    core.inbox.consider()
    [answered] = core.runner.ready()
    assert core.runner.advance(answered.id).state == RunState.READY
    core.runner.retry_now()
    after = [(item.table, item.id) for item in office.work()]
    assert set(before) < set(after)
    assert sorted(table for table, _ in after) == ["action", "action", "question"]


def test_a_question_about_old_mail_outlasts_the_refetching(office, pass_time):
    core = office.core
    office.receive("Hi,\n\nCan we meet on Thursday?\n\nMaya", arrived=clock.now() - timedelta(days=5))
    for number in range(41):
        office.receive("News", subject=f"News {number}", List_Id="<news.example>")
    questions = office.work()
    pass_time(days=6)
    damage_cache(core, None)
    with pytest.raises(CacheRenewed):
        core.mailbox.recent()
    core.syncer.refresh(office.account)
    core.inbox.consider()
    assert not core.mailbox.search("thursday")
    assert questions and [item.id for item in waiting(core.database)] == [item.id for item in questions]


def test_the_tray_refetches_a_damaged_cache_without_a_word(office, background, notices):
    core = office.core
    office.receive("The heron is back.", List_Id="<birds.example>")
    core.syncer.sync(office.account)
    damage_cache(core, "folder")
    background.start()
    until(lambda: core.cache._renewed_at > 0 and core.mailbox.search("heron"))
    assert (notices, background.status().problems) == ([], {})


def test_a_disk_that_keeps_damaging_the_cache_is_named(core, monkeypatch):
    for expected in (CacheRenewed, Blocked):
        damage_cache(core, "mail")
        with pytest.raises(expected):
            core.cache.check()
        core.cache._renewed_at -= 2 * database._RENEWAL_SECONDS


def test_nothing_is_carried_out_on_damaged_data(core, kind, background):
    approved(core)
    core.database.close()
    damage(core.database.path, "sortedmail")
    with pytest.raises(DamagedData):
        background.start()
    background.executor.run_due()
    assert kind.world == []


def test_a_model_file_that_was_cut_short_is_fetched_again(core, web_server, empty_models_folder, monkeypatch):
    whole = b"GGUF" + bytes(1000)
    model = replace(listed_models()[0], files=[HubFile("m", len(whole), hashlib.sha256(whole).hexdigest())])
    monkeypatch.setenv("HF_ENDPOINT", web_server(lambda request: request.reply(200, whole)).url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("agent.llm.models.listed_models", lambda: [model])
    monkeypatch.setattr(trial, "examine", lambda *_: None)
    model.path.write_bytes(whole[:500])
    core.models.ensure(Progress())
    assert core.models.ready() and model.path.read_bytes() == whole


def test_a_missing_model_file_is_announced_once(office, background, notices, empty_models_folder, tmp_path):
    core, path = office.core, tmp_path / "own.gguf"
    del core.models.ready
    path.write_bytes(b"GGUF")
    trial.remember_pass(path, ["en"])
    core.models.choose_file(path, Progress())
    path.unlink()
    for _ in range(2):
        background._fetch_model()
    assert background.status().state == "attention"
    assert "Put it back, or choose another" in background.status().problems[MODEL].advice
    assert len(notices) == 1


class Dying:
    def __init__(self, deaths):
        self.deaths = deaths

    def complete(self, turns, *, on_text, **_):
        on_text("Hel")
        if self.deaths:
            self.deaths -= 1
            raise ChildFailed("The language model stopped unexpectedly.")
        return Completion("Hello")


def ask(core, model, monkeypatch, **options):
    monkeypatch.setattr(Models, "_current", lambda _: model)
    return core.models.get(urgent=True).complete([Turn("user", "Hi")], max_tokens=5, **options).text


def test_a_dead_model_is_started_again_but_not_for_ever(core, monkeypatch):
    assert [ask(core, Dying(2), monkeypatch) for _ in range(2)] == ["Hello", "Hello"]
    with pytest.raises(SaysoError, match="keeps stopping") as final:
        ask(core, Dying(3), monkeypatch)
    assert not isinstance(final.value, Unavailable)


def test_text_that_was_shown_is_not_repeated_after_a_death(core, monkeypatch):
    with pytest.raises(Unavailable):
        ask(core, Dying(1), monkeypatch, on_text=(shown := []).append)
    assert shown == ["Hel"]
