import os
import sys
from contextlib import suppress
from email.message import EmailMessage

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlmodel import col, select

from agent.base.origin import MODEL, PERSON
from agent.payments.reading.bill import Bill
from agent.store.jobs import JournalEntry
from agent.store.tables import State
from agent.tidying.moving import NothingToDo
from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.support.files import small_disk, tree
from tests.support.gate import NoteKind, carry_out, note


@pytest.fixture
def trash(tmp_path, monkeypatch):
    """The real trash code, with a home of its own."""
    if sys.platform != "linux":
        pytest.skip("elsewhere this would use the trash of whoever runs the tests")
    from send2trash import plat_other, send2trash

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(plat_other, "XDG_DATA_HOME", os.fsencode(tmp_path))
    monkeypatch.setattr(plat_other, "HOMETRASH_B", os.fsencode(tmp_path / "Trash"))
    if send2trash is not plat_other.send2trash:
        pytest.skip("GIO has a trash of its own")
    return tmp_path / "Trash" / "files"


def mail_with(core, **files):
    mail = EmailMessage()
    mail["From"], mail["Date"] = "Maya Lindqvist <maya@harbour.example>", "Tue, 5 Jan 2027 12:00:00 +0000"
    mail.set_content("Attached.")
    for name, data in files.items():
        mail.add_attachment(data, "application", "pdf", filename=f"{name}.pdf")
    return core.originals.adopt(mail.as_bytes())


def test_nothing_is_overwritten_or_filed_twice(core, docs):
    before = tree(docs)
    assert core.filing.file_away("other name.txt", b"Dear Maya", docs) is None
    core.filing.file_away("../LETTER.txt", b"one", docs)
    core.filing.file_away("scan.pdf", b"two", docs, good_name="ACME 2027/014.exe")
    assert tree(docs) == before | {"LETTER (2).txt": b"one", "ACME 2027-014.exe.pdf": b"two"}


def test_attachments_and_bills_get_good_names(core, tmp_path):
    core.bills.bill_in = lambda _: None
    core.filing.file_attachments(mail_with(core, plan=b"1", map=b"2"), tmp_path / "post")
    core.bills.bill_in = lambda _: Bill(number="27/4", payee="ACME Ltd")
    core.filing.file_attachments(mail_with(core, scan=b"3"), tmp_path / "post")
    names = {name[len("2027-01-05 ") :] for name in tree(tmp_path / "post") if name.startswith("2027-01-0")}
    assert names == {"Maya Lindqvist plan.pdf", "Maya Lindqvist map.pdf", "ACME Ltd 27-4.pdf"}
    assert core.filing.file_attachments(mail_with(core), tmp_path / "unused") is None


def test_filing_refuses_a_full_or_unplugged_disk_and_leaves_nothing(core, tmp_path, monkeypatch):
    (usb := tmp_path / "usb").mkdir()
    with pytest.raises(SaysoError, match="plugged in"):
        core.filing.file_away("a", b"a", usb / "bills")
    core.bills.bill_in = lambda _: None
    small_disk(monkeypatch, usb, 10)
    with pytest.raises(SaysoError, match="too full"):
        core.filing.file_attachments(mail_with(core, a=b"small", b=b"too large"), usb)
    assert tree(usb) == {}


@pytest.mark.parametrize("change", [lambda path: path.write_bytes(b"signed"), lambda path: path.unlink()])
def test_undo_declines_once_the_file_has_changed(core, docs, change):
    deed = core.filing.file_away("contract.pdf", b"blank", docs)
    change(docs / "contract.pdf")
    before = tree(docs)
    with pytest.raises(SaysoError, match="since"):
        core.journal.undo(deed.id)
    assert tree(docs) == before


def test_deleting_asks_then_uses_the_trash_and_spares_what_changed(core, docs, trash):
    paths = [docs / "letter.txt", docs / "tax/2026.csv"]
    action = core.filing.propose_deleting(paths, PERSON)
    assert core.gate.review(action.id).view.details == {"files": list(map(str, paths))}
    paths[1].write_bytes(b"new figures")
    assert [caution.code for caution in core.gate.review(action.id).cautions] == ["stale"]
    assert paths[0].exists()
    ended = carry_out(core.gate, action.id)
    assert (ended.state, ended.needs_attention) == (State.DONE, True)
    assert (tree(trash), tree(docs).keys()) == ({"letter.txt": b"Dear Maya"}, {"tax", "tax/2026.csv"})


def test_folders_own_data_and_a_models_choice_are_not_deleted(core, docs):
    for path, origin in [(docs / "tax", PERSON), (core.database.path, PERSON), (docs / "letter.txt", MODEL)]:
        with pytest.raises(SaysoError):
            core.filing.propose_deleting([path], origin)


def test_any_sequence_of_jobs_undone_gives_back_the_starting_state(core, office, backups, docs):
    ids = [office.receive(f"Letter {number}") for number in range(2)]
    core.syncer.sync(office.account)
    keys = [core.mailbox.find(message_id).key for message_id in ids]
    core.bills.bill_in = lambda _: None
    core.gate.register(NoteKind())
    core.gate.propose(note())
    backups.back_up(Progress())
    mails = st.lists(st.sampled_from(keys), min_size=1, max_size=2)
    folders, contents = (
        st.sampled_from([docs, docs / "new", docs / "tax"]),
        st.sampled_from([b"a", b"b", b"1;2;3"]),
    )
    job = st.one_of(
        st.tuples(
            st.just(core.filing.file_away), st.sampled_from(["letter.txt", "tax", ".."]), contents, folders
        ),
        st.tuples(st.just(core.filing.file_attachments), st.just(mail_with(core, a=b"a", c=b"c")), folders),
        st.tuples(st.just(core.mail_actions.archive), mails),
        st.tuples(st.just(core.mail_actions.move), mails, st.just("INBOX")),
        st.tuples(st.just(core.mail_actions.flag), mails, st.booleans()),
        st.tuples(
            st.sampled_from([backups.back_up, core.scheduler.jobs["summary"].work]), st.builds(Progress)
        ),
    )

    def world():
        inbox = sorted(map(str, office.dovecot.messages(office.user, "INBOX")))
        counted = [snapshot.name for snapshot in backups.snapshots_in(backups.place())[0]]
        return tree(docs), inbox, core.mail_actions.flagged(), counted

    start, undone = world(), set()

    @settings(
        max_examples=15,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(job, min_size=2, max_size=7))
    def run(jobs):
        for work, *arguments in jobs:
            with suppress(NothingToDo):
                work(*arguments)
        with core.database.read() as session:
            deeds = session.exec(
                select(JournalEntry).where(JournalEntry.id > 1, col(JournalEntry.undone_at).is_(None))
            ).all()
        for deed in reversed(deeds):
            core.journal.undo(deed.id)
            undone.add(deed.kind)
        assert world() == start

    run()
    assert len(undone) == 5, "each kind of job had its turn"
