"""A class of signed-in learners, each acting every two seconds, on loopback for a minute.

Each action makes the requests that the page makes. Its time runs from when it was due, so a server
that falls behind cannot hide it by slowing its clients down.
"""

import asyncio
import gzip
import random
import re
import secrets
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from urllib.parse import urlencode

import psutil

from app.classes.roster import Details
from app.db.store import Records
from app.files import LESSONS
from app.loader.load import load_lesson
from app.settings import Settings
from tests.benchmarks.harness import Row, percentile
from tests.deploy.processes import listeners
from tests.support import running_server, wait_until

CLASS_SIZES = 500, 1000
PAUSE, SECONDS, PATIENCE = 2, 60, 20
MIX = {"section": 7, "reveal": 3, "pipeline": 4, "draft": 2, "answer": 3, "submission": 1}
HOME = "/lessons/calibration/"
BROWSER_HEADERS = {
    "Accept": "text/html",
    "Accept-Encoding": "gzip, deflate, br, zstd",
    "Accept-Language": "en-GB,en;q=0.9",
    "Connection": "keep-alive",
    "Content-Type": "application/x-www-form-urlencoded",
    "Sec-Fetch-Dest": "empty",
    "Sec-Fetch-Mode": "cors",
    "Sec-Fetch-Site": "same-origin",
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/140.0 Safari/537.36",
}


class WrongReplyError(Exception):
    pass


