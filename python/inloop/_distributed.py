"""define() on a distributed RDataFrame.

Such a frame is a graph of operations that is pickled to the workers and replayed there. Ours holds the model's bytes,
and unpickling it imports this module, so a worker needs no file and no set-up. The frame's own ways to send code,
`initialize` and `DistributeSharedLibs`, stay the user's.
"""

import hashlib
import pickle
import threading
import weakref
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from DistRDF import ComputationGraphGenerator, Operation, Proxy

from ._core import Model

if TYPE_CHECKING:
    from .rdf import _Booking

_MODELS_KEPT = 64
"""A worker outlives many analyses, so it forgets the models that it has used least recently."""


@dataclass(frozen=True)
class _Shipment:
    digest: bytes
    pickled: bytes


_shipments: weakref.WeakKeyDictionary[Model, _Shipment] = weakref.WeakKeyDictionary()
_loaded: OrderedDict[bytes, Model] = OrderedDict()
_loading = threading.Lock()


def _pack(model: Model) -> _Shipment:
    """Gives one object per model, so that a graph that uses it many times is pickled with one copy."""
    if model not in _shipments:
        pickled = pickle.dumps(model)
        _shipments[model] = _Shipment(hashlib.sha256(pickled).digest(), pickled)
    return _shipments[model]


def _unpack(shipment: _Shipment) -> Model:
    with _loading:
        if shipment.digest not in _loaded:
            _loaded[shipment.digest] = pickle.loads(shipment.pickled)
        _loaded.move_to_end(shipment.digest)
        if len(_loaded) > _MODELS_KEPT:
            _loaded.popitem(last=False)
        return _loaded[shipment.digest]


class _Score(Operation.Transformation):  # type: ignore[misc]
    def __init__(self, booking: "_Booking", shipment: _Shipment) -> None:
        super().__init__("Define")
        self.booking = booking
        self.shipment = shipment


def _replay(operation: _Score, parent: Any, _range_id: int) -> tuple[Any, _Score]:
    return operation.booking.book(parent, _unpack(operation.shipment)), operation


ComputationGraphGenerator._call_rdf_operation.register(_Score, _replay)


def define(df: Any, booking: "_Booking", model: Model) -> Any:
    parent = df.proxied_node
    # Booking on the client's own copy of the frame finds mistakes now, and tells later calls the new columns' types.
    local = booking.book(parent.rdf_node, model)
    node = Proxy._create_new_node(parent, _Score(booking, _pack(model)))
    node.rdf_node = local
    return Proxy.NodeProxy(node)
