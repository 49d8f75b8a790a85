"""Loop, Scan, sequences and nested If."""

import numpy as np
import pytest

import agreement
import inloop
from native_models import assert_as_specified, build, native, normal, steps

F = np.float32
RNG = np.random.default_rng(0)
NUMBERS = {"zero": 0, "one": 1, "first": [0], "yes": True, "nought": F(0)}


def assert_as_on_ort(model, *events):
    """One context takes all the events, so that each follows another."""
    engine, reference = native(model), agreement.session(model.SerializeToString())
    for event in events:
        assert agreement.disagreement(engine.run(event), agreement.run(reference, event)) is None


def masked_layer(time):
    """As tf2onnx writes a Keras layer with a mask: a counter among the states, and a gather at it."""
    body = """
        lengths = Shape(x) count = Gather(lengths, one) start = ReduceSum<keepdims=0>(x, time_axis)
        done, last, each = Loop(count, yes, zero, start) <body = step (int64 i, bool go, int64 k, float[b, 4] h) =>
                (bool more, int64 l, float[b, 4] g, float[b, 4] o) {
            now = Gather<axis=1>(x, k) keep = Gather<axis=1>(mask, k)
            m = MatMul(h, w) s = Add(m, now) t = Tanh(s) g = Where(keep, t, h) o = Identity(g)
            l = Add(k, one) more = Less(l, count)
        }>
        y = Transpose<perm=[1, 0, 2]>(each)"""
    signature = f"(float[b, {time}, 4] x, bool[b, {time}, 1] mask) => (float[b, {time}, 4] y, float[b, 4] last)"
    return build(signature, body, w=normal(RNG, 4, 4) / 2, time_axis=[1], **NUMBERS)


def sequences(batch, time):
    return {"x": normal(RNG, batch, time, 4), "mask": RNG.random((batch, time, 1)) < 0.7}


def test_a_loop_of_known_length_is_unrolled():
    model = masked_layer(5)
    assert "repeat the loop" not in steps(model)
    assert_as_on_ort(model, sequences(1, 5), sequences(3, 5))


def test_a_loop_whose_length_comes_with_the_event():
    model = masked_layer("t")
    assert "repeat the loop" in steps(model)
    assert_as_on_ort(model, *(sequences(b, t) for b, t in [(1, 3), (2, 70), (1, 1), (3, 16), (3, 17), (1, 3), (1, 3)]))
    nothing = native(model).run(sequences(2, 0))
    assert nothing["y"].shape == (2, 0, 4) and nothing["last"].tolist() == [[0] * 4] * 2


def test_a_loop_that_the_data_end_and_whose_states_swap():
    body = """
        a, b, all = Loop("", yes, nought, seed) <body = step (int64 i, bool go, float p, float q) =>
                                                            (bool more, float r, float s, float o) {
            r = Identity(q) s = Add(p, q) o = Identity(p) more = Less(s, limit)
        }>"""
    engine = native(build("(float seed, float limit) => (float a, float b, float[n] all)", body, **NUMBERS))
    for limit, count in [(10, 6), (1e4, 20), (0, 1), (10, 6)]:
        fibonacci = [0, 1]
        while len(fibonacci) < count + 2:
            fibonacci.append(sum(fibonacci[-2:]))
        results = engine.run({"seed": F(1), "limit": F(limit)})
        assert [*results["all"], results["a"], results["b"]] == fibonacci


def test_loops_and_branches_within_a_loop():
    body = """
        outside = Exp(x) lengths = Shape(x) n = Gather(lengths, zero)
        y = Loop(n, yes, nought) <body = outer (int64 i, bool go, float sum) => (bool more, float next) {
            more = Identity(go) value = Gather(x, i) positive = Greater(value, nought)
            next = If(positive) <
                then_branch = a () => (float total) {
                    total = Loop(i, yes, sum) <body = inner (int64 j, bool on, float s) => (bool again, float t) {
                        again = Identity(on) term = Gather(outside, j) t = Add(s, term)
                    }>
                },
                else_branch = b () => (float halved) { halved = Mul(sum, half) }>
        }>"""
    model = build("(float[n] x) => (float y)", body, half=F(0.5), **NUMBERS)
    assert_as_on_ort(model, *({"x": normal(RNG, n)} for n in [5, 0, 1, 30, 5, 5]))


