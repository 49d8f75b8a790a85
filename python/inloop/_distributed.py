"""define() on a distributed RDataFrame.

Such a frame is a graph of operations that is pickled to the workers and replayed there. Ours holds the recipe
and its models' bytes, and unpickling it imports this module, so a worker needs no file and no set-up. The frame's own
ways to send code, `initialize` and `DistributeSharedLibs`, stay the user's.

ROOT has no public way to add an operation, so this module, and no other, uses its internals.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import ROOT

from ._booking import book
from ._core import Error
from ._recipe import Recipe
from ._shipping import Shipment


@contextmanager
def _internals() -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, TypeError) as error:
        raise Error(
            f"inloop knows the distributed RDataFrame of ROOT 6.30 to 6.40, and that of ROOT {ROOT.__version__} "
            f"differs ({error}); upgrade inloop, or use a local frame"
        ) from error


_PACKAGE = "ROOT._distrdf" if ROOT.gROOT.GetVersionInt() >= 63900 else "DistRDF"

with _internals():
    _proxy = import_module(f"{_PACKAGE}.Proxy")

    class _Score(import_module(f"{_PACKAGE}.Operation").Transformation):  # type: ignore[misc]
        def __init__(self, shipment: Shipment) -> None:
            super().__init__("Define")
            self.shipment = shipment

    def _replay(operation: _Score, parent: Any, _range_id: int) -> tuple[Any, _Score]:
        return book(parent, operation.shipment.open(), is_distributed=True), operation

    import_module(f"{_PACKAGE}.ComputationGraphGenerator")._call_rdf_operation.register(_Score, _replay)


def local_frame(df: Any) -> Any:
    """The client's own copy of the frame. ROOT 6.30 and 6.32 have none."""
    with _internals():
        return df.proxied_node.rdf_node


def define(df: Any, recipe: Recipe) -> Any:
    local = local_frame(df)
    # Booking on the client finds mistakes now, and tells later calls the new columns' types.
    booked = None if local is None else book(local, recipe, is_distributed=True)
    shipment = Shipment(recipe)
    with _internals():
        node = _proxy._create_new_node(df.proxied_node, _Score(shipment))
        node.rdf_node = booked
        return _proxy.NodeProxy(node)
