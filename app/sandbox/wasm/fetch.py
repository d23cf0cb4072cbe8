"""Fetches Deno, Pyodide and numpy once, with pip and Deno, into the user's cache folder."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from app.sandbox.backend import StartError

DENO_VERSION = "2.9.9"
PYODIDE_VERSION = "314.0.8"
# PYODIDE_SHA256 is the digest of these five files, joined in this order.
PYODIDE_CODE = ("pyodide.mjs", "pyodide.asm.mjs")
PYODIDE_DATA = ("pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
PYODIDE_SHA256 = "8545dca6c58d36f0a5f02bb5ef3c09c5cfd11cade21aa26e63a128390c02926f"
NUMPY_VERSION = "2.6.0"
NUMPY_SHA256 = "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
NUMPY_TARGET = ("--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32")
MAX_FETCH_SECONDS = 900

OnProgress = Callable[[str], None]


@dataclass(frozen=True)
class Runtime:
    deno: Path
    pyodide: Path
    site_packages: Path


def fetch_runtime(cache: Path, report: OnProgress) -> Runtime:
    def folder(name: str, version: str, source: str, fill: Callable[[Path], None]) -> Path:
        """Fetch into a temporary folder and rename it, so that no server sees half a download."""
        kept = cache / f"{name.lower()}-{version}"
        if kept.exists():
            return kept
        report(f"Python is getting ready: fetching {name} from {source}. This happens only once.")
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache, ignore_cleanup_errors=True) as work:
            try:
                fill(Path(work, "new"))
                Path(work, "new").rename(kept)
            except (OSError, subprocess.SubprocessError) as error:
                if not kept.exists():
                    raise StartError(
                        f"{name} {version} could not be fetched from {source}. Connect to the "
                        f"internet and start Eighty again; it is needed only once. ({_why(error)})"
                    ) from error
        return kept

    if sys.platform == "linux":
        _check_that_deno_runs_here()
        deno = folder("Deno", DENO_VERSION, "PyPI", _fetch_deno) / "bin" / "deno"
    else:
        from deno import find_deno_bin

        deno = Path(find_deno_bin())
    numpy = folder("numpy", NUMPY_VERSION, "PyPI", _fetch_numpy)
    pyodide = folder("Pyodide", PYODIDE_VERSION, "npm", lambda to: _fetch_pyodide(deno, to))
    return Runtime(deno, pyodide, numpy)


def _check_that_deno_runs_here() -> None:
    """Otherwise pip would say that it found no Deno, just as it does with no network."""
    library, version = platform.libc_ver()
    machine = platform.machine()
    if library != "glibc":
        found = "has another C library, such as Alpine's musl"
    elif [int(part) for part in version.split(".")[:2]] < [2, 27]:
        found = f"has glibc {version}"
    elif machine not in ("x86_64", "aarch64"):
        found = f"runs on {machine}"
    else:
        return
    raise StartError(
        f"it needs Deno, which is built for glibc 2.27 or later on x86_64 and aarch64, and this "
        f"system {found}. Install libseccomp and use the native sandbox."
    )


def _fetch_deno(target: Path) -> None:
    _pip_install(target, f"deno=={DENO_VERSION}")


def _fetch_numpy(target: Path) -> None:
    requirements = target.with_name("requirements.txt")
    requirements.write_text(f"numpy=={NUMPY_VERSION} --hash=sha256:{NUMPY_SHA256}")
    _pip_install(target, *NUMPY_TARGET, "--ignore-requires-python", f"--requirement={requirements}")
    for tests in list(target.rglob("tests")):
        shutil.rmtree(tests, ignore_errors=True)


def _fetch_pyodide(deno: Path, target: Path) -> None:
    work = target.parent
    (work / "package.json").write_text(json.dumps({"dependencies": {"pyodide": PYODIDE_VERSION}}))
    # A school's network may sign with its own authority, which only the system's store knows.
    settings = {"DENO_TLS_CA_STORE": "mozilla,system", **os.environ, "DENO_DIR": str(work / "deno")}
    _run([str(deno), "install", "--no-lock", "--quiet"], work, settings | {"NO_COLOR": "1"})
    target.mkdir()
    digest = hashlib.sha256()
    for name in PYODIDE_CODE + PYODIDE_DATA:
        digest.update(data := (work / "node_modules" / "pyodide" / name).read_bytes())
        (target / name).write_bytes(data)
    if digest.hexdigest() != PYODIDE_SHA256:
        raise StartError(f"the registry's Pyodide {PYODIDE_VERSION} is not the one expected.")


def _pip_install(target: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "install", f"--target={target}", *arguments]
    options = ["--no-deps", "--only-binary=:all:", "--no-compile", "--no-user", "--retries=1"]
    settings = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_REQUIRE_VIRTUALENV": "0"}
    _run([*command, *options], target.parent, {**os.environ, **settings})


def _run(command: list[str], folder: Path, environment: dict[str, str]) -> None:
    subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=MAX_FETCH_SECONDS,
    )


def _why(error: Exception) -> str:
    """Return the last line of a failed command's error output."""
    output = getattr(error, "stderr", None) or str(error).encode()
    return output.decode(errors="replace").strip().rpartition("\n")[2].strip()
