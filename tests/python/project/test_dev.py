"""The ./dev script, in a copy whose conda client, downloader and CMake are stand-ins that log their calls."""

import os
import shutil
import subprocess

import pytest

from installs import CHECKOUT

CLIENT = """echo "$(basename "$0") $*" >>"$LOG"; echo noise
while [ "$1" != --prefix ]; do shift; done
sleep 0.2; mkdir -p "$2/conda-meta" "$2/bin"; cp "$(dirname "$LOG")/cmake" "$2/bin"
"""
CMAKE = """echo "cmake $1" >>"$LOG"; echo noise; cat >/dev/null
while [ $# -gt 0 ] && [ "$1" != -B ]; do shift; done
[ $# -eq 0 ] || { mkdir -p "$2" && touch "$2/build.ninja"; }
"""
TOOLS = "basename bash cat chmod cp dirname env flock head mkdir mv nproc readlink rm sed sh sleep touch uname"


def script(path, body):
    path.write_text("#!/bin/sh\n" + body)
    path.chmod(0o755)


class Checkout:
    def __init__(self, folder):
        self.folder, self.root, self.tools = folder, folder / "a checkout", folder / "tools"
        self.root.mkdir()
        self.tools.mkdir()
        for name in ("dev", "environment.yml"):
            shutil.copy(CHECKOUT / name, self.root)
        for tool in TOOLS.split():
            (self.tools / tool).symlink_to(shutil.which(tool, path=os.defpath))
        script(folder / "cmake", CMAKE)

    def start(self, *arguments):
        variables = {"PATH": str(self.tools), "LOG": str(self.folder / "log")}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([self.root / "dev", *arguments], cwd=self.folder, env=variables, text=True, **pipes)

    def run(self, *arguments, given=""):
        process = self.start(*arguments)
        return (*process.communicate(given), process.returncode)

    def calls(self):
        """The first two words of each, since the last look."""
        lines = (self.folder / "log").read_text().splitlines()
        (self.folder / "log").unlink()
        return [" ".join(line.split()[:2]) for line in lines]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize(("client", "update"), [("micromamba", "install"), ("mamba", "env"), ("conda", "env")])
def test_set_up_is_done_once_and_again_on_a_change(checkout, client, update):
    script(checkout.tools / client, CLIENT)
    for process in [checkout.start("run", "true") for _ in range(3)]:
        process.communicate()
    assert checkout.calls() == [f"{client} env", "cmake --fresh"] + ["cmake --build"] * 3
    (checkout.root / "environment.yml").write_text("changed")
    checkout.run("run", "true")
    assert checkout.calls() == [f"{client} {update}", "cmake --build"]


def test_run_leaves_the_streams_folder_and_status_to_the_command(checkout):
    script(checkout.tools / "conda", CLIENT)
    out, _, status = checkout.run("run", "sh", "-c", 'cat; pwd; echo "$0"; exit 7', "a $word", given="in\n")
    assert (out, status) == (f"in\n{checkout.folder}\na $word\n", 7)


def test_a_moved_checkout_gets_a_new_environment(checkout):
    script(checkout.tools / "micromamba", CLIENT)
    checkout.run("run", "true")
    checkout.root = checkout.root.rename(checkout.folder / "moved")
    checkout.run("run", "true")
    assert checkout.calls() == ["micromamba env", "cmake --fresh", "cmake --build"] * 2


def test_with_no_client_one_is_fetched_or_the_user_is_told_how(checkout):
    out, message, status = checkout.run("run", "true")
    assert (out, status) == ("", 2) and "micromamba, mamba or conda" in message
    script(checkout.folder / "release", CLIENT)
    script(checkout.tools / "curl", 'while [ "$1" != -o ]; do shift; done; cp "$(dirname "$LOG")/release" "$2"')
    assert checkout.run("run", "sh", "-c", "echo ran")[0] == "ran\n"
    assert checkout.calls()[0] == "micromamba env"
