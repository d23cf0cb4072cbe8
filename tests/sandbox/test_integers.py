"""numpy's default integer behaves as a 64-bit one on both back ends, or the run is refused."""

import contextlib
import io

import pytest

from app.sandbox import AUTHOR, Limits, SandboxError
from tests.sandbox.backends import backend, started  # noqa: F401

# ruff: noqa: F811

SETUP = """
import copy, functools, sys, warnings
import numpy as np
from numpy import apply_along_axis, float64, random, square, vectorize
from numpy.linalg import matrix_power
warnings.simplefilter("ignore", PendingDeprecationWarning)
s, big = np.array([70000, 70000]), [70000, 70000]
x = np.array([0.3, 0.1, 0.2])
mask = x > 0.15
rng = np.random.default_rng(1)

def total(values):
    found = 0
    for value in values:
        found += value
    return found

def resized():
    grown = np.arange(2)
    grown.resize(4)
    return grown

def sign(value):
    match value:
        case np.ndarray():
            return np.sign(value)
        case np.nan | 1 + 2j:
            return None
"""

EXPRESSIONS = """
np.sqrt(np.mean(s ** 2)), s @ s, s * s[0], -s << 20, s.dot(s), sign(s)
np.square(big), square(70000), np.dot(big, big), np.power(3, 30), np.outer(big, big)
np.multiply(2**40, 3), np.where(mask, 2**40, 0), np.full(2, 2**40), np.arange(2**40, 2**40 + 2)
np.prod(range(1, 20)), np.cumprod(big), np.arange(1, 20).cumprod()[-1], np.nanprod((70000, 70000))
np.arange(100_000).sum(), np.add.reduce([2**30] * 4), np.multiply.accumulate(big)
np.int32([2**30] * 4).sum(), np.full(9, 99, np.uint8).prod(), np.trace(np.eye(2, dtype="i1"))
functools.reduce(np.multiply, range(1, 20)), list(map(np.square, big))
matrix_power([[1, 1], [1, 0]], 80), np.matrix([big]) * np.matrix([big]).T, np.kron(big, big)
np.polyval([1, 0, 0], 70000), np.poly1d([1, 0, 0])(70000), np.convolve(big, big), np.vander(big, 3)
np.einsum("i,i", big, big), (np.ma.array(big, mask=[0, 1]) ** 2).sum(), np.r_[70000, 1] ** 2
mask * 2**40, mask << 40, 70000**mask * 70000, (1 - mask) << 40, np.fmod(big, 10**6) ** 2
mask * 70000 * 70000, mask.sum() * 2**40, sum(mask) * 2**40, total(mask) * 2**40
x.argsort() * 2**40, x.argmax() * 2**40, mask.nonzero()[0] * 2**40, np.count_nonzero(x) * 2**40
np.bincount([1, 1]) ** 40, np.unique(x, return_counts=True)[1] << 40, np.unique_counts(x)
np.histogram(x, 2)[0] * 2**40, np.digitize(x, [0.2]) << 40, np.indices((1, 2)) << 40
(x * 1e12).astype(int), np.array([1e12], int), np.zeros(1, dtype="int") + 2**40
np.int_(2**40), np.intp(3) << 40, np.uint(1) << 63, np.iinfo(int).max, sys.maxsize
s.dtype, s.dtype == int, s.dtype in (float, int), np.dtype(int), s.itemsize, type(s[0])
isinstance(s[0], np.int64), isinstance(s[0], np.int_), np.issubdtype(s.dtype, int)
s.astype(np.int32) ** 2, np.array(big, dtype="int32") ** 2, np.int32(3), np.uint32([1]) - 2
np.add(np.uint8([1]), 1), np.multiply(np.float32([1]), 2), np.array([3], dtype=object) ** 50
np.add(np.int32(big), 1), np.concatenate([np.int32(big)] * 2), np.sum(big, dtype=np.int32)
np.add.reduceat(s * s, np.array([0, 1])), np.add.reduceat(x, np.cumsum([0, 2]))
rng.integers(0, 10**12, 2), rng.permutation(4) << 40, rng.choice([1, 2], 3) << 40, rng.random()
np.random.seed(1), random.randint(10**12), random.randint(9, size=2), np.random.binomial(s, 0.5)
np.fromiter((n for n in big), int) ** 2, vectorize(abs)(big) ** 2, apply_along_axis(sum, 0, big)
np.concatenate([[1], [2, 3]]), np.sum([[[1]]], axis=(0, 1)), np.block([[1], [2]]), np.mgrid[:2]
resized(), np.resize(big, 3) ** 2, np.bmat("s, s"), np.bmat([[big, big]]).A ** 2
copy.deepcopy([np.square])[0](big), {np.sum: 1}[np.sum], s.max.__name__
np.add, np.sum.__name__, isinstance(np.add, np.ufunc), np.asarray(s) is s, np.float64 is float64
""".strip().splitlines()


def test_integers_give_what_they_give_on_a_64_bit_machine(backend):
    code = SETUP + "\n".join(f"print(repr(({line})))" for line in EXPRESSIONS)
    with contextlib.redirect_stdout(io.StringIO()) as outside:
        exec(code, {})
    *_, last = backend.run({"kind": "script", "code": code}, AUTHOR, Limits(30)).messages
    assert last["error"] is None
    assert last["output"].splitlines() == outside.getvalue().splitlines()


TOO_LARGE = "n = 2**40; n += np.array([True])"


def call(body):
    code = f"import numpy as np\ndef f():\n    {body}"
    return {"kind": "call", "code": code, "function": "f", "positional": [], "cases": [{}]}


@pytest.mark.parametrize(
    "body",
    [
        TOO_LARGE,
        "return len(range(2**40))",
        "with np.errstate(divide='raise'): return np.ones(1) / 0",
    ],
)
def test_what_wasm_cannot_do_gets_no_verdict(body):
    with pytest.raises(SandboxError, match="may be right, but this server cannot grade it"):
        started("wasm").run(call(body), AUTHOR)


def test_an_author_is_shown_the_line_that_wasm_cannot_run():
    job = {"kind": "batch", "jobs": [call(TOO_LARGE)]}
    error = started("wasm").run(job, AUTHOR).messages[1]["error"]
    assert (error["type"], error["frames"]) == ("OverflowError", [[3, "f"]])


def test_an_overflow_that_any_machine_has_is_the_codes_own(backend):
    error = backend.run(call("return np.int8(1) * 300"), AUTHOR).messages[1]["error"]
    assert error["type"] == "OverflowError"
