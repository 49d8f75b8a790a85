"""For each line of JSON, prints the seconds of a model's calls, in whichever build of inloop is on the path."""

import json
import pickle
import sys
import time
from pathlib import Path

import inloop


def seconds(model: str, events: str, options: dict[str, str], are_tables: bool) -> float:
    """The sum of each event's best time."""
    loaded = inloop.Model(model, **options)  # type: ignore[arg-type]
    given, run = pickle.loads(Path(events).read_bytes()), loaded.run_rows if are_tables else loaded.context().run
    best, end = [float("inf")] * len(given), time.perf_counter() + 0.1
    rounds = 0
    while rounds < 2 or time.perf_counter() < end:
        rounds += 1
        for i, event in enumerate(given):
            start = time.perf_counter()
            run(event)
            best[i] = min(best[i], time.perf_counter() - start)
    return sum(best) / len(best)


if __name__ == "__main__":
    for line in sys.stdin:
        print(seconds(**json.loads(line)), flush=True)
