import errno
import os
import random
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from connectors import disk
from connectors.backup import packs, snapshots, store
from connectors.backup.check import check
from connectors.backup.key import Key
from connectors.backup.packs import CHUNK, Packs
from connectors.backup.restore import restore
from connectors.backup.save import Source, save
from connectors.backup.snapshots import FILE, LINK, Snapshot
from connectors.errors import SaysoError, Unavailable
from connectors.progress import Progress
from tests.support.files import damage, fill, small_disk, tree

NOW = datetime(2027, 1, 2, tzinfo=UTC)
FILES = {"letter.txt": b"Dear Maya", "tax/2026.csv": b"1;2;3", "tax/empty": b""}
linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


class Rig:
    def __init__(self, tmp_path, key=None):
        self.key = key
        self.tmp, self.store, self.restores = tmp_path, tmp_path / "disk", 0
        self.docs = fill(tmp_path / "docs", FILES)
        store.create(self.store)

    @property
    def opened(self):
        return store.Store(self.store, self.key)

    def save(self, on_update=None):
        return save(
            self.opened, [Source(str(self.docs), self.docs, lambda _: False)], NOW, Progress(on_update)
        )

    def restore(self, name=None, target=None):
        self.restores += 1
        target = target or self.tmp / f"back {self.restores}"
        result = restore(self.opened, name or snapshots.names(self.store)[0], target, None, Progress())
        return tree(target / "folders" / "docs"), result.problems


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


@pytest.mark.parametrize("part", ["packs", "snapshots"])
def test_a_changed_bit_in_an_encrypted_backup_is_found_and_the_next_backup_is_whole(rig, part):
    rig.key = Key.new()
    rig.save()
    (file,) = rig.store.glob(f"{part}/*")
    data = bytearray(file.read_bytes())
    data[40 if part == "snapshots" else 20] ^= 1
    file.write_bytes(data)
    assert check(rig.opened, Progress()) != []
    rig.save()
    assert rig.restore() == (tree(rig.docs), [])


def test_an_encrypted_backup_is_compressed_and_stores_content_once(rig):
    rig.key = Key.new()
    fill(rig.docs, {"text": b"Dear Maya, " * 200_000, "a": noise(CHUNK), "copy": noise(CHUNK)})
    assert CHUNK < rig.save().added < CHUNK + 5000
    assert rig.save().added == 0


@linux
@pytest.mark.parametrize("key", [None, Key.new()], ids=["plain", "encrypted"])
def test_a_restore_is_byte_identical_with_odd_names(rig, key):
    rig.key = key
    odd = [
        b"caf\xe9",
        "é".encode(),
        "e\u0301".encode(),
        b"a\nb",
        b"-rf",
        b" x ",
        b"a\\b:c",
        b"CON",
        b"n" * 255,
    ]
    fill(rig.docs, {os.fsdecode(name): name for name in odd} | {"large": noise(2 * CHUNK + 1), ".😀/x": b"x"})
    (rig.docs / "nothing").mkdir()
    (rig.docs / "loop").symlink_to(rig.docs)
    (rig.docs / "letter.txt").chmod(0o751)
    expected = tree(rig.docs)
    os.mkfifo(rig.docs / "pipe")
    assert rig.save().snapshot.problems == []
    assert rig.restore() == (expected, [])
    status = (rig.tmp / "back 1/folders/docs/letter.txt").stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o751, 1.6e9)


def test_content_is_stored_once(rig):
    fill(rig.docs, {"a": noise(CHUNK), "copy": noise(CHUNK)})
    assert CHUNK < rig.save().added < CHUNK + 2000
    assert rig.save().added == 0
    (rig.docs / "a").rename(rig.docs / "b")
    assert rig.save().added < 2000


@linux
def test_an_edit_that_keeps_size_and_time_is_noticed(rig):
    rig.save()
    fill(rig.docs, {"letter.txt": b"Dear Mona"})
    rig.save()
    assert rig.restore()[0]["letter.txt"] == b"Dear Mona"


