import asyncio
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Event

import psutil
import pytest

from app.db.store import Records
from app.settings import Settings
from app.web import create_app
from app.web.server.threads import RequestThreads
from tests.classes.scene import SOLUTION, Instructor, Person, instructor_link
from tests.deploy.processes import is_listening, listeners, wait_until_gone
from tests.support import EIGHTY, clean_environment, eighty, free_port, wait_until


def complaint(done):
    """The one line that a failed command printed."""
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    return line


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl+C to one process.")
def test_the_address_works_once_printed_and_ctrl_c_stops_cleanly(lessons, tmp_path):
    port = free_port()
    command = [
        *EIGHTY,
        "serve",
        "--port",
        str(port),
        "--lessons",
        lessons,
        "--data",
        tmp_path / "d",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, env=clean_environment(), start_new_session=True, **pipes
    ) as server:
        try:
            assert server.stdout.readline() == f"Eighty is at http://127.0.0.1:{port}/\n"
            learner = Person(f"http://127.0.0.1:{port}")
            learner.answer("1").raise_for_status()
            children = psutil.Process(server.pid).children(recursive=True)
            os.killpg(server.pid, signal.SIGINT)  # With the learner's connection still open.
            assert (server.wait(30), server.stderr.read()) == (0, "")
        finally:
            server.kill()
    wait_until_gone(children)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signal.")
@pytest.mark.parametrize("count", [1, ""], ids=["one worker", "the default"])
def test_a_submission_in_flight_is_answered_before_the_server_stops(serve, lessons, count):
    server = serve(lessons, EIGHTY_WORKERS=count)
    wait_until(lambda: "Eighty is at" in server.log)
    learner, process = Person(server.url), psutil.Process(server.process.pid)
    workers = listeners(server)

    def seconds_of_running():
        with suppress(psutil.NoSuchProcess):
            children = process.children(recursive=True)
            return sum(child.cpu_times().user for child in children if child not in workers)

    before = wait_until(seconds_of_running)
    with ThreadPoolExecutor() as pool:
        submitting = pool.submit(learner.submit, "while True: pass", headers={"HX-Request": "true"})
        wait_until(lambda: (seconds_of_running() or 0) > before + 0.3)
        server.process.terminate()
        assert 'data-verdict="incorrect"' in submitting.result().text
    assert server.process.wait(30) == 0


def test_a_port_in_use_gets_one_sentence(serve, lessons, tmp_path):
    first = serve(lessons, EIGHTY_WORKERS="")
    second = eighty("serve", "--port", first.port, "--data", tmp_path / "other")
    assert f"Cannot listen on 127.0.0.1 port {first.port}" in complaint(second)


def test_an_unwritable_data_folder_gets_one_sentence(tmp_path):
    (tmp_path / "file").touch()
    done = eighty("serve", "--port", free_port(), "--data", tmp_path / "file" / "data")
    assert "Cannot write to the data folder" in complaint(done)


def test_the_factory_needs_nothing_but_the_environment(lessons, tmp_path, monkeypatch):
    monkeypatch.setenv("EIGHTY_LESSONS", str(lessons))
    monkeypatch.setenv("EIGHTY_DATA", str(tmp_path / "records"))
    app = create_app()
    with closing(app.extensions["services"]):
        learner = Person(app)
        assert 'data-verdict="correct"' in learner.submit(SOLUTION).text
        assert learner.answers("average") == [SOLUTION]
    assert (tmp_path / "records" / "eighty.db").is_file()


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl+C to one process.")
def test_the_port_stays_shut_until_the_database_opens_and_ctrl_c_still_works(lessons):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://eighty@127.0.0.1:{silent.getsockname()[1]}/eighty?connect_timeout=600"
        command = [*EIGHTY, "serve", "--port", str(port := free_port()), "--lessons", lessons]
        environment = clean_environment(EIGHTY_DATABASE_URL=url)
        silent.settimeout(60)
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as server:
            try:
                with silent.accept()[0]:
                    assert not is_listening(port)
                    server.send_signal(signal.SIGINT)
                    assert (server.wait(60), server.stderr.read()) == (0, b"")
            finally:
                server.kill()


