"""The server and the command, without a browser. Needs `wrk`."""

import re
import statistics
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from urllib.parse import urlencode

import httpx
import numpy as np

from app.files import LESSONS
from app.loader.load import load_lesson
from tests.benchmarks.contenders import long_lesson
from tests.benchmarks.harness import Row, median_ms
from tests.support import eighty, running_server

ROUNDS = 5
LESSON = "/lessons/calibration/"
HTMX = {"HX-Request": "true"}
# Asks for each of the paths given after `--` in turn.
IN_TURN = """
function init(paths) requests, at = {}, 0
  for i, path in ipairs(paths) do requests[i] = wrk.format("GET", path) end end
function request() at = at % #requests + 1 return requests[at] end
"""


def rate(server, paths, headers):
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(IN_TURN, file=script, flush=True)
        options = [f"-H{name}: {value}" for name, value in headers.items()]
        command = [
            "wrk",
            "-t1",
            "-c32",
            "-d3s",
            "-s",
            script.name,
            *options,
            server.url,
            "--",
            *paths,
        ]
        report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])


def cookie_of(client):
    return {"Cookie": "; ".join(map("=".join, client.cookies.items())), "Accept-Encoding": "gzip"}


def learner_with_progress(server):
    """Has seen every section, typed in the workshop, answered twice and passed a challenge."""
    lesson = load_lesson(LESSONS / "calibration")
    code = str(lesson.graded["challenge-report"].solution)
    with httpx.Client(base_url=server.url + LESSON, headers=HTMX) as client:
        client.get("history")
        posts = [(name, {}) for name in lesson.positions] + [
            ("four-sensors?block=four-sensors-worked", {"step": "3"}),
            ("workshop?block=report", {"in-p": "0.2, 0.7", "in-y": "0, 1", "stamp": "tab.0"}),
            ("questions?block=five-sensors", {"action": "check", "answer": "0.3"}),
            ("questions?block=five-sensors", {"action": "check", "answer": "0.33"}),
            ("challenge-report?block=challenge-report", {"action": "submit", "code": code}),
        ]
        for path, data in posts:
            client.post(path, data=data).raise_for_status()
        return cookie_of(client)


def section_rates(usual, long):
    paths = [LESSON + name for name in load_lesson(LESSONS / "calibration").positions]
    runs = {}
    for name, server in (("usual", usual), ("long", long)):
        headers = learner_with_progress(server)
        runs[name, "htmx"] = (server, paths, headers | HTMX)
        runs[name, "page"] = (server, paths, headers)
    turns = [{name: rate(*run) for name, run in runs.items()} for _ in range(3)]
    rates = {name: statistics.median(turn[name] for turn in turns) for name in runs}
    for form, what in (("htmx", "Sections as htmx asks"), ("page", "Sections as whole pages")):
        beside = f"ten times as long {rates['long', form]:,.0f}"
        yield Row(what, rates["usual", form], "a second", beside)


def pipeline_times(server):
    """Whole requests, for new values with their draft saved."""
    headers = learner_with_progress(server) | HTMX
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection, rng = HTTPConnection("127.0.0.1", server.port), np.random.default_rng(1)
    for size, rounds in ((10, 500), (10_000, 50)):
        times = []
        for turn in range(rounds):
            lists = {"in-p": rng.random(size).round(3), "in-y": rng.integers(0, 2, size)}
            typed = {name: ", ".join(map(str, values)) for name, values in lists.items()}
            body = urlencode(typed | {"base": "", "stamp": f"tab.{size + turn}"}).encode()
            began = time.perf_counter()
            connection.request("POST", f"{LESSON}workshop?block=report", body, headers)
            response = connection.getresponse()
            response.read()
            times.append((time.perf_counter() - began) * 1000)
            assert response.status == 200
            assert "Draft-Unsaved" not in response.headers
        yield Row(f"A pipeline of {size:,} values", statistics.median(times), "ms")


def command_times(lessons):
    def command(*arguments):
        return lambda: eighty(*arguments).check_returncode()

    commands = {
        "help": command("--help"),
        "all": command("check"),
        "one": command("check", "calibration"),
        "long": command("check", lessons),
    }
    ms = median_ms(commands, ROUNDS)
    yield Row("`eighty --help`", ms["help"], "ms", "", "150 ms", ms["help"] < 150)
    yield Row("`eighty check`, all shipped lessons", ms["all"], "ms", "", "2 s", ms["all"] < 2000)
    beside, linear = f"the usual size {ms['one']:,.0f}", ms["long"] < 10 * ms["one"]
    yield Row("`eighty check`, ten times as long", ms["long"], "ms", beside, "linear", linear)


def run():
    with long_lesson() as lessons:
        with (
            running_server(EIGHTY_RATE_LIMIT=0) as usual,
            running_server(lessons, EIGHTY_RATE_LIMIT=0) as long,
        ):
            rows = [*section_rates(usual, long), *pipeline_times(usual)]
        return [*rows, *command_times(lessons)]
