"""Real failures: a killed server, a disk that takes no more, and a database that goes away."""

import itertools
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import psutil
import pytest

from tests.classes.scene import SOLUTION, Instructor, Person, instructor_link, text_of
from tests.deploy.processes import wait_until_gone
from tests.support import running_server, wait_until

KILLS = 50
WITH_SCRIPT = {"HX-Request": "true"}


def test_fifty_kills_under_load_lose_and_double_no_attempt(serve, lessons):
    first = serve(lessons)
    learners = [Person(first.url) for _ in range(4)]
    first.stop()
    acknowledged, cut_short, done = [[] for _ in learners], [], Event()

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
                if done.is_set() and server.process.poll() is not None:
                    return
            assert "data-verdict" in reply.raise_for_status().text
            acknowledged[place].append(text)
            if done.is_set():
                return

    chance, options = random.Random(0), {"port": first.port, "EIGHTY_RATE_LIMIT": 0}
    with ThreadPoolExecutor(len(learners)) as pool:
        working = [pool.submit(keep_answering, place) for place in range(len(learners))]
        try:
            for _ in range(KILLS):
                before = sum(map(len, acknowledged))
                with running_server(lessons, first.data, **options) as server:
                    children = psutil.Process(server.process.pid).children(recursive=True)
                    wait_until(lambda before=before: sum(map(len, acknowledged)) > before + 8)
                    time.sleep(chance.uniform(0, 0.03))
                    server.process.kill()
                wait_until_gone(children)
            server = serve(lessons, **options)
        finally:
            done.set()
        for each in working:
            each.result()
    assert len(cut_short) >= KILLS
    assert learners[0].answers("average") == acknowledged[0] != []
    assert [learner.answers() for learner in learners[1:]] == acknowledged[1:]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another's file sizes.")
def test_a_full_disk_is_named_keeps_what_was_typed_and_heals(serve, lessons):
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
def test_an_outage_is_named_keeps_what_was_typed_and_heals(serve, lessons, postgres, roster_only):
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
