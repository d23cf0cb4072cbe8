"""The sandbox comes back when it is killed, and leaves nothing behind when its server is."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from app.sandbox import AUTHOR, Limits, Sandbox, SandboxError, monitor
from app.sandbox.native.pool import NativeBackend, NativeChild
from app.sandbox.wasm.pool import WasmChild
from tests.sandbox.backends import KINDS, backend, probe, started  # noqa: F401
from tests.sandbox.hosts import Host, living
from tests.support import wait_until

# ruff: noqa: F811

ENDLESS = "while True: pass"


@pytest.fixture(params=KINDS)
def host(request):
    started(request.param)
    with Host(request.param) as host:
        yield host


def demoted(host):
    return [process for process in host.descendants() if process.nice() == 19]


def test_it_comes_back_after_every_process_is_killed(host):
    for process in (killed := host.descendants()):
        process.kill()
    wait_until(lambda: not living(killed))
    assert host.run("send(1)").messages == [1]


def test_a_run_that_is_killed_from_outside_is_run_again(host):
    host.begin("import time\nsend(1)\ntime.sleep(1)\nsend(2)", seconds=60)
    wait_until(lambda: demoted(host))
    for process in psutil.Process(host.pid).children():
        process.kill()
    outcome = host.result()
    assert (outcome.messages, outcome.stopped) == ([1, 2], None)


def run_and_interrupt(sandbox, monkeypatch, signals):
    """Run a script. While any signals are left, it waits in each process until it is sent one."""
    kind = NativeChild if isinstance(sandbox._backend, NativeBackend) else WasmChild
    start = kind.start

    def start_and_interrupt(child, job_json, limits):
        code = f"import time\nprint('began')\ntime.sleep({5 if signals else 0})"
        start(child, json.dumps({"kind": "script", "code": code}).encode(), limits)
        if signals:
            wait_until(child.read)
            os.kill(child._pid if kind is NativeChild else child._process.pid, signals.pop())

    monkeypatch.setattr(kind, "start", start_and_interrupt)
    return sandbox.run({}, AUTHOR, Limits(seconds=10))


def test_a_run_whose_own_process_is_killed_is_run_again(backend, monkeypatch):
    signals = [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP]
    outcome = run_and_interrupt(backend, monkeypatch, signals)
    assert signals == []
    assert outcome.stopped is None
    assert outcome.messages[-1] == {"output": "began\n", "error": None, "value": None}


def test_a_run_that_is_killed_every_time_gets_no_outcome(backend, monkeypatch):
    monkeypatch.setattr(monitor, "MAX_TRIES", 2)
    with pytest.raises(SandboxError, match="interrupted"):
        run_and_interrupt(backend, monkeypatch, [signal.SIGKILL] * 2)


@pytest.mark.parametrize("end", ["os._exit(0)", "os._exit(9)", "ctypes.memset(-8, 0, 8)"])
def test_code_that_ends_its_own_process_has_crashed(backend, end):
    outcome = probe(backend, f"import ctypes, os; send(1); {end}")
    assert (outcome.messages, outcome.stopped) == ([1], "crash")


def test_nothing_outlives_a_killed_server(host):
    host.begin(ENDLESS, seconds=600)
    wait_until(lambda: demoted(host))
    processes = host.descendants()
    host.process.send_signal(signal.SIGKILL)
    wait_until(lambda: not living(processes))


def test_nothing_outlives_a_closed_sandbox(host):
    processes = host.descendants()
    assert processes
    host.run("import __main__; __main__.sandbox.close()", confined=False)
    wait_until(lambda: not living(processes))


@pytest.mark.parametrize("kind", KINDS)
def test_closing_the_sandbox_ends_its_runs_without_a_warning(kind, caplog):
    with ThreadPoolExecutor(1) as threads, Sandbox(kind) as sandbox:
        sandbox.wait()
        run = threads.submit(probe, sandbox, ENDLESS, seconds=600)
        wait_until(lambda: sandbox._scheduler.long_runs)
        caplog.clear()
    with pytest.raises(SandboxError, match="The server is stopping"):
        run.result()
    assert caplog.text == ""


def test_ctrl_c_at_the_server_does_not_reach_the_sandbox(host):
    groups = {os.getpgid(process.pid) for process in host.descendants()}
    assert groups
    assert os.getpgid(host.pid) not in groups


def test_a_stopped_run_does_not_go_on(host):
    host.begin(ENDLESS, seconds=0.6)
    running = wait_until(lambda: demoted(host))
    assert host.result().stopped == "time"
    wait_until(lambda: not living(running))


def test_a_sandbox_closed_while_it_prepares_refuses_runs():
    sandbox = Sandbox()
    sandbox.close()
    assert sandbox.wait().state == "unavailable"
    with pytest.raises(SandboxError, match="stopping"):
        probe(sandbox, "send(1)", AUTHOR)


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="auto, native, wasm"):
        Sandbox("none")
