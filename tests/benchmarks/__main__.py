"""Runs each speed benchmark in a process of its own and prints its ratios. Use an idle computer.

python -m tests.benchmarks [NAME ...]

With no name, it runs those in USUAL.
"""

import subprocess
import sys
import time

USUAL = {
    "sync-real": "mail_sync real",
    "sync": "mail_sync generated",
    "search": "mail_search",
    "backup": "backup",
    "queue": "long_queue",
    "app": "app",
}
BENCHMARKS = USUAL | {
    "mcp": "mcp",
    "scale": "scale",
    "inbox": "inbox",
    "bills": "bills",
    "second-reader": "second_reader",
    "drafts": "wording timing",
    "morning": "morning a",
    "large-mailbox": "mail_sync --mails 100000 --alone",
    "slow-link": "mail_sync --mails 80000 --slow-link",
}


def main(names):
    if not set(names) <= BENCHMARKS.keys():
        sys.exit(f"Choose from: {', '.join(BENCHMARKS)}")
    failed = []
    for name in names or USUAL:
        module, *options = BENCHMARKS[name].split()
        print(f"\n== {name}", flush=True)
        began = time.monotonic()
        if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{module}", *options]):
            failed.append(name)
        print(f"({time.monotonic() - began:.0f} s)")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main(sys.argv[1:])
