"""Splits a child's reply into messages. Learner code can write to it, so it is untrusted."""

import json
import re
from typing import Any

from app.sandbox.guest import DONE, OUT_OF_MEMORY, UNSUPPORTED
from app.sandbox.runs import Outcome, Stop, UnsupportedError

# Reading a million tiny messages would hold up the web process for everyone.
MAX_MESSAGES = 20_000

CANNOT_JUDGE = (
    "Your code may be right, but this server cannot grade it. It runs Python in WebAssembly, which "
    "cannot use integers above 2,147,483,647 everywhere, or make numpy raise floating-point "
    "errors. Keep large integers in np.int64 arrays, and do not ask numpy to raise."
)

_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


class MessageReader:
    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._unfinished = bytearray()
        self._messages: list[Any] = []

    def add(self, data: bytes) -> Outcome | None:
        """Add bytes, and return the outcome once it is known. No bytes means the stream ended."""
        if not data:
            return self.outcome("crash")
        *ends, rest = data[: self._room].split(b"\n")
        self._room -= len(data)
        for end in ends:
            line = bytes(self._unfinished) + end
            self._unfinished.clear()
            if line in (DONE, OUT_OF_MEMORY):
                return self.outcome(None if line == DONE else "memory")
            if line == UNSUPPORTED:
                raise UnsupportedError(CANNOT_JUDGE)
            if len(self._messages) == MAX_MESSAGES:
                return self.outcome("output")
            try:
                self._messages.append(_parse(line))
            except (ValueError, RecursionError):
                return self.outcome("crash")
        self._unfinished += rest
        return self.outcome("output") if self._room < 0 else None

    def outcome(self, stopped: Stop | None) -> Outcome:
        return Outcome(self._messages, stopped)


def _parse(line: bytes) -> Any:
    message = json.loads(line.decode("ascii"))
    if _SURROGATE.search(line):
        # Half of a surrogate pair is valid JSON, but no page or database could hold it.
        return json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    return message
