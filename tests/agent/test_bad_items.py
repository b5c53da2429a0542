"""One file, folder, mail or pass that fails is named, and the rest is done."""

import os
import sys
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent.app.passes import PartlyDone
from agent.policy.folders import files_under
from connectors import cloud_files
from connectors.backup.scan import scan
from connectors.errors import Cancelled, Unavailable
from connectors.progress import Progress
from tests.support.bill_papers import page
from tests.support.commands import call, sayso

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")


@pytest.fixture
def folder(core, tmp_path):
    (tmp_path / "Documents").mkdir()
    return core.folders.add(tmp_path / "Documents").path


def run(core, *names):
    for name in names:
        core.scheduler.jobs[name].work(Progress())


def found(core, words):
    return [path.name for path in core.library.find_files(words, 5)]


@pytest.mark.parametrize("name", [b"Brosch\xfcre.pdf", b"Brosch\xfcren/a.pdf"])
def test_a_latin_1_name_is_named_once_and_later_bills_are_found(core, folder, notices, name):
    bad = folder / os.fsdecode(name)
    bad.parent.mkdir(exist_ok=True)
    bad.write_bytes(b"%PDF-1.4")
    (folder / "invoice.pdf").write_bytes(page().finish())
    run(core, "bills in folders", "bills in folders")
    assert len(core.bills.all()) == 1
    [told] = [notice.body for notice in notices if "skips" in notice.title]
    assert "Broschüre" in told and "Rename" in told
    assert core.folders.skipped() == [told]


def test_a_folder_that_cannot_be_read_stops_no_search(core, folder):
    # Root may enter any folder, but not one whose path is too long.
    handle = os.open(folder, os.O_RDONLY)
    for _ in range(20):
        os.mkdir("d" * 250, dir_fd=handle)
        os.close(os.open("f" * 250, os.O_CREAT, dir_fd=handle))
        outer, handle = handle, os.open("d" * 250, os.O_RDONLY, dir_fd=handle)
        os.close(outer)
    os.close(handle)
    (folder / "heron.txt").write_text("The heron is back.")
    run(core, "library", "bills in folders")
    assert found(core, "heron") == ["heron.txt"]
    searched = sayso(core.home, "search", "heron")
    assert searched.returncode == 0 and "heron.txt" in searched.stdout and "too long" in searched.stderr


@pytest.mark.parametrize("mode", [0o644, 0o000])
def test_a_subfolder_without_permission_is_named(mode):
    with tempfile.TemporaryDirectory() as name:
        root, skipped, user = Path(name), [], os.getuid()
        (root / "shut").mkdir()
        for file in ("shut/a.txt", "shut/b.txt", "open.txt"):
            (root / file).touch()
        root.chmod(0o755)
        (root / "shut").chmod(mode)
        os.setresuid(user or 65534, user or 65534, user)
        try:
            files = list(files_under(root, (), skipped.append))
        finally:
            os.setresuid(user, user, user)
    assert files == [root / "open.txt"]
    assert skipped == [f"The folder {root}/shut could not be read: Permission denied."]


@pytest.mark.parametrize(
    ("status", "online"),
    [
        ({"st_file_attributes": 0x500020}, True),
        ({"st_file_attributes": 0x80420}, False),
        ({"st_flags": 0x40000060}, True),
        ({"st_flags": 0x40}, False),
    ],
)
def test_what_windows_and_macos_say_of_an_online_file(status, online):
    assert cloud_files.is_online_only(SimpleNamespace(**status)) is online


def test_an_online_only_file_is_read_only_once_it_is_here(core, folder, monkeypatch):
    (folder / "scan.pdf").write_bytes(page().finish())
    (folder / "birds.txt").write_text("The heron is back.")

    def look(online):
        monkeypatch.setattr(cloud_files, "is_online_only", lambda _: online)
        run(core, "library", "bills in folders")
        backed_up = scan(folder, lambda _: False, Progress())[0]
        return found(core, "heron"), len(core.bills.all()), len(backed_up), len(core.folders.skipped())

    assert look(online=True) == ([], 0, 0, 1)
    assert found(core, "birds") == ["birds.txt"]
    assert look(online=False) == (["birds.txt"], 1, 2, 0)
    assert look(online=True) == (["birds.txt"], 1, 0, 1)


def test_the_indexer_stops_a_pdf_that_unpacks_without_end(core, folder, monkeypatch):
    monkeypatch.setattr("connectors.child.PARSER_MEMORY", 200_000_000, raising=False)
    drawing = zlib.compress(zlib.compress(b"0 0 1 1 re f\n" * 3_000_000, 1))
    (folder / "bomb.pdf").write_bytes(
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>" % (len(drawing), drawing)
    )
    (folder / "heron.txt").write_text("The heron is back.")
    assert "bomb.pdf: It needs too much memory" in core.library.update(Progress())
    assert found(core, "heron") == ["heron.txt"]


def failing(error):
    def fail(*_):
        raise error

    return fail


def test_a_failing_pass_stops_no_other_but_cancelling_does(core):
    job, done = core.passes.jobs[0], []
    works = [failing(KeyError()), failing(Unavailable("No network.")), done.append]
    core.passes.jobs = [
        replace(job, title=f"Pass {n}", work=work, without_it="") for n, work in enumerate(works)
    ]
    with pytest.raises(PartlyDone) as raised:
        core.passes.run_all(Progress())
    assert [str(one) for one in raised.value.problems] == [
        "Pass 0: Something unexpected went wrong (KeyError).",
        "Pass 1: No network.",
    ]
    core.passes.jobs[0] = replace(job, work=failing(Cancelled()))
    with pytest.raises(Cancelled):
        core.passes.run_all(Progress())
    assert len(done) == 1


def test_a_mail_that_a_reader_fails_on_is_named_and_the_others_are_read(office):
    read, last = set(), []

    def choke(_, mails):
        for mail in mails:
            read.add(str(1 / int(mail.subject)) and mail.subject)

    for subject in "12034":
        office.receive("Hello.", subject=subject)
    office.core.syncer.sync(office.account)
    inbox = office.core.inbox
    inbox._first = [failing(ValueError())]
    inbox._readers = [failing(KeyError()), choke, lambda _, mails: last.extend(mails)]
    with pytest.raises(PartlyDone) as raised:
        inbox.consider()
    assert (read, len(last)) == (set("1234"), 5)
    assert [str(one).partition(":")[0] for one in raised.value.problems] == [
        "Bringing the queue up to date",
        f"Reading the inbox of {office.address}",
        "Skipped the mail “0” from maya@harbour.example",
    ]


def test_work_names_what_failed_and_still_lists_the_queue(office):
    office.receive("Hi,\n\nCan we meet on Thursday?\n\nMaya")
    passes = office.core.passes
    passes.jobs = [replace(passes.jobs[0], title="A pass", work=failing(KeyError()), without_it="")]
    rows, errors = call(office.core, "work")
    assert (len(rows), errors) == (1, ["A pass: Something unexpected went wrong (KeyError)."])
