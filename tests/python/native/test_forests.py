"""The three tree ensembles on the native engine, against ONNX Runtime."""

import numpy as np
import pytest

import agreement
import inloop
from ml_models import FEATURES, MODES, TRANSFORMS, VALUES, assert_agrees, ml_model, random_forest, rows, run_both

CLASSIFIED = ("int64", "float32")
SHAPES = {
    "complete": {"trees": 7, "leaves": 64},
    "swept": {"trees": 70},
    "linked": {"trees": 7, "leaves": 300, "deep": True},
}
every_layout = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def regressor(rng, **shape):
    return {"n_targets": 1, **random_forest(rng, "target", lambda _: {0: rng.normal()}, **shape)}


@every_layout
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("modes", [[mode] for mode in MODES] + [MODES], ids=[*MODES, "mixed"])
def test_thresholds_and_missing_values_are_exact(rng, modes, dtype, shape):
    forest = regressor(rng, modes=modes, **shape)
    assert agreement.same_bits(*run_both("TreeEnsembleRegressor", [rows(rng, dtype)], **forest))


@pytest.mark.parametrize("mode", MODES)
def test_no_number_passes_a_nan_threshold(rng, mode):
    forest = regressor(rng, modes=[mode])
    forest["nodes_values"][::2] = [np.nan] * len(forest["nodes_values"][::2])
    assert_agrees("TreeEnsembleRegressor", [rows(rng)], **forest)


def test_double_thresholds_keep_their_precision(rng):
    forest = regressor(rng)
    forest["nodes_values_as_tensor"] = np.nextafter(np.array(forest.pop("nodes_values")), np.inf)
    forest["target_weights_as_tensor"] = np.array(forest.pop("target_weights"))
    assert_agrees("TreeEnsembleRegressor", [rows(rng, "float64")], base_values_as_tensor=np.array([0.3]), **forest)


def assert_same_bits_on_every_instruction_set(x, forest):
    """Returns each one's plan."""
    model = ml_model("TreeEnsembleRegressor", [x], **forest)
    expected = agreement.run(agreement.session(model), {"x0": x})
    plans = {}
    for instruction_set in inloop.instruction_sets():
        native = inloop.Model(model, engine="native", max_instruction_set=instruction_set)
        assert agreement.same_bits(native.run({"x0": x}), expected), instruction_set
        alone = [native.run({"x0": row[None]})["y0"] for row in x]
        assert agreement.same_bits({"y0": np.concatenate(alone)}, expected), instruction_set
        plans[instruction_set] = str(native.plan())
    return plans


@pytest.mark.parametrize("layout", SHAPES)
def test_shape_of_the_trees_picks_the_layout(rng, layout):
    plans = assert_same_bits_on_every_instruction_set(rows(rng), regressor(rng, modes=MODES[:4], **SHAPES[layout]))
    assert all(f"{layout} trees" in plans[name] for name in plans.keys() & {"avx2", "neon"})


@pytest.mark.parametrize(
    ("trees", "leaves", "features", "distinct"),
    [
        (40, 32, 5, False),
        (130, 64, 33, False),
        (300, 100, 47, True),
        (50, 500, 65, False),
        (20, 1024, 3, True),
        (140, 2000, 128, False),
        (100, 1024, 100, True),
    ],
)
def test_deep_full_trees_in_pages(rng, trees, leaves, features, distinct):
    """One to three stages, with one to four tables of scales, which may need pages of their own."""
    forest, x = regressor(rng, trees=trees, leaves=leaves, modes=MODES[:4]), rows(rng, count=60 * features)
    x = x[:, 0].reshape(60, features)
    forest["nodes_featureids"] = rng.integers(0, features, len(forest["nodes_values"])).tolist()
    if distinct:
        thresholds = rng.normal(size=len(forest["nodes_values"])).astype("f4")
        forest["nodes_values"] = thresholds.tolist()
        x[10:] = rng.choice(thresholds, x[10:].shape)
    plans = assert_same_bits_on_every_instruction_set(x, forest)
    assert "paged trees" in plans.get("avx512", "paged trees")


