"""Times search against notmuch: library against library, and command against command.

    python -m tests.benchmarks.mail_search [real | generated] [--mails 100000]

Needs notmuch and Debian's python3-notmuch2. The first run builds both indexes, which takes some minutes, and
keeps them in the user's cache folder under "Sayso benchmarks".
"""

import argparse
import json
import random
import re
import shutil
from collections import Counter
from contextlib import closing
from functools import partial

import platformdirs

from agent.app.core import Core
from connectors.secrets import Secrets
from tests.benchmarks.mail_sync import notmuch_for
from tests.benchmarks.mailboxes import fill, source_called
from tests.benchmarks.measuring import Bench, Took, compare, middle, timed
from tests.servers.dovecot import Dovecot
from tests.servers.smtp import SmtpServer

LIMIT, QUERIES_OF_A_KIND, SAMPLED_MAILS = 20, 15, 2000
# For the system's Python, which has the bindings. Each query is timed when it is asked the second time.
LIBRARY = f"""
import contextlib, itertools, json, sys, time, notmuch2
database = notmuch2.Database(config=sys.argv[1])
def header(mail, name):
    with contextlib.suppress(LookupError):
        return mail.header(name)
def search(query):
    wall, cpu = time.perf_counter(), time.process_time()
    found = itertools.islice(database.messages(query, sort=database.SORT.NEWEST_FIRST), {LIMIT})
    assert [(mail.messageid, mail.date, header(mail, "from"), header(mail, "subject")) for mail in found]
    return time.perf_counter() - wall, time.process_time() - cpu
print(json.dumps([[search(query), search(query)][1] for query in json.load(sys.stdin)]))
"""


def build(bench, folder, source, count):
    """Goes on where notmuch, which takes longest, was interrupted."""
    if not (folder / "notmuch.ini").exists():
        shutil.rmtree(folder, ignore_errors=True)
        with Dovecot() as dovecot, SmtpServer(dovecot.ca) as smtp:
            fill(dovecot, user := dovecot.add_user(), source, count)
            bench.add_account(user, dovecot, smtp)
            bench.sayso("sync")
            shutil.move(dovecot.maildir(user), folder / "maildir")
    with closing(Core(bench.data, Secrets(use_keyring=False))) as core:
        core.policy.pause(True)  # or the tray would index by meaning meanwhile
    notmuch = notmuch_for(folder)
    bench.call(*notmuch, "new", "--quiet")
    assert int(bench.call(*notmuch, "count")) == count
    (folder / "complete").touch()


def queries_for(core):
    """Drawn by chance from the mail itself."""
    chance = random.Random(1)
    sql = "SELECT mail.sender, body FROM search JOIN mail ON id = search.rowid ORDER BY id LIMIT ?"
    mails = core.cache.rows(sql, SAMPLED_MAILS)
    words = [sorted(set(re.findall(r"(?<= )[a-z]{4,}(?= )", body))) for _, body in mails]
    counts = Counter(word for some in words for word in some)
    kinds = {
        "a common word": [word for word, count in counts.items() if count > len(mails) / 20],
        "a rare word": [word for word, count in counts.items() if count == 1],
        "two words": [" ".join(chance.sample(some, 2)) for some in words if len(some) > 1],
        "a sender": [f"from:{sender}" for sender, _ in mails if re.fullmatch(r"(\w+[.@])+\w+", sender)],
    }
    return {kind: chance.choices(some, k=QUERIES_OF_A_KIND) for kind, some in kinds.items()}


def warm(action, tray=None):
    assert action()
    return timed(action, tray)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", choices=["real", "generated"], default="real")
    parser.add_argument("--mails", type=int, default=100_000)
    given = parser.parse_args()
    name, source = source_called(given.source)
    folder = platformdirs.user_cache_path("Sayso benchmarks") / f"{given.mails} {name} mails"
    with Bench() as bench:
        bench.use(folder / "sayso")
        if not (folder / "complete").exists():
            build(bench, folder, source, given.mails)
        print(f"{given.mails:,} {name} mails; {LIMIT} results; medians of {QUERIES_OF_A_KIND} queries")
        with closing(Core(bench.data, Secrets(use_keyring=False))) as core:
            kinds = queries_for(core)
            for kind, queries in kinds.items():
                ours = middle(warm(partial(core.mailbox.search, query, LIMIT)) for query in queries)
                program = "/usr/bin/python3", "-I", "-c", LIBRARY, folder / "notmuch.ini"
                theirs = middle(map(Took._make, json.loads(bench.call(*program, input=json.dumps(queries)))))
                compare(f"Library, {kind}", ours, "libnotmuch", theirs, "2x")
        sayso = partial(bench.sayso, "search", f"--limit={LIMIT}")
        notmuch = partial(bench.call, *notmuch_for(folder), "search", f"--limit={LIMIT}")
        with bench.tray() as tray:
            for kind, queries in kinds.items():
                ours = middle(warm(partial(sayso, query), tray) for query in queries)
                theirs = middle(warm(partial(notmuch, query)) for query in queries)
                compare(f"Command, {kind}", ours, "notmuch", theirs, "2x, and 80 ms")
        print(f"Command with no tray: {middle(timed(partial(sayso, one)) for one in kinds['two words'][:3])}")


if __name__ == "__main__":
    main()