def test_restore_never_overwrites(rig):
    rig.save()
    fill(rig.tmp / "here/folders/docs", {"letter.txt": b"Dear Mona", "tax/2026.csv": b"1;2;3"})
    found, problems = rig.restore(target=rig.tmp / "here")
    assert found == tree(rig.docs) | {"letter.txt": b"Dear Mona"}
    assert len(problems) == 1 and "letter.txt" in problems[0]


def test_a_damaged_file_is_reported_and_then_healed_in_old_snapshots_too(rig):
    first = rig.save().snapshot.name
    damage(rig.store, b"Dear Maya", keep_time=True)
    found, problems = rig.restore()
    assert "letter.txt" in problems[0] and found.keys() == tree(rig.docs).keys() - {"letter.txt"}
    assert "letter.txt" in check(rig.opened, Progress())[0]
    assert rig.save().healed == 1
    assert rig.restore(first) == (tree(rig.docs), [])
    assert check(rig.opened, Progress()) == []


@pytest.mark.parametrize("harm", ["sampled", "touched", "cut", "deleted", "listing", "manifest"])
def test_the_next_backup_finds_damage_by_itself(rig, harm):
    if harm == "touched":
        fill(rig.docs, {f"many/{number}": b"%d" % number for number in range(500)})
    rig.save()
    (pack,) = rig.store.glob("packs/*")
    {
        "sampled": lambda: damage(rig.store, b"Dear Maya", keep_time=True),
        "touched": lambda: damage(rig.store, b"Dear Maya"),
        "cut": lambda: pack.write_bytes(pack.read_bytes()[:-3]),
        "deleted": pack.unlink,
        "listing": lambda: damage(rig.store, b"tax/2026.csv", keep_time=True),
        "manifest": lambda: next(rig.store.glob("snapshots/*")).write_bytes(b"{}"),
    }[harm]()
    saved = rig.save()
    assert saved.healed or saved.snapshot.problems
    assert rig.restore() == (tree(rig.docs), [])


def test_changing_and_unreadable_files_are_reported_and_keep_their_earlier_copies(rig, monkeypatch):
    before = tree(rig.docs)
    rig.save()
    fill(rig.docs, {"letter.txt": b"Dear", "locked": b"secret", "new": b"fine"})

    def refusing(real, name):
        def call(path, *more):
            if Path(path).name == name:
                raise PermissionError(errno.EACCES, "Permission denied")
            return real(path, *more)

        return call

    def keep_writing(*_):
        with (rig.docs / "letter.txt").open("ab") as file:
            file.write(b".")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing(os.open, "locked"))
        patch.setattr(os, "scandir", refusing(os.scandir, "tax"))
        letter, locked, tax = sorted(rig.save(keep_writing).snapshot.problems)
    assert "kept changing" in letter and "not in this backup" in locked and "earlier copy is kept" in tax
    assert rig.restore() == (before | {"new": b"fine"}, [])


def test_a_folder_whose_disk_is_away_keeps_its_last_copy(rig):
    before = tree(rig.docs)
    rig.save()
    rig.docs.rename(rig.tmp / "away")
    assert "earlier copy is kept" in rig.save().snapshot.problems[0]
    assert rig.restore() == (before, [])


def test_it_stops_short_of_filling_the_disk_and_gives_the_space_back(rig, monkeypatch):
    rig.save()
    before = tree(rig.store)
    fill(rig.docs, {f"film {number}": noise(8 * CHUNK, number) for number in range(4)})
    small_disk(monkeypatch, rig.store, 25 * CHUNK)
    with pytest.raises(disk.NoRoom):
        rig.save()
    assert tree(rig.store) == before


def test_a_folder_that_cannot_fit_is_not_even_begun(rig, monkeypatch):
    fill(rig.docs, {"film": noise(22 * CHUNK)})
    small_disk(monkeypatch, rig.store, 20 * CHUNK)
    saved = rig.save()
    assert "too large" in saved.snapshot.problems[0] and saved.added < 100


def test_a_disk_that_fills_up_meanwhile_is_explained(rig, monkeypatch):
    rig.save()
    before = tree(rig.store)
    fill(rig.docs, {"new": b"new"})

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(disk.NoRoom, match="is full"):
        rig.save()
    assert tree(rig.store) == before


