"""Models of one ai.onnx.ml node, and random forests to put in them."""

import numpy as np
from onnx import helper, numpy_helper

import agreement
import inloop

MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
FEATURES = 5
# Few enough that rows often meet a threshold exactly.
VALUES = np.array([-np.inf, -2, -1, -0.1, -1e-45, -0.0, 0.0, 1e-45, 0.1, 1, 2, 3, np.inf], np.float32)


def ml_model(op_type, inputs, outputs=("float32",), version=3, **attributes):
    """Inputs of two or more axes get a dynamic first one."""

    def declare(name, dtype, shape):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)

    given = [declare(f"x{i}", x.dtype, ["n", *x.shape[1:]] if x.ndim > 1 else x.shape) for i, x in enumerate(inputs)]
    results = [declare(f"y{i}", dtype, None) for i, dtype in enumerate(outputs)]
    attributes = {k: numpy_helper.from_array(v) if isinstance(v, np.ndarray) else v for k, v in attributes.items()}
    node = helper.make_node(
        op_type, [x.name for x in given], [y.name for y in results], domain="ai.onnx.ml", **attributes
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", version)]
    graph = helper.make_graph([node], "ml", given, results)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def run_both(op_type, inputs, outputs=("float32",), version=3, **attributes):
    """The native engine's results, and ONNX Runtime's."""
    model = ml_model(op_type, inputs, outputs, version, **attributes)
    feeds = {f"x{i}": x for i, x in enumerate(inputs)}
    return inloop.Model(model, engine="native").run(feeds), agreement.run(agreement.session(model), feeds)


def assert_agrees(*arguments, **attributes):
    why = agreement.disagreement(*run_both(*arguments, **attributes))
    assert why is None, why


def rows(rng, dtype="float32", count=150):
    """The thresholds themselves, their neighbours, and NaN."""
    if np.dtype(dtype).kind == "i":
        return rng.integers(-3, 5, (count, FEATURES)).astype(dtype)
    values = VALUES.astype(dtype)
    with np.errstate(all="ignore"):
        nearby = [np.nextafter(values, np.array(end, dtype)) for end in (-np.inf, np.inf)]
    return rng.choice(np.concatenate([values, values, *nearby, [np.nan, -np.nan] * 2]).astype(dtype), (count, FEATURES))


def random_forest(rng, prefix, weights_of, trees=21, leaves=12, deep=False, modes=MODES):
    """The attributes of a classifier or regressor. `weights_of(tree)` draws a leaf's {target: weight}."""
    nodes, weights = [], []
    for tree in range(trees):
        children, open_leaves = {}, [0]
        for _ in range(0 if tree == 3 else leaves - 1):
            pair = [2 * len(children) + 1, 2 * len(children) + 2]
            children[open_leaves.pop(-1 if deep else 0)] = pair
            open_leaves += rng.permutation(pair).tolist()
        for node in range(2 * len(children) + 1):
            mode = str(rng.choice(modes)) if node in children else "LEAF"
            test = [int(rng.integers(FEATURES)), float(rng.choice(VALUES)), int(rng.integers(2))]
            nodes.append([tree, node, mode, *test, *children.get(node, [0, 0])])
            if node not in children:
                weights += [[tree, node, target, float(weight)] for target, weight in weights_of(tree).items()]
    node_keys = "treeids nodeids modes featureids values missing_value_tracks_true truenodeids falsenodeids"
    keys = [f"nodes_{key}" for key in node_keys.split()]
    keys += [f"{prefix}_{key}" for key in ("treeids", "nodeids", "ids", "weights")]
    return dict(zip(keys, map(list, [*zip(*nodes, strict=True), *zip(*weights, strict=True)]), strict=True))