class Connection:
    """A minimal HTTP client. It shares the server's cores, and aiohttp's would use half of one."""

    def __init__(self, port):
        self.port, self.streams = port, None
        site = f"http://127.0.0.1:{port}"
        self.headers = {"Host": f"127.0.0.1:{port}", "Origin": site, "Referer": site + HOME}
        self.headers |= BROWSER_HEADERS

    async def request(self, path, expect="", **fields):
        if not self.streams or self.streams[0].at_eof():
            self.streams = await asyncio.open_connection("127.0.0.1", self.port)
        (reader, writer), form = self.streams, urlencode(fields)
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        start = f"{'POST' if fields else 'GET'} {path} HTTP/1.1\r\nContent-Length: {len(form)}"
        writer.write(f"{start}\r\n{headers}\r\n{form}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        length = re.search(r"content-length: (\d+)", head, re.I)
        body = await reader.readexactly(int(length[1]) if length else 0)
        text = (
            gzip.decompress(body) if "content-encoding: gzip" in head.lower() else body
        ).decode()
        if cookie := re.search(r"set-cookie: ([^;]+)", head, re.I):
            self.headers["Cookie"] = cookie[1]
        if head[9] not in "23" or expect not in text:
            raise WrongReplyError(f"{head[9:12]} from {path}: {text[:80]}")
        return text


class Learner(Connection):
    def __init__(self, port, lesson, seed):
        super().__init__(port)
        self.lesson, self.random = lesson, random.Random(seed)
        self.place = self.random.randrange(len(lesson.sections))
        self.writes = self.attempts = 0
        self.ahead = ""  # The state of the next section, as it was fetched.
        self.owner = ""  # The name that the learner's pages carry.

    async def sign_in(self, link, name):
        await self.request("/join/")
        await self.request("/join/", link=link, keep="on")
        page = await self.request(HOME + self.lesson.sections[self.place].id, name)
        self.owner = re.search(r'name="_owner" value="(\w+)"', page)[1]
        self.headers |= {"HX-Request": "true", "HX-Request-Type": "partial", "HX-Source": "form"}
        self.headers |= {"HX-Current-URL": self.headers["Referer"], "HX-Target": "div"}

    async def act(self, block, expect="", **fields):
        self.writes += 1
        path = f"{HOME}{self.lesson.section_of(block.id).id}?block={block.id}"
        marks = {"stamp": f"tab.{self.writes}", "base": "", "token": secrets.token_hex(6)}
        await self.request(path, expect, **fields, **marks, _owner=self.owner)
        # The last section holds the summary, so a verdict next to it has it fetched ahead again.
        *_, before_last, last = self.lesson.sections
        if block.id in before_last.graded and "quiet" not in fields:
            await self.request(HOME + last.id, "_section")

    def any(self, kind):
        return self.random.choice([b for b in self.lesson.interactive.values() if b.type == kind])

    async def section(self):
        """Mark the place, and fetch the next section and any previous one that can change."""
        sections = self.lesson.sections
        self.place = (self.place + 1) % len(sections)
        here, after, before = (sections[(self.place + by) % len(sections)] for by in (0, 1, -1))
        await self.request(HOME + here.id, "_outline", shown=self.ahead, _owner=self.owner)
        self.ahead = re.search(r'data-state="(\w+)"', await self.request(HOME + after.id))[1]
        if before.interactive:
            await self.request(HOME + before.id, "_section")

    async def reveal(self):
        await self.act(self.any("reveal"), step=str(self.random.randint(1, 3)), quiet="1")

    async def pipeline(self):
        block, size = self.any("pipeline"), self.random.randint(4, 10)
        p = [round(self.random.random(), 2) for _ in range(size)]
        y = [self.random.randint(0, 1) for _ in range(size)]
        typed = {one.field: str(values) for one, values in zip(block.inputs, (p, y), strict=True)}
        await self.act(block, "<output", action="compute", **typed)

    async def draft(self):
        block = self.any("challenge")
        await self.act(block, action="draft", quiet="1", code=self.unique(block.first_code))

    async def answer(self):
        block = self.any(self.random.choice(["number", "choice"]))
        if block.type == "number":
            answer = str(self.random.randrange(100) / 100)
        else:
            answer = self.random.choice(block.options).token
        await self.act(block, 'correct"', action="check", answer=answer)
        self.attempts += 1

    async def submission(self):
        block, right = self.any("challenge"), self.random.random() < 0.5
        code = self.unique(str(block.solution if right else block.first_code))
        verdict = f'data-verdict="{"correct" if right else "incorrect"}"'
        await self.act(block, verdict, action="submit", code=code)
        self.attempts += 1

    def unique(self, code):
        return f"{code}\n# {self.random.random()}\n"

    async def work(self, start, times, errors):
        start += self.random.uniform(0, PAUSE)
        for turn in range(SECONDS // PAUSE):
            due = start + turn * PAUSE
            await asyncio.sleep(due - time.monotonic())
            if time.monotonic() > due + PATIENCE:
                errors[f"The server fell {PATIENCE} s behind"] += 1
                return
            [kind] = self.random.choices(list(MIX), list(MIX.values()))
            try:
                await getattr(self, kind)()
            except (WrongReplyError, OSError, EOFError) as error:
                errors[repr(error)] += 1
            times[kind].append((time.monotonic() - due) * 1000)


def megabytes(process):
    """The memory of all the server's processes. Shared pages count once, if the system tells."""
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            memory = member.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


async def hold_class(server, links):
    await asyncio.to_thread(wait_until, lambda: "Eighty is at" in server.log)  # Every worker is up.
    lesson, learners = load_lesson(LESSONS / "calibration"), []
    for seed, link in enumerate(links):
        learners.append(learner := Learner(server.port, lesson, seed))
        await learner.sign_in(link, f"Learner {seed:04}")

    for learner, kind in zip(learners, list(MIX) * 100, strict=False):  # Compile the templates.
        await getattr(learner, kind)()

    times, errors, peak = defaultdict(list), Counter(), 0
    start, process = time.monotonic() + 0.5, psutil.Process(server.process.pid)
    working = asyncio.gather(*(learner.work(start, times, errors) for learner in learners))
    while not (await asyncio.wait([working], timeout=2))[0]:
        peak = max(peak, await asyncio.to_thread(megabytes, process))
    await working
    for learner in learners:
        learner.streams[1].close()
    return times, errors, peak, sum(learner.attempts for learner in learners)


def run():
    return [row for size in CLASS_SIZES for row in measure(size)]


def measure(size):
    # A thousand connections pass the usual limit on open files.
    with suppress(ImportError):
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096 if hard < 0 else min(4096, hard), hard))

    with running_server() as server, closing(Records(Settings(data=server.data))) as records:
        class_id = records.classes.create("Load")
        records.classes.enrol(class_id, {n: Details(f"Learner {n:04}") for n in range(size)})
        links = records.access.class_links([p.id for p in records.classes.people(class_id)])
        times, errors, peak, acknowledged = asyncio.run(
            asyncio.wait_for(hold_class(server, links), SECONDS + 180)
        )
        workers = len(listeners(server))
        standings = records.reports.standings(class_id, "calibration").values()
        stored = sum(sum(each.attempts.values()) for each in standings)

    every = [taken for kind in times.values() for taken in kind]
    p99, failed = percentile(every, 0.99), errors.total()
    cause = errors.most_common(1)[0][0] if errors else ""
    return [
        Row(
            f"{size:,} learners for {SECONDS} s, on the default of {workers} workers",
            len(every) / SECONDS,
            "actions/s",
        ),
        Row("Errors", failed, "", cause, "none", not failed),
        Row(
            "Attempts lost or doubled",
            abs(stored - acknowledged),
            "",
            "",
            "none",
            stored == acknowledged,
        ),
        Row("An action, median", percentile(every, 0.5), "ms"),
        Row("An action, 99th percentile", p99, "ms", "", "under 100 ms", p99 < 100),
        *(Row(f"... {kind}", percentile(times[kind], 0.99), "ms") for kind in MIX),
        Row("Memory at its peak, all processes", peak, "MB", "", "under 400 MB", peak < 400),
    ]
