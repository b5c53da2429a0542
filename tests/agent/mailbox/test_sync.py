import imaplib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from agent.mailbox import download, sync
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.sync import Syncer
from agent.store.database import Database
from connectors.child import Child, ChildFailed
from connectors.errors import Cancelled, Unavailable
from connectors.mail.imap import Imap, Throttled
from connectors.progress import Progress
from tests.agent.mailbox.rig import Rig, days_ago, letter, letters
from tests.servers.dovecot import Dovecot
from tests.servers.smtp import SmtpServer


def assert_complete(rig, prefix, count):
    assert rig.subjects() == sorted(f"{prefix}{number}" for number in range(count))
    assert len(rig.mailbox.search("from:ana", 10_000)) == count


@pytest.mark.parametrize("count", [3, 80])
def test_sync_fetches_everything_once_and_marks_nothing_as_read(rig, count):
    rig.deliver(letters("m", count))
    assert rig.sync() == count
    assert rig.sync() == 0
    assert_complete(rig, "m", count)
    assert rig.dovecot.flags(rig.user) == [set()] * count


def test_no_mail_or_password_reaches_the_log(rig, caplog):
    rig.deliver(letter("private", "zebrafinch"))
    with caplog.at_level("DEBUG"):
        rig.sync()
    assert "zebrafinch" not in caplog.text
    assert rig.user.password not in caplog.text


def test_own_folders_are_read_but_not_junk_trash_or_drafts(rig):
    for folder in ("Sent", "Archive", "Kunden/Müller & Co", "2024", "Junk", "Trash", "Trash/Old", "Drafts"):
        rig.deliver(letter("m", Subject=folder), folder)
    rig.sync()
    assert rig.subjects() == ["2024", "Archive", "Kunden/Müller & Co", "Sent"]


def test_recent_mail_and_its_answers_come_before_old_mail(rig):
    rig.deliver(letter("today"))
    rig.deliver(letter("answer", In_Reply_To="<today@example.com>"), "Sent")
    rig.deliver(letters("old", 60), arrived=days_ago(100))
    assert not rig.syncer.recent_ready(rig.account.id)
    seen = []
    rig.sync(on_batch=lambda: rig.syncer.recent_ready(rig.account.id) and seen.append(rig.subjects()))
    assert seen[0] == ["answer", "today"]
    assert len(seen[-1]) == 62
    assert [mail.subject for mail in rig.mailbox.inbox_since(rig.account.id, days_ago(7))] == ["today"]


def test_moves_deletions_and_flags_are_followed(rig):
    rig.deliver([letter(name) for name in ("moved", "deleted", "answered", "struck", "kept")])
    rig.sync()
    key = rig.mail("moved").key
    with rig.elsewhere("INBOX") as client:
        client.move([1], "Archive")
        client.delete_messages([2])
        client.expunge()
        client.add_flags([3], [rb"\Answered"])
        client.delete_messages([4])
    assert rig.sync() == 0
    assert not rig.mailbox.get(key).in_inbox
    assert rig.mail("deleted") is None
    assert rig.found("deleted") == []
    assert rig.mailbox.is_answered(rig.mail("answered").key)
    in_inbox = rig.mailbox.inbox_since(rig.account.id, days_ago(1))
    assert {mail.subject for mail in in_inbox} == {"answered", "kept"}
    with rig.elsewhere("INBOX") as client:
        client.remove_flags([3], [rb"\Answered"])
    rig.syncer.refresh(rig.account)
    assert not rig.mail("answered").answered


def test_a_renamed_folder_keeps_its_mail(rig):
    rig.deliver(letter("filed"), "Work")
    rig.sync()
    with rig.elsewhere() as client:
        client.rename_folder("Work", "Clients")
    assert rig.sync() == 0
    assert rig.subjects() == ["filed"]


def test_a_changed_uidvalidity_makes_nothing_new(rig):
    rig.deliver([letter("lost"), letter("a"), letter("b", Message_ID=None)], "Work")
    rig.sync()
    keys = {mail.key for mail in rig.mailbox.recent() if mail.subject != "lost"}
    with rig.elsewhere() as client:
        client.delete_folder("Work")
    rig.deliver([letter("b", Message_ID=None), letter("a"), letter("fresh")], "Work")
    assert rig.sync() == 1
    assert rig.subjects() == ["a", "b", "fresh"]
    assert keys < {mail.key for mail in rig.mailbox.recent()}


