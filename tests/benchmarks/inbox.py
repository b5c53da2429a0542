"""Opens and scrolls the inbox with 100,000 mails in it, and draws the heaviest mails that it accepts.

python -m tests.benchmarks.inbox

The mails are written straight into the cache, as rows without bodies. Each figure is given as time on the
clock and as processor time: of the whole process for opening, and of the GUI thread for a stall.
"""

import gc
import os
import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from agent.app.background import Background
from agent.base import clock
from agent.store.search import stored_time
from connectors.mail.parse import parse
from desktop_app.app.windows import Windows
from desktop_app.mail.body import Body
from desktop_app.mail.letter import prepare
from desktop_app.session import Session
from desktop_app.widgets import theme
from tests.support.html_mail import HOSTILE, html_mail

MAILS, SENDERS = 100_000, 3000


def fill(core):
    chance, now = random.Random(1), clock.now()
    fixed = {"account_id": core.accounts.all()[0].id, "nature": "personal", "preview": "Some words. " * 16}
    fixed |= dict.fromkeys(("has_attachment", "from_me", "in_sent", "answered", "gone"), 0) | {"in_inbox": 1}
    rows = []
    for number in range(MAILS):
        sender, at = chance.randrange(SENDERS), stored_time(now - timedelta(minutes=20 * (MAILS - number)))
        told = {
            "subject": f"Subject {number}",
            "sender_name": f"Person {sender}",
            "sender": f"p{sender}@a.example",
        }
        rows.append(
            fixed | told | {"key": f"k{number}", "thread": f"t{number // 2}", "date": at, "arrived": at}
        )
    with closing(sqlite3.connect(core.cache.path)) as cache, cache:
        cache.executemany(f"INSERT INTO mail ({', '.join(rows[0])}) VALUES (:{', :'.join(rows[0])})", rows)


def timed(action, processor=time.thread_time):
    began = time.perf_counter(), processor()
    action()
    return time.perf_counter() - began[0], processor() - began[1]


def until(app, condition):
    while not condition():
        app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    app.processEvents()


def idle(app):
    """Until the process has had nothing to do for half a second."""
    used = None
    while used is None or time.process_time() - used > 0.005:
        used = time.process_time()
        time.sleep(0.5)
        app.processEvents()


def opening(app, windows):
    """A new page each time, until its rows are drawn."""
    page = windows.inbox_page()
    page.resize(1180, 710)
    page.show()
    until(app, lambda: page.list.entries)
    return page


def scrolling(app, page):
    """Three rows a step, through the loading of several thousand older mails."""
    bar = page.list.verticalScrollBar()
    while len(page.list.entries) < 2000:
        yield timed(lambda: (bar.setValue(bar.value() + 160), app.processEvents()))
        time.sleep(0.002)


def drawing(app, html):
    raw, body = html_mail(html), Body()
    prepared = prepare(parse(raw), raw)
    gc.collect()  # or clearing away the earlier mails is charged to this one
    body.resize(640, 100)
    body.show()
    return timed(lambda: (body.display(prepared.short.html, prepared.pictures), app.processEvents()))


def report(name, times, pick):
    print(f"{name:<40}" + "".join(f"{pick(column) * 1e3:8.0f} ms" for column in zip(*times, strict=True)))


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app = QApplication([])
    theme.apply(app)
    with tempfile.TemporaryDirectory() as home, Session(Path(home), demo=True) as session:
        fill(session.core)
        gc.freeze()  # as the tray does
        windows, pages, times = Windows(session.core, Background(session.core)), [], []
        preload = timed(lambda: (windows.get_ready(), idle(app)), time.process_time)
        for _ in range(6):
            times.append(timed(lambda: pages.append(opening(app, windows)), time.process_time))
            idle(app)  # until the summary and the flags have come too
            if len(times) < 6:
                shiboken6.delete(pages.pop())
        print(f"{'':<40}{'clock':>11}{'processor':>11}")
        report("Get ready, as the tray does at its start", [preload], max)
        report("Open, the first time", times[:1], max)
        report("Open, median of five", times[1:], statistics.median)
        steps = list(scrolling(app, pages[-1]))
        report("A step of scrolling, median", steps, statistics.median)
        report("A step of scrolling, longest", steps, max)
        for name, html in HOSTILE.items():
            report(f"Draw: {name}", [drawing(app, html)], max)


if __name__ == "__main__":
    main()
