"""The person of a data/morning_*.json file, set up in a new Sayso with the real models."""

import json
import tempfile
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import psutil

from agent.base import clock
from agent.replies.drafts import drawn_from
from agent.runs.queue import waiting
from connectors.progress import Progress
from tests.benchmarks.office import new_office
from tests.support.documents import document
from tests.support.mail import letter, parsed

DATA = Path(__file__).parent / "data"


def load(name):
    return json.loads((DATA / f"{name}.json").read_text("utf-8"))


@contextmanager
def office_of(trade):
    """All files are dated today, as after copying a folder."""
    with new_office(**trade["owner"]) as office, tempfile.TemporaryDirectory() as folder:
        core = office.core
        files = {
            name: text.encode() if name.endswith(".csv") else document(name, text)
            for name, text in trade["documents"].items()
        }
        for name, data in files.items():
            (path := Path(folder, name)).parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        core.folders.add(Path(folder))
        for guideline in trade["guidelines"]:
            core.knowledge.save(**guideline)
        me = "{name} <{address}>".format(**trade["owner"])
        for sent in trade["sent"]:
            when = clock.now() - timedelta(sent["days_ago"])
            mail = parsed(letter(sent["to"], sent["text"], subject=sent["subject"], sender=me, date=when))
            for name in sent["attachments"]:
                mail.add_attachment(files.get(name, b"?"), "application", "octet-stream", filename=name)
            office.dovecot.deliver(office.user, mail.as_bytes(), "Sent", arrived=when)
        core.models.ensure(Progress())
        core.syncer.sync(office.account)
        core.passes.run_all(Progress())
        yield office


def processor_seconds():
    """With the child processes'. It suffers less from a busy computer than the clock does."""
    me = psutil.Process()
    return sum(sum(one.cpu_times()[:4]) for one in [me, *me.children()])


def arrive(office, mail):
    """Returns its draft or None, and the seconds that it took by the clock and the processor."""
    headers = {"Cc": ", ".join(mail["cc"])} if mail.get("cc") else {}
    if mail.get("bulk"):
        headers |= {"List_Unsubscribe": "<https://lists.example/leave>", "Precedence": "bulk"}
    to = ", ".join(mail.get("to", [])) or office.address
    core, before = office.core, {item.name for item in waiting(office.core.database)}
    office.receive(mail["text"], sender=mail["from"], subject=mail["subject"], to=to, **headers)
    began = time.perf_counter(), processor_seconds()
    new = [item for item in office.work() if item.name not in before and item.kind in ("mail", "question")]
    spent = time.perf_counter() - began[0], processor_seconds() - began[1]
    return (draft_of(core, new[0]) if new else None), spent


def draft_of(core, item):
    if item.kind == "mail":
        return drawn_from(core.gate.review(item.id))
    return core.drafts.for_question(core.questions.get(item.id))


def describe(draft):
    lines = [f"  To {draft.fields['to']}" + (f", cc {draft.fields['cc']}" if draft.fields["cc"] else "")]
    for row in draft.rows:
        lines.append(f"  [{row.kind}] {row.text}")
        if row.chosen:
            lines.append(f"      = {row.chosen.sentence} {row.chosen.attaches} ({row.chosen.source})")
        else:
            lines += [f"      {n} {one.label}: {one.sentence}" for n, one in enumerate(row.options, 1)]
    return "\n".join(lines)
