import contextlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app.sandbox import AUTHOR, Outcome, Owner, SandboxError
from app.sandbox.backend import Capacity
from app.sandbox.reader import MessageReader
from app.sandbox.scheduler import Scheduler
from tests.sandbox.backends import backend, probe, started  # noqa: F401
from tests.sandbox.hosts import Host
from tests.support import wait_until

# ruff: noqa: F811


class Queue:
    """A scheduler with one slot, and learners who line up for it one after another."""

    def __init__(self, threads):
        self.scheduler = Scheduler(Capacity(slots=1, waiting=3, long_runs=4, quick_seconds=1))
        self.served = []
        self._threads = threads

    def run_long(self, held, key, signed_in=False):
        """Take a long run's place for as long as `held` is open, if there is one."""
        with contextlib.ExitStack() as attempt:
            ticket = attempt.enter_context(self.scheduler.reserve(Owner(key, signed_in)))
            if placed := self.scheduler.make_long(ticket):
                held.push(attempt.pop_all())
        return placed

    def join(self, key, signed_in=False, long=False):
        def wait():
            with self.scheduler.reserve(Owner(key, signed_in)) as ticket:
                if long and not self.scheduler.make_long(ticket):
                    self.scheduler.wait(ticket)
                self.served.append(key)

        before = set(self.scheduler._waiting)
        future = self._threads.submit(wait)
        wait_until(lambda: future.done() or set(self.scheduler._waiting) - before)
        return future


@pytest.fixture
def queue():
    with ThreadPoolExecutor(10) as threads:
        yield Queue(threads)


def test_signed_in_learners_go_first_and_otherwise_in_order(queue):
    with queue.scheduler.reserve(AUTHOR):
        waiting = [queue.join("a"), queue.join("b", True), queue.join("c", True)]
    wait_until(lambda: all(future.done() for future in waiting))
    assert queue.served == ["b", "c", "a"]


def test_an_overfull_queue_says_so(queue):
    with queue.scheduler.reserve(AUTHOR):
        *_, last = [queue.join(key) for key in "abcd"]
        with pytest.raises(SandboxError, match="too busy"):
            last.result()


def test_a_signed_in_learner_takes_the_last_anonymous_place(queue):
    with queue.scheduler.reserve(AUTHOR):
        first, second, third = [queue.join(key) for key in "abc"]
        queue.join("member", True)
        with pytest.raises(SandboxError, match="too busy"):
            third.result()
    assert first.result() is second.result()
    assert queue.served == ["member", "a", "b"]


def test_a_long_run_frees_its_slot_but_not_for_its_own_learner(queue):
    with queue.scheduler.reserve(Owner("a")) as ticket:
        again, other = queue.join("a"), queue.join("b")
        queue.scheduler.make_long(ticket)
        other.result()
        assert queue.served == ["b"]
    again.result()
    assert queue.served == ["b", "a"]


def test_one_learner_cannot_fill_the_queue(queue):
    with queue.scheduler.reserve(Owner("a")):
        *_, last = [queue.join("a") for _ in range(3)]
        with pytest.raises(SandboxError, match="still running"):
            last.result()


def test_long_runs_are_capped_with_room_kept_for_signed_in_learners(queue):
    with contextlib.ExitStack() as held:
        assert [queue.run_long(held, key) for key in "abcd"] == [True, True, True, False]
        assert [queue.run_long(held, key, signed_in=True) for key in "ef"] == [True, False]
    assert queue.scheduler.long_runs == 0


def test_a_long_run_with_no_place_waits_for_one_and_holds_up_nobody(queue):
    with contextlib.ExitStack() as held:
        assert all(queue.run_long(held, key) for key in "abc")
        waiting = queue.join("long", long=True)
        queue.join("quick").result()
        assert not waiting.done()
    waiting.result()
    assert queue.served == ["quick", "long"]


def test_a_quick_run_takes_a_long_ones_place_in_a_full_queue(queue):
    with contextlib.ExitStack() as held:
        assert all(queue.run_long(held, key) for key in "abc")
        *_, last = [queue.join(key, long=True) for key in "def"]
        queue.join("quick").result()
        with pytest.raises(SandboxError, match="too busy"):
            last.result()


def test_right_code_waits_its_turn_behind_more_endless_loops_than_there_are_places(
    backend, monkeypatch
):
    scheduler = backend._scheduler
    monkeypatch.setattr(scheduler, "capacity", replace(scheduler.capacity, long_runs=1))
    right = "import time\ntime.sleep(0.3)\nsend(1)"
    with ThreadPoolExecutor(2) as threads:
        loops = [
            threads.submit(probe, backend, "while True: pass", Owner(key, True), seconds=0.2)
            for key in "ab"
        ]
        wait_until(lambda: scheduler.long_runs)
        assert probe(backend, right, Owner("right", True)) == Outcome([1])
    assert [loop.result().stopped for loop in loops] == ["time", "time"]


def test_a_server_that_is_slow_to_read_a_reply_does_not_use_up_the_runs_time(monkeypatch):
    add = MessageReader.add
    monkeypatch.setattr(MessageReader, "add", lambda *given: time.sleep(0.1) or add(*given))
    outcome = probe(started("native"), "send('x' * 1_900_000)", seconds=0.4)
    assert outcome.stopped is None


def test_quick_runs_are_answered_while_endless_loops_go_on(backend):
    scheduler = backend._scheduler
    count = min(scheduler.capacity.slots + 1, scheduler.capacity.long_runs)
    with ThreadPoolExecutor(count) as threads:
        loops = [
            threads.submit(probe, backend, "while True: pass", Owner(f"loop{i}", True), seconds=1)
            for i in range(count)
        ]
        wait_until(lambda: scheduler.long_runs)
        assert probe(backend, "send(1)", Owner("sound")).messages == [1]
        assert not all(loop.done() for loop in loops)
    assert [loop.result().stopped for loop in loops] == ["time"] * count


@pytest.fixture
def crowded_host():
    """A native sandbox that shares one processor with four busy programs."""
    cores = {min(os.sched_getaffinity(0))}
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 30: pass"]
    with Host("native") as host, contextlib.ExitStack() as stack:
        busy = [stack.enter_context(subprocess.Popen(spin)) for _ in range(4)]
        for process in busy:
            stack.callback(process.kill)
        for process in [*busy, *host.descendants()]:
            os.sched_setaffinity(process.pid, cores)
        yield host


def test_a_busy_machine_does_not_turn_right_code_into_an_endless_loop(crowded_host):
    source = """
        import time
        began = time.monotonic()
        while time.process_time() < 0.3: pass
        send(time.monotonic() - began)
    """
    outcome = crowded_host.run(source, seconds=0.5)
    assert outcome.stopped is None
    assert outcome.messages[0] > 0.5, "The machine was not busy enough to show anything."


def test_an_endless_loop_is_still_caught_on_a_busy_machine(crowded_host):
    assert crowded_host.run("while True: pass", seconds=0.2).stopped == "time"
