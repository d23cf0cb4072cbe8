"""The server's time to redraw each shipped figure, as a control moves through its range."""

import random
import tempfile
import time
from pathlib import Path

from app.settings import Settings
from app.web.factory import create_app
from tests.benchmarks.harness import Row, percentile

ROUNDS, TARGET_MS = 60, 10
MOVES = {
    "reliability": lambda rng: {
        "bins": rng.randint(1, 20),
        "strategy": rng.choice(["width", "count"]),
    },
    "chance": lambda rng: {"action": "many", "guess": "20", "size": 2 * rng.randint(1, 25)},
    "lineup": lambda rng: {"seed": rng.randint(1, 10_000), "pick": rng.randint(1, 6)},
    "temperature": lambda rng: {"temperature": rng.randint(1, 160) / 20},
}


def redraw_times(app, url, block):
    """Whole requests, in this process. Each figure gets a new learner, who is not throttled."""
    client, rng, times = app.test_client(), random.Random(0), []
    for _ in range(ROUNDS + 1):
        state = {"block": block.id, **MOVES[block.type](rng)}
        began = time.perf_counter()
        reply = client.get(url, query_string=state, headers={"HX-Request": "true"})
        times.append((time.perf_counter() - began) * 1000)
        assert reply.status_code == 200, reply.text
        assert 'role="img"' in reply.text
    return times[1:]


def run():
    rows = []
    with tempfile.TemporaryDirectory() as data:
        app = create_app(Settings(data=Path(data)))
        services = app.extensions["services"]
        try:
            services.sandbox.wait()
            for lesson in services.library.lessons.values():
                for block in lesson.interactive.values():
                    if block.type not in MOVES:
                        continue
                    url = f"/lessons/{lesson.id}/{lesson.section_of(block.id).id}"
                    times = redraw_times(app, url, block)
                    median, slow = percentile(times, 0.5), percentile(times, 0.95)
                    what = f"Redraw {block.id} ({block.type}), median; p95 is {slow:.1f} ms"
                    rows.append(Row(what, median, "ms", "", f"< {TARGET_MS} ms", slow < TARGET_MS))
        finally:
            services.close()
    return rows
