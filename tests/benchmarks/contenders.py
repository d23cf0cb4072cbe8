"""Starting Eighty and its peers, and a lesson ten times the usual size."""

import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from app.files import LESSONS
from tests.support import running_server

PEERS = Path(__file__).with_name("peers")


def shiny():
    command = "-m shiny run --port {port} --no-dev-mode --log-level warning shiny_lesson.py"
    return running_server(command=[sys.executable, *command.split()], cwd=PEERS, path="/")


@contextmanager
def long_lesson(times=10):
    """A folder of lessons whose `calibration` has its sections so many times over.

    Each copy's code gets a comment of its own, so that nothing is checked once for all of them.
    """
    with tempfile.TemporaryDirectory() as lessons:
        file = (
            shutil.copytree(LESSONS / "calibration", Path(lessons, "calibration")) / "lesson.yaml"
        )
        head, sections = file.read_text("utf-8").split("\nsections:\n")
        copies = [
            re.sub(r"(?m)^(  - |        )id: \S+", rf"\g<0>-{copy}", sections).replace(
                "import numpy as np", f"import numpy as np  # Copy {copy}."
            )
            for copy in range(1, times)
        ]
        file.write_text("\n".join([head, "sections:", sections, *copies]), "utf-8")
        yield Path(lessons)
