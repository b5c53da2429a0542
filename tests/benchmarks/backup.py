"""`sayso backup` against restic, both as commands: python -m tests.benchmarks.backup [FILES] [ROUNDS]."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.commands import SAYSO, headless

_NO_KEYRING = {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}


def make_files(root, count):
    """Sizes are log-normal around 8 kB. Half of the files are text and half cannot be compressed."""
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(3000)]
    text = " ".join(chance.choices(words, k=10**6)).encode()
    total = 0
    for number in range(count):
        size = min(int(chance.lognormvariate(9, 1.2)), 2**21)
        start = chance.randrange(len(text) - size)
        path = root / f"{number % 20}" / f"{number % 400}" / f"{number}.dat"
        path.parent.mkdir(parents=True, exist_ok=True)
        total += path.write_bytes(text[start : start + size] if number % 2 else chance.randbytes(size))
    return total


def timed(command, environment):
    """Wall and CPU seconds."""
    before, start = os.times(), time.perf_counter()
    subprocess.run(list(map(str, command)), env=environment, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, os.times()
    return wall, sum(after[2:4]) - sum(before[2:4])


def one_round(work, files, times):
    # The benchmark must leave no key in the keyring.
    ours = headless(work / "home") | _NO_KEYRING
    theirs = os.environ | {"RESTIC_PASSWORD": "benchmark", "RESTIC_CACHE_DIR": str(work / "cache")}
    restic = ["restic", "--quiet", "--repo", work / "restic"]
    timed([*SAYSO, "folder", "add", files, "--backup"], ours)
    timed([*restic, "init"], theirs)
    for run in ("first", "unchanged", "unchanged"):
        times[run, "restic"].append(timed([*restic, "backup", files], theirs))
        times[run, "sayso"].append(timed([*SAYSO, "backup", "--to", work / "disk"], ours))
    times["start"].append(timed([*SAYSO, "queue"], ours))


def main(count=20_000, rounds=3):
    if not shutil.which("restic"):
        sys.exit("restic is not installed.")
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "files")
        print(f"{count:,} files, {make_files(files, count) / 1e6:.0f} MB; medians of {rounds} rounds")
        print(subprocess.check_output(["restic", "version"], text=True).strip())
        for number in range(rounds):
            (work := Path(scratch, f"round {number}")).mkdir()
            one_round(work, files, times)
        timed(
            [*SAYSO, "restore", "--from", work / "disk", "--to", work / "back"],
            headless(work / "home") | _NO_KEYRING,
        )
        for path in files.rglob("*.dat"):
            assert path.read_bytes() == (work / "back/folders" / path.relative_to(scratch)).read_bytes(), path
    median = {
        key: [statistics.median(column) for column in zip(*runs, strict=True)] for key, runs in times.items()
    }
    for run, goal in (("first", 1), ("unchanged", 2)):
        (wall, cpu), (their_wall, their_cpu) = median[run, "sayso"], median[run, "restic"]
        print(
            f"{run}: Sayso {wall:.2f} s ({cpu:.2f} s CPU), restic {their_wall:.2f} s "
            f"({their_cpu:.2f} s CPU): {their_wall / wall:.2f}x as fast (goal {goal}x)"
        )
    print("any command's start (`sayso queue`): {:.2f} s ({:.2f} s CPU)".format(*median["start"]))
    print("the restore is byte-identical")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
