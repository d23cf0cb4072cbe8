"""A function for the learner to write, graded by running it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from app.blocks.base import (
    Action,
    Attempt,
    BlockContext,
    Graded,
    Json,
    Reply,
    Saved,
    View,
    register,
)
from app.blocks.coding import Coding
from app.content.model import Problem
from app.content.phrase import Phrase
from app.content.prose import Prose
from app.grading import grade
from app.grading.check import check_task
from app.grading.explain import refusal
from app.grading.follow import follow
from app.grading.task import Task
from app.sandbox import AUTHOR, Owner, Sandbox, UnsupportedError
from app.words import plural


@register
class Challenge(Task, Coding, Graded):
    """A function for the learner to write, graded by running it."""

    type: Literal["challenge"] = "challenge"
    title: Phrase | None = None
    """Names the challenge on the page and in reports. By default, “Write” and the function."""
    prompt: Prose | None = None
    """What to write."""
    hints: tuple[Prose, ...] = ()
    """Opened one at a time, in order."""
    offer_solution: Literal["after-hints", "after-pass", "never"] = "after-hints"
    """When a learner may ask for the solution. `after-hints` also offers it after a pass."""

    kind = "challenge"
    actions = ("submit", "run", "follow", "hint", "solution", "reset", "status")

    @property
    def heading(self) -> str:
        return self.title or f"Write {self.function}"

    @property
    def first_code(self) -> str:
        return self.starter

    def view(self, saved: Saved, context: BlockContext) -> View:
        last = saved.last
        outdated = last is not None and last.details.get("version", self.version) != self.version
        submitted = None if outdated else last
        return {
            **self.editor(saved, context),
            "passed": saved.passed,
            "submitted": submitted,
            "outdated": outdated,
            "case": self._case_to_follow(submitted.details.get("failure", {}) if submitted else {}),
            "hints": self.hints[: saved.state.get("hints", 0)],
            "solution_offered": self._offers_solution(saved),
            "solution_open": "solution" in saved.state and self.offer_solution != "never",
        }

    def act_on_code(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        if action.name in ("hint", "solution"):
            state = self._state_after_help(action.name, saved)
            view = self.view(replace(saved, state=state), context)
            return Reply({**view, "opened": action.name}, state=state)

        code = action.fields.get("code")
        shown: View
        if reason := refusal(code):
            shown = {"refusal": reason}
        elif action.name == "submit":
            return Reply(attempt=self.submit(code, context.sandbox, context.owner, saved.last))
        elif action.name == "run":
            loading, reports = grade.run(self, code, context.sandbox, context.owner)
            case = next((place for place, report in enumerate(reports) if report.label), 0)
            shown = {"ran": loading, "reports": reports, "case": case}
        else:
            places = {str(place): place for place in range(len(self.visible))}
            case = places.get(action.fields.get("case"), 0)
            trace = follow(self, code, case, context.sandbox, context.owner)
            shown = {"trace": trace, "case": case}
        return Reply({**self.view(saved, context), "submitted": None, "outdated": False, **shown})

    def submit(
        self, code: str, sandbox: Sandbox, owner: Owner, earlier: Attempt | None = None
    ) -> Attempt:
        """Grade the code. The attempt keeps the hash of the task that it was graded by."""
        failed_on = _failed_draw(earlier) if earlier else ()
        graded = grade.submit(self, code, sandbox, owner, failed_on)
        details: dict[str, object] = {"version": self.version, "cases": graded.cases}
        if failed_on:
            details["failed_on"] = failed_on
        if graded.failure is None:
            return Attempt(code, True, "", details)
        details["failure"] = vars(graded.failure)
        return Attempt(code, False, graded.failure.label, details)

    def regrade(self, attempt: Attempt, sandbox: Sandbox) -> Attempt | None:
        if refusal(attempt.answer):
            return None
        try:
            return self.submit(attempt.answer, sandbox, AUTHOR, attempt)
        except UnsupportedError:  # One such answer must not hold up the whole class's regrade.
            return None

    def check(self, sandbox: Sandbox) -> Iterator[Problem]:
        return check_task(self, sandbox)

    def describe_label(self, label: str) -> str:
        return grade.describe_label(self, label)

    def describe_help(self, state: Json) -> str:
        count = state.get("hints", 0)
        hints = [plural(count, "hint")] if count else []
        early = ["solution opened before passing"] if state.get("solution") == "early" else []
        return ", ".join(hints + early)

    def _case_to_follow(self, failure: Json) -> int:
        """The case to offer for following: the one that failed, if it is visible."""
        names = [self.case_name(index) for index in self.visible]
        return names.index(failure["case"]) if failure.get("case") in names else 0

    def _offers_solution(self, saved: Saved) -> bool:
        if saved.passed or self.offer_solution != "after-hints":
            return saved.passed and self.offer_solution != "never"
        # Without hints, the learner must make one attempt before the solution is offered.
        return saved.state.get("hints", 0) >= len(self.hints) if self.hints else saved.attempts > 0

    def _state_after_help(self, kind: str, saved: Saved) -> Json:
        """The state after the learner asks for a hint or for the solution."""
        if kind == "hint":
            return {**saved.state, "hints": min(saved.state.get("hints", 0) + 1, len(self.hints))}
        if self._offers_solution(saved):
            return {"solution": "earned" if saved.passed else "early", **saved.state}
        return saved.state


def _failed_draw(attempt: Attempt) -> Sequence[Sequence[str]]:
    """The random inputs on which an attempt failed. Later attempts are tested on them too."""
    details = attempt.details
    given: Sequence[Sequence[str]] = details.get("failure", {}).get("given", ())
    return given if "seed" in details else details.get("failed_on", ())
