"""What a program sees as its terminal."""

import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

Send = Callable[[Any], None]

FILENAME = "<your code>"
MAX_OUTPUT = 10_000
"""Characters kept from one script or case."""
STOP_AFTER = 1_000_000
"""Characters after which a program is taken to be printing for ever."""
_EARLY_LINES = 10


class TooMuchOutput(BaseException):
    """Not an `Exception`, so that `except Exception` in a loop does not swallow it."""


class NoKeyboard(EOFError):
    """The program asked for typed input."""


class _Keyboard(io.TextIOBase):
    def read(self, size: int | None = -1) -> NoReturn:
        raise NoKeyboard

    def readline(self, size: int | None = -1) -> NoReturn:
        raise NoKeyboard


class Console(io.TextIOBase):
    """Collects what is printed, and warnings, in the order in which they came."""

    encoding = "utf-8"

    def __init__(self, send: Send) -> None:
        self.warning = ""
        """The first warning since this was last cleared. Later ones tend to follow from it."""
        self.send = send
        self._parts: list[str] = []
        self._length = 0
        self._warned: set[str] = set()
        self._early_lines = _EARLY_LINES

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self._length < MAX_OUTPUT:
            self._parts.append(text[: MAX_OUTPUT - self._length])
        self._length += len(text)
        if self._length > STOP_AFTER:
            raise TooMuchOutput
        # The first lines are also sent at once, so that they are shown even if the run is stopped.
        if self._early_lines and text.endswith("\n"):
            self._early_lines -= 1
            self.send({"so_far": self._text()})
        return len(text)

    def take(self) -> str:
        """Return what has been printed since the last call, and forget it."""
        text = self._text()
        self._parts, self._length, self._warned = [], 0, set()
        return text

    @contextmanager
    def attached(self) -> Iterator[None]:
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = _Keyboard(), self, self
        try:
            with warnings.catch_warnings(action="always"):
                warnings.showwarning = self._warn
                yield
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams

    def _text(self) -> str:
        cut = "\n… (the rest of the output is left out)" if self._length > MAX_OUTPUT else ""
        return "".join(self._parts) + cut

    def _warn(self, message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        """Name the program's own line, wherever in numpy the warning arose."""
        stack = traceback.walk_stack(inspect.currentframe())
        line = next((n for frame, n in stack if frame.f_code.co_filename == FILENAME), place[1])
        self.warning = self.warning or str(message)
        text = f"Line {line}: {category.__name__}: {message}\n"
        if text not in self._warned:
            self._warned.add(text)
            self.write(text)
