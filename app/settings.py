"""What an operator can choose, by a command's option or an EIGHTY_* variable."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path

from app.files import LESSONS


class SettingsError(ValueError):
    """Eighty cannot start as configured. The message gives the cause and the fix."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    lessons: Path = LESSONS
    data: Path = field(default_factory=lambda: user_data_path("eighty", appauthor=False))
    database_url: str = field(default="", repr=False)
    """A PostgreSQL address. Without one, records are kept in SQLite, in `data`."""
    sandbox: str = "auto"
    url: str = ""
    """The address that learners use, when there is a proxy or a host name in front."""
    roster_only: bool = False
    rate_limit: int = 20
    """Actions a second for each learner, or 0 for no limit."""
    workers: int | None = None
    """Processes that share the port. With None, the server chooses for the machine."""
    visitor_megabytes: int = 1000
    """How much all learners who are on no roster may store, together."""
    visitor_days: int = 400
    """When that space is full, a visitor who has saved nothing for this long is erased."""

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """Take each setting from `overrides` unless it is None there, else from the environment."""
        values = {}
        for name in (setting.name for setting in fields(cls)):
            source, given = f"--{name}", overrides.get(name)
            if given is None:
                source = f"EIGHTY_{name.upper()}"
                given = os.environ.get(source)
            if given not in (None, ""):
                try:
                    values[name] = _READERS[name](str(given).strip())
                except ValueError as error:
                    raise SettingsError(f"{source} must be {error}.") from None
        return cls(**values)

    @property
    def local_address(self) -> str:
        """Where the server answers on its own machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def address(self) -> str:
        """Where to send a browser, with no slash at the end."""
        return self.url.rstrip("/") or self.local_address


def reserved_bytes(disk_bytes: int) -> int:
    """The free space on a disk that visitors and uploads must leave for classes' work."""
    return min(200_000_000, disk_bytes // 10)


def _whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ValueError(f"a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return read


def _one_of(meanings: dict[str, Any]) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if text.lower() not in meanings:
            raise ValueError(f"one of {', '.join(meanings)}, not {text!r}")
        return meanings[text.lower()]

    return read


def _folder(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _database_url(text: str) -> str:
    # The value is left out of the message, since it may hold a password.
    if text.partition("://")[0] not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise ValueError("like postgresql://user:password@host/database, or unset to use SQLite")
    return text


def _public_url(text: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?(/[\w.~-]+)*/?", text, re.ASCII):
        raise ValueError(f"a plain address like https://example.edu/stats101/, not {text!r}")
    return text


_READERS: dict[str, Callable[[str], Any]] = {
    "host": str,
    "port": _whole_number(1, 65535),
    "lessons": _folder,
    "data": _folder,
    "database_url": _database_url,
    "sandbox": _one_of({kind: kind for kind in ("auto", "native", "wasm")}),
    "url": _public_url,
    "roster_only": _one_of(
        {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
    ),
    "rate_limit": _whole_number(0, 100_000),
    "workers": _whole_number(1, 16),
    "visitor_megabytes": _whole_number(0, 10_000_000),
    "visitor_days": _whole_number(1, 100_000),
}
