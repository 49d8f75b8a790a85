"""define() on a distributed RDataFrame.

Such a frame is a graph of operations that is pickled to the workers and replayed there. Ours holds the model's bytes,
and unpickling it imports this module, so a worker needs no file and no set-up. The frame's own ways to send code,
`initialize` and `DistributeSharedLibs`, stay the user's.
"""

from typing import Any

from DistRDF import ComputationGraphGenerator, Operation, Proxy

from ._core import Model
from ._request import Request
from ._shipping import Shipment, pack, unpack
from .rdf import _book


class _Score(Operation.Transformation):  # type: ignore[misc]
    def __init__(self, request: Request, shipments: list[Shipment]) -> None:
        super().__init__("Define")
        self.request = request
        self.shipments = shipments


def _replay(operation: _Score, parent: Any, _range_id: int) -> tuple[Any, _Score]:
    return _book(parent, operation.request, [unpack(shipment) for shipment in operation.shipments]), operation


ComputationGraphGenerator._call_rdf_operation.register(_Score, _replay)


def define(df: Any, request: Request, models: list[Model]) -> Any:
    parent = df.proxied_node
    # Booking on the client's own copy of the frame finds mistakes now, and tells later calls the new columns' types.
    local = _book(parent.rdf_node, request, models)
    node = Proxy._create_new_node(parent, _Score(request, [pack(model) for model in models]))
    node.rdf_node = local
    return Proxy.NodeProxy(node)
