"""Keeps the source of the standard library and numpy in memory, for a child to import from.

A child can open no file, yet these libraries import parts of themselves when first used, and which
parts changes from one version to the next.
"""

import importlib.abc
import importlib.machinery
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

Location = Path | zipfile.Path

# These packages are large, and no library code imports them.
LEFT_OUT = frozenset(
    {"__pycache__", "ensurepip", "idlelib", "lib2to3", "test", "tests", "tkinter", "turtledemo"}
)


class MemoryImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the pure Python modules that had not yet been imported when it was created."""

    def __init__(self) -> None:
        standard = _open(_folder_of("encodings").parent)
        numpy = _open(_folder_of("numpy"))
        # Compression keeps the sources in 3 MB instead of 9, and few of them are ever needed.
        self._modules = {
            name: (file.name == "__init__.py", zlib.compress(file.read_bytes(), level=1))
            for name, file in [*_sources(standard, ""), *_sources(numpy, "numpy.")]
            if name not in sys.modules
        }

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name not in self._modules:
            return None
        is_package, _source = self._modules[name]
        return importlib.machinery.ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        _, compressed = self._modules[module.__name__]
        source = zlib.decompress(compressed)
        module.__file__ = f"<{module.__name__}>"
        exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))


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
