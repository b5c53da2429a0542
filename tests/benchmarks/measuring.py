"""What the speed benchmarks share: timing, a desktop with Sayso on it, and the form of a result."""

import contextlib
import os
import statistics
import subprocess
import time
from typing import NamedTuple

import psutil

from tests.servers.desktop import Desktop
from tests.servers.dovecot import PASSWORD
from tests.support.commands import SAYSO, account_arguments


class Took(NamedTuple):
    """Seconds on the clock, and of the processor. Only the second means much on a busy computer."""

    wall: float
    cpu: float

    def __str__(self):
        if self.wall < 1:
            return f"{self.wall * 1e3:.1f} ms ({self.cpu * 1e3:.1f} CPU)"
        return f"{self.wall:.2f} s ({self.cpu:.2f} CPU)"


def timed(action, tray=None):
    """Counts the processor time of this process, of the programs that it runs, and of `tray`."""
    import resource

    def cpu():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime + (tray_cpu(tray) if tray else 0)

    before, began = cpu(), time.perf_counter()
    action()
    return Took(time.perf_counter() - began, cpu() - before)


def middle(runs):
    return Took(*map(statistics.median, zip(*runs, strict=True)))


def seconds(action):
    return timed(action).wall


def median(action):
    return statistics.median(seconds(action) for _ in range(7))


def compare(task, ours, peer, theirs, aim):
    ratios = f"{theirs.wall / ours.wall:.1f}x ({theirs.cpu / ours.cpu:.1f}x CPU)"
    print(f"{task}: Sayso {ours}, {peer} {theirs}: {ratios}; aim {aim}", flush=True)


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def tray_cpu(process):
    total = 0
    for member in family(process):
        with contextlib.suppress(psutil.Error):
            total += sum(member.cpu_times()[:4])
    return total


def megabytes(process):
    return sum(member.memory_info().rss for member in family(process)) / 2**20


class Bench(Desktop):
    """A desktop with a keyring, on which Sayso runs as installed programs do: from compiled modules."""

    def __init__(self):
        super().__init__()
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env.pop("PYTHONUNBUFFERED", None)
        self.use(self.home / "sayso")

    def use(self, data):
        self.data = data
        self.env["SAYSO_HOME"] = os.fspath(data)

    def call(self, *command, input=None):
        result = self.run(list(map(str, command)), input, timeout=1800)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def sayso(self, *arguments, input=None):
        return self.call(*SAYSO, *arguments, input=input)

    def add_account(self, user, dovecot, smtp):
        self.sayso(*account_arguments(user, dovecot, smtp), input=PASSWORD)

    def peak_megabytes(self, *arguments):
        """Of this command and its child processes together."""
        process, peak = self.start([*SAYSO, *arguments]), 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, megabytes(process))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        assert process.returncode == 0, self.printed()
        return peak

    @contextlib.contextmanager
    def tray(self, command=(*SAYSO, "--tray-only"), **options):
        (self.data / "tray.json").unlink(missing_ok=True)
        process = self.start(command, **options)
        self.wait_until((self.data / "tray.json").exists, "the tray", 120)
        time.sleep(2)  # it loads its windows' code
        try:
            yield process
        finally:
            process.kill()
            process.wait()
