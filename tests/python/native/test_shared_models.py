"""Real models from ../shared, against a plain ONNX Runtime session. INLOOP_TEST_EVENTS sets the events per case."""

import functools
import json
import os
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import agreement
import inloop

MODELS = Path(__file__).resolve().parents[4] / "shared" / "models"
if not MODELS.is_dir():
    pytest.skip("../shared/models is absent", allow_module_level=True)

CASES = {case["name"]: case for case in json.loads((MODELS / "cases.json").read_text())}
EVENTS = int(os.environ.get("INLOOP_TEST_EVENTS", "200"))
draw_event = runpy.run_path(str(MODELS / "events.py"))["event"]
every_case = pytest.mark.parametrize("name", CASES)


def load(name, **options):
    return inloop.Model(MODELS / CASES[name]["file"], **options)


def events(name, count, **axes):
    rng = np.random.default_rng(1)
    case = CASES[name] | {"axes": CASES[name]["axes"] | axes}
    return [draw_event(case, rng) for _ in range(count)]


@functools.lru_cache(maxsize=1)
def reference(name):
    """Each event with its answer."""
    session = agreement.session(MODELS / CASES[name]["file"])
    return [(event, agreement.run(session, event)) for event in events(name, EVENTS)]


@pytest.mark.parametrize("engine", ["native", "ort"])
@every_case
def test_agrees_with_onnx_runtime(name, engine, record_property):
    model = load(name, engine=engine)
    excused = 0
    for index, (event, expected) in enumerate(reference(name)):
        if why := agreement.disagreement(model.run(event), expected):
            # Only the native engine rounds in its own way, and verify has to find that rounding is the cause.
            assert engine == "native", f"event {index}: {why}"
            found = model.verify(event).outputs.values()
            assert any(y.worst > y.tolerance or y.native_off or y.ort_off for y in found), f"event {index}: {why}"
            assert not any(y.disagreements for y in found), f"event {index}: {why}"
            excused += 1
    record_property("excused", excused)
    assert excused <= 1 + EVENTS // 100


@every_case
def test_same_bits_on_any_thread_after_any_event(name):
    model = load(name, engine="native")
    sample = events(name, 12)
    alone = [model.run(event) for event in sample]
    order = np.random.default_rng(2).integers(0, len(sample), 36)
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda i: model.run(sample[i]), order)
        assert all(agreement.same_bits(result, alone[i]) for i, result in zip(order, results, strict=True))


@pytest.mark.parametrize("instruction_set", inloop.instruction_sets()[:-1])
@every_case
def test_narrower_instruction_set_gives_the_same_answer(name, instruction_set):
    widest, capped = load(name, engine="native"), load(name, engine="native", max_instruction_set=instruction_set)
    for event in events(name, 3):
        if instruction_set == "portable":  # It need not have FMA.
            assert agreement.disagreement(capped.run(event), widest.run(event)) is None
        else:
            assert agreement.same_bits(capped.run(event), widest.run(event))


@every_case
def test_same_bits_alone_and_anywhere_in_a_batch(name):
    model = load(name, engine="native")
    sample = events(name, 37, **{axis: [high - 1] * 2 for axis, (_, high) in CASES[name]["axes"].items()})
    has_batch_axis = all(x.ndim > 1 and len(x) == 1 for x in sample[0].values())
    join = np.concatenate if has_batch_axis else np.stack
    table = model.run_rows({key: join([event[key] for event in sample]) for key in sample[0]})
    for row, event in enumerate(sample):
        for key, alone in model.run(event).items():
            assert table[key][row].tobytes() == alone.tobytes(), f"{key}, row {row}"
