"""The checks that `eighty check` makes on a task."""

from collections.abc import Iterator, Sequence

from app.content.model import Problem
from app.grading.answer_key import AnswerKey, BrokenTaskError, answer_key, author_problem
from app.grading.grade import submit
from app.grading.mistakes import recognise
from app.grading.results import Result
from app.grading.task import Task
from app.sandbox import AUTHOR, Sandbox


def check_task(task: Task, sandbox: Sandbox) -> Iterator[Problem]:
    """Check that the solution passes, the starter fails, and each mistake gets its own message."""
    try:
        key = answer_key(task, sandbox)
    except BrokenTaskError as broken:
        yield from broken.problems
        return

    if failure := submit(task, task.solution, sandbox, AUTHOR).failure:
        message = (
            "The solution fails when it is submitted. It must keep within a learner's limits, and "
            f"give the same answer every time. A learner would read: {failure.message}"
        )
        yield Problem(("solution",), message)
    if _passes(key, key.starter):
        message = "The starter already passes. Leave something for the learner to do."
        yield Problem(("starter",), message)

    for index, (mistake, run) in enumerate(zip(task.mistakes, key.mistakes, strict=True)):
        where = ("mistakes", index)
        if not run[0].returned:
            code = mistake.program(task.solution)
            field = (*where, "code" if mistake.code else "to")
            yield author_problem(field, "This mistake cannot be run.", run[0], code, task.function)
        elif _passes(key, run):
            yield Problem(
                where, "This mistake passes. Add a case, not a random one, that it fails."
            )
        elif (taken_for := recognise(key, run[1:])) is None:
            yield Problem(where, "This mistake cannot be recognised. Make it return plain values.")
        elif taken_for != index:
            message = (
                f"This behaves just like mistake {taken_for + 1}, so its message would never show. "
                "Add a case that tells them apart, or remove one."
            )
            yield Problem(where, message)


def _passes(key: AnswerKey, run: Sequence[Result]) -> bool:
    pairs = zip(key.sample, run[1:], strict=False)
    return run[0].returned and all(trial.passes(result) for trial, result in pairs)
