"""The instructor's pages, over HTTP, for classes whose learners have 100 attempts each."""

import random
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from app.db.database import FILE_NAME
from app.files import LESSONS
from app.loader.load import load_lesson
from tests.benchmarks.harness import Row, median_ms
from tests.classes.scene import Instructor, instructor_link
from tests.support import running_server

ATTEMPTS = 100
CLASSES = [(300, "calibration"), (3000, "calibration"), (3000, "fifty-questions")]
FIFTY_QUESTIONS = "title: Fifty questions\nsections:\n" + "".join(
    f"- {{id: s{n}, title: S{n}, blocks: [{{type: number, id: q{n}, prompt: N?, answer: {n}}}]}}\n"
    for n in range(50)
)


def fill(file, class_id, lesson):
    """Learners' attempts are interleaved, as they arrive, and code is of a real length."""
    chance, now = random.Random(0), time.time()
    sections = [section.id for section in lesson.sections]

    def attempt(learner):
        block, right = chance.choice(list(lesson.graded.values())), chance.random() < 0.1
        answer = str(block.solution) if block.kind == "challenge" else "0.3"
        label = "" if right else str(round(chance.expovariate(0.2)))
        return learner, lesson.id, block.id, now, right, right, label, block.version, answer

    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        found = database.execute("SELECT id FROM people WHERE class_id = ?", [class_id])
        learners = [learner for (learner,) in found]
        for learner in learners:
            seen = sections[: chance.randint(1, len(sections))]
            place = learner, lesson.id, seen[-1], " ".join(seen), now
            database.execute("INSERT INTO places VALUES (?, ?, ?, ?, ?)", place)
        database.executemany(
            "INSERT INTO attempts (learner, lesson, item, made, correct_then, correct, label, "
            "version, answer, token, details) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '', '{}')",
            (attempt(learner) for _ in range(ATTEMPTS) for learner in learners),
        )


def measure(server, size, lesson):
    roster = "Name,Email\n" + "".join(f"Learner {n},n{n}@example.edu\n" for n in range(size))
    with closing(Instructor(server.url, instructor_link(server), roster)) as teacher:
        home = teacher.home
        fill(server.data / FILE_NAME, home.split("/")[3], lesson)
        pages = {
            "the class's results": home,
            "a lesson's report": f"{home}lessons/{lesson.id}/",
            "one learner": teacher.page_of("Learner 7"),
            "the grade sheet": f"{home}grades.csv",
            "the roster": f"{home}roster",
        }
        tasks = {
            what: lambda p=path: teacher.get(p).raise_for_status() for what, path in pages.items()
        }
        tasks["importing the roster again"] = lambda: teacher.enrol(roster).raise_for_status()
        return median_ms(tasks, rounds=5)


def run():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(LESSONS, Path(scratch, "lessons"))
        (folder / "fifty-questions").mkdir()
        (folder / "fifty-questions" / "lesson.yaml").write_text(FIFTY_QUESTIONS)
        with running_server(folder) as server:
            for size, name in CLASSES:
                for what, taken in measure(server, size, load_lesson(folder / name)).items():
                    title = f"{size:,} learners in `{name}`: {what}"
                    rows.append(Row(title, taken, "ms", "", "under 1 s", taken < 1000))
    return rows
