"""Figures, and the targets that they are held to."""

from collections.abc import Callable, Iterator
from statistics import geometric_mean

from .case import Json

FAMILIES = {"dense-small": 32, "dense-medium": 6, "dense-large": 0.95, "trees": 14, "reweight": 11, "structured": 3.6}
# The least speed over ONNX Runtime, at any batch size.
ANY_MODEL = 0.95
# Wider kernels may not take a tenth longer than narrower ones.
NO_SLOWER = 1 / 1.1


def figure(name: str, value: float, unit: str = "x", **target: float) -> Json:
    """`target` is `at_least` or `at_most`."""
    return {"name": name, "value": value, "unit": unit, **target}


def is_met(entry: Json) -> bool:
    return bool(entry.get("at_least", entry["value"]) <= entry["value"] <= entry.get("at_most", entry["value"]))


def best(result: Json, contender: str) -> float:
    """Seconds per event. "ort" is the faster of ONNX Runtime's two ways."""
    if contender == "ort":
        return min(best(result, "ort_bound"), best(result, "ort_plain"))
    return float(result["contenders"][contender]["best"])


def speedup(result: Json, over: str = "ort") -> float:
    return best(result, over) / best(result, "inloop")


def _worst(name: str, results: list[Json], value: Callable[[Json], float], **target: float) -> Iterator[Json]:
    if results:
        result = (min if "at_least" in target else max)(results, key=value)
        yield figure(f"{name}, worst case ({result['name']})", value(result), "x", **target)


def _mean(name: str, results: list[Json], value: Callable[[Json], float], **target: float) -> Iterator[Json]:
    if results:
        yield figure(name, geometric_mean(map(value, results)), "x", **target)


def speed_figures(results: list[Json]) -> Iterator[Json]:
    def among(family: str | None, contender: str = "inloop") -> list[Json]:
        return [r for r in results if family in (None, r["family"]) and contender in r["contenders"]]

    def wrapper_cost(result: Json) -> float:
        return best(result, "inloop_ort") / best(result, "ort_bound")

    for family, target in FAMILIES.items():
        yield from _mean(f"{family} over ONNX Runtime", among(family), speedup, at_least=target)
    yield from _worst("reweight over ONNX Runtime", among("reweight"), speedup, at_least=5)
    yield from _worst("any model over ONNX Runtime", results, speedup, at_least=ANY_MODEL)
    yield from _mean("dense-small over SOFIE", among("dense-small", "sofie"), lambda r: speedup(r, "sofie"), at_least=3)
    yield from _worst("trees over tl2cgen", among("trees", "tl2cgen"), lambda r: speedup(r, "tl2cgen"), at_least=1)
    yield from _mean("all over OpenVINO", among(None, "openvino"), lambda r: speedup(r, "openvino"))
    name = "AVX-512 over inloop's AVX2 kernels"
    yield from _mean(name, among(None, "inloop_avx2"), lambda r: speedup(r, "inloop_avx2"))
    yield from _worst(name, among(None, "inloop_avx2"), lambda r: speedup(r, "inloop_avx2"), at_least=NO_SLOWER)
    medium = [result for result in among("dense-medium") if result.get("limits")]
    name = "dense-medium time over streaming its weights"
    yield from _mean(name, medium, lambda r: best(r, "inloop") / r["limits"]["stream"], at_most=1.3)
    name = "ort engine's time over a pre-bound Run"
    yield from _mean(name, among(None, "inloop_ort"), wrapper_cost, at_most=1.05)
    yield from _worst(name, among(None, "inloop_ort"), wrapper_cost, at_most=1.05)
