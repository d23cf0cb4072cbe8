"""Starts Deno, and keeps the snapshot from which each Python starts with numpy already loaded."""

import contextlib
import hashlib
import json
import mmap
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from app.sandbox.backend import StartError
from app.sandbox.wasm.fetch import NUMPY_SHA256, PYODIDE_DATA, PYODIDE_SHA256, OnProgress, Runtime

Files = Mapping[str, bytes | mmap.mmap]

HERE = Path(__file__).parent
APP = HERE.parents[1]
SOURCES = ("sandbox/modules.py", "sandbox/importer.py", "sandbox/guest.py", "sandbox/child/*.py")
KEPT_SNAPSHOTS = 3
DENO_OPTIONS = (
    *("--no-prompt", "--no-config", "--no-lock", "--no-remote", "--no-npm", "--deny-import"),
    # So that Python cannot write JavaScript of its own.
    "--v8-flags=--disallow-code-generation-from-strings",
)


class Image:
    """The files that a new process is sent before its job, including the snapshot."""

    def __init__(self, runtime: Runtime, cache: Path, report: OnProgress) -> None:
        self._runtime = runtime
        self._cache = cache
        files = {f"/{name}": _mapped(runtime.pyodide / name) for name in PYODIDE_DATA}
        files |= {name: _mapped(path) for name, path in self._site_files("*.so")}
        sources = {
            f"/site/app/{path.relative_to(APP).as_posix()}": path.read_bytes()
            for pattern in SOURCES
            for path in sorted(APP.glob(pattern))
        }
        recipe = (PYODIDE_SHA256, NUMPY_SHA256, sources, (HERE / "host.mjs").read_bytes())
        snapshot = cache / f"{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}.snapshot"
        if not snapshot.exists():
            report("Python is getting ready: loading numpy. This takes a few seconds, only once.")
            numpy = {name: path.read_bytes() for name, path in self._site_files("*.py")}
            self._keep(snapshot, self._make_snapshot({**files, **numpy, **sources}))
        self.files: Files = {**files, "/snapshot": _mapped(snapshot)}

    def spawn(self, stderr: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        imports = json.dumps({"imports": {"pyodide/": f"{self._runtime.pyodide.as_uri()}/"}})
        import_map = f"--import-map=data:application/json,{quote(imports)}"
        environment = {"DENO_DIR": str(self._cache / "deno"), "DENO_NO_UPDATE_CHECK": "1"}
        # Windows starts no program without this.
        environment |= {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
        return subprocess.Popen(
            [self._runtime.deno, "run", *DENO_OPTIONS, import_map, HERE / "host.mjs"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment | {"NO_COLOR": "1", "DENO_NO_PACKAGE_JSON": "1"},
            cwd=self._cache,
            # Ctrl+C should reach only the server, which then ends its runs itself.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _site_files(self, pattern: str) -> Iterator[tuple[str, Path]]:
        site = self._runtime.site_packages
        for path in sorted(site.rglob(pattern)):
            yield f"/site/{path.relative_to(site).as_posix()}", path

    def _make_snapshot(self, files: Files) -> bytes:
        process = self.spawn(stderr=subprocess.PIPE)
        snapshot, errors = process.communicate(b"".join(packed(files)))
        if process.returncode != 0 or not snapshot:
            why = errors.decode(errors="replace").strip()[:2000]
            raise StartError(f"Pyodide did not load. Delete {self._cache} and try again. ({why})")
        return snapshot

    def _keep(self, path: Path, snapshot: bytes) -> None:
        with tempfile.TemporaryDirectory(dir=self._cache) as work:
            with Path(work, "new").open("wb") as file:
                file.write(snapshot)
                file.flush()
                os.fsync(file.fileno())
            # Windows will not replace or remove a file that another server is using.
            with contextlib.suppress(OSError):
                Path(work, "new").replace(path)
                by_age = sorted(self._cache.glob("*.snapshot"), key=os.path.getmtime)
                for old in by_age[:-KEPT_SNAPSHOTS]:
                    old.unlink()


def framed(text: bytes) -> bytes:
    """Put the length in front, as `readText` in `host.mjs` expects."""
    return len(text).to_bytes(4) + text


def packed(files: Files) -> list[bytes | mmap.mmap]:
    index = json.dumps([[name, len(data)] for name, data in files.items()])
    return [framed(index.encode()), *files.values()]


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
