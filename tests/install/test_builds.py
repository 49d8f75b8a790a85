"""The ways of installing that each build the library again, from the last commit. Too slow for every change:

./dev test tests/install
"""

import json
import os
import platform
import shutil
import subprocess
import sys

import pytest

from installs import CHECKOUT, check_cmake_consumer, check_python, model_in, run

CCACHE = {"CMAKE_CXX_COMPILER_LAUNCHER": "ccache", "CCACHE_NOHASHDIR": 1}


def environment(name, *packages):
    return subprocess.check_output([CHECKOUT / "dev", "env", name, *packages], text=True).strip()


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", CHECKOUT, "source", cwd=tmp_path)
    run("git", "checkout", "--quiet", "-B", "main", cwd=tmp_path / "source")
    return tmp_path / "source"


def test_fetch_content_builds_the_library_alone(clone, tmp_path):
    check_cmake_consumer(tmp_path, f"-DFROM_GIT=file://{clone}", CCACHE_BASEDIR=tmp_path, **CCACHE)
    built = tmp_path / "consumer" / "_deps" / "inloop-build"
    assert not any((built / part).exists() for part in ("cli", "python", "tests", "examples", "bench"))


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip(clone, tmp_path, way):
    run(sys.executable, "-m", "venv", "--system-site-packages", "venv", cwd=tmp_path)
    programs = tmp_path / "venv" / "bin"
    # With the build folder in its usual place, the compiler's cache serves.
    options = ["--no-deps", "--config-settings=build-dir=build"]
    variables = {"cwd": tmp_path, "TMPDIR": tmp_path, "CCACHE_BASEDIR": tmp_path, **CCACHE}
    if way == "wheel":
        run(programs / "pip", "wheel", clone, *options, **variables)
        shutil.rmtree(clone)
        run(programs / "pip", "install", *tmp_path.glob("inloop-*.whl"), **variables)
    else:
        run(programs / "pip", "install", f"git+file://{clone}", *options, **variables)
    package = check_python(tmp_path, programs / "python").parent
    assert package.is_relative_to(tmp_path / "venv") and (package / "py.typed").exists()
    assert json.loads(run(programs / "inloop", "doctor", "--json", cwd=tmp_path))["library"].startswith(str(package))
    code = f"""import ROOT, inloop
df = ROOT.RDataFrame(1).Define("a", "1").Define("b", "2").Define("c", "3")
print(inloop.rdf.define(df, "score", {str(model_in(tmp_path))!r}, ["a", "b", "c"]).Sum("score").GetValue())"""
    assert float(run(programs / "python", "-c", code, cwd=tmp_path)) == 123


def test_conda_recipe(clone, tmp_path):
    """The recipe's own tests score events, in a new environment that holds the package."""
    builder = environment("rattler-build", "rattler-build") + "/bin/rattler-build"
    arguments = ["--recipe", clone / "packaging" / "conda", "--channel", "conda-forge", "--output-dir", "packages"]
    # ROOT's packages ask for this level by name, which rattler-build does not derive from the CPU's.
    level = {"CONDA_OVERRIDE_ARCHSPEC": "x86_64_v3"} if platform.machine() == "x86_64" else {}
    run(builder, "build", *arguments, cwd=tmp_path, CMAKE_PREFIX_PATH="", PKG_CONFIG_PATH="", **level)
    assert list(tmp_path.glob("packages/linux-*/inloop-*.conda"))


def test_plain_cmake_with_the_oldest_onnx_runtime_and_nothing_else(clone, tmp_path):
    libraries = ["libhwy", "expat", "nlohmann_json", "rapidjson", "zlib", "onnxruntime-cpp=1.16=*cpu*"]
    prefix = environment("minimal", "gxx=12", "cmake=3.21", "make", *libraries)
    bare = ["env", "-i", f"PATH={prefix}/bin:/usr/bin:/bin", f"HOME={os.environ['HOME']}", f"CCACHE_BASEDIR={clone}"]
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("ROOT", "Eigen3", "Python")]
    launcher = f"-DCMAKE_CXX_COMPILER_LAUNCHER={shutil.which('ccache')}"
    run(*bare, "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", launcher, *hidden, cwd=clone)
    run(*bare, "cmake", "--build", "build", "-j", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 2), cwd=clone)
    run(*bare, "cmake", "--install", "build", "--prefix", tmp_path / "installed", cwd=clone)
    # This toolchain's linker looks for a library's own dependencies only under its sysroot, unless told.
    toolchain = {"CXX": f"{prefix}/bin/c++", "LDFLAGS": f"-Wl,-rpath-link,{prefix}/lib"}
    check_cmake_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={tmp_path / 'installed'}", **toolchain)


@pytest.mark.parametrize("version", ["1.16", "1.20"])
def test_older_onnx_runtime_at_run_time(tmp_path, version):
    library = environment(f"ort-{version}", f"onnxruntime-cpp={version}=*cpu*") + "/lib/libonnxruntime.so"
    chosen = {"cwd": tmp_path, "INLOOP_ORT_LIBRARY": library}
    found = json.loads(run(CHECKOUT / "build" / "bin" / "inloop", "doctor", "--json", **chosen))
    assert found["onnxruntime"]["version"].startswith(version)
    assert "agree on 100" in run(CHECKOUT / "build" / "bin" / "inloop", "verify", model_in(tmp_path), **chosen)
    for tests in ("inloop_tests", "inloop_thread_tests", "inloop_eigen_tests"):
        run(CHECKOUT / "build" / "tests" / "cpp" / tests, "--gtest_brief=1", **chosen)
