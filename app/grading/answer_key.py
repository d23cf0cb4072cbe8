"""The answer key: a task's inputs, and the results of its solution and known mistakes.

It is computed once for each version of a task, in children that run no learner's code. Nothing in
it depends on who submits or when, so the same code is always tried on the same cases.
"""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from app.content.model import Problem, Where
from app.grading.compare import ABSOLUTE, default_tolerance, perturbed
from app.grading.explain import explain_failure
from app.grading.results import Result, read_results
from app.grading.task import Task
from app.grading.trials import Trial
from app.sandbox import AUTHOR, Limits, Outcome, Owner, Sandbox, SandboxError
from app.sandbox.child.codec import END_OF_JOB, MAX_ITEMS, decode, encode
from app.sandbox.child.console import MAX_OUTPUT

DRAWS = 40
"""The total number of draws, which a task's random cases share."""
MIN_DRAWS = 15
"""Each random case gets at least this many. In a task with large values it gets no more."""
SEARCHED_DRAWS = 400
"""A stored attempt that has a `seed` was graded on some of this many draws."""
SAMPLE_DRAWS = 3
"""Known mistakes are run on this many draws of each random case."""
SMALL_TASK = Limits(seconds=10, reply_bytes=2_000_000)
LARGE_TASK = Limits(seconds=10, reply_bytes=30_000_000)

Inputs = Mapping[str, Any]


class BrokenTaskError(SandboxError):
    """The author's own code fails, so there is nothing to grade against."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("This challenge has an error of its own. Please tell its author.")
        self.problems = problems


class _TaskTooLargeError(BrokenTaskError):
    """The values of all the cases together are more than one run may hold."""

    def __init__(self, subject: str) -> None:
        message = (
            f"{subject} come to more than {LARGE_TASK.reply_bytes // 10**6} MB in all (about "
            f"{LARGE_TASK.reply_bytes // 20:,} numbers), or need more than {LARGE_TASK.memory_mb} "
            f"MB to compute. Each random case counts {MIN_DRAWS} times. Make the cases smaller."
        )
        super().__init__([Problem(("cases",), message)])


@dataclass(frozen=True)
class AnswerKey:
    trials: Sequence[Trial]
    """What every Submit tries: visible cases, hidden cases, random draws, then held-out draws."""
    sample: Sequence[Trial]
    """The first part of `trials`, on which the known mistakes and the starter were run."""
    mistakes: Sequence[Sequence[Result]]
    """For each known mistake, the result of loading its code and then of each trial in `sample`."""
    starter: Sequence[Result]
    limits: Limits
    """A learner's limits, with room to send back results as large as the solution's."""


@dataclass
class _CacheEntry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    key: AnswerKey | None = None
    searched: Sequence[Trial] | None = None
    """The larger set of draws in which `find_earlier_draw` looks."""


@lru_cache(maxsize=256)
def _cache_entry(version: str, tolerance: float | None, backend: str) -> _CacheEntry:
    """The tolerance is part of the cache key, since the default and 1e-9 give the same version."""
    return _CacheEntry()


def answer_key(task: Task, sandbox: Sandbox, owner: Owner = AUTHOR) -> AnswerKey:
    """Return the task's answer key. Callers that arrive together wait for one computation."""
    if sandbox.status.state != "ready":
        # This empty run makes an author wait for the sandbox, and tells a learner to try later.
        sandbox.run({"kind": "script", "code": ""}, owner)
    entry = _cache_entry(task.version, task.tolerance, sandbox.status.backend)
    with entry.lock:
        entry.key = entry.key or _make_key(task, sandbox)
        return entry.key


def find_earlier_draw(task: Task, given: Sequence[Sequence[str]], sandbox: Sandbox) -> Trial | None:
    """Find the draw with these inputs, if the task still makes it and its answer key lacks it."""
    wanted = tuple(map(tuple, given))
    if any(trial.given == wanted for trial in answer_key(task, sandbox).trials):
        return None
    entry = _cache_entry(task.version, task.tolerance, sandbox.status.backend)
    with entry.lock:
        if entry.searched is None:
            per_case = _draws_per_case(task, SEARCHED_DRAWS)
            try:
                entry.searched = _solve(task, per_case, sandbox, LARGE_TASK).trials
            except BrokenTaskError:
                entry.searched = ()
    return next((replace(t, held_out=False) for t in entry.searched if t.given == wanted), None)


