"""`cmake --install` of the present build. The ways of installing that need another build are in tests/install."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import inloop
from installs import CHECKOUT, CONSUMER, check_cmake_consumer, check_program, check_python, model_in, run

pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", CHECKOUT / "build", "--prefix", folder / "first", cwd=folder)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.glob("lib*/libinloop.so"))


def test_find_package(prefix, tmp_path):
    check_cmake_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert str(prefix) in run("ldd", "consumer/score", cwd=tmp_path)


def test_pkg_config(prefix, library, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "inloop", cwd=tmp_path, PKG_CONFIG_PATH=library.parent / "pkgconfig"
    )
    assert str(CHECKOUT) not in flags
    run("c++", "-std=c++17", CONSUMER / "score.cpp", *shlex.split(flags), cwd=tmp_path)
    check_program(tmp_path / "a.out", tmp_path)


def test_command(prefix, library, tmp_path):
    found = json.loads(run(prefix / "bin" / "inloop", "doctor", "--json", cwd=tmp_path))
    assert found["library"] == str(library.resolve()) and found["apply"]
    assert "agree on 100" in run(prefix / "bin" / "inloop", "verify", model_in(tmp_path), cwd=tmp_path)


def test_config(prefix, tmp_path):
    command = shlex.quote(str(prefix / "bin" / "inloop"))
    run("sh", "-c", f"c++ -std=c++17 {CONSUMER}/score.cpp $({command} config --cflags --libs)", cwd=tmp_path)
    check_program(tmp_path / "a.out", tmp_path)
    assert run(prefix / "bin" / "inloop", "config", "--cmake", cwd=tmp_path).startswith(f"-Dinloop_DIR={prefix}")


def test_without_its_module_apply_has_roots_interpreter_compile_the_reader(root, prefix, tmp_path):
    copy = Path(shutil.copytree(prefix, tmp_path / 'a "copy"', symlinks=True))
    next(copy.glob("lib*/inloop/*.so")).unlink()
    root.RDataFrame(7).Define("a", "ROOT::RVecF{1, 1}").Snapshot("Events", str(tmp_path / "in.root"))
    command = [copy / "bin" / "inloop", "apply", model_in(tmp_path), "in.root", "-o", "out.root", "-c"]
    libraries = {"cwd": tmp_path, "LD_LIBRARY_PATH": root.gROOT.GetLibDir()}
    with pytest.raises(AssertionError, match='no column "b"'):
        run(*command, "a,b,3", **libraries)
    run(*command, "a,2,3", **libraries)
    assert root.RDataFrame("Events", str(tmp_path / "out.root")).Sum("score").GetValue() == 14 * 123


def test_python(prefix, tmp_path):
    assert check_python(tmp_path, PYTHONPATH=next(prefix.glob("lib/python*/site-packages"))).is_relative_to(prefix)


def test_load_finds_the_library_of_a_moved_installation(root, prefix, tmp_path):
    model_in(tmp_path)
    code = "import inloop, ROOT; inloop.rdf.load(); print(ROOT.inloop.Model('model.onnx').inputs().size())"
    packages = next(prefix.glob("lib/python*/site-packages"))
    assert run(sys.executable, "-c", code, cwd=tmp_path, PYTHONPATH=packages) == "1\n"


def test_the_library_is_versioned_and_links_neither_ort_nor_root(library):
    dynamic = run("readelf", "--dynamic", library, cwd=library.parent)
    assert "soname: [libinloop.so.0]" in dynamic
    assert not re.search(r"\[lib(onnxruntime|protobuf|Core|tbb|python)", dynamic)


def test_only_the_api_and_what_the_front_ends_share_is_exported(prefix, library):
    shared = [path for path in CHECKOUT.glob("src/**/*.hpp") if "INLOOP_API" in path.read_text()]
    public = set(re.findall(r"\w+", "".join(path.read_text() for path in [*prefix.glob("include/**/*.hpp"), *shared])))
    in_c = set()
    for line in run("nm", "--dynamic", "--defined-only", "--demangle", library, cwd=prefix).splitlines():
        if name := re.fullmatch(r"\w+ T (inloop_\w+)", line):
            in_c.add(name[1])
            continue
        name = re.fullmatch(r"\w+ \w (?:[a-z ]+ for )?(inloop::[\w:~]+).*", line)
        assert name and set(re.findall(r"\w+", name[1])) <= public, line
    assert in_c == set(re.findall(r"\b(inloop_\w+)\(", (prefix / "include" / "inloop" / "inloop.h").read_text()))


def test_the_conda_recipe_has_the_version():
    assert f"version: {inloop.__version__}\n" in (CHECKOUT / "packaging" / "conda" / "recipe.yaml").read_text()
