"""Ordinary Python and numpy work in a child, although it can open no file."""

import encodings.aliases
import re
from pathlib import Path

import numpy as np
import pytest

from app.sandbox import AUTHOR, Limits
from app.sandbox.guest import PROBE
from app.sandbox.modules import MODULES
from tests.sandbox.backends import backend, probe  # noqa: F401

# ruff: noqa: F811

SETUP = """
import collections, dataclasses, datetime, decimal, enum, fractions, functools, io, json, pprint
import random, re, statistics, traceback, typing, warnings
import numpy as np
x = np.array([0.1, 0.5, 0.5, 0.9])
ids = np.array([0, 1, 1, 2], dtype=np.int64)

def failure(work, *arguments):
    try:
        work(*arguments)
    except Exception as error:
        return [type(error).__name__, "".join(traceback.format_exception(error))[:9]]

def warned():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        np.mean([])
    first = caught[0]
    return "empty slice" in warnings.formatwarning(first.message, first.category, first.filename, 1)
"""

EXPRESSIONS = """
np.unique(x, return_counts=True)[1].tolist()
[np.median(x), np.nanmedian(x), np.quantile(x, 0.5), np.percentile(x, 50), np.nanmean(x)]
[np.histogram(x, bins)[0].tolist() for bins in (2, "auto", [0, 0.5, 1])]
[np.bincount(ids).tolist(), np.bincount(ids, weights=x).tolist(), np.repeat(x, ids).tolist()]
[np.digitize(x, [0, 0.5]).tolist(), np.isin(ids, [1]).tolist(), x.take(ids).tolist()]
np.testing.assert_allclose(x, x)
[failure(np.testing.assert_allclose, x, -x), failure(np.testing.assert_equal, [1], [2])]
[failure(np.testing.assert_almost_equal, 1, 2), failure(np.testing.assert_string_equal, "a", "b")]
[str(x), repr(x), str(np.eye(2)), np.array2string(x, precision=1), str(np.arange(2000))]
[np.linalg.solve(np.eye(2), [1, 2]).tolist(), np.polyfit(x, 2 * x + 1, 1).round(6).tolist()]
[np.fft.fft([1, 1]).real.tolist(), np.polynomial.Polynomial([1, 2])(3), np.cov(x).round(6).item()]
[str(np.ma.masked_greater(x, 0.6)), np.char.upper(["a"]).tolist(), np.rec.array([(1, 2)]).size]
[np.loadtxt(io.StringIO("1 2")).tolist(), np.genfromtxt(io.StringIO("1,2"), delimiter=",").size]
[np.vectorize(round)(x).tolist(), np.einsum("i,i", x, x, optimize=True).round(6).item()]
np.lib.stride_tricks.sliding_window_view(x, 2).shape
[np.random.default_rng(1).integers(0, 9, 4).tolist(), np.random.RandomState(1).rand()]
[np.random.default_rng(1).random(), random.Random(1).random(), random.Random("a").random()]
[failure(lambda: x + np.ones(3)), failure(lambda: x.meen), failure(lambda: misspelt)]
[statistics.mean([1, 2]), statistics.stdev([1, 3]), statistics.NormalDist().cdf(0)]
[str(fractions.Fraction("1/3")), str(decimal.Decimal(1) / 4), str(10**2000)[:3], f"{1234:n}"]
dataclasses.asdict(dataclasses.make_dataclass("Bin", [("n", int)], frozen=True, slots=True)(1))
[repr(collections.namedtuple("Pair", "a b")(1, 2)), collections.Counter("aab").most_common(1)]
[typing.NamedTuple("Pair", [("a", int)])(1).a, enum.Enum("Colour", "red").red.name]
[str(typing.get_type_hints(dataclasses.make_dataclass("Bin", [("n", "int")])))]
functools.singledispatch(abs)(-1)
datetime.datetime.strptime("2020-01-02", "%Y-%m-%d").strftime("%A %d %B")
["é".encode(name).decode(name) for name in ("utf-16", "latin-1", "cp1252", "unicode_escape")]
[eval(r"'\\N{GREEK SMALL LETTER PI}'"), eval("(lambda π: π)(1)"), re.sub(r"\\d", "", "a1")]
[pprint.pformat({"a": [1]}), json.dumps({"a": 1}, indent=1), warned()]
""".strip().splitlines()


