"""Using an installed inloop as a user would, with no trace of the checkout in the environment."""

import os
import re
import subprocess
import sys
from pathlib import Path

from command import save
from small_models import digits

CHECKOUT = Path(__file__).resolve().parents[3]
SUPPORT = Path(__file__).parent
CONSUMER = CHECKOUT / "tests" / "install" / "consumer"


def run(*command, cwd, **variables):
    environment = {
        name: os.pathsep.join(part for part in value.split(os.pathsep) if not part.startswith(str(CHECKOUT / "build")))
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "LD_LIBRARY_PATH", "ROOT_INCLUDE_PATH")
    }
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def environment(name, *packages):
    """The path of a further conda environment."""
    return Path(subprocess.check_output([CHECKOUT / "dev", "env", name, *packages], text=True).strip())


def bare(*folders, **variables):
    """The start of a command that sees no conda environment: only the system's programs, and those in these folders."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if re.search("^(HOME|PIP_|ORT_)|PROXY|CERT|_CA_", name.upper())
    }
    path = os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"])
    return ["env", "-i", *(f"{name}={value}" for name, value in (kept | {"PATH": path} | variables).items())]


def model_in(folder):
    """It gives 123 for [1, 2, 3]."""
    return save(folder, "(float[1, 3] x) => (float[1, 1] y) { y = MatMul(x, w) }", w=digits(3))


def check_program(program, folder, **variables):
    assert run(program, model_in(folder), cwd=folder, **variables).split() == ["123", "123"]


def check_cmake_consumer(folder, *options, **variables):
    run("cmake", "-G", "Ninja", "-S", CONSUMER, "-B", "consumer", *options, cwd=folder, **variables)
    run("cmake", "--build", "consumer", cwd=folder, **variables)
    check_program(folder / "consumer" / "score", folder)


def check_python(folder, python=sys.executable, **variables):
    """Returns where the package was found."""
    code = f"""import inloop
for engine in ("native", "ort"):
    assert inloop.Model({str(model_in(folder))!r}, engine).run({{"x": [[1.0, 2, 3]]}})["y"].tolist() == [[123]]
print(inloop.__file__)"""
    return Path(run(python, "-c", code, cwd=folder, **variables).strip())
