"""Timing contenders inside one Python process."""

import math
import time
from collections.abc import Callable


def best_seconds(rounds: int = 7, **contenders: Callable[[], object]) -> dict[str, float]:
    """CPU time, with the contenders taking turns."""
    return best_prepared(rounds, **{name: lambda run=run: run for name, run in contenders.items()})


def best_prepared(rounds: int, **contenders: Callable[..., Callable[[], object]]) -> dict[str, float]:
    """Each contender returns what is timed, so that booking a loop is not."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, prepare in contenders.items():
            run = prepare()
            start = time.thread_time()
            run()
            best[name] = min(best[name], time.thread_time() - start)
    return best
