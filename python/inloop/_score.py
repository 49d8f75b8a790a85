"""A model's scores for arrays of events."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import rdf
from ._bound import Bound
from ._display import Explanation
from ._events import Events
from ._parts import ColumnsLike
from ._recipe import Models, Options, Recipe, thread_count

if TYPE_CHECKING:
    from typing_extensions import Unpack


def score(
    events: Any, model: Models, columns: ColumnsLike = None, *, threads: int = 1, **options: Unpack[Options]
) -> Any:
    """The scores that `inloop.rdf.define` gives, as an array. `model`, `columns` and the options are Recipe's.

    `events` maps names to arrays: Awkward records, coffea's events, a dict, pandas, Polars, Arrow, or uproot's TTree
    or RNTuple. dask-awkward gives a lazy result. The result is an Awkward array if the columns are, or if it is
    jagged, and else a NumPy array. With `output={name: output}`, it is records or a dict. `threads=0` uses every core.
    A long call shows its progress in a terminal or a notebook.
    """
    recipe, threads = Recipe(model, columns, **options), thread_count(threads)
    bound = Bound(Events(events), recipe)
    if bound.is_lazy:
        from . import _lazy

        return _lazy.score(bound, threads)
    return bound.result(threads, shows_progress=True)


def explain(events: Any, model: Models, columns: ColumnsLike = None, **options: Unpack[Options]) -> str:
    """What `score` would do with these arguments, in words; or `define`, if `events` is an RDataFrame."""
    recipe = Recipe(model, columns, **options)
    if rdf._is_frame(events):
        return Explanation(rdf._describe(events, recipe))
    return Explanation(Bound(Events(events), recipe).scorer.describe())
