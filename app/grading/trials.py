"""The calls that a Submit makes, each with its expected result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app.grading.compare import Difference, difference, literal
from app.grading.results import Result
from app.sandbox.child.codec import CodecError, decode


@dataclass(frozen=True, eq=False)
class Trial:
    """One call: a fixed case, or one draw of a random case."""

    case: int
    inputs: Mapping[str, Any]
    data: Any
    """The solution's result, still encoded."""
    raises: str | None
    tolerance: float
    held_out: bool
    """Whether it is hidden from code that seems to have memorised the feedback."""

    @cached_property
    def expected(self) -> Any:
        return decode(self.data)

    @cached_property
    def given(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, literal(decode(data))) for name, data in self.inputs.items())

    def differs(self, data: Any) -> Difference | None:
        if data == self.data:
            return None
        return difference(decode(data), self.expected, self.tolerance)

    def passes(self, result: Result) -> bool:
        if self.raises:
            raised = result.raised
            # numpy raises ValueError for `if array:`. That is a bug, not a check of the input.
            by_accident = raised is not None and "truth value of an" in raised.message
            return raised is not None and self.raises in raised.kinds and not by_accident
        try:
            return result.returned and not self.differs(result.data)
        except CodecError:
            return False
