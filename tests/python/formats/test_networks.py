"""The files of TensorFlow, TFLite, Keras and lwtnn, against what their libraries gave."""

import subprocess
from pathlib import Path

import pytest
from conftest import CHECKOUT

from installs import bare, environment
from network_cases import cases_in, check_case, name_of

KEPT = Path(__file__).with_name("networks")


@pytest.mark.parametrize("case", cases_in(KEPT), ids=name_of)
def test_small_files(case, tmp_path):
    check_case(KEPT, case, tmp_path)


@pytest.mark.parametrize("case", cases_in(CHECKOUT.parent / "shared" / "networks"), ids=name_of)
def test_real_files(shared, case, tmp_path):
    check_case(shared / "networks", case, tmp_path)


@pytest.mark.deep
@pytest.mark.xdist_group("tensorflow")
@pytest.mark.parametrize("seed", [1, 2])
def test_drawn_models(tmp_path, subtests, seed):
    python = [*bare(), environment("tensorflow", "python=3.11", "pip") / "bin" / "python"]
    libraries = ["tensorflow-cpu==2.19.1", "tf-keras==2.19.0", "keras==3.16.0"]
    subprocess.run([*python, "-m", "pip", "install", "--quiet", *libraries], check=True)
    subprocess.run([*python, "-B", KEPT / "make.py", tmp_path, str(seed)], check=True)
    assert len(cases_in(tmp_path)) > 90
    for case in cases_in(tmp_path):
        with subtests.test(case["file"]):
            check_case(tmp_path, case, tmp_path)
