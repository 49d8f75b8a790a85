"""Small RDataFrames from lists, and their columns as lists."""

import numpy as np


def frame(root, **columns):
    """Each column is a list with a value for each event: a number, or a list of numbers. Both are stored as float."""
    df = root.RDataFrame(len(next(iter(columns.values()))))
    for name, values in columns.items():
        kind = "ROOT::RVecF" if isinstance(values[0], list) else "float"
        items = ", ".join(kind + str(value if kind != "float" else [value]) for value in values)
        items = items.replace("[", "{").replace("]", "}")
        df = df.Define(name, f"const {kind} all[] = {{{items}}}; return all[rdfentry_];")
    return df


def values(df, *names):
    """One column as a list, or a list of several, from one event loop."""
    columns = df.AsNumpy(list(names))
    lists = [[list(x) if np.iterable(x) else x for x in columns[name]] for name in names]
    return lists[0] if len(names) == 1 else lists
