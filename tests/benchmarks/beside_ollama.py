"""Sorts and prepares 50 real mails, and has Ollama do the same with the same file and a plain prompt.

    python -m tests.benchmarks.beside_ollama [TRANSCRIPT] [--mails N]

Needs `ollama` on the PATH and ../shared/corpus/real-mail. Both begin with the model not loaded. The
transcript is for someone to grade, and holds other people's mail: keep it out of the project.
"""

import argparse
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from email.utils import format_datetime
from pathlib import Path

import psutil

from agent.base import clock
from connectors.mail.parse import parse
from connectors.progress import Progress
from tests.benchmarks.office import new_office
from tests.benchmarks.trades import draft_of, processor_seconds
from tests.servers.model import default_model

MAILBOX = Path(__file__).parents[3] / "shared/corpus/real-mail/mailbox"
NAME, ADDRESS = "Bill Rapp", "bill.rapp@enron.com"
PROMPT = (
    "{mail}\n\nI am {name} <{address}>. If this email needs no reply from me, answer only SKIP. "
    "Otherwise write my short reply, and nothing else."
)
TEMPLATE = (
    "<|im_start|>user\n{{ .Prompt }}<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n"  # no thinking
)


def whole(raw):
    mail = parse(raw)
    head = re.findall(r"(?m)^(?:From|To|Cc|Subject): .*", raw.decode(errors="replace").partition("\n\n")[0])
    return "\n".join([*head, "", mail.text])


@contextmanager
def peak_memory():
    """Of this process and Sayso's children together, with shared pages counted once."""
    peak, done, me = [0], threading.Event(), psutil.Process()

    def watch():
        while not done.wait(1):
            with suppress(psutil.Error):
                ours = [me, *(one for one in me.children() if "connectors.child" in one.cmdline())]
                peak[0] = max(peak[0], sum(one.memory_full_info().pss for one in ours))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    done.set()


def by_sayso(mails):
    """Returns what each mail got, by its Message-ID."""
    with new_office(NAME, ADDRESS) as office:
        core = office.core
        for file in (MAILBOX / "sent").glob("*.eml"):
            office.dovecot.deliver(office.user, file.read_bytes(), "Sent")
        core.models.ensure(Progress())
        core.syncer.sync(office.account)
        core.passes.run_all(Progress())
        today = b"Date: " + format_datetime(clock.now()).encode()
        for raw in mails:
            office.dovecot.deliver(office.user, re.sub(rb"(?m)^Date: .*", today, raw, count=1), "INBOX")
        began = time.perf_counter(), processor_seconds()
        with peak_memory() as peak:
            items = office.work()
        spent = time.perf_counter() - began[0], processor_seconds() - began[1]
        drafts = [draft_of(core, item) for item in items if item.kind in ("mail", "question")]
        offered = {core.mailbox.read(draft.source["key"]).message_id: offers(draft) for draft in drafts}
    return offered, spent, peak[0]


def offers(draft):
    rows = [
        [row.chosen.sentence] if row.chosen else [one.sentence for one in row.options] for row in draft.rows
    ]
    return "\n".join(f"Pick one: {' | '.join(row)}" if len(row) > 1 else row[0] for row in rows)


@contextmanager
def ollama():
    with socket.socket() as free, tempfile.TemporaryDirectory() as home:
        free.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{free.getsockname()[1]}"
        free.close()
        environment = os.environ | {"HOME": home, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
        quietly = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        recipe = Path(home, "Modelfile")
        recipe.write_text(f'FROM {default_model().path}\nTEMPLATE """{TEMPLATE}"""\n')
        with subprocess.Popen(["ollama", "serve"], **quietly) as server:
            try:
                time.sleep(3)
                subprocess.run(["ollama", "create", "same", "-f", recipe], check=True, **quietly)
                yield host, psutil.Process(server.pid)
            finally:
                server.terminate()


def by_ollama(mails):
    def used():
        return sum(sum(one.cpu_times()[:4]) for one in [server, *server.children(recursive=True)])

    options = {"temperature": 0, "num_predict": 200, "num_thread": len(psutil.Process().cpu_affinity())}
    with ollama() as (host, server):
        began, replies = (time.perf_counter(), used()), []
        for raw in mails:
            prompt = PROMPT.format(mail=whole(raw), name=NAME, address=ADDRESS)
            body = json.dumps({"model": "same", "prompt": prompt, "stream": False, "options": options})
            with urllib.request.urlopen(f"http://{host}/api/generate", body.encode()) as answer:
                replies.append(json.load(answer)["response"].strip())
        return replies, (time.perf_counter() - began[0], used() - began[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcript", type=Path, nargs="?")
    parser.add_argument("--mails", type=int, default=50)
    given, chance = parser.parse_args(), random.Random(0)
    files = chance.sample(sorted((MAILBOX / "inbox").glob("*.eml")), given.mails)
    mails = [file.read_bytes() for file in files]
    offered, ours, peak = by_sayso(mails)
    print(f"Sayso: {ours[0]:.0f} s, {len(offered)} raised, at most {peak / 1e9:.2f} GB", flush=True)
    replies, theirs = by_ollama(mails)
    print(f"Ollama: {theirs[0]:.0f} s, {sum('SKIP' not in reply for reply in replies)} answered")
    print(f"{theirs[0] / ours[0]:.1f}x by the clock; by the processor {theirs[1]:.0f} s to {ours[1]:.0f} s")
    if given.transcript:
        pages = [
            f"#{number}\n{whole(raw)[:2000]}\n"
            f"--- A\n{offered.get(parse(raw).message_id, 'SKIP')}\n--- B\n{reply}"
            for number, (raw, reply) in enumerate(zip(mails, replies, strict=True), 1)
        ]
        given.transcript.write_text("\n\n".join(pages), "utf-8")


if __name__ == "__main__":
    main()
