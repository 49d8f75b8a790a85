"""A forest as C from tl2cgen, which has no ONNX reader of its own."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import onnx
from onnx import helper

COMPARISONS = {b"BRANCH_LEQ": "<=", b"BRANCH_LT": "<", b"BRANCH_GTE": ">=", b"BRANCH_GT": ">"}
TRANSFORMS = {b"NONE": "identity", b"SOFTMAX": "softmax", b"LOGISTIC": "sigmoid"}
LINKS = {"Softmax": b"SOFTMAX", "Sigmoid": b"LOGISTIC"}

GLUE = """
#include "header.h"

void score_row(const float* features, float* scores) {{
  union Entry row[{features}];
  for (int i = 0; i < {features}; ++i) row[i].fvalue = features[i];
  for (int i = 0; i < {targets}; ++i) scores[{binary} + i] = 0;
  predict(row, 0, scores + {binary});
  if ({binary}) scores[0] = 1 - scores[1];
}}
"""


def _rows(given: dict[str, Any], prefix: str, *columns: str) -> list[tuple[Any, ...]]:
    return list(zip(*(given[f"{prefix}_{column}"] for column in columns), strict=True))


def generate(model: Path, folder: Path) -> list[Path]:
    """Writes the sources of `score_row`, for a model that is one ensemble whose trees each score one target."""
    import tl2cgen
    from treelite.model_builder import Metadata, ModelBuilder, PostProcessorFunc, TreeAnnotation

    graph = onnx.load(model).graph
    node, *after = (node for node in graph.node if node.op_type != "Identity")
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    if after:
        if len(after) > 1 or after[0].op_type not in LINKS:
            raise ValueError("the model is more than a forest and its link function")
        given["post_transform"] = LINKS[after[0].op_type]
    kind = "class" if node.op_type == "TreeEnsembleClassifier" else "target"
    leaves = {(tree, leaf): weight for tree, leaf, weight in _rows(given, kind, "treeids", "nodeids", "weights")}
    target_of = dict(_rows(given, kind, "treeids", "ids"))
    targets, features = max(target_of.values()) + 1, graph.input[0].type.tensor_type.shape.dim[-1].dim_value
    trees = defaultdict(list)
    columns = ("treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids")
    for tree, *rest in _rows(given, "nodes", *columns):
        trees[tree].append(rest)

    builder = ModelBuilder(
        threshold_type="float32",
        leaf_output_type="float32",
        metadata=Metadata(features, "kMultiClf" if targets > 1 else "kRegressor", False, 1, [targets], (1, 1)),
        tree_annotation=TreeAnnotation(len(trees), [0] * len(trees), [target_of[tree] for tree in trees]),
        postprocessor=PostProcessorFunc(TRANSFORMS[given.get("post_transform", b"NONE")]),
        base_scores=given.get("base_values", [0.0] * targets),
    )
    for tree, nodes in trees.items():
        builder.start_tree()
        for key, mode, feature, threshold, left, right in nodes:
            builder.start_node(key)
            if mode == b"LEAF":
                builder.leaf(leaves[tree, key])
            else:
                test = {"default_left": False, "opname": COMPARISONS[mode]}
                builder.numerical_test(feature, threshold, **test, left_child_key=left, right_child_key=right)
            builder.end_node()
        builder.end_tree()
    # Several files, since compilers are slow on one huge function.
    tl2cgen.generate_c_code(builder.commit(), folder, {"parallel_comp": 1 + len(leaves) // 500})
    binary = int(kind == "class" and targets == 1)
    (folder / "glue.c").write_text(GLUE.format(features=features, targets=targets, binary=binary))
    return sorted(folder.glob("*.c"))
