"""A case's events as the rows of a table."""

import numpy as np

from .case import Case, Event
from .thresholds import draw_rows


def table_of(case: Case, rows: int) -> Event:
    """An event whose lengths differ from the first one's is replaced by that."""
    rng = np.random.default_rng(0)
    first = case.draw(rng)
    if case.family == "trees":
        return {name: draw_rows(case.model, rng, rows) for name in first}
    events = [case.draw(rng) for _ in range(rows)]
    events = [event if all(event[name].shape == x.shape for name, x in first.items()) else first for event in events]
    has_batch_axis = all(x.ndim > 1 and len(x) == 1 for x in first.values())
    join = np.concatenate if has_batch_axis else np.stack
    return {name: join([event[name] for event in events]) for name in first}