def test_a_loop_without_end_is_an_error_and_the_model_stays_usable():
    body = """y = Loop("", yes, x) <body = step (int64 i, bool go, float p) => (bool more, float q) {
        q = Add(p, p) more = Equal(q, nought) }>"""
    engine = native(build("(float x) => (float y)", body, **NUMBERS))
    with pytest.raises(inloop.Error, match='Loop "y": it has not ended after 16777216 iterations'):
        engine.run({"x": F(0)})
    assert engine.run({"x": F(2)})["y"] == 4


def test_a_state_that_grows_goes_to_ort():
    body = """y = Loop(n, yes, x) <body = step (int64 i, bool go, float[a] p) => (bool more, float[b] q) {
        q = Concat<axis=0>(p, p) more = Identity(go) }>"""
    model = inloop.Model(build("(float[1] x, int64 n) => (float[m] y)", body, **NUMBERS).SerializeToString())
    assert model.engine == "ort" and "may become float32[2]" in model.engine_reason


@pytest.mark.parametrize("time", [6, "t"])
def test_scan_along_any_axis_and_in_either_direction(time):
    body = """last, y = Scan<num_scan_inputs=2, scan_input_axes=[1, 0], scan_input_directions=[1, 0],
                             scan_output_axes=[-1], scan_output_directions=[1],
                             body = step (float[3] h, float[3] p, float q) => (float[3] g, float[3] o) {
        m = Mul(h, q) g = Add(m, p) o = Tanh(g) }>(start, x, z)"""
    model = build(
        f"(float[3, {time}] x, float[{time}] z) => (float[3] last, float[3, {time}] y)", body, start=normal(RNG, 3)
    )
    assert_as_on_ort(
        model, *({"x": normal(RNG, 3, n), "z": normal(RNG, n)} for n in ([6] if time == 6 else [6, 40, 1]))
    )


@pytest.mark.parametrize(
    "body",
    [
        "s = SplitToSequence<axis=1, keepdims=0>(x) a = SequenceAt(s, one) c = SequenceAt(s, back) y = Sub(a, c)",
        "s = SplitToSequence<axis=1>(x, two) y = SequenceAt(s, back)",
        "s = SplitToSequence<axis=0>(x, two) y = SequenceAt(s, back)",
        "s = SplitToSequence<axis=1>(x, sizes) e = SequenceErase(s, zero) i = SequenceInsert(e, x, one)"
        " y = ConcatFromSequence<axis=1>(i)",
        "n = Neg(x) s = SequenceConstruct(x, n, x) y = ConcatFromSequence<axis=-1, new_axis=1>(s)",
        "s = SplitToSequence<keepdims=0>(x) n = SequenceLength(s) m = Sub(n, one) y = SequenceAt(s, m)",
        """e = SequenceEmpty() s = Loop(two, yes, e) <body = step (int64 i, bool go, seq(float[n]) l) =>
               (bool more, seq(float[n]) m) { c = Gather<axis=1>(x, i) m = SequenceInsert(l, c) more = Identity(go) }>
           y = ConcatFromSequence<axis=0>(s)""",
    ],
)
def test_sequences(body):
    model = build("(float[n, 5] x) => (float[] y)", body, two=2, back=-1, sizes=[1, 3, 1], **NUMBERS)
    assert_as_on_ort(model, *({"x": normal(RNG, n, 5)} for n in [3, 4, 1]))


def test_a_position_outside_a_sequence_is_an_error():
    engine = native(build("(float[n] x, int64 i) => (float[1] y)", "s = SplitToSequence(x) y = SequenceAt(s, i)"))
    with pytest.raises(inloop.Error, match="position 3 is out of range for 3 tensors"):
        engine.run({"x": normal(RNG, 3), "i": 3})


def test_a_nested_if_whose_branches_differ_in_rank():
    body = """y = If(wanted) <
        then_branch = outer () => (float[] z) {
            n = Shape<start=1>(x) single = Equal(n, ones)
            v = If(single) <then_branch = a () => (float[b] p) { p = Squeeze(x, ones) },
                            else_branch = b () => (float[b, n] q) { q = Neg(x) }>
            z = Exp(v)
        },
        else_branch = other () => (float[b, n] r) { r = Abs(x) }>"""
    model = build("(float[b, n] x, bool wanted) => (float[] y)", body, ones=[1])
    for n, wanted in [(3, True), (1, True), (1, False), (4, False), (1, True)]:
        assert_as_specified(model, {"x": normal(RNG, 2, n), "wanted": np.array(wanted)})
