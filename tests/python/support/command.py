"""Running the `inloop` command."""

import json
import resource
import shutil
import subprocess

import onnx
import pytest

from small_models import proto

needs_command = pytest.mark.skipif(not shutil.which("inloop"), reason="the inloop command is not on PATH")


def inloop(*arguments, status=0, limits=None, **options):
    """Checks the exit status, and that a refusal is a message on stderr and nothing on stdout."""

    def set_limits():
        for kind, value in limits.items():
            resource.setrlimit(kind, (value, value))

    command = ["inloop", *map(str, arguments)]
    options = {"timeout": 120, "preexec_fn": set_limits if limits else None} | options
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == status, done.stderr
    if status == 2:
        assert done.stderr and not done.stdout
    return done


def as_json(*arguments, **options):
    return json.loads(inloop(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    return inloop(*arguments, status=2, **options).stderr


def save(folder, graph, name="model.onnx", **weights):
    onnx.save(proto(graph, **weights) if isinstance(graph, str) else graph, folder / name)
    return folder / name
