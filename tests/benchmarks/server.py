"""The server and the command, without a browser. Needs `wrk`."""

import re
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode

import httpx
import numpy as np
import psutil

from tests.benchmarks.contenders import bare_flask, long_lesson, shiny
from tests.benchmarks.harness import Row, median_ms
from tests.browser.helpers import LESSON, SECTIONS, SOLUTIONS
from tests.support import eighty, running_server

ROUNDS = 5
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
    with httpx.Client(base_url=server.url + LESSON, headers=HTMX) as client:
        client.get("history")
        posts = [(name, {}) for name in SECTIONS] + [
            ("four-sensors?block=four-sensors-worked", {"step": "3"}),
            (
                "workshop?block=report",
                {"in-p": "0.2, 0.7, 0.9", "in-y": "0, 1, 1", "stamp": "tab.0"},
            ),
            ("questions?block=five-sensors", {"answer": "0.3"}),
            ("questions?block=five-sensors", {"answer": "0.33"}),
            ("challenge-report?block=challenge-report", {"code": SOLUTIONS["challenge-report"]}),
        ]
        for path, data in posts:
            client.post(path, data=data).raise_for_status()
        return cookie_of(client)


def section_rates(usual, long):
    paths = [LESSON + name for name in SECTIONS]
    with ExitStack() as stack:
        runs = {}
        for threads in (1, 4):
            peer = stack.enter_context(bare_flask(threads))
            client = stack.enter_context(httpx.Client())
            client.get(f"{peer.url}/saved/2")
            runs[threads] = (peer, ["/saved/2"], cookie_of(client))
        for name, server in (("usual", usual), ("long", long)):
            headers = learner_with_progress(server)
            runs[name, "htmx"] = (server, paths, headers | HTMX)
            runs[name, "page"] = (server, paths, headers)
        turns = [{name: rate(*run) for name, run in runs.items()} for _ in range(3)]
    rates = {name: statistics.median(turn[name] for turn in turns) for name in runs}
    floor = max(rates[1], rates[4])
    for form, what in (("htmx", "Sections as htmx asks"), ("page", "Sections as whole pages")):
        beside = (
            f"ten times as long {rates['long', form]:,.0f}; "
            f"bare Flask {rates[1]:,.0f} on one thread, {rates[4]:,.0f} on four"
        )
        ours = rates["usual", form]
        yield Row(what, ours, "a second", beside, "half of bare Flask", 2 * ours >= floor)


def pipeline_times(server):
    """The processor time of all the server's threads, for new values with their draft saved."""
    headers = learner_with_progress(server) | HTMX
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection, rng = HTTPConnection("127.0.0.1", server.port), np.random.default_rng(1)
    process = psutil.Process(server.process.pid)
    for size, rounds, limit in ((10, 2000, 2), (10_000, 50, 50)):
        times, before = [], sum(process.cpu_times()[:2])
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
            assert "Draft-Conflict" not in response.headers
        ms = (sum(process.cpu_times()[:2]) - before) * 1000 / rounds
        beside = f"the whole request, as its client times it, {statistics.median(times):.3g}"
        yield Row(
            f"Pipeline on the server, {size:,} values", ms, "ms", beside, f"{limit} ms", ms < limit
        )


def start_times(lessons):
    """To `/`, as the peers are timed, and to a section. A first start has nothing kept."""

    @contextmanager
    def first_start(lessons):
        with (
            tempfile.TemporaryDirectory() as cache,
            running_server(lessons, path="/", XDG_CACHE_HOME=cache) as server,
        ):
            yield server

    with tempfile.TemporaryDirectory() as data:
        starts = {"Shiny": shiny, "Flask": bare_flask}
        for size, folder in (("usual", None), ("long", lessons)):
            starts[size, "/"] = partial(running_server, folder, data, path="/")
            starts[size, "section"] = partial(running_server, folder, data, path=f"{LESSON}history")
            starts[size, "first"] = partial(first_start, folder)
        times = {name: [] for name in starts}
        for _ in range(2 * ROUNDS + 1):
            for name, start in starts.items():
                with start() as server:
                    times[name].append(server.start_seconds * 1000)
    ms = {name: statistics.median(taken) for name, taken in times.items()}
    beside = (
        f"ten times as long {ms['long', '/']:,.0f}; "
        f"Shiny {ms['Shiny']:,.0f}; bare Flask {ms['Flask']:,.0f}"
    )
    ours = ms["usual", "/"]
    yield Row("Start to first response", ours, "ms", beside, "under Shiny", ours < ms["Shiny"])
    for kind, what in (("section", "Start to first section"), ("first", "The very first start")):
        yield Row(what, ms["usual", kind], "ms", f"ten times as long {ms['long', kind]:,.0f}")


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
        return [*rows, *start_times(lessons), *command_times(lessons)]
