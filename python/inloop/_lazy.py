"""score() on dask-awkward: a task for each partition, which reads only the columns that the plan uses."""

from dataclasses import asdict, dataclass
from typing import Any

import awkward as ak
import dask_awkward

from ._column import library_of
from ._core import Error, Model
from ._events import Events
from ._request import Request
from ._score import Bound, together
from ._shipping import Shipment, pack, unpack


@dataclass(frozen=True)
class _Task:
    names: list[str]
    request: Request
    shipments: list[Shipment]
    by_name: bool
    threads: int

    def __call__(self, *arrays: Any) -> Any:
        if any(ak.backend(array) == "typetracer" for array in arrays):
            # Dask is asking for the result's type, and watching which buffers are touched.
            empty = self(*(ak.typetracer.length_zero_if_typetracer(array) for array in arrays))
            return ak.Array(empty.layout.to_typetracer(forget_length=True))
        events = Events(dict(zip(self.names, arrays)))
        bound = Bound(events, self.request, [unpack(shipment) for shipment in self.shipments])
        return together(bound.score(self.threads), self.by_name, as_records=True)

    def __dask_tokenize__(self) -> object:
        request = repr(asdict(self.request))  # With the fields that its own repr hides.
        return self.names, request, [shipment.digest for shipment in self.shipments], self.by_name


def score(bound: Bound, request: Request, models: list[Model], by_name: bool, threads: int) -> Any:
    arrays = {name: column.array for name, column in bound.columns.items()}
    for name, array in arrays.items():
        if library_of(array) != "dask_awkward":
            raise Error(f'column "{name}" is not lazy, as others are; make it so with dask_awkward.from_awkward')
    task = _Task(list(arrays), request, [pack(model) for model in models], by_name, threads)
    return dask_awkward.map_partitions(task, *arrays.values(), label="inloop-score", output_divisions=1)
