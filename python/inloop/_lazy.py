"""score() on dask-awkward: a task for each partition, which reads only the columns that the plan uses."""

from dataclasses import dataclass
from typing import Any

import awkward as ak
import dask_awkward

from ._bound import Bound
from ._column import library_of
from ._core import Error
from ._events import Events
from ._shipping import Shipment


@dataclass(frozen=True)
class _Task:
    names: list[str]
    computed: list[str]
    shipment: Shipment
    threads: int

    def __call__(self, *arrays: Any) -> Any:
        if any(ak.backend(array) == "typetracer" for array in arrays):
            # Dask is asking for the result's type, and watching which buffers are touched.
            empty = self(*(ak.typetracer.length_zero_if_typetracer(array) for array in arrays))
            return ak.Array(empty.layout.to_typetracer(forget_length=True))
        return Bound(Events(dict(zip(self.names, arrays)), self.computed), self.shipment.open()).result(self.threads)

    def __dask_tokenize__(self) -> object:
        return self.names, self.computed, self.shipment.identity()


def score(bound: Bound, threads: int) -> Any:
    arrays = {name: column.array for name, column in bound.columns.items()}
    for name, array in arrays.items():
        if library_of(array) != "dask_awkward":
            raise Error(f'column "{name}" is not lazy, as others are; make it so with dask_awkward.from_awkward')
    task = _Task(list(arrays), list(filter(bound.events.is_computed, arrays)), Shipment(bound.recipe), threads)
    return dask_awkward.map_partitions(task, *arrays.values(), label="inloop-score", output_divisions=1)