def test_keys_survive_a_deleted_cache(rig):
    rig.deliver([letter("a"), letter("b", Message_ID=None), b"\x01\x02"])
    rig.sync()
    cache = Database(rig.folder / "another.db", "cache")
    syncer = Syncer(cache, rig.accounts)
    assert syncer.sync(rig.account) == 3
    syncer.close()
    before, after = (
        {mail.key for mail in mailbox.inbox_since(rig.account.id, days_ago(1))}
        for mailbox in (rig.mailbox, Mailbox(cache, rig.accounts))
    )
    assert before == after


def test_copies_are_one_mail_but_a_reused_id_is_not(rig):
    rig.deliver([letter("a"), b"Received: again\r\n" + letter("a"), letter("a", "Another text.")])
    rig.deliver(letter("a"), "Archive")
    assert rig.sync() == 2


def test_unreadable_mail_is_listed_and_stops_nothing(rig):
    rig.deliver([letter("a"), b"\x01\x02 no mail at all", letter("b")])
    rig.sync()
    assert rig.subjects() == ["a", "b"]
    (bad,) = rig.mailbox.unreadable()
    assert bad.unreadable
    assert bad.nature != "personal"


def test_a_mail_that_the_server_cannot_read_is_asked_for_again(rig):
    rig.deliver(letters("m", 9))
    (file,) = (f for f in rig.dovecot.maildir(rig.user).glob("[cn]*/*") if b"<m4@" in f.read_bytes())
    file.chmod(0)
    assert rig.sync() == 8
    assert len(rig.mailbox.unreadable()) == 1
    file.chmod(0o600)
    assert rig.sync() == 1
    assert_complete(rig, "m", 9)
    assert rig.mailbox.unreadable() == []


def test_a_mail_that_crashes_the_child_costs_only_itself(rig, monkeypatch):
    call = Child.call

    def crashing(self, function, login, cache, job, **options):
        if 17 in job.uids and not job.crashes_parser:
            raise ChildFailed("The mail sync stopped unexpectedly.")
        return call(self, function, login, cache, job, **options)

    monkeypatch.setattr(Child, "call", crashing)
    rig.deliver(letters("m", 50))
    rig.sync()
    assert len(rig.subjects()) == 49
    assert len(rig.mailbox.unreadable()) == 1


def test_large_mail_is_searchable_and_fetched_when_opened(rig):
    content = bytes(range(256)) * 4000
    raw = letter("big", "The lease is attached.", file=content)
    rig.deliver(raw)
    rig.sync()
    assert rig.found("lease has:attachment contract.pdf") == ["big"]
    key = rig.mail("big").key
    assert rig.mailbox.read(key).attachments[0].data == content
    assert rig.dovecot.flags(rig.user) == [set()]
    rig.secrets.delete(f"mail {rig.user.address}")
    assert rig.mailbox.raw(key) == raw


def test_a_cut_link_loses_and_doubles_nothing(relayed, relay):
    relayed.deliver(letters("m", 200, "word " * 1000), arrived=days_ago(30))
    relay.bytes_left = 400_000
    with pytest.raises(Unavailable):
        relayed.sync()
    stored = len(relayed.subjects())
    assert 0 < stored < 200
    assert "m199" in relayed.subjects()
    relay.restore()
    assert relayed.sync() == 200 - stored
    assert_complete(relayed, "m", 200)
    assert relayed.mailbox.unreadable() == []


SYNC_UNTIL_KILLED = """
import sys, time
from pathlib import Path
from agent.mailbox.accounts import Accounts
from agent.mailbox.sync import Syncer
from agent.store.database import Database
from connectors.progress import Progress
from connectors.secrets import Secrets

cache, secrets = Database(Path(sys.argv[1], "cache.db"), "cache"), Secrets(use_keyring=False)
accounts = Accounts(Database(Path(sys.argv[1], "main.db"), "main"), cache, secrets)
(account,) = accounts.all()
secrets.set(f"mail {account.address}", sys.argv[2])
Syncer(cache, accounts).sync(account, Progress(lambda _, done, total: done and print(done, flush=True)))
"""


def test_a_kill_loses_and_doubles_nothing(relayed, relay):
    relayed.deliver(letters("m", 200, "word " * 1000), arrived=days_ago(30))
    relay.bytes_per_second = 200_000
    command = [sys.executable, "-c", SYNC_UNTIL_KILLED, relayed.folder, relayed.user.password]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]) as process:
        process.stdout.readline()
        children = psutil.Process(process.pid).children()
        process.kill()
        for child in children:
            child.kill()
    assert 0 < len(relayed.subjects()) < 200
    relay.bytes_per_second = None
    relayed.sync()
    assert_complete(relayed, "m", 200)


