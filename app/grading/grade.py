"""Run and Submit. Each runs the code in one child, and the verdict is decided outside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.grading.answer_key import answer_key, call_job, find_earlier_draw
from app.grading.compare import show
from app.grading.explain import Report, explain_failure
from app.grading.mistakes import recognise
from app.grading.results import Result, read_results
from app.grading.task import Task
from app.grading.trials import Trial
from app.sandbox import Owner, Sandbox
from app.sandbox.child.codec import CodecError, decode

# A failed held-out draw is shown only to code that passes this share of them. It is well above a
# half, because guessing passes half of the draws of a yes-or-no question.
_SHARE_TO_SEE_HELD_OUT = 0.75
_WITHHELD = Report(
    "withheld",
    "Your function passes the cases that can be shown, but fails much of a set that is kept "
    "back. It must work out its answer from its arguments, whatever they are.",
)
_LABELS = {
    "none": "Gave None",
    "printed": "Printed in place of returning",
    "nan": "Gave NaN",
    "type": "Gave the wrong type",
    "shape": "Gave the wrong shape",
    "value": "Gave a wrong value",
    "unfinished": "Left the starter unfinished",
    "no-raise": "Did not raise the exception",
    "no-function": "Did not define the function",
    "withheld": "Failed the cases kept back",
    "time": "Ran out of time",
    "memory": "Ran out of memory",
    "output": "Printed too much",
    "crash": "Crashed Python",
}


@dataclass(frozen=True)
class Grade:
    cases: int
    failure: Report | None


def run(task: Task, code: str, sandbox: Sandbox, owner: Owner) -> tuple[Report, list[Report]]:
    """Return a report on loading the code, and one on each visible case that was reached."""
    key = answer_key(task, sandbox, owner)
    trials = key.trials[: len(task.visible)]
    # Learners try things out under `if __name__ == "__main__"`, so Run runs it and Submit does not.
    job = {**call_job(task, code, [trial.inputs for trial in trials]), "main": True}
    loading, *results = read_results(sandbox.run(job, owner, key.limits), len(trials) + 1)
    reports = []
    for trial, result in zip(trials, results if loading.returned else (), strict=False):
        reports.append(case_report(task, code, trial, result))
        if result.ends_run:
            break
    return script_report(loading, code, task.function), reports


def submit(
    task: Task, code: str, sandbox: Sandbox, owner: Owner, failed_on: Sequence[Sequence[str]] = ()
) -> Grade:
    """Grade the code on the answer key's trials, which are the same for everyone.

    `failed_on` gives the inputs of a draw that an earlier attempt failed. It is tried last.
    """
    key = answer_key(task, sandbox, owner)
    again = find_earlier_draw(task, failed_on, sandbox) if failed_on else None
    trials = [*key.trials, again] if again else key.trials
    job = call_job(task, code, [trial.inputs for trial in trials])
    loading, *results = read_results(sandbox.run(job, owner, key.limits), len(trials) + 1)
    if not loading.returned:
        return Grade(len(trials), script_report(loading, code, task.function))

    # If there are too few results, the last is marked as stopped, so the code cannot pass.
    pairs = list(zip(trials, results, strict=False))
    failed = next(((t, result) for t, result in pairs if not t.passes(result)), None)
    if failed is None:
        return Grade(len(trials), None)
    trial, result = failed
    if trial.held_out:
        # Code that looks up memorised answers passes the draws that it has been shown and few
        # others. Showing it the held-out draws would let it memorise those too.
        held_out = {t for t in trials if t.held_out and t.case == trial.case}
        right = sum(t.passes(r) for t, r in pairs if t in held_out)
        if right < len(held_out) * _SHARE_TO_SEE_HELD_OUT:
            why = explain_failure(result, code) if result.ends_run else _WITHHELD
            # The traceback and the printed output could reveal the inputs, so they are left out.
            return Grade(len(trials), Report(why.label, why.message))
    report = case_report(task, code, trial, result)
    if (known := recognise(key, results)) is not None:
        report = replace(report, label=task.mistakes[known].label)
    return Grade(len(trials), report)


def run_script(code: str, sandbox: Sandbox, owner: Owner) -> Result:
    return read_results(sandbox.run({"kind": "script", "code": code}, owner), 1)[0]


def script_report(result: Result, code: str, function: str = "") -> Report:
    """Report on a script, or on the top level of a challenge's code."""
    report = Report() if result.returned else explain_failure(result, code, function)
    return replace(report, output=result.output)


def describe_label(task: Task, label: str) -> str:
    if mistake := task.mistake(label):
        return mistake.name or mistake.message.text
    if label.startswith("mistake-"):
        return "A known mistake that is no longer listed"
    return _LABELS.get(label) or label.replace("raised-", "Raised ", 1)


def case_report(task: Task, code: str, trial: Trial, result: Result) -> Report:
    got = f"raises {result.raised.type}" if result.raised and trial.raises else ""
    try:
        got = show(decode(result.data)) if result.returned else got
    except CodecError:
        result = Result(result.output, stopped="crash")
    return replace(
        Report() if trial.passes(result) else _explain_case(task, code, trial, result),
        output=result.output,
        case=task.case_name(trial.case),
        given=trial.given,
        expected=f"raises {trial.raises}" if trial.raises else show(trial.expected),
        got=got,
    )


def _explain_case(task: Task, code: str, trial: Trial, result: Result) -> Report:
    if not result.returned:
        found = explain_failure(result, code, task.function)
        if trial.raises and result.raised:
            wanted = f"This input should raise `{trial.raises}`, but something else went wrong."
            return replace(found, message=f"{wanted} {found.message}")
        asked_for = (f"\n    raise {case.raises}" for case in task.cases if case.raises)
        if any(line in found.traceback for line in asked_for):
            return replace(found, message="Your function refused this input, but it is valid.")
        return found
    if trial.raises or not (differs := trial.differs(result.data)):
        message = f"Your function returned a value. It should `raise {trial.raises}(…)` here."
        return Report("no-raise", message)
    if result.data is not None:
        return Report(differs.kind, differs.explain())
    if result.output:
        return Report(
            "printed",
            "Your function printed something, but returned `None`. `print` only shows a value on "
            "the screen. Use `return` to hand it back.",
        )
    return Report("none", "Your function returned `None`. End it with `return` and your answer.")
