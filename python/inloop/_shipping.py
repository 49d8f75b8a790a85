"""Models on their way to a cluster's workers, each of which loads a model once, however many tasks bring it."""

import hashlib
import pickle
import threading
import weakref
from collections import OrderedDict
from dataclasses import dataclass

from ._core import Model

_MODELS_KEPT = 64
"""A worker outlives many analyses, so it forgets the models that it has used least recently."""


@dataclass(frozen=True)
class Shipment:
    digest: bytes
    pickled: bytes


_shipments: weakref.WeakKeyDictionary[Model, Shipment] = weakref.WeakKeyDictionary()
_loaded: OrderedDict[bytes, Model] = OrderedDict()
_loading = threading.Lock()


def pack(model: Model) -> Shipment:
    """Gives one object per model, so that a graph that uses it many times is pickled with one copy."""
    if model not in _shipments:
        pickled = pickle.dumps(model)
        _shipments[model] = Shipment(hashlib.sha256(pickled).digest(), pickled)
    return _shipments[model]


def unpack(shipment: Shipment) -> Model:
    with _loading:
        if shipment.digest not in _loaded:
            _loaded[shipment.digest] = pickle.loads(shipment.pickled)
        _loaded.move_to_end(shipment.digest)
        if len(_loaded) > _MODELS_KEPT:
            _loaded.popitem(last=False)
        return _loaded[shipment.digest]
