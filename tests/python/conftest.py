from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def shared():
    """The folder of real models and event files beside the checkout."""
    folder = CHECKOUT.parent / "shared"
    if not (folder / "models" / "cases.json").exists():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(params=["auto", "ort"])
def either_engine(request):
    return request.param


@pytest.fixture(scope="session")
def root():
    return pytest.importorskip("ROOT")


@pytest.fixture
def threaded_root(root):
    root.EnableImplicitMT(4)
    yield root
    root.DisableImplicitMT()