def call_job(task: Task, code: str, cases: Sequence[Inputs]) -> dict[str, Any]:
    """Build the job for a child. It holds only code and inputs, and never an expected value."""
    return {
        "kind": "call",
        "code": code,
        "function": task.function,
        "positional": task.positional,
        "cases": cases,
    }


def author_problem(
    where: Where, subject: str, result: Result, code: str, function: str = ""
) -> Problem:
    """Describe, for `eighty check`, an author's code that raised an error or was stopped."""
    detail, raised = explain_failure(result, code, function).message, result.raised
    if result.stopped == "time":
        detail = "It ran out of time. Make it finish sooner."
    elif raised and raised.summary and raised.type != "MissingFunction":
        detail = f"{raised.summary.rstrip('.')}. {detail}"
    line = raised.frames[-1][0] if raised and raised.frames else 0
    if line and where[-1] not in ("solution", "starter", "code", "given"):
        detail, line = f"{detail} (Line {line} of its code.)", 0
    return Problem(where, f"{subject} {detail}", line=line)


def _draws_per_case(task: Task, draws: int) -> int:
    return max(draws // max(1, sum(case.random for case in task.cases)), MIN_DRAWS)


def _make_key(task: Task, sandbox: Sandbox) -> AnswerKey:
    try:
        return _solve(task, _draws_per_case(task, DRAWS), sandbox, SMALL_TASK)
    except _TaskTooLargeError:
        return _solve(task, MIN_DRAWS, sandbox, LARGE_TASK)


def _solve(task: Task, per_case: int, sandbox: Sandbox, limits: Limits) -> AnswerKey:
    """Draw each random case `per_case` times, and run the author's programs."""
    draws = _draw(task, per_case, sandbox, limits)
    cases = sorted(range(len(draws)), key=lambda i: (i not in task.visible, task.cases[i].random))
    sample, shown, held_out = (
        [(i, inputs) for i in cases for inputs in draws[i][part]]
        for part in (
            slice(SAMPLE_DRAWS),
            slice(SAMPLE_DRAWS, per_case // 2),
            slice(per_case // 2, None),
        )
    )
    calls = sample + shown + held_out
    inputs = [given for _, given in calls]

    others = [*(mistake.program(task.solution) for mistake in task.mistakes), task.starter]
    # A Submit has another seed, so a solution that draws random numbers fails its own check.
    jobs = [{**call_job(task, task.solution, inputs), "seed": 1}]
    jobs += [call_job(task, code, inputs[: len(sample)]) for code in others]
    runs = list(_run_batch(jobs, sandbox, limits))
    loading, *solved = runs[0]
    if not loading.returned:
        where: Where = ("solution",)
        failure = author_problem(where, "This fails.", loading, task.solution, task.function)
        raise BrokenTaskError([failure])

    trials = [
        Trial(index, given, result.data, task.cases[index].raises, 0, n >= len(sample) + len(shown))
        for n, ((index, given), result) in enumerate(zip(calls, solved, strict=False))
    ]
    problems: dict[object, Problem] = {}
    for trial, result in zip(trials, solved, strict=True):
        if problem := _solution_problem(task, trial, result):
            problems.setdefault((problem.where, problem.line), problem)
    if problems:
        raise BrokenTaskError(list(problems.values()))
    if len(runs) < len(jobs) or any(result.stopped == "time" for result in runs[-1]):
        index = len(runs) - 2
        where = ("mistakes", index) if index < len(task.mistakes) else ("starter",)
        raise BrokenTaskError([author_problem(where, "This does not finish.", runs[-1][-1], "")])
    trials = _with_tolerances(task, trials, sandbox, limits)
    return AnswerKey(trials, trials[: len(sample)], runs[1:-1], runs[-1], _learner_limits(trials))


def _with_tolerances(
    task: Task, trials: Sequence[Trial], sandbox: Sandbox, limits: Limits
) -> list[Trial]:
    general = task.tolerance
    if general is None:
        general = default_tolerance([trial.expected for trial in trials])
        if general < ABSOLUTE and _is_noise(task, trials, general, sandbox, limits):
            general = ABSOLUTE
    chosen = [general if case.tolerance is None else case.tolerance for case in task.cases]
    return [replace(trial, tolerance=chosen[trial.case]) for trial in trials]


def _is_noise(
    task: Task, trials: Sequence[Trial], tolerance: float, sandbox: Sandbox, limits: Limits
) -> bool:
    """Whether small results are only rounding errors, as a sum of residuals is.

    Rounding errors change completely when the inputs' last digits change. A real result does not.
    """
    inputs = [
        {name: encode(perturbed(decode(data))) for name, data in t.inputs.items()} for t in trials
    ]
    _, *results = next(_run_batch([call_job(task, task.solution, inputs)], sandbox, limits))
    return any(
        result.returned
        and not trial.raises
        and not replace(trial, tolerance=tolerance).passes(result)
        for trial, result in zip(trials, results, strict=False)
    )


def _learner_limits(trials: Sequence[Trial]) -> Limits:
    """A right result can take eight times the solution's bytes, as floats in place of booleans."""
    results = min(8 * len(json.dumps([trial.data for trial in trials])), 2 * LARGE_TASK.reply_bytes)
    return Limits(reply_bytes=Limits().reply_bytes + results + MAX_OUTPUT * len(trials))


def _solution_problem(task: Task, trial: Trial, result: Result) -> Problem | None:
    """Say why the solution's result on this trial cannot serve as the expected one, if so."""
    where: Where = ("cases", trial.case)
    if trial.raises and result.returned:
        message = f"The solution does not raise {trial.raises} here. Fix it, or remove “raises”."
        return Problem((*where, "raises"), message)
    if not (result.returned or trial.passes(result)):
        subject = f"The solution fails {_describe(task, trial)}."
        in_solution = result.raised and result.raised.frames
        if result.raised and result.raised.type == "TypeError" and not in_solution:
            advice = f"“given” must set the parameters by name: {', '.join(task.parameters)}."
            return Problem(where, f"{subject} {result.raised.summary}. {advice}")
        where = ("solution",) if in_solution else where
        return author_problem(where, subject, result, task.solution)
    if result.returned and result.data is None:
        message = f"The solution returns None {_describe(task, trial)}. It must return its answer."
        return Problem(("solution",), message)
    return _unencodable(where, "The solution returns", result.data)


def _describe(task: Task, trial: Trial) -> str:
    given = ", ".join(f"{name} = {text[:100]}" for name, text in trial.given) or "nothing"
    return f"on “{task.case_name(trial.case)}”, when given {given}"


def _unencodable(where: Where, subject: str, data: Any) -> Problem | None:
    if '"is": "opaque"' not in json.dumps(data):
        return None
    kinds = f"numbers, text, lists, tuples, dicts, sets and arrays, of up to {MAX_ITEMS:,} items"
    return Problem(where, f"{subject} a value that cannot be graded. Keep to {kinds}.")


def _draw(task: Task, per_case: int, sandbox: Sandbox, limits: Limits) -> list[list[Inputs]]:
    """Make each case's inputs."""
    cases = [{"code": case.given, "draws": per_case if case.random else 1} for case in task.cases]
    job = {"kind": "draw", "cases": cases, "parameters": task.parameters, "arrays": task.arrays}
    outcome = sandbox.run(job, AUTHOR, limits)
    results = read_results(outcome, len(cases))
    # Running out of memory in the case's own code is reported at its line, like any other error.
    full = any(
        r.raised and "MemoryError" in r.raised.kinds and not r.raised.frames for r in results
    )
    if full or outcome.stopped in ("output", "memory"):
        raise _TaskTooLargeError("The cases' inputs")
    draws = outcome.values_of("inputs")
    problems = [
        author_problem(("cases", index, "given"), "This fails.", result, task.cases[index].given)
        for index, result in enumerate(results)
        if not result.returned
    ] or [
        problem
        for index, inputs in enumerate(draws)
        if (problem := _unencodable(("cases", index, "given"), "This sets", inputs))
    ]
    if problems:
        raise BrokenTaskError(problems)
    return draws


def _run_batch(
    jobs: Sequence[Mapping[str, Any]], sandbox: Sandbox, limits: Limits
) -> Iterator[list[Result]]:
    """Run an author's jobs in one child, and yield their results until one of them is stopped."""
    outcome = sandbox.run({"kind": "batch", "jobs": jobs}, AUTHOR, limits)
    if outcome.stopped in ("output", "memory"):
        raise _TaskTooLargeError("The results of the solution and the mistakes")
    rest = outcome.messages
    for job in jobs:
        if END_OF_JOB not in rest:
            yield read_results(Outcome(rest, outcome.stopped), len(job["cases"]) + 1)
            return
        end = rest.index(END_OF_JOB)
        yield read_results(Outcome(rest[:end]), len(job["cases"]) + 1)
        rest = rest[end + 1 :]