def test_a_missing_lessons_folder_gets_one_sentence(tmp_path):
    done = eighty("serve", "--lessons", tmp_path / "none", "--data", tmp_path)
    assert "no folder of lessons" in complaint(done)


def test_a_missing_database_gets_one_sentence_without_its_password(postgres):
    url = postgres.url("absent").replace("eighty@", "eighty:hunter2@")
    line = complaint(eighty("serve", "--port", free_port(), EIGHTY_DATABASE_URL=url))
    assert ('"absent" does not exist' in line, "hunter2" in line) == (True, False)


def test_progress_and_sign_ins_outlive_a_restart_on_another_port(serve, lessons, database_url):
    first = serve(lessons, EIGHTY_DATABASE_URL=database_url)
    teacher = Instructor(first.url, instructor_link(first, EIGHTY_DATABASE_URL=database_url))
    ada, anonymous = teacher.learner("Ada"), Person(first.url)
    ada.answer("0.5")
    anonymous.visit("questions")
    first.stop()
    ada.base_url = anonymous.base_url = teacher.base_url = serve(
        lessons, EIGHTY_DATABASE_URL=database_url
    ).url
    assert (ada.answers(), teacher.scores()["Ada"]) == (["0.5"], 1)
    assert anonymous.get("/lessons/demo/").url.path.endswith("/questions")


def test_instructors_can_all_be_signed_out_from_the_server(serve, lessons):
    server = serve(lessons)
    teacher = Instructor(server.url, instructor_link(server))
    link = eighty("instructor", "--revoke", "--data", server.data).stdout
    assert teacher.get("/teach/").status_code == 403
    assert teacher.join(link).url.path == "/teach/"


def test_a_double_click_makes_one_attempt(serve, lessons):
    learner = Person(serve(lessons).url)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: learner.answer("1", token="click"), range(4)))
    assert ({reply.status_code for reply in replies}, learner.answers()) == ({200}, ["1"])


def test_a_backup_of_a_busy_server_restores(serve, lessons, tmp_path):
    server = serve(lessons, EIGHTY_RATE_LIMIT=0)
    teacher = Instructor(server.url, instructor_link(server))
    ada, saved, done = teacher.learner("Ada"), [], Event()

    def keep_answering():
        while not done.is_set():
            ada.answer(str(len(saved))).raise_for_status()
            saved.append(str(len(saved)))

    with ThreadPoolExecutor() as pool:
        working = pool.submit(keep_answering)
        before = wait_until(lambda: len(saved))
        (tmp_path / "restored").mkdir()
        backup = eighty("backup", tmp_path / "restored" / "eighty.db", "--data", server.data)
        done.set()
        working.result()
    assert backup.returncode == 0, backup.stderr
    assert os.name != "posix" or (tmp_path / "restored" / "eighty.db").stat().st_mode & 0o077 == 0
    ada.base_url = teacher.base_url = serve(lessons, data=tmp_path / "restored").url
    restored = ada.answers()
    assert (len(restored) >= before, restored) == (True, saved[: len(restored)])
    assert list(teacher.scores()) == ["Ada", "Bob", "Cy"]


def test_a_backup_overwrites_nothing_and_invents_nothing(tmp_path):
    assert "no records" in complaint(eighty("backup", tmp_path / "new", "--data", tmp_path))
    Records(Settings(data=tmp_path)).close()
    assert "already exists" in complaint(
        eighty("backup", tmp_path / "eighty.db", "--data", tmp_path)
    )
    assert "Cannot back up" in complaint(
        eighty("backup", tmp_path / "no" / "b", "--data", tmp_path)
    )
    elsewhere = eighty("backup", tmp_path / "new", EIGHTY_DATABASE_URL="postgresql:///x")
    assert "pg_dump" in complaint(elsewhere)


def test_a_request_that_waits_does_not_hold_up_the_next():
    released = Event()

    async def two_requests():
        with closing(RequestThreads(2)) as threads:
            return await asyncio.gather(threads.run(released.wait, 30), threads.run(released.set))

    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running in this thread.
        assert pool.submit(asyncio.run, two_requests()).result() == [True, None]
