"""The long-lived objects that every view shares."""

from dataclasses import dataclass

from flask import current_app

from app.db.store import Records
from app.loader.library import Library
from app.sandbox import Sandbox
from app.settings import Settings


@dataclass(frozen=True)
class Services:
    settings: Settings
    sandbox: Sandbox
    library: Library
    records: Records

    def close(self) -> None:
        self.sandbox.close()
        self.library.close()
        self.records.close()


def services() -> Services:
    found: Services = current_app.extensions["services"]
    return found
