"""Most of a short run's cost is the kernel copying each shared page that the child writes to.

So the fork server arranges for there to be few of them and learns which they are, and each child
has them copied in one call while it waits for its job. None of this bears on safety or results.
"""

import array
import contextlib
import ctypes
import itertools
import json
import mmap
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from app.sandbox import guest

# Python's small objects come in these sizes, each from pools of its own.
OBJECT_SIZES = range(16, 513, 16)
# In the top byte of a page's entry: it is present, is no file's, and is this process's alone.
PAGE_FLAGS, OWN_PAGE = 0b1010_0001, 0b1000_0001
MAX_RANGES = 1024


def rehearse() -> Callable[[], object]:
    """Gives what a new child should call to make its own the pages that a typical job writes."""
    job_json = _typical_job()

    def play() -> None:
        guest.reseed()
        guest.serve(job_json, len)

    # Python rewrites code as it grows hot, which is better done once than in every child.
    for _ in range(10):
        play()
    _fill_holes()
    ranges = _written_by(play)[: 2 * MAX_RANGES]
    vector = (ctypes.c_size_t * len(ranges))(*ranges)
    count, no_flags = ctypes.c_size_t(len(ranges) // 2), ctypes.c_size_t(0)
    copy = ctypes.CDLL(None).process_vm_writev
    # Writing each page over itself changes nothing but whose it is.
    return lambda: copy(os.getpid(), vector, count, vector, count, no_flags)


def _typical_job() -> bytes:
    import numpy as np

    from app.sandbox.child.codec import encode

    code = (
        "import numpy as np\n"
        "def f(x, y):\n"
        '    """Some text."""\n'
        "    x, total = np.asarray(x, dtype=float), 0\n"
        "    for i in range(2):\n"
        "        if len(x) > i:\n"
        "            total += x[y == i].sum() / 2\n"
        "    return [np.mean(x), y.mean(), np.mean((x - y) ** 2)], np.array([float(total)])\n"
    )
    cases = [{"x": encode(np.arange(n) / n), "y": encode(np.arange(n) % 2)} for n in range(1, 21)]
    job = {"kind": "call", "code": code, "function": "f", "positional": ["x", "y"], "cases": cases}
    return json.dumps(job).encode()


def _fill_holes() -> None:
    """Use up the gaps that imports left, so that a child's new objects lie side by side."""
    allocate = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_size_t)(
        ("PyObject_Malloc", ctypes.pythonapi)
    )
    for size in OBJECT_SIZES:
        last = in_a_row = 0
        for _ in range(20_000):
            address = allocate(size)
            in_a_row, last = (in_a_row + 1 if address - last == size else 0), address
            if in_a_row == 15:
                break


def _written_by(play: Callable[[], None]) -> "array.array[int]":
    """Starts and lengths of the memory that a child writes to. Empty if the kernel will not say."""
    lines = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    regions = [[int(n, 16) for n in line[0].split("-")] for line in lines if line[1] == "rw-p"]
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        with contextlib.suppress(BaseException):
            play()
            table = os.open("/proc/self/pagemap", os.O_RDONLY)
            scale = mmap.PAGESIZE // 8  # The table has eight bytes for each page.
            found = [os.pread(table, (b - a) // scale, a // scale) for a, b in regions]
            ranges = itertools.chain(*map(_own_ranges, (start for start, _ in regions), found))
            os.write(writer, array.array("L", ranges))
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as answer:
        written = array.array("L", answer.read())
    os.waitpid(pid, 0)
    return written


def _own_ranges(start: int, entries: bytes) -> Iterator[int]:
    for own, pages in itertools.groupby(entries[7::8], lambda top: top & PAGE_FLAGS == OWN_PAGE):
        length = len(list(pages)) * mmap.PAGESIZE
        if own:
            yield from (start, length)
        start += length
