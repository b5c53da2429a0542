"""Runs each speed benchmark in a process of its own and prints its ratios. Use an idle computer.

python -m tests.benchmarks [NAME ...]
"""

import subprocess
import sys
import time

BENCHMARKS = {
    "sync": "mail_sync",
    "app": "app",
    "mcp": "mcp",
    "scale": "scale",
    "inbox": "inbox",
    "queue": "long_queue",
    "backup": "backup",
    "bills": "bills",
    "second-reader": "second_reader",
    "drafts": "wording timing",
    "morning": "morning a",
    "large-mailbox": "mail_sync --mails 100000 --no-mbsync",
    "slow-link": "mail_sync --mails 80000 --slow-link",
}


def main(names):
    if not set(names) <= BENCHMARKS.keys():
        sys.exit(f"Choose from: {', '.join(BENCHMARKS)}")
    failed = []
    for name in names or BENCHMARKS:
        module, *options = BENCHMARKS[name].split()
        print(f"\n== {name}", flush=True)
        began = time.monotonic()
        if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{module}", *options]):
            failed.append(name)
        print(f"({time.monotonic() - began:.0f} s)")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main(sys.argv[1:])
