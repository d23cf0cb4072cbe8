"""Several processes on one port, and the supervisor that looks after them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from app.settings import Settings
from app.web.server.supervisor import worker_count
from tests.classes.scene import Person
from tests.deploy.processes import listeners, wait_until_gone
from tests.support import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has workers.")

# The server, on two cores of a machine whose native sandbox fails and whose wasm one is on its way.
WITHOUT_NATIVE_SANDBOX = """
import os, threading
from app.cli import main
from app.sandbox.native import pool as native
from app.sandbox.wasm import pool as wasm
os.sched_getaffinity = lambda _: {0, 1}
native.NativeBackend = lambda: 1 / 0
wasm.WasmBackend = lambda _: threading.Event().wait()
main()
"""


@pytest.fixture
def server(serve, lessons):
    server = serve(lessons, EIGHTY_WORKERS=2)
    wait_until(lambda: "Eighty is at" in server.log)
    assert len(listeners(server)) == 2
    return server


@pytest.fixture
def learner(server):
    """Each request has a new connection, and so may reach either worker."""
    return Person(server.url, headers={"Connection": "close"})


@pytest.mark.parametrize(
    ("cores", "chosen", "count"),
    [
        (1, {}, 1),
        (2, {}, 2),
        (64, {}, 2),
        (2, {"sandbox": "wasm"}, 1),
        (2, {"workers": 1}, 1),
        (1, {"workers": 3, "sandbox": "wasm"}, 3),
    ],
)
def test_the_number_of_workers_suits_the_machine_unless_set(monkeypatch, cores, chosen, count):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    assert worker_count(Settings(**chosen)) == count


def test_the_default_is_one_worker_when_the_sandbox_falls_back_to_wasm(serve, lessons, tmp_path):
    options = ["--port", "{port}", "--lessons", lessons, "--data", tmp_path / "data"]
    command = [sys.executable, "-c", WITHOUT_NATIVE_SANDBOX, "serve", *options]
    server = serve(command=command, EIGHTY_WORKERS="")
    wait_until(lambda: "Eighty is at" in server.log)
    wait_until(lambda: len(psutil.Process(server.process.pid).children()) == 1)
    assert Person(server.url).get("/healthz").json()["backend"] == "wasm"
    assert (len(listeners(server)), "ERROR" in server.log) == (1, False)


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_workers_share_the_records_and_end_with_the_server(server, learner, ending):
    given = list(map(str, range(30)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: learner.answer(text, token="t").raise_for_status(), given * 2))
    assert sorted(learner.answers(), key=int) == given
    children = psutil.Process(server.process.pid).children(recursive=True)
    getattr(server.process, ending)()
    wait_until_gone(children)
    assert (server.log.count("Eighty is at"), "Traceback" in server.log) == (1, False)


def test_a_worker_that_dies_is_replaced_with_its_sandbox(server, learner):
    learner.answer("1")
    dead, survivor = listeners(server)
    sandbox = dead.children(recursive=True)
    dead.kill()
    wait_until_gone([dead, *sandbox])
    learner.answer("2").raise_for_status()
    wait_until(lambda: len(listeners(server)) == 2)
    assert (survivor in listeners(server), learner.answers()) == (True, ["1", "2"])
    assert server.log.count("A worker ended with exit code -9") == 1


def test_a_replacement_that_cannot_start_is_tried_again(server, learner, lessons):
    moved = lessons.rename(lessons.with_name("moved"))
    listeners(server)[0].kill()
    wait_until(lambda: "could not start, and will be tried again: There is no folder" in server.log)
    learner.get("/healthz").raise_for_status()
    moved.rename(lessons)
    wait_until(lambda: len(listeners(server)) == 2)
