"""Small models written in ONNX's text form, for the native engine's own tests."""

import numpy as np
import onnx
import onnx.parser
import onnx.reference

import inloop


def build(signature, body, opset=21, **weights):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3]> g {signature} {{ {body} }}'
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(v), k) for k, v in weights.items())
    return model


def native(model, instruction_set="avx512", **options):
    return inloop.Model(model.SerializeToString(), engine="native", max_instruction_set=instruction_set, **options)


def steps(model, **options):
    """What each step of the plan does, without its result's shape."""
    described = [step.description.partition(" -> ")[0] for step in native(model, **options).plan()]
    return [step for step in described if not step.startswith("output")]


def normal(rng, *shape, dtype=np.float32):
    return rng.normal(size=shape).astype(dtype)


def assert_as_specified(model, inputs, instruction_set="avx512"):
    """Compares with the onnx package's reference implementation, and returns the native outputs."""
    results = native(model, instruction_set).run(inputs)
    expected = onnx.reference.ReferenceEvaluator(model).run(None, inputs)
    for output, wanted in zip(model.graph.output, expected, strict=True):
        assert results[output.name].shape == wanted.shape
        tolerance = (2e-6 if wanted.dtype == np.float32 else 1e-13) * (1 + np.abs(wanted).max(initial=0))
        np.testing.assert_allclose(results[output.name], wanted, rtol=0, atol=tolerance)
    return results
