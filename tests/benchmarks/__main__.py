"""Runs each benchmark in a process of its own, and prints its figures. Use an idle computer.

python -m tests.benchmarks [results | speed | NAME ...]

With no name, it runs the results and then the speed: all that the README reports. What must be read to be
graded is written to build/benchmarks.
"""

import subprocess
import sys
import time
from pathlib import Path

PROJECT = Path(__file__).parents[2]
TO_GRADE = "build/benchmarks"
RESULTS = {
    "sorting": "triage --real ../shared/corpus/real-mail",
    "bills": "second_reader other blind --quiet",
    "sorting-invented": "triage",
    "asks": "asks",
    "morning-c": f"morning c --transcript {TO_GRADE}/morning_c.txt",
    "morning-d": f"morning d --transcript {TO_GRADE}/morning_d.txt",
    "fishing": "fishing",
    "notes": f"wording notes {TO_GRADE}/notes.txt --held-out",
    "answers": f"wording answers {TO_GRADE}/answers.txt --held-out",
    "times": "times times_held_out",
    "requests": f"asking held_out {TO_GRADE}/requests.txt",
}
SPEED = {
    "sync-real": "mail_sync real",
    "sync": "mail_sync generated",
    "search": "mail_search",
    "backup": "backup",
    "queue": "long_queue",
    "app": "app",
    "waits": "waits",
    "ollama": f"beside_ollama {TO_GRADE}/beside_ollama.txt",
}
OTHERS = {
    "mcp": "mcp",
    "scale": "scale",
    "inbox": "inbox",
    "bill-rules": "bills",
    "drafts": "wording timing",
    "large-mailbox": "mail_sync --mails 100000 --alone",
    "slow-link": "mail_sync --mails 80000 --slow-link",
}
BENCHMARKS = RESULTS | SPEED | OTHERS
GROUPS = {"results": RESULTS, "speed": SPEED}


def main(given):
    names = [name for one in given or GROUPS for name in GROUPS.get(one, [one])]
    if not set(names) <= BENCHMARKS.keys():
        sys.exit(f"Choose from: {', '.join([*GROUPS, *BENCHMARKS])}")
    (PROJECT / TO_GRADE).mkdir(parents=True, exist_ok=True)
    failed = []
    for name in names:
        module, *options = BENCHMARKS[name].split()
        print(f"\n== {name}", flush=True)
        began = time.monotonic()
        if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{module}", *options], cwd=PROJECT):
            failed.append(name)
        print(f"({time.monotonic() - began:.0f} s)", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main(sys.argv[1:])
