"""An encrypted `sayso backup` against restic: python -m tests.benchmarks.backup [FILES] [ROUNDS].

Both are commands. Sayso is timed twice: with no tray, and with a tray to which the command hands the work.
"""

import contextlib
import random
import shutil
import sys
from collections import defaultdict
from functools import partial

from agent.app.core import Core
from connectors.secrets import Secrets
from tests.benchmarks.measuring import Bench, compare, middle, timed

RUNS = ("First", "Unchanged", "Unchanged")
WAYS = ("no tray", "through the tray")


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


def one_round(bench, work, files, times):
    bench.env |= {"RESTIC_PASSWORD": "benchmark", "RESTIC_CACHE_DIR": str(work / "cache")}
    restic = partial(bench.call, "restic", "--quiet", "--repo", work / "restic")
    restic("init")
    for run in RUNS:
        times[run, "restic"].append(timed(partial(restic, "backup", files)))
    for way in WAYS:
        bench.use(work / f"data, {way}")
        with contextlib.closing(Core(bench.data, Secrets(use_keyring=False))) as core:
            core.folders.add(files, backed_up=True)
            core.policy.pause(True)  # or the tray would index the files meanwhile
        with contextlib.nullcontext() if way == "no tray" else bench.tray() as tray:
            for run in RUNS:
                times[run, way].append(timed(partial(bench.sayso, "backup", "--to", work / way), tray))


def main(count=20_000, rounds=3):
    times = defaultdict(list)
    with Bench() as bench:
        files, work = bench.home / "files", bench.home / "work"
        print(f"{count:,} files, {make_files(files, count) / 1e6:.0f} MB; medians of {rounds} rounds")
        for _ in range(rounds):
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            one_round(bench, work, files, times)
        assert any(work.glob(f"{WAYS[-1]}/*/packs/*.sealed"))
        bench.sayso("restore", "--from", work / WAYS[-1], "--to", work / "back")
        for path in files.rglob("*.dat"):
            assert path.read_bytes() == (work / "back/folders" / path.relative_to(bench.home)).read_bytes()
        peer = " ".join(bench.call("restic", "version").split()[:2])
    for way in WAYS:
        for run, aim in (("First", "1.5x"), ("Unchanged", "2x")):
            compare(f"{run} backup, {way}", middle(times[run, way]), peer, middle(times[run, "restic"]), aim)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
