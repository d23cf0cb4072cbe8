"""Keeps the source of the standard library and numpy in memory, for a child to import from.

A child can open no file, yet these libraries import parts of themselves when first used, and which
parts changes from one version to the next.
"""

import importlib.abc
import importlib.machinery
import io
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

Location = Path | zipfile.Path

# Large packages that no library code imports.
LEFT_OUT = frozenset(
    {"__pycache__", "ensurepip", "idlelib", "lib2to3", "test", "tests", "tkinter", "turtledemo"}
)


class MemoryImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Finds and loads every module written in Python that was not loaded when this was made."""

    def __init__(self) -> None:
        standard = _open(_folder_of("encodings").parent)
        numpy = _open(_folder_of("numpy"))
        self._modules = {
            name: (file.name == "__init__.py", _keep(file))
            for name, file in [*_sources(standard, ""), *_sources(numpy, "numpy.")]
            if name not in sys.modules
        }

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name not in self._modules:
            return None
        is_package, _read = self._modules[name]
        return importlib.machinery.ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        _, read = self._modules[module.__name__]
        module.__file__ = f"<{module.__name__}>"
        exec(compile(read(), module.__file__, "exec", dont_inherit=True), vars(module))


def _folder_of(package: str) -> Path:
    return Path(importlib.import_module(package).__path__[0])


def _open(folder: Path) -> Location:
    """Pyodide keeps the standard library in a zip file."""
    return folder if folder.is_dir() else zipfile.Path(io.BytesIO(folder.read_bytes()))


def _sources(folder: Location, prefix: str) -> Iterator[tuple[str, Location]]:
    for entry in folder.iterdir():
        if entry.name.endswith(".py"):
            yield f"{prefix}{entry.stem}".removesuffix(".__init__"), entry
        elif entry.name.isidentifier() and entry.name not in LEFT_OUT and entry.is_dir():
            yield from _sources(entry, f"{prefix}{entry.name}.")


def _keep(file: Location) -> Callable[[], bytes]:
    """A way to read the file later. A zip file is in memory already, and can stay compressed."""
    if isinstance(file, zipfile.Path):
        return file.read_bytes
    source = file.read_bytes()
    return lambda: source
