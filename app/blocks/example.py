"""Python that the learner can edit and run."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal

from app.blocks.base import Action, BlockContext, Reply, Saved, View, register
from app.blocks.coding import Coding
from app.content.model import Problem
from app.grading.answer_key import author_problem
from app.grading.explain import refusal
from app.grading.grade import run_script, script_report
from app.grading.task import Python
from app.sandbox import AUTHOR, Sandbox


@register
class Example(Coding):
    """Python that the learner can edit and run."""

    type: Literal["example"] = "example"
    code: Python
    """The program. It must run without an error."""
    prints: str | None = None
    """What it prints, which `eighty check` verifies. Learners see it if code cannot be run."""

    actions = ("run", "reset", "status")

    @property
    def first_code(self) -> str:
        return self.code

    def view(self, saved: Saved, context: BlockContext) -> View:
        return self.editor(saved, context)

    def act_on_code(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        code = action.fields.get("code")
        if reason := refusal(code):
            return Reply({**self.view(saved, context), "refusal": reason})
        ran = script_report(run_script(code, context.sandbox, context.owner), code)
        return Reply({**self.view(saved, context), "ran": ran})

    def check(self, sandbox: Sandbox) -> Iterator[Problem]:
        result = run_script(self.code, sandbox, AUTHOR)
        if not result.returned:
            yield author_problem(("code",), "This fails.", result, self.code)
        elif self.prints is not None:
            lines = zip_longest(_lines(result.output), _lines(self.prints), fillvalue="nothing")
            for number, (printed, promised) in enumerate(lines, 1):
                if printed != promised:
                    found = f"On line {number} the code prints {printed}, but this says {promised}."
                    yield Problem(("prints",), f"{found} Correct one of them.", line=number)
                    return


def _lines(text: str) -> list[str]:
    return [f"“{line.rstrip()}”" for line in text.rstrip().splitlines()]
