"""“Follow my operations”, which shows each operation of a learner's function as a stage."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationError

from app.content.model import Model
from app.expressions.display import excerpt, ordinal
from app.expressions.stage import Stage
from app.grading.answer_key import answer_key, call_job
from app.grading.explain import Report
from app.grading.grade import case_report, script_report
from app.grading.results import Count, Raised, ShortString, read_results
from app.grading.task import Task
from app.sandbox import Owner, Sandbox
from app.sandbox.child.codec import CodecError, decode
from app.sandbox.child.tracer import MAX_STEP_ITEMS, MAX_STEPS
from app.words import plural

# Calls, besides numpy's ufuncs, whose result has one item for each item of an argument.
_ITEMWISE = {"abs", "array", "asarray", "astype", "clip", "copy", "digitize", "round", "where"}


class _StepMessage(Model):
    """One step, as `app.sandbox.child.tracer` sends it."""

    kind: ShortString
    title: ShortString
    code: ShortString
    line: Count
    value: Any
    shape: Annotated[tuple[Count, ...], Field(max_length=64)] = ()
    """An array's shape, which is known even if the array is too large to send."""
    sources: Annotated[tuple[Count, ...], Field(max_length=20)]
    count: Count
    folded: Count
    warning: ShortString


@dataclass(frozen=True)
class FollowedCall:
    stages: Sequence[Stage]
    report: Report


def follow(task: Task, code: str, case: int, sandbox: Sandbox, owner: Owner) -> FollowedCall:
    """Trace the code on one case. `case` is an index among the visible cases."""
    key = answer_key(task, sandbox, owner)
    trial = key.trials[case]
    job = {**call_job(task, code, [trial.inputs]), "kind": "trace"}
    outcome = sandbox.run(job, owner, key.limits)
    loading, *results = read_results(outcome, 2)
    if not loading.returned:
        return FollowedCall((), script_report(loading, code, task.function))

    stages: list[Stage] = []
    line = 0
    for data in outcome.values_of("step")[: 2 * MAX_STEPS]:
        try:
            step = _StepMessage.model_validate(data)
            stages.append(_stage(step, _caption(step, line), stages))
            line = 0 if step.kind in ("input", "after") else step.line
        except (ValidationError, CodecError):
            break
    if stages and stages[-1].value is None and (raised := results[0].raised):
        stages[-1] = replace(stages[-1], warning=_why_it_stops(raised, stages))
    return FollowedCall(stages, case_report(task, code, trial, results[0]))


def _stage(step: _StepMessage, caption: str, earlier: Sequence[Stage]) -> Stage:
    sources = tuple(number for number in step.sources if 1 <= number <= len(earlier))
    value = None if step.kind == "failure" else excerpt(decode(step.value, MAX_STEP_ITEMS))
    if value and step.shape:
        value["shape"] = list(step.shape)
    shape = value["shape"] if value else []
    feeds = [earlier[number - 1] for number in sources]
    ufunc = isinstance(vars(np).get(step.title), np.ufunc) and step.title != "matmul"
    itemwise = step.kind in ("itemwise", "variable") or ufunc or step.title in _ITEMWISE

    items = ""
    if step.kind == "input" and len(shape) == 1:
        items = f"of-{shape[0]}"
    elif itemwise:
        items = next((feed.items for feed in feeds if _shape(feed) == shape), "")
    warning = f"numpy warns: {step.warning}" if step.warning else ""
    if itemwise and step.kind != "variable":
        warning = _broadcast(shape, [_shape(feed) for feed in feeds]) or warning
    titles = {"input": "Argument", "after": "After the loop", "variable": f"Value of {step.title}"}
    title = titles.get(step.kind) or step.title[:1].upper() + step.title[1:]
    return Stage(len(earlier) + 1, title, step.code, value, sources, caption, warning, items=items)


def _why_it_stops(raised: Raised, stages: Sequence[Stage]) -> str:
    """A broadcast that is too large for the memory makes no result, so work out its shape."""
    summary = raised.summary or "It stops here."
    operands = [_shape(stages[number - 1]) for number in stages[-1].sources]
    if "MemoryError" in raised.kinds:
        with suppress(ValueError, RuntimeError):
            shape = np.broadcast_shapes(*operands)
            if str(shape) in raised.message:
                return _broadcast(list(shape), operands) or summary
    return summary


def _shape(stage: Stage) -> list[int]:
    return stage.value["shape"] if stage.value else []


def _broadcast(shape: list[int], operands: Sequence[list[int]]) -> str:
    """Point out a result that is larger than any of the arrays that made it."""
    arrays = [operand for operand in operands if operand]
    if len(arrays) < 2 or len(shape) < 2 or shape in arrays:
        return ""
    shapes = " and ".join(str(tuple(operand)) for operand in arrays)
    return (
        f"Shapes {shapes} were broadcast to {tuple(shape)}: every item met every other. If you "
        "meant each item to meet only its partner, give the arrays the same shape."
    )


def _caption(step: _StepMessage, line_before: int) -> str:
    """Give the step's line, unless the stage before has, and the number of steps left out."""
    words = []
    if step.kind == "after":
        times = "once" if step.count == 1 else f"{step.count:,} times"
        words.append(f"The loop on line {step.line} has gone round {times}.")
    elif step.kind != "input" and (step.line != line_before or step.folded):
        again = f", for the {ordinal(step.count)} time" if step.count > 1 else ""
        words.append(f"Line {step.line}{again}.")
    if step.folded:
        steps = plural(step.folded, "step")
        words.append(f"{steps} before this one {'is' if step.folded == 1 else 'are'} folded away.")
    return " ".join(words)
