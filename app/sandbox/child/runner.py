"""A child's entry point: does one job and sends back what happened.

Each piece of work (a script, loading the code, one case) ends in one message with `output` and
`error`, and a `value` if there is one. Nothing here decides whether an answer is right.
"""

import contextlib
import functools
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from app.sandbox.child import errors, integers, program
from app.sandbox.child.codec import END_OF_JOB, encode
from app.sandbox.child.console import Console, Send
from app.sandbox.child.seeding import seed_shared, seeded
from app.sandbox.child.tracer import Tracer

Job = Mapping[str, Any]


def handle(job: Job, send: Send) -> None:
    """Do one job. `send` passes one JSON message back at once."""
    if job["kind"] == "batch":
        for part in job["jobs"]:
            handle({**part, "by_author": True}, send)
            send(END_OF_JOB)
        return
    console = Console(send)
    name = "__main__" if job.get("main", job["kind"] == "script") else "submission"
    # A script is not graded, so it draws new numbers every time.
    seeding = contextlib.nullcontext() if job["kind"] == "script" else seeded(job.get("seed", 0))
    with seeding, console.attached(), program.module(name) as names:
        _JOBS[job["kind"]](job, names, console)


def warm_up(rounds: int) -> None:
    """Run a small job of each kind, so that no real job pays for work that is done on first use."""
    code = (
        "import numpy as np\n"
        "def f(x):\n"
        "    print(x, repr(x), np.mean(x[:0]), np.unique(x), np.histogram(x))\n"
        "    return (np.mean(x), [x]) if len(x) else missing\n"
    )
    cases = [{"x": encode(np.arange(length) / 2)} for length in (3, 0) * rounds]
    job = {"code": code, "function": "f", "positional": ["x"], "cases": cases}
    for kind in ("script", "call", "trace"):
        handle({**job, "kind": kind}, lambda message: None)


def _report(
    work: Callable[[], Any], console: Console, graded: bool = False
) -> BaseException | None:
    """Do one piece of work, send its result, and return its exception if it raised one."""
    try:
        value = encode(work())
    except BaseException as error:
        if graded and integers.is_unsupported(error):
            raise integers.UnsupportedOnWasm from error
        console.send({"output": console.take(), "error": errors.describe(error)})
        return error
    console.send({"output": console.take(), "error": None, "value": value})
    return None


def _script(job: Job, names: dict[str, Any], console: Console) -> None:
    """Run `code`."""
    _report(lambda: program.load(job["code"], names), console)


def _call(job: Job, names: dict[str, Any], console: Console) -> None:
    """Load `code`, then call its `function` on each of `cases`."""
    # An author is shown the error and its line, and the challenge is then refused as a whole.
    graded = not job.get("by_author")
    if _report(lambda: program.load(job["code"], names, job["function"]), console, graded):
        return
    call = functools.partial(program.call, names[job["function"]], positional=job["positional"])
    for inputs in job["cases"]:
        error = _report(functools.partial(call, inputs), console, graded)
        if error and errors.FATAL.intersection(errors.kinds(error)):
            return


def _trace(job: Job, names: dict[str, Any], console: Console) -> None:
    """Load `code` and call its `function` on the first case, sending a `step` per operation."""
    tracer = Tracer(job["code"], console)

    def follow() -> Any:
        with tracer.recording():
            return program.call(names[job["function"]], job["cases"][0], job["positional"])

    if not _report(lambda: program.load(tracer.instrument(names), names, job["function"]), console):
        _report(follow, console)


def _draw(job: Job, names: dict[str, Any], console: Console) -> None:
    """Run each case's code `draws` times, and send the `parameters` that it sets."""

    def draw(case: Job) -> None:
        code = program.compiled(case["code"])
        # The case's text gives the seed, so every server draws the same inputs.
        seed = zlib.crc32(case["code"].encode())
        rng = np.random.default_rng(seed)
        seed_shared(seed)
        draws = []
        for _ in range(case["draws"]):
            given = {**program.names_for_given(), "rng": rng}
            exec(code, given)
            given.pop("rng", None)
            values = {name: given[name] for name in job["parameters"] if name in given}
            if job["arrays"]:
                values = {name: _as_array(value) for name, value in values.items()}
            draws.append({name: encode(value) for name, value in values.items()})
        console.send({"inputs": draws})

    for case in job["cases"]:
        _report(functools.partial(draw, case), console)


def _as_array(value: Any) -> Any:
    """Turn a list of numbers, or of equally long rows, into an array. Leave anything else."""
    if isinstance(value, list):
        with contextlib.suppress(ValueError):
            if (converted := np.array(value)).dtype.kind in "biufc":
                return integers.widen(converted)
    return value


_JOBS = {"script": _script, "call": _call, "trace": _trace, "draw": _draw}
