import subprocess

import pytest

from installs import CHECKOUT, run


@pytest.fixture
def clone(tmp_path):
    """Of the last commit."""
    run("git", "clone", "--quiet", CHECKOUT, "source", cwd=tmp_path)
    run("git", "checkout", "--quiet", "-B", "main", cwd=tmp_path / "source")
    return tmp_path / "source"


@pytest.fixture(scope="session")
def wheels():
    """The folder that `./dev wheel` fills."""
    subprocess.run([CHECKOUT / "dev", "wheel"], check=True)
    return CHECKOUT / "dist"