def test_everyday_code_gives_what_it_gives_outside(backend):
    source = SETUP + "\n".join(f"send(json.dumps({line}))" for line in EXPRESSIONS)
    outside = []
    exec(source, {"send": outside.append})
    inside = probe(backend, source, seconds=30)
    assert inside.stopped is None, EXPRESSIONS[len(inside.messages)]
    assert inside.messages == outside


def printed(sandbox, code):
    *_, last = sandbox.run({"kind": "script", "code": code}, AUTHOR, Limits(seconds=30)).messages
    assert last["error"] is None
    return last["output"]


def test_every_public_name_of_every_listed_module_can_be_imported(backend):
    star = [name for name in MODULES if name != "__future__"]
    code = f"""
for name in {star}:
    exec(f"from {{name}} import *", {{"__builtins__": __builtins__}})
    module = __import__(name, fromlist=("_",))
    for public in dir(module):
        hasattr(module, public)  # This lets an ImportError through.
print("done")
"""
    assert printed(backend, code).endswith("done\n")


def test_every_public_submodule_of_numpy_can_be_imported(backend):
    root = Path(np.__file__).parent
    paths = [path.relative_to(root.parent).with_suffix("") for path in root.rglob("*.py")]
    names = {".".join(path.parts).removesuffix(".__init__") for path in paths}
    # These are for building, documenting and testing numpy itself.
    tools = re.compile(r"\.(_|doc|tests|conftest|distutils|f2py\.|typing\.mypy|testing\.print)")
    public = sorted(name for name in names if not tools.search(name))
    assert {"numpy.core.numeric", "numpy.matlib", "numpy.ma.mrecords"} <= set(public)
    code = "".join(f"import {name}\n" for name in public) + "print('done')"
    assert printed(backend, code).endswith("done\n")


def test_whatever_the_libraries_import_when_first_used_is_there(backend):
    """Finds each import that is written inside a function of a listed module, and tries it."""
    outcome = probe(
        backend,
        f"""
        import dis, sys, types
        def imports(code):
            for step in dis.get_instructions(code) if b"%c" % IMPORT in code.co_code[::2] else ():
                if step.opname == "IMPORT_NAME":
                    yield step.argval
            for inner in code.co_consts:
                if isinstance(inner, types.CodeType):
                    yield from imports(inner)
        IMPORT, wanted = dis.opmap["IMPORT_NAME"], set()
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] not in {MODULES} or "f2py" in name:
                continue
            members = list(vars(module).values())
            members += [m for c in members if isinstance(c, type) for m in vars(c).values()]
            for member in members:
                if isinstance(member, types.FunctionType):
                    wanted.update(imports(member.__code__))
        known = {{"numpy", *sys.stdlib_module_names}}
        for name in sorted(name for name in wanted if name.partition(".")[0] in known):
            try:
                __import__(name)
            except ImportError as error:
                send([name, error.name])
            else:
                send([name, None])
        """,
        seconds=60,
    )
    assert outcome.stopped is None
    missing = dict(outcome.messages)
    assert {"pydoc", "doctest"} <= missing.keys()
    # WebAssembly has no terminal and no limits on a process, so Pyodide comes without these.
    assert set(missing.values()) <= {None, "readline", "resource"}


def test_text_can_be_put_in_every_encoding(backend):
    names = sorted(set(encodings.aliases.aliases.values()) - {"mbcs", "oem", "bz2_codec"})
    outcome = probe(
        backend, f"import codecs\nfor n in {names}: send(codecs.lookup(n) and n)", seconds=30
    )
    assert outcome.messages == names


def test_strings_are_not_hashed_at_random(backend):
    assert printed(backend, "import sys; print(sys.flags.hash_randomization)") == "0\n"


def test_a_job_reaches_the_runner(backend):
    outcome = backend.run({"kind": "script", "code": "print('é😀', 6 * 7)"}, AUTHOR)
    assert outcome.messages[-1]["output"] == "é😀 42\n"


@pytest.mark.parametrize("size", [0, 4_000_000])
def test_large_jobs_and_replies_arrive_whole(backend, size):
    job = {PROBE: f"send({'x' * size!r})"}
    assert backend.run(job, AUTHOR, Limits(reply_bytes=8_000_000)).messages == ["x" * size]
