"""Recipes on their way to a cluster's workers, each of which loads a model once, however many tasks bring it."""

import hashlib
import pickle
import threading
import weakref
from collections import OrderedDict
from dataclasses import dataclass

from ._core import Model
from ._recipe import Recipe

_MODELS_KEPT = 64
"""A worker outlives many analyses, so it forgets the models that it has used least recently."""


@dataclass(frozen=True)
class _Packed:
    digest: bytes
    pickled: bytes


_packed: weakref.WeakKeyDictionary[Model, _Packed] = weakref.WeakKeyDictionary()
_loaded: OrderedDict[bytes, Model] = OrderedDict()
_loading = threading.Lock()


def _pack(model: Model) -> _Packed:
    """Gives one object per model, so that a graph that uses it many times is pickled with one copy."""
    if model not in _packed:
        pickled = pickle.dumps(model)
        _packed[model] = _Packed(hashlib.sha256(pickled).digest(), pickled)
    return _packed[model]


def _unpack(packed: _Packed) -> Model:
    with _loading:
        if packed.digest not in _loaded:
            _loaded[packed.digest] = pickle.loads(packed.pickled)
        _loaded.move_to_end(packed.digest)
        if len(_loaded) > _MODELS_KEPT:
            _loaded.popitem(last=False)
        return _loaded[packed.digest]


class Shipment:
    def __init__(self, recipe: Recipe) -> None:
        models, self._document = recipe.__getstate__()
        self._models = [_pack(model) for model in models]

    def open(self) -> Recipe:
        recipe = Recipe.__new__(Recipe)
        recipe.__setstate__((tuple(map(_unpack, self._models)), self._document))
        return recipe

    def identity(self) -> object:
        return repr(self._document), [packed.digest for packed in self._models]
