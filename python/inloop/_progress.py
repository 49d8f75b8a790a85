"""A line that shows how far a long call has come, in a terminal or a notebook."""

import sys
import threading
import time

_FIRST_SECONDS = 2.0
_SECONDS_BETWEEN = 0.25
_WIDTH = 24


class Progress:
    """Nothing is shown for a short call, or in a batch job's log. Any thread may report."""

    def __init__(self, shown: bool = True) -> None:
        is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__)
        self._next = time.monotonic() + _FIRST_SECONDS if shown and is_watched else float("inf")
        self._has_drawn = False
        self._done = 0
        self._lock = threading.Lock()

    def add(self, events: int, total: int) -> None:
        with self._lock:
            self._done += events
            self.show(self._done, total)

    def show(self, done: int, total: int) -> None:
        if time.monotonic() < self._next and not (self._has_drawn and done == total):
            return
        self._next, self._has_drawn = time.monotonic() + _SECONDS_BETWEEN, True
        bar = "#" * (_WIDTH * done // max(total, 1))
        print(f"\rinloop [{bar:{_WIDTH}}] {done:,} of {total:,} events", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._has_drawn:
            print(file=sys.stderr)
