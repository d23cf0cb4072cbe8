"""What the app is made of, as every blueprint reaches it."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from flask import Response, current_app
from werkzeug.exceptions import HTTPException

from app.course.library import Library
from app.sandbox import Sandbox
from app.settings import Settings

if TYPE_CHECKING:
    from app.records.store import Records


@dataclass(frozen=True)
class Services:
    settings: Settings
    sandbox: Sandbox
    library: Library
    _records: "Future[Records]" = field(default_factory=Future, init=False)

    @property
    def records(self) -> "Records":
        """Waits for `open_records`."""
        return self._records.result()

    def open_records(self) -> None:
        """May raise `SettingsError`. Importing SQLAlchemy is over a quarter of a start."""
        from app.records.store import Records

        try:
            self._records.set_result(Records(self.settings))
        except BaseException:
            refusal = Response("The server could not start.", 503, mimetype="text/plain")
            self._records.set_exception(HTTPException(response=refusal))
            raise

    def close(self) -> None:
        self.sandbox.close()
        self.library.close()
        if self._records.done() and not self._records.exception():
            self.records.close()


def services() -> Services:
    found: Services = current_app.extensions["services"]
    return found
