"""Turns a child's messages into results. Learner code can send anything, so all is validated."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from app.content.model import Model
from app.sandbox import Outcome
from app.sandbox.child.codec import printable
from app.sandbox.child.console import MAX_OUTPUT
from app.sandbox.child.errors import FATAL

_MAX_OUTPUT = MAX_OUTPUT + 100  # This leaves room for the note that says it was cut.

ShortString = Annotated[str, AfterValidator(lambda text: printable(text[:500]))]
Count = Annotated[int, Field(ge=0, lt=10**9)]


class Raised(Model):
    """An exception, as `app.sandbox.child.errors` describes it."""

    type: ShortString
    kinds: tuple[ShortString, ...]
    """Its class and those that it derives from."""
    message: ShortString
    frames: Annotated[tuple[tuple[Count, ShortString], ...], Field(max_length=10)]
    """Line and function, outermost first."""
    column: Count
    name: ShortString
    nearest: ShortString

    @property
    def summary(self) -> str:
        """The last line of Python's traceback. It is empty for the sandbox's own exceptions."""
        if self.type in ("TooMuchOutput", "NoKeyboard"):
            return ""
        return f"{self.type}: {self.message}".removesuffix(": ")


@dataclass(frozen=True)
class Result:
    """How one piece of work ended: a script, loading the code, or a case."""

    output: str = ""
    data: Any = None
    """The value, still encoded, and not yet known to be well formed."""
    raised: Raised | None = None
    stopped: str = ""
    """Why the child ended here: `time`, `memory`, `output` or `crash`."""

    @property
    def returned(self) -> bool:
        return not (self.raised or self.stopped)

    @property
    def ends_run(self) -> bool:
        """Whether no further case is tried after this one."""
        return bool(self.stopped or (self.raised and FATAL.intersection(self.raised.kinds)))


def read_results(outcome: Outcome, expected: int) -> list[Result]:
    """Return between one and `expected` results. If the run ended early, the last says why."""
    results: list[Result] = []
    so_far = ""
    for message in outcome.messages:
        if not isinstance(message, dict) or len(results) == expected:
            continue
        if isinstance(message.get("so_far"), str):
            so_far = printable(message["so_far"][:_MAX_OUTPUT])
        elif isinstance(output := message.get("output"), str):
            so_far, output = "", output and printable(output[:_MAX_OUTPUT])
            try:
                error = message.get("error")
                raised = None if error is None else Raised.model_validate(error)
            except ValidationError:
                return [*results, Result(output, stopped="crash")]
            results.append(Result(output, message.get("value"), raised))
    if len(results) < expected:
        results.append(Result(so_far, stopped=outcome.stopped or "crash"))
    return results
