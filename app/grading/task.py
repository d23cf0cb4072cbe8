"""What an author writes to define a coding task."""

import ast
import builtins
import hashlib
import json
import warnings
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from app.content.errors import TextError
from app.content.model import Model, Problem, Text, refuse
from app.content.phrase import Phrase
from app.content.prose import Prose
from app.grading.compare import ABSOLUTE
from app.sandbox.child.errors import FATAL
from app.words import suggest

MAX_CODE = 20_000
"""Characters in any one piece of code, a learner's or an author's."""
MAX_CASES = 100
MAX_RANDOM_CASES = 8
MAX_MISTAKES = 30


def parse(code: str) -> ast.Module:
    """Read an author's code, without running it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        message = f"Python cannot read this line: {error.msg.rstrip('.?')}."
        raise TextError(message, line=error.lineno or 0) from None
    except (RecursionError, MemoryError):
        raise ValueError("This code is nested too deeply. Split it into steps.") from None


def _short(code: str) -> str:
    if len(code) > MAX_CODE:
        raise ValueError(f"Code may be at most {MAX_CODE:,} characters long. Shorten it.")
    return code


def _readable(code: str) -> str:
    parse(code)
    return code


def _built_in_exception(name: str) -> str:
    if name in FATAL:
        raise ValueError(f"{name} ends a run, so no case can expect it. Choose another.")
    classes = {key: value for key, value in vars(builtins).items() if isinstance(value, type)}
    known = [key for key, value in classes.items() if issubclass(value, Exception)]
    if name not in known:
        advice = suggest(name, known, "Name a built-in one, such as ValueError.")
        raise ValueError(f"Python has no exception called “{name}”. {advice}")
    return name


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


Code = Annotated[Text, AfterValidator(_short)]
Python = Annotated[Code, AfterValidator(_readable)]
Tolerance = Annotated[float, Field(ge=0)]


class Case(Model):
    given: Python
    """Python that sets the function's parameters by name. It may use `np`. If it uses the random
    generator `rng`, the case is drawn many times, and is hidden."""
    name: Phrase | None = None
    """What learners see the case called."""
    hidden: bool = False
    """A hidden case runs only on Submit, and is shown only if it is the first to fail."""
    raises: Annotated[Text, AfterValidator(_built_in_exception)] | None = None
    """The exception that a right answer raises, such as ValueError."""
    tolerance: Tolerance | None = None
    """Replaces the challenge's tolerance for this case."""

    @cached_property
    def random(self) -> bool:
        nodes = ast.walk(parse(self.given))
        return any(isinstance(node, ast.Name) and node.id == "rng" for node in nodes)


class Mistake(Model):
    message: Prose
    """What to tell a learner whose code behaves like this."""
    name: Text | None = None
    """A few words for instructors' reports."""
    code: Python | None = None
    """The whole wrong solution. Or give `change` and `to`."""
    change: Text | None = None
    """Some text of the solution, to be replaced wherever it occurs."""
    to: str | None = None
    """What replaces it."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = (self.code is not None, self.change is not None, self.to is not None)
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("A mistake needs either “code”, or both “change” and “to”.")
        return self

    @cached_property
    def label(self) -> str:
        """Identifies the mistake in the database, whatever its position or its message."""
        return f"mistake-{_digest(self.code, self.change, self.to)[:8]}"

    def program(self, solution: str) -> str:
        return self.code or solution.replace(self.change or "", self.to or "")


class Task(Model):
    function: Annotated[str, Field(pattern=r"^[^\W\d]\w*$")]
    """The name of the function that the learner writes."""
    starter: Code
    """The code that the learner starts from. It must not pass."""
    solution: Python
    """A right answer. Every expected value comes from it."""
    cases: Annotated[tuple[Case, ...], Field(min_length=1, max_length=MAX_CASES)]
    """The calls to try. At least one must be visible."""
    mistakes: Annotated[tuple[Mistake, ...], Field(max_length=MAX_MISTAKES)] = ()
    """Known wrong solutions, each with its own message."""
    tolerance: Tolerance | None = None
    """How far a number may be from the expected one, beyond a millionth of its size. By default
    it is 1e-9, or less if all the expected numbers are small."""
    arrays: bool = True
    """Whether a case's lists of numbers reach the function as numpy arrays."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        problems = []
        if self._signature is None:
            message = f"The solution has no “def {self.function}(…)”. Make the two names agree."
            problems.append(Problem(("function",), message))
        if not self.visible:
            message = "Run needs something to show. Add a case that is neither hidden nor random."
            problems.append(Problem(("cases",), message))
        if sum(case.random for case in self.cases) > MAX_RANDOM_CASES:
            message = f"At most {MAX_RANDOM_CASES} cases may use rng. Join some of them."
            problems.append(Problem(("cases",), message))
        for index, mistake in enumerate(self.mistakes):
            if mistake.change and mistake.change not in self.solution:
                message = "The solution does not contain this text. Copy it from there exactly."
                problems.append(Problem(("mistakes", index, "change"), message))
        refuse(problems)
        return self

    @cached_property
    def _signature(self) -> ast.arguments | None:
        for node in reversed(parse(self.solution).body):
            if isinstance(node, ast.FunctionDef) and node.name == self.function:
                return node.args
        return None

    @cached_property
    def positional(self) -> list[str]:
        """The parameters that can be given by position, in order."""
        found = self._signature
        return [p.arg for p in (*found.posonlyargs, *found.args)] if found else []

    @cached_property
    def parameters(self) -> list[str]:
        found = self._signature
        return [*self.positional, *(p.arg for p in found.kwonlyargs)] if found else []

    @cached_property
    def visible(self) -> tuple[int, ...]:
        """The indices of the cases that Run shows."""
        return tuple(i for i, case in enumerate(self.cases) if not (case.hidden or case.random))

    @cached_property
    def version(self) -> str:
        """A hash of everything that decides a verdict or a label."""
        cases = [case.model_dump() for case in self.cases]
        mistakes = [mistake.label for mistake in self.mistakes]
        tolerance = ABSOLUTE if self.tolerance is None else self.tolerance
        settings = self.function, tolerance, self.arrays
        return _digest(settings, self.starter, self.solution, cases, mistakes)

    def case_name(self, index: int) -> str:
        case = self.cases[index]
        if case.name or index not in self.visible:
            return case.name or ("A random case" if case.random else "A hidden case")
        return f"Case {self.visible.index(index) + 1}"

    def mistake(self, label: str) -> Mistake | None:
        return next((mistake for mistake in self.mistakes if mistake.label == label), None)