def test_a_cancelled_sync_resumes(relayed, relay):
    relayed.deliver(letters("m", 200, "word " * 1000), arrived=days_ago(30))
    relay.bytes_per_second = 400_000
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        relayed.sync(Progress(lambda _, done, total: done and cancel.set(), cancel))
    relay.bytes_per_second = None
    relayed.sync()
    assert_complete(relayed, "m", 200)


def test_syncs_at_once_store_each_mail_once(rig):
    rig.deliver(letters("m", 100))
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(lambda _: rig.sync(), range(3))) == 100
    assert_complete(rig, "m", 100)


def test_refresh_does_not_wait_for_a_running_sync(rig):
    rig.deliver(letters("old", 50), arrived=days_ago(30))
    refreshed = []

    def during(label, done, total):
        if done and not refreshed:
            rig.deliver(letter("new"))
            refreshed.append(rig.syncer.refresh(rig.account))

    rig.sync(Progress(during))
    assert refreshed == [1]
    assert len(rig.subjects()) == 51


def test_old_mail_waits_for_gmails_daily_limit_but_new_mail_does_not(rig, monkeypatch):
    monkeypatch.setattr(Imap, "is_gmail", property(lambda _: True, lambda *_: None), raising=False)
    monkeypatch.setattr(download, "GMAIL_BYTES_A_DAY", 10)
    rig.deliver(letter("filed"), "Sent")
    rig.deliver(letters("old", 41), arrived=days_ago(30))
    rig.syncer.refresh(rig.account)
    with rig.elsewhere("INBOX") as client:
        client.delete_messages([1, 2])
        client.expunge()
    rig.deliver(letter("new"))
    with pytest.raises(Unavailable, match="Gmail limits"):
        rig.sync()
    assert rig.subjects() == ["filed", "new"]


def throttle_fetches(monkeypatch, status, milliseconds):
    """Puts Outlook's words in place of the server's answer to each fetch. Returns those it replaced."""
    asked, read_line = [], imaplib.IMAP4._get_line

    def get_line(link):
        line = read_line(link)
        if b" OK Fetch completed" not in line:
            return line
        asked.append(line)
        words = f" {status} Request is throttled. Suggested Backoff Time: {milliseconds} milliseconds"
        return line.split()[0] + words.encode()

    monkeypatch.setattr(imaplib.IMAP4, "_get_line", get_line)
    return asked


def test_a_server_that_asks_for_a_pause_is_not_pressed(rig, monkeypatch):
    rig.deliver(letters("m", 8))
    asked = throttle_fetches(monkeypatch, "NO", 5000)
    with pytest.raises(Throttled):
        rig.sync()
    assert len(asked) == 1
    assert rig.mailbox.unreadable() == []


def test_a_sent_mail_is_filed_once(rig):
    raw = letter("out")
    assert not rig.syncer.in_sent(rig.account, "<out@example.com>")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: rig.syncer.file_in_sent(rig.account, "<out@example.com>", raw), range(2)))
    assert rig.dovecot.messages(rig.user, "Sent") == [raw]
    assert rig.syncer.in_sent(rig.account, "out@example.com")
    assert not rig.syncer.in_sent(rig.account, "ut@example.com")


def test_a_copy_that_the_server_filed_under_another_id_counts(rig):
    rig.deliver(letter("theirs", X_Microsoft_Original_Message_ID="<ours@example.com>"), "Sent")
    rig.syncer.file_in_sent(rig.account, "<ours@example.com>", letter("ours"))
    assert len(rig.dovecot.messages(rig.user, "Sent")) == 1
    rig.sync()
    assert rig.mail("ours").key == rig.mail("theirs").key


def test_a_bare_server_works_and_gets_a_sent_folder(tmp_path):
    with (
        Dovecot("IMAP4rev1", special_folders=()) as dovecot,
        SmtpServer(dovecot.ca) as smtp,
        Rig(tmp_path, dovecot, smtp) as rig,
    ):
        rig.deliver(letter("question"))
        assert rig.sync() == 1
        assert rig.syncer.recent_ready(rig.account.id)
        answer = letter("answer", In_Reply_To="<question@example.com>")
        rig.syncer.file_in_sent(rig.account, "<answer@example.com>", answer)
        rig.syncer.refresh(rig.account)
        assert rig.mailbox.is_answered(rig.mail("question").key)


