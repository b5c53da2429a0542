import email
import email.policy
import re
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.mailbox.index import Index
from agent.search.cutting import pieces
from agent.search.reader import DocumentReader
from connectors.child import ChildFailed
from connectors.documents.sections import Section
from connectors.errors import Cancelled
from connectors.progress import Progress
from tests.support.commands import call
from tests.support.documents import cache_mail
from tests.support.mail import letter

ME = "sam@reed.example"


def names(core, typed):
    return [hit.path.rpartition("Documents")[2][1:] for hit in core.library.search_files(typed, 10)]


def steps_of_update(core):
    steps = []
    core.library.update(Progress(lambda label, done, total: steps.append((done, total))))
    return steps


def test_only_what_changed_is_read_again_and_what_is_gone_is_forgotten(core, files):
    folder = files({"a.txt": "heron", "b.md": "heron", "c.csv": "heron"})
    assert steps_of_update(core) == [(0, 3), (1, 3), (2, 3)]
    assert steps_of_update(core) == []
    files({"a.txt": "kestrel"})
    (folder / "b.md").unlink()
    assert steps_of_update(core) == [(0, 1)]
    assert (names(core, "heron"), names(core, "kestrel")) == (["c.csv"], ["a.txt"])
    core.folders.remove(folder)
    assert names(core, "heron") == core.library.passages("heron", 3) == []
    core.library.update(Progress())
    assert core.cache.connect().execute("SELECT count(*) FROM passage_search").fetchone() == (0,)


def test_an_unplugged_disk_is_not_cited_and_need_not_be_read_again(core, files):
    folder = files({"a.txt": "heron"})
    core.library.update(Progress())
    away = folder.rename(folder.with_name("away"))
    core.library.update(Progress())
    assert names(core, "heron") == core.library.passages("heron", 3) == []
    away.rename(folder)
    assert steps_of_update(core) == []
    assert names(core, "heron") == ["a.txt"]


def test_a_cancelled_pass_goes_on_where_it_stopped(core, files):
    files({"a.txt": "x", "b.txt": "x", "c.txt": "x"})
    stop = threading.Event()
    with pytest.raises(Cancelled):
        core.library.update(Progress(lambda label, done, total: done == 1 and stop.set(), stop))
    assert steps_of_update(core) == [(0, 2), (1, 2)]


def test_a_bad_file_stops_nothing_and_is_found_by_name(core, files):
    (files({"good.txt": "heron"}) / "heron.pdf").write_bytes(b"%PDF-broken")
    assert "1 file can be found by name only. heron.pdf is damaged" in core.library.update(Progress())
    assert names(core, "heron") == ["heron.pdf", "good.txt"]
    assert "I could not read 1 file." in core.library.answer("Where is the zebra?").text


def test_a_file_that_crashes_the_reader_is_tried_twice(core, files, monkeypatch):
    def crash(*_):
        raise ChildFailed("The file reader stopped unexpectedly.")

    monkeypatch.setattr(DocumentReader, "data", crash)
    files({"a.txt": "heron"})
    assert [len(steps_of_update(core)) for _ in range(3)] == [1, 1, 0]


def test_on_battery_the_job_waits_and_a_question_does_not(core, files, monkeypatch):
    monkeypatch.setattr("connectors.machine.reason_to_wait", lambda: "the computer is on battery")
    files({"a.txt": "The heron nests by the weir."})
    core.scheduler.jobs = {"library": core.scheduler.jobs["library"]}
    core.scheduler.run_due()
    assert core.scheduler.waiting() == {"Indexing mail and files": "the computer is on battery"}
    assert core.library.update in [job.work for job in core.passes.jobs]
    core.models.ready = core.models.in_use = lambda: None
    assert "by the weir" in core.library.answer("Where does the heron nest?").text


def test_search_needs_each_word_anywhere_in_a_file(core, files):
    files({"long.txt": f"Straße.\n\n{'Other words here. ' * 90}\n\nKündigung.", "short.txt": "Straße"})
    core.library.update(Progress())
    assert names(core, "strasse kundig") == ["long.txt"]
    assert names(core, '"words other"') == names(core, "from:strasse") == []

    @settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters() | st.sampled_from('"*:()^-\0 AND NEAR'), max_size=12))
    def anything_typed_stays_text(typed):
        assert set(names(core, typed)) <= {"long.txt", "short.txt"}
        assert len(core.library.passages(typed, 5)) <= 2
        assert len(core.library.find_files(typed, 5)) <= 2

    anything_typed_stays_text()


def test_files_are_found_by_what_they_are_called_before_what_they_say(core, files):
    folder = files(
        {
            "Orchard/Contract_signed.txt": "Twelve covers.",
            "Orchard/Contract draft.txt": "To be signed.",
            "TeamPhoto.jpg": "",
        }
    )
    assert core.library.find_files("the signed contract", 5) == [folder / "Orchard/Contract_signed.txt"]
    assert core.library.find_files("team photos", 5) == [folder / "TeamPhoto.jpg"]
    assert core.library.find_files("twelve covers", 5) == [folder / "Orchard/Contract_signed.txt"]
    assert core.library.find_files("the signed lease", 5) == []


def test_the_search_command_covers_files_however_much_mail_matches(core, files):
    folder = files({"notes.md": "First line.\n\nThe heron is back."})
    for number in range(4):
        cache_mail(core, letter(ME, f"heron {number}"))
    rows, errors = call(core, "search", "heron", "--limit", 3)
    assert ([row["type"] for row in rows], errors) == (["mail", "mail", "file"], [])
    assert (rows[2]["path"], rows[2]["excerpt"]) == (str(folder / "notes.md"), "The heron is back.")
    assert (rows[2]["message_id"], rows[2]["subject"], rows[2]["from"]) == (None, "notes.md", None)


def test_an_attachment_is_cited_through_its_mail_and_goes_with_its_account(core):
    message = email.message_from_bytes(letter(ME, "See attached."), policy=email.policy.SMTP)
    message.add_attachment("The deposit is 900 euros.", filename="lease.txt")
    key = cache_mail(core, message.as_bytes())
    core.library.update(Progress())
    [passage] = core.library.passages("How much is the deposit?", 3)
    assert re.fullmatch(r"Maya Lindqvist's mail “Thursday” of [\d-]{10}, lease.txt", passage.title)
    assert passage.source == {"type": "mail", "key": key}
    with Index(core.cache.path) as index:
        index.forget(1)
    assert b"deposit" not in core.cache.path.read_bytes()


def test_only_the_start_of_a_long_received_mail_is_embedded_but_all_of_its_attachment(core):
    message = email.message_from_bytes(letter(ME, "News of the week.\n\n" * 600), policy=email.policy.SMTP)
    message.add_attachment("The deposit is 900 euros.", filename="lease.txt")
    cache_mail(core, message.as_bytes())
    embedded = []
    core.embedder.ready = lambda: True
    core.embedder.embed = lambda texts, *_, **__: embedded.extend(texts) or [bytes(8)] * len(texts)
    core.library.update(Progress())
    assert len(embedded) == 17 and "deposit" in embedded[-1]


def test_cutting_loses_no_word_and_keeps_days_and_signs():
    text = f"Gültig ab 1. März 2027. Danke.\n\n3. Mai: Abgabe\n\n- 5 Euro\n\n{'word ' * 300}"
    cut = [piece.text for piece in pieces([Section(text)], "")]
    assert cut[0].splitlines() == ["Gültig ab 1. März 2027.", "Danke.", "3. Mai: Abgabe", "- 5 Euro"]
    assert " ".join(cut).split() == text.split()
    assert max(map(len, cut)) <= 340
