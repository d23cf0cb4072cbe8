"""One step of a computation, as the stage view shows it."""

from dataclasses import dataclass

from app.expressions.display import Excerpt


@dataclass(frozen=True)
class Stage:
    number: int
    """Counted from 1."""
    title: str
    code: str
    """The numpy code of this step."""
    value: Excerpt | None
    """None when the step failed."""
    sources: tuple[int, ...] = ()
    """The numbers of the stages that fed this one."""
    caption: str = ""
    warning: str = ""
    """Why the step failed, or what is suspect about its value."""
    tone: str = ""
    """The colour of the value, if it has one."""
    items: str = ""
    """Arrays with the same non-empty `items` are about the same things, index by index, and
    light up together."""