CORPUS = Path(__file__).parents[4] / "shared" / "corpus" / "mail"


@pytest.mark.skipif(not CORPUS.exists(), reason="the public mail corpus is not here")
def test_real_mail_of_every_kind_is_stored(rig):
    raws = [raw for file in sorted(CORPUS.rglob("*.eml"))[::3] if (raw := file.read_bytes())]
    rig.deliver(raws)
    assert rig.sync() > len(raws) / 2
    assert rig.sync() == 0
    assert not [mail for mail in rig.mailbox.unreadable() if "failed" in mail.unreadable]
    assert rig.cache.connect().execute("SELECT count(*) FROM place").fetchone() == (len(raws),)


def test_the_pause_that_outlook_suggests_is_kept(rig, monkeypatch, pass_time):
    rig.deliver(letter("m"))
    with monkeypatch.context() as patch, pytest.raises(Throttled) as raised:
        throttle_fetches(patch, "BAD", 299_000)
        rig.sync()
    assert raised.value.seconds == 299
    pass_time(seconds=200)
    with pytest.raises(Throttled):
        rig.syncer.refresh(rig.account)
    pass_time(seconds=100)
    assert rig.sync() == 1


@pytest.mark.parametrize(("hides", "left"), [(True, [0, 1, 2, 4, 5]), (False, [2, 4, 5])])
def test_mail_below_yahoos_window_is_kept_but_a_deletion_inside_it_is_followed(rig, monkeypatch, hides, left):
    monkeypatch.setattr(Imap, "hides_old_mail", property(lambda _: hides, lambda *_: None), raising=False)
    monkeypatch.setattr(sync, "_FULL_WINDOW", 3)
    rig.deliver(letters("m", 6), flags=[rb"\Answered"])
    rig.sync()
    with rig.elsewhere("INBOX") as client:
        client.delete_messages([1, 2, 4])
        client.expunge()
    assert rig.sync() == 0
    assert rig.subjects() == [f"m{number}" for number in left]
    assert all(mail.answered for mail in rig.mailbox.recent())


def test_gmails_all_mail_is_not_downloaded_over_again(rig, monkeypatch):
    monkeypatch.setattr(Imap, "is_gmail", property(lambda _: True, lambda *_: None), raising=False)
    monkeypatch.setattr(Imap, "folders", lambda _: {"INBOX": "inbox", "Sent": "sent", "Archive": "archive"})
    fetch, fetched = Imap.fetch, []
    monkeypatch.setattr(
        Imap, "fetch", lambda self, uids, limit: fetched.extend(uids) or fetch(self, uids, limit)
    )
    for folder, name in (("INBOX", "in"), ("Sent", "out")):
        rig.deliver(letter(name), folder)
        with rig.elsewhere(folder) as client:
            client.copy([1], "Archive")
    others = [letter("filed"), letter("in", "The same id."), letter("no id", Message_ID=None)]
    rig.deliver(others, "Archive", arrived=days_ago(3))
    assert rig.sync() == len(fetched) == 5
    with rig.elsewhere("INBOX") as client:
        client.delete_messages([1])
        client.expunge()
    assert rig.sync() == 0
    assert (rig.subjects(), len(fetched)) == (["filed", "in", "in", "no id", "out"], 5)


def test_only_mail_that_has_just_arrived_takes_the_short_cut(rig):
    rig.sync()
    rig.deliver(letter("while asleep"), arrived=days_ago(1))
    rig.deliver(letter("now"))
    with Imap(rig.accounts.login(rig.account)) as imap:
        assert rig.syncer.take_just_arrived(rig.account, imap, imap.select("INBOX")) == 1
    assert rig.subjects() == ["now"]
    assert rig.syncer.refresh(rig.account) == 1


def test_a_request_made_ahead_never_answers_another(rig):
    rig.deliver(letters("m", 3))
    rig.deliver(letter("filed"), "Archive")
    with Imap(rig.accounts.login(rig.account)) as imap:
        imap.select("INBOX")
        imap.ask_ahead([1, 2], 10)
        assert [mail.raw for mail in imap.fetch([2])] == letters("m", 3)[1:2]
        imap.ask_ahead([1], 1000)
        imap.select("Archive")
        assert [mail.raw for mail in imap.fetch([1], 1000)] == [letter("filed")]