@pytest.mark.parametrize("leaves", [20, 256])
def test_many_deep_trees(rng, leaves):
    forest = regressor(rng, trees=6000 // leaves + 10, leaves=leaves, deep=True, modes=MODES[:4])
    assert_same_bits_on_every_instruction_set(rows(rng), forest)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("features", [1, 8, 15, 24, 31, 45, 64, 65])
def test_more_thresholds_and_features_than_a_byte_shuffle_reaches(rng, features, dtype):
    forest = regressor(rng, trees=200, leaves=16, modes=["BRANCH_LEQ"])
    values = rng.normal(size=2000).astype(np.float32)
    forest["nodes_values"] = rng.choice(values, len(forest["nodes_values"])).tolist()
    forest["nodes_featureids"] = rng.integers(0, features, len(forest["nodes_values"])).tolist()
    x = rng.choice([*values, *[np.nan, np.inf, -np.inf] * 50], (200, features)).astype(dtype)
    assert_same_bits_on_every_instruction_set(x, forest)


@every_layout
@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets_of", ["tree", "leaf", "all"])
def test_aggregates_over_several_targets(rng, aggregate, targets_of, shape):
    def weights_of(tree):
        targets = {"tree": [tree % 3], "leaf": [int(rng.integers(3))], "all": range(4)}[targets_of]
        return {target: rng.normal() for target in targets}

    forest = random_forest(rng, "target", weights_of, **shape)
    forest |= {"n_targets": 4, "aggregate_function": aggregate}
    x, base = rows(rng), np.array([0.5, -1, 2, 0.25], np.float32)
    # ONNX Runtime 1.24 drops the base value of a target that no leaf has scored, against the specification.
    expected = run_both("TreeEnsembleRegressor", [x], **forest)[1]["y0"] + base
    actual = run_both("TreeEnsembleRegressor", [x], base_values=base.tolist(), **forest)[0]["y0"]
    assert agreement.difference(actual, expected) is None


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("base", [{}, {"base_values": [0.5, -0.5, 0.1]}], ids=["no base", "base"])
@pytest.mark.parametrize("transform", TRANSFORMS[:4])
def test_multiclass_boosting(rng, transform, base, dtype):
    forest = random_forest(rng, "class", lambda tree: {tree % 3: rng.normal()})
    settings = {"classlabels_int64s": [7, -2, 5], "post_transform": transform, **base}
    assert_agrees("TreeEnsembleClassifier", [rows(rng, dtype)], CLASSIFIED, **forest, **settings)


@pytest.mark.parametrize("classes", [2, 3])
def test_tied_votes_give_the_same_label(rng, classes):
    def vote(_):
        winner = rng.integers(classes)
        return {k: 0.02 * (k == winner) for k in range(1 if classes == 2 else classes)}

    forest = random_forest(rng, "class", vote, trees=50)
    labels = list(range(classes))
    assert_agrees("TreeEnsembleClassifier", [rows(rng, count=1000)], CLASSIFIED, classlabels_int64s=labels, **forest)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("aggregate", range(4))
def test_tree_ensemble_with_sets(rng, aggregate, dtype):
    trees, branches = 5, 7
    tree, node = np.divmod(np.arange(trees * branches), branches)
    modes = rng.integers(0, 7, len(node)).astype(np.uint8)
    modes[::3] = 6
    sets = [[*rng.choice([0, 1, 2, 3, 40], rng.integers(1, 6), replace=False), np.nan] for _ in range(sum(modes == 6))]
    attributes = {
        "nodes_modes": modes,
        "nodes_featureids": rng.integers(0, FEATURES, len(node)).tolist(),
        "nodes_splits": rng.choice(VALUES, len(node)).astype(dtype),
        "nodes_missing_value_tracks_true": rng.integers(0, 2, len(node)).tolist(),
        "membership_values": np.concatenate(sets).astype(dtype),
        "tree_roots": list(range(0, len(node), branches)),
        "leaf_targetids": rng.integers(0, 2, 8 * trees).tolist(),
        "leaf_weights": rng.normal(size=8 * trees).astype(dtype),
    }
    for side, child in [("true", 2 * node + 1), ("false", 2 * node + 2)]:
        is_leaf = child >= branches
        attributes[f"nodes_{side}leafs"] = is_leaf.astype(int).tolist()
        attributes[f"nodes_{side}nodeids"] = np.where(
            is_leaf, 8 * tree + child - branches, branches * tree + child
        ).tolist()
    attributes |= {"n_targets": 2, "aggregate_function": aggregate}
    x = rng.choice([-1, -0.0, 0, 1, 2, 3, 40, 41, np.nan], (150, FEATURES))  # ONNX Runtime may truncate a fraction.
    node = ("TreeEnsemble", [x.astype(dtype)], [dtype], 5)
    odds = np.exp(run_both(*node, **attributes)[1]["y0"])
    # ONNX Runtime 1.24 swaps the numbers of the softmax and the logistic.
    for transform, expected in enumerate([np.log(odds), odds / odds.sum(1, keepdims=True), odds / (1 + odds)]):
        assert agreement.difference(run_both(*node, post_transform=transform, **attributes)[0]["y0"], expected) is None


@every_layout
def test_same_bits_alone_and_in_a_batch(rng, shape):
    x = rows(rng)
    model = inloop.Model(ml_model("TreeEnsembleRegressor", [x], **regressor(rng, **shape)), engine="native")
    alone = np.concatenate([model.run({"x0": row[None]})["y0"] for row in x])
    assert model.run({"x0": x})["y0"].tobytes() == model.run_rows({"x0": x})["y0"].tobytes() == alone.tobytes()
    assert model.run({"x0": x[:0]})["y0"].shape == (0, 1)


def assert_table_has_the_bits_of_its_rows(x, forest, counts=(2, 15, 33, 64, 100, 255, 256, 257, 700)):
    content = ml_model("TreeEnsembleRegressor", [x], **forest)
    for instruction_set in set(inloop.instruction_sets()) - {"portable"}:
        model = inloop.Model(content, engine="native", max_instruction_set=instruction_set)
        assert "tables across lanes" in str(model.plan())
        alone = np.concatenate([model.run({"x0": row[None]})["y0"] for row in x])
        for count in counts:
            assert model.run({"x0": x[:count]})["y0"].tobytes() == alone[:count].tobytes(), (instruction_set, count)
        assert model.run_rows({"x0": x})["y0"].tobytes() == alone.tobytes()


@pytest.mark.parametrize("leaves", [2, 16, 17, 129, 256, 257, 600])
def test_rows_across_lanes_for_trees_of_every_size(rng, leaves):
    """Trees of so many leaves are quicker row by row, unless there are small ones beside them."""
    forest = regressor(rng, trees=5, leaves=leaves, modes=MODES[:4])
    small = regressor(rng, trees=200, leaves=4, modes=MODES[:4])
    for key in forest.keys() - {"n_targets"}:
        forest[key] += [tree + 5 for tree in small[key]] if key.endswith("treeids") else small[key]
    assert_table_has_the_bits_of_its_rows(rows(rng, count=700), forest)


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE"])
@pytest.mark.parametrize("targets_of", [lambda tree: [tree % 2 * 2], lambda _: [0, 1, 2]], ids=["in turn", "all"])
def test_rows_across_lanes_for_several_targets(rng, aggregate, targets_of):
    forest = random_forest(rng, "target", lambda tree: {i: rng.normal() for i in targets_of(tree)}, leaves=6)
    forest |= {"n_targets": 3, "aggregate_function": aggregate}
    assert_table_has_the_bits_of_its_rows(rows(rng, count=700), forest)


@pytest.mark.parametrize("thresholds", [1, 31, 32, 33, 64, 254, 255, 256, 510, 511, 3000])
def test_rows_across_lanes_for_any_number_of_thresholds(rng, thresholds):
    forest = regressor(rng, trees=220, leaves=16, modes=["BRANCH_LT"])
    values = rng.normal(size=thresholds).astype(np.float32)
    is_branch = np.array(forest["nodes_modes"]) != "LEAF"
    forest["nodes_values"] = values[np.cumsum(is_branch) % thresholds].tolist()
    forest["nodes_featureids"] = [2] * len(is_branch)
    x = rows(rng, count=700)
    x[50:, 2] = rng.choice([*values, *np.nextafter(values, np.float32(-np.inf))], 650)
    assert_table_has_the_bits_of_its_rows(x, forest)


def chain(length, shared):
    """Branch i leads to branch i + 1 if x > i, and otherwise to a leaf of weight i or, if `shared`, there too."""
    branches, leaves = list(range(length)), list(range(length, 2 * length + 1))
    return {
        "n_targets": 1,
        "nodes_treeids": [0] * (2 * length + 1),
        "nodes_nodeids": branches + leaves,
        "nodes_modes": ["BRANCH_GT"] * length + ["LEAF"] * (length + 1),
        "nodes_featureids": [0] * (2 * length + 1),
        "nodes_values": [float(i) for i in branches + leaves],
        "nodes_truenodeids": [i + 1 for i in branches] + [0] * (length + 1),
        "nodes_falsenodeids": [i + 1 + length * (not shared) for i in branches] + [0] * (length + 1),
        "target_treeids": [0] * (length + 1),
        "target_nodeids": leaves,
        "target_ids": [0] * (length + 1),
        "target_weights": [-1.0, *map(float, branches)],
    }


@pytest.mark.parametrize(("shared", "expected"), [(False, [0, 70_000, -1]), (True, [-1, -1, -1])])
def test_tree_deeper_than_any_stack(shared, expected):
    x = np.array([[0], [70_000], [1e6]], np.float32)
    model = inloop.Model(ml_model("TreeEnsembleRegressor", [x], **chain(100_000, shared)), engine="native")
    assert model.run({"x0": x})["y0"].ravel().tolist() == expected


@pytest.mark.parametrize("engine", ["native", "ort"])
def test_cycle_is_an_error(engine):
    forest = chain(3, shared=False)
    forest["nodes_truenodeids"][2] = 1
    with pytest.raises(inloop.Error, match="cycle"):
        inloop.Model(ml_model("TreeEnsembleRegressor", [np.zeros((1, 1), np.float32)], **forest), engine=engine)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("nodes_truenodeids", 99, "tree 0 has no node 99"),
        ("nodes_nodeids", 0, "tree 0 has node 0 twice"),
        ("nodes_featureids", -1, "feature -1"),
        ("nodes_featureids", 1, "2 features"),
        ("nodes_modes", "BRANCH_MAYBE", "BRANCH_MAYBE"),
        ("nodes_values", None, "nodes_values"),
        ("target_ids", 1, "target 1 of 1"),
        ("target_nodeids", 99, "tree 0 has no node 99"),
        ("target_weights", None, "target_weights"),
    ],
)
def test_malformed_forest_is_refused(key, value, message):
    forest = chain(3, shared=False)
    forest[key][1:2] = [] if value is None else [value]
    with pytest.raises(inloop.Error, match=message):
        inloop.Model(ml_model("TreeEnsembleRegressor", [np.zeros((1, 1), np.float32)], **forest), engine="native")