def test_a_chunk_whose_pack_found_no_room_does_not_count_as_stored(rig, monkeypatch):
    stored = Packs(rig.opened)
    with monkeypatch.context() as patch, pytest.raises(disk.NoRoom):
        patch.setattr(disk, "room", lambda _: 0)
        stored.put(b"chunk")
        stored.flush()
    digest = stored.put(b"chunk")
    stored.flush()
    assert Packs(rig.opened).read(digest) == b"chunk"


def test_a_disk_unplugged_halfway_is_explained_and_its_mount_point_left_alone(rig):
    rig.save()
    fill(rig.docs, {"new": b"new"})

    def unplug(label, *_):
        if label.startswith("Backing up") and not (rig.tmp / "in a drawer").exists():
            rig.store.rename(rig.tmp / "in a drawer")
            rig.store.mkdir()

    with pytest.raises(SaysoError, match="Plug in"):
        rig.save(unplug)
    assert tree(rig.store) == {}
    rig.store = rig.tmp / "in a drawer"
    assert (len(snapshots.names(rig.store)), check(rig.opened, Progress())) == (1, [])


KILLED = """
import os, sys
from datetime import UTC, datetime
from pathlib import Path
import filelock
from connectors.backup import packs
from connectors.backup.save import Source, save
from connectors.backup.store import Store
from connectors.progress import Progress
store, docs, left = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
packs.PACK = 5
def die(event, arguments):
    global left
    writes = event in ("os.rename", "os.link", "os.remove") or ".part" in str(arguments[:1])
    if writes and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die)
save(Store(store), [Source(str(docs), docs, lambda _: False)], datetime.now(UTC), Progress())
"""


def test_killed_before_any_of_its_writes_it_leaves_only_whole_snapshots(rig):
    first, before = rig.save().snapshot.name, tree(rig.docs)
    for step in range(30):
        for leftover in rig.store.glob("*/*.part"):
            leftover.unlink()
        fill(rig.docs, {"new": b"version %d" % step})
        command = [sys.executable, "-c", KILLED, rig.store, rig.docs, str(step)]
        status = subprocess.run(command, check=False, cwd=Path(packs.__file__).parents[2]).returncode
        assert check(rig.opened, Progress()) == []
        assert rig.restore(first) == (before, [])
        if status != 9:
            break
    assert (status, step > 5) == (0, True)
    assert rig.restore() == (tree(rig.docs), [])


def test_two_backups_do_not_write_at_once(rig):
    with store.changing(rig.store), pytest.raises(Unavailable):
        rig.save()


@linux
def test_a_hostile_manifest_writes_nothing_outside_its_target(rig):
    outside = fill(rig.tmp / "outside", {"mine": b"mine"})
    target = rig.tmp / "deep" / "target"
    target.mkdir(parents=True)
    (target / "there").symlink_to(outside)
    stored = Packs(rig.opened)
    file, link = [FILE, 4, 0, 0, 0o6777, stored.put(b"evil")], [LINK, 0, 0, 0, 0, str(outside)]
    bad = dict.fromkeys(
        ["../up", f"{outside}/absolute", "a/../../up", "there/x", "nul\0", "", "\ud800"], file
    )
    bad |= {"link/inner": link, "bomb": [*file[:5], " ".join([file[5]] * 9)], "lost": [*file[:5], "../../x"]}
    folders = {"": snapshots.write_listing(stored, bad | {"link": link, "good": file})}
    folders |= {"/..": snapshots.write_listing(stored, {"x": file}), "/shape": stored.put(b'{"a": [1]}')}
    stored.flush()
    name = snapshots.write(rig.opened, Snapshot(NOW, folders, 1, 1, [], {}))
    assert len(restore(rig.opened, name, target, None, Progress()).problems) == len(bad) + 3
    assert tree(outside) == {"mine": b"mine"} and list(target.parent.iterdir()) == [target]
    assert {name for name, data in tree(target).items() if isinstance(data, bytes)} == {"good"}
    assert not (target / "good").stat().st_mode & 0o6000
