"""Real failures: a killed server, a disk that takes no more, and a database that goes away."""

import itertools
import multiprocessing
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import psutil
import pytest

from app.settings import Settings
from app.web.server import serve as run_server
from tests.classes.scene import SOLUTION, Instructor, Person, instructor_link, text_of
from tests.deploy.processes import wait_until_gone
from tests.support import wait_until

KILLS = 50
WITH_SCRIPT = {"HX-Request": "true"}


def process_starter():
    """Where it can, this forks servers from a process that has done their imports once."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["app.web.server", "pytest", __name__])
    return context


def test_fifty_kills_under_load_lose_and_double_no_attempt(serve, lessons):
    first = serve(lessons)
    learners = [Person(first.url) for _ in range(4)]
    first.stop()
    acknowledged, cut_short, done, failed = [[] for _ in learners], [], Event(), Event()

    def keep_answering(place):
        """Sends each answer until it is acknowledged, as a learner would press the button again."""
        learner = learners[place]
        for number in itertools.count():
            text = f"{SOLUTION}# {number}" if place == 0 else str(number)
            while True:
                try:
                    send = learner.submit if place == 0 else learner.answer
                    reply = send(text, token=str(number), headers=WITH_SCRIPT)
                    break
                except httpx.ConnectError:
                    time.sleep(0.05)
                except httpx.TransportError:
                    cut_short.append(text)
                if failed.is_set():
                    return
            assert "data-verdict" in reply.raise_for_status().text
            acknowledged[place].append(text)
            if done.is_set() or failed.is_set():
                return

    def kill_a_busy_server():
        before = sum(map(len, acknowledged))
        (server := starter.Process(target=run_server, args=[settings])).start()
        try:
            wait_until(lambda: sum(map(len, acknowledged)) > before + 8)
            children = psutil.Process(server.pid).children(recursive=True)
            time.sleep(chance.uniform(0, 0.03))
        finally:
            server.kill()
            server.join()
        wait_until_gone(children)

    chance, starter = random.Random(0), process_starter()
    settings = Settings(lessons=lessons, data=first.data, port=first.port, rate_limit=0, workers=1)
    with ThreadPoolExecutor(len(learners)) as pool:
        working = [pool.submit(keep_answering, place) for place in range(len(learners))]
        try:
            for _ in range(KILLS):
                kill_a_busy_server()
            serve(lessons, port=first.port, EIGHTY_RATE_LIMIT=0)
        except BaseException:
            failed.set()
            raise
        done.set()
        for each in working:
            each.result()
    assert len(cut_short) >= KILLS
    assert learners[0].answers("average") == acknowledged[0] != []
    assert [learner.answers() for learner in learners[1:]] == acknowledged[1:]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another's file sizes.")
def test_a_full_disk_is_named_keeps_what_was_typed_and_recovers(serve, lessons):
    server = serve(lessons)
    learner, process = Person(server.url), psutil.Process(server.process.pid)
    learner.answer("1")
    # The system now refuses to let the log grow, as it does when no block is free.
    full = (server.data / "eighty.db-wal").stat().st_size
    process.rlimit(psutil.RLIMIT_FSIZE, (full, psutil.RLIM_INFINITY))

    health = learner.get("/healthz")
    assert (health.status_code, "disk is full" in health.json()["error"]) == (503, True)
    refused = learner.answer("0.125")
    assert (refused.status_code, "disk is full" in text_of(refused)) == (503, True)
    assert ('value="0.125"' in refused.text, "data-verdict" in refused.text) == (True, False)
    assert "disk is full" in learner.answer("0.125", headers=WITH_SCRIPT).text
    assert learner.answers() == ["1"]

    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    learner.answer("0.125").raise_for_status()
    assert learner.answers() == ["1", "0.125"]
    learner.get("/healthz").raise_for_status()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete an open file.")
def test_a_deleted_data_folder_is_named_and_no_verdict_is_given(serve, lessons):
    server = serve(lessons)
    learner = Person(server.url)
    shutil.rmtree(server.data)
    refused, health = learner.answer("0.125"), learner.get("/healthz")
    assert (refused.status_code, health.status_code) == (503, 503)
    assert ('value="0.125"' in refused.text, "data-verdict" in refused.text) == (True, False)
    assert "deleted or moved" in health.json()["error"]
    assert ("eighty.db" in server.log, server.data.exists()) == (True, False)


@pytest.mark.parametrize("roster_only", [False, True])
def test_an_outage_is_named_keeps_what_was_typed_and_recovers(
    serve, lessons, postgres, roster_only
):
    env = {"EIGHTY_DATABASE_URL": postgres.new_database(), "EIGHTY_ROSTER_ONLY": roster_only}
    server = serve(lessons, **env)
    teacher = Instructor(server.url, instructor_link(server, **env))
    ada, code = teacher.learner("Ada"), f"{SOLUTION}# my only copy"
    forger = Person(server.url, headers={"Cookie": f"eighty={'a' * 32}.{'b' * 27}"})
    postgres.stop()
    try:
        refused = ada.submit(code)
        assert (refused.status_code, "cannot reach its records" in refused.text) == (503, True)
        assert ("# my only copy" in refused.text, "data-verdict" in refused.text) == (True, False)
        assert "Add them up" in ada.get("/lessons/demo/intro").text
        assert ("Add them up" in forger.get("/lessons/demo/intro").text) != roster_only
        assert [teacher.get(path).status_code for path in ("/healthz", "/teach/")] == [503, 503]
    finally:
        postgres.start()
    ada.submit(code).raise_for_status()
    assert (ada.answers("average"), teacher.scores()["Ada"]) == ([code], 1)


def test_a_database_restart_between_requests_goes_unnoticed(serve, lessons, postgres):
    learner = Person(serve(lessons, EIGHTY_DATABASE_URL=postgres.new_database()).url)
    learner.answer("1")
    postgres.stop()
    postgres.start()
    learner.answer("2").raise_for_status()
    assert learner.answers() == ["1", "2"]
