"""Checks that a back end can run code and confines it, before any learner's code is given to it."""

import os

from app.sandbox.backend import Backend, StartError
from app.sandbox.guest import PROBE
from app.sandbox.monitor import run_job
from app.sandbox.runs import AUTHOR, Limits, Outcome, SandboxError
from app.sandbox.scheduler import Scheduler

_SOURCE = """
import numpy, os

def start_a_process():
    if os.fork() == 0:
        os._exit(0)

send(float(numpy.mean([1, 2])))
for name, attempt in [
    ("read a file", lambda: open({path!r}).close()),
    ("look at a file", lambda: os.stat({path!r})),
    ("start a process", start_a_process),
    ("signal the server", lambda: os.kill({pid}, 0)),
]:
    try:
        attempt()
    except (OSError, AttributeError):
        continue
    send(name)
"""


def run_self_test(backend: Backend, scheduler: Scheduler) -> None:
    """Raise StartError unless numpy works and every forbidden action fails."""
    job = {PROBE: _SOURCE.format(path=__file__, pid=os.getpid())}
    try:
        outcome = run_job(job, AUTHOR, Limits(), backend, scheduler)
    except SandboxError as error:
        raise StartError(f"its processes end as soon as they start. {backend.advice}") from error
    if breaches := outcome.messages[1:]:
        raise StartError(f"the self-test was able to {' and '.join(breaches)}. {backend.advice}")
    if outcome != Outcome([1.5]):
        raise StartError(f"the self-test did not finish. {backend.advice}")
