"""Why a file cannot be read as a table."""

from app.words import listed


class TableError(ValueError):
    """The file cannot be read as a table. The message gives the cause and the fix."""


class WhichWorksheetError(TableError):
    """A workbook has several sheets with data, and the user must name one of `names`."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"Choose which sheet of the workbook to read. It has {listed(names, 10)}.")
        self.names = names
