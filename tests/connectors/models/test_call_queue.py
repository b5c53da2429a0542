import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.errors import Cancelled
from connectors.models.call_queue import CallQueue


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def until_stopped(stop):
    wait_until(stop.is_set)
    raise Cancelled()


def test_an_urgent_job_interrupts_and_the_rest_keep_their_order():
    call_queue, started = CallQueue(), []

    def job(name):
        def run(stop):
            started.append(name)
            return until_stopped(stop) if started == ["first"] else name

        return run

    with ThreadPoolExecutor() as pool:
        first = pool.submit(call_queue.run, job("first"), urgent=False, cancel=None)
        wait_until(lambda: started)
        second = pool.submit(call_queue.run, job("second"), urgent=False, cancel=None)
        wait_until(lambda: len(call_queue._tickets) == 2)
        assert call_queue.run(job("urgent"), urgent=True, cancel=None) == "urgent"
        assert (first.result(), second.result()) == ("first", "second")
    assert started == ["first", "urgent", "first", "second"]


def test_waiting_can_be_cancelled_and_closing_ends_everything():
    call_queue, cancel = CallQueue(), threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(call_queue.run, until_stopped, urgent=True, cancel=None)
        wait_until(lambda: call_queue._occupied)
        waiting = pool.submit(call_queue.run, pytest.fail, urgent=True, cancel=cancel)
        cancel.set()
        assert isinstance(waiting.exception(), Cancelled) and not running.done()
        call_queue.close()
        assert isinstance(running.exception(), Cancelled)
