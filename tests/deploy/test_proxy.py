"""The manual's set-up: two servers on PostgreSQL, behind nginx with TLS, under a sub-path."""

import itertools
import re
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.classes.scene import Instructor, instructor_link
from tests.db.databases import find_program
from tests.deploy.processes import is_listening
from tests.support import PROJECT, free_port, running_server, wait_until

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@dataclass
class Campus:
    url: str
    servers: list
    teacher: Instructor
    folder: Path


def configuration(folder, port, servers):
    """The manual's own text, with this test's ports and certificate."""
    [site] = re.findall(
        r"```nginx\n(.*?)```", (PROJECT / "docs/deploying.md").read_text("utf-8"), re.S
    )
    for theirs, ours in {
        ":8001": f":{servers[0].port}",
        ":8002": f":{servers[1].port}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/eighty": str(folder),
    }.items():
        assert theirs in site
        site = site.replace(theirs, ours)
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in TEMPORARY)
    log = 'log_format all "$upstream_addr $request $http_referer";'
    log += f"access_log {folder}/access.log all;"
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    return f"{main} http {{ {paths} {log} {site} }}"


@pytest.fixture
def campus(lessons, postgres, tmp_path):
    nginx, port = find_program("nginx", "/usr/sbin"), free_port()
    url = f"https://127.0.0.1:{port}/stats101"
    env = {
        "EIGHTY_DATABASE_URL": postgres.new_database(),
        "EIGHTY_URL": url,
        "EIGHTY_RATE_LIMIT": 0,
    }
    certify = (
        "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=test"
    )
    certify += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([find_program("openssl"), *certify.split()], cwd=tmp_path, check=True)
    with ExitStack() as stack:
        with ThreadPoolExecutor() as pool:  # Both start at once, on an empty database.
            servers = list(
                pool.map(stack.enter_context, [running_server(lessons, **env) for _ in "ab"])
            )
        (tmp_path / "nginx.conf").write_text(configuration(tmp_path, port, servers))
        proxy = subprocess.Popen(
            [nginx, "-c", tmp_path / "nginx.conf", "-e", tmp_path / "error.log"]
        )
        stack.enter_context(proxy)
        stack.callback(proxy.terminate)
        wait_until(lambda: is_listening(port))
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        teacher = Instructor(url, instructor_link(servers[0], **env), verify=trust)
        yield Campus(url, servers, teacher, tmp_path)


def test_a_learner_finishes_a_lesson_though_one_server_is_killed(campus, new_page):
    page, strays = new_page(ignore_https_errors=True), []
    page.on(
        "response",
        lambda r: (r.status >= 400 or not r.url.startswith(campus.url)) and strays.append(r.url),
    )
    page.goto(link := campus.teacher.links["Ada"])
    expect(page.get_by_role("heading", name="Sign in as Ada")).to_be_visible()
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Means and ends").click()
    page.get_by_role("button", name="Next").click()
    page.get_by_label("The mean", exact=True).check()
    page.locator("#pick").get_by_role("button", name="Check answer").click()
    expect(page.locator("#pick [data-verdict=correct]")).to_be_visible()
    served = (campus.folder / "access.log").read_text()
    assert all(f"127.0.0.1:{server.port} " in served for server in campus.servers)

    campus.servers[0].process.kill()
    page.locator("#half").get_by_role("textbox").fill("0.5")
    page.locator("#half").get_by_role("button", name="Check answer").click()
    expect(page.locator("#half [data-verdict=correct]")).to_be_visible()
    page.reload()
    expect(page.locator("[data-verdict=correct]")).to_have_count(2)

    assert (strays, campus.teacher.scores()["Ada"]) == ([], 2)
    cookies = page.context.cookies()
    assert {(cookie["path"], cookie["secure"]) for cookie in cookies} == {("/stats101/", True)}
    logs = [path.read_text() for path in campus.folder.glob("*.log")] + [
        s.log for s in campus.servers
    ]
    assert not any(link.partition("#")[2] in log for log in logs)


def test_answers_in_flight_when_a_server_dies_are_stored_once(campus):
    learners, done = [campus.teacher.learner(name) for name in campus.teacher.links], Event()
    given = {learner: [] for learner in learners}

    def keep_answering(learner):
        for number in map(str, itertools.takewhile(lambda _: not done.is_set(), itertools.count())):
            learner.answer(number, token=number).raise_for_status()
            given[learner].append(number)

    with ThreadPoolExecutor() as pool:
        working = pool.map(keep_answering, learners)
        try:
            wait_until(lambda: min(map(len, given.values())) > 10)
            campus.servers[1].process.kill()
            count = max(map(len, given.values()))
            wait_until(lambda: min(map(len, given.values())) > count + 10)
        finally:
            done.set()
        list(working)
    assert {learner: learner.answers() for learner in learners} == given
