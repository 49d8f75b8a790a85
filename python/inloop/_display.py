"""How a model and a plan of columns look in a notebook."""

from html import escape

from ._core import Model, ValueInfo

_MOST_LABELS = 40


class Explanation(str):
    """A string that shows as its text, and not in quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self)}</pre>"


def _row(role: str, value: ValueInfo) -> str:
    shape = (
        "any shape" if value.shape is None else ", ".join("?" if axis is None else str(axis) for axis in value.shape)
    )
    labels = value.labels[:_MOST_LABELS] + ["..."] * (len(value.labels) > _MOST_LABELS)
    cells = [role, value.name, f"{value.dtype}[{shape}]", ", ".join(labels)]
    return "<tr>" + "".join(f'<td style="text-align: left">{escape(cell)}</td>' for cell in cells) + "</tr>"


def model_as_html(model: Model) -> str:
    roles = {"input": model.inputs, "input with a default": model.inputs_with_defaults, "output": model.outputs}
    rows = "".join(_row(role, value) for role, values in roles.items() for value in values)
    why = f", because {model.engine_reason}" if model.engine_reason else ""
    page = f"<p><b>{escape(model.name)}</b> on the {model.engine} engine{escape(why)}</p><table>{rows}</table>"
    return page.encode(errors="replace").decode()  # A name need not be UTF-8.
