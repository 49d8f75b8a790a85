"""The wheels of `./dev wheel`, and pip's own build, as a new user meets them: in a fresh venv, outside any conda."""

import json
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest

from doc_samples import samples
from installs import CHECKOUT, CONSUMER, SUPPORT, bare, environment, model_in, run

# Those that use the wheels share one build of them.
uses_wheels = pytest.mark.xdist_group("wheels")


class Venv:
    def __init__(self, folder, python, *programs):
        self.folder, self.start = folder, bare(folder / "venv" / "bin", *programs)
        run(*bare(), python, "-m", "venv", "venv", cwd=folder)

    def __call__(self, *command, **variables):
        return run(*self.start, *(f"{name}={value}" for name, value in variables.items()), *command, cwd=self.folder)

    def install_wheel(self, wheels):
        self("pip", "install", "--quiet", "numpy")
        self("pip", "install", "--quiet", "--no-index", "--find-links", wheels, "inloop")

    def check_readme_with_roots_wheel(self):
        self("pip", "install", "--quiet", "--pre", "root")
        example = next(sample.code for sample in samples(CHECKOUT / "README.md") if sample.language == "python")
        assert re.search(r"signal: 0\.[5-9]\d*\s+background: 0\.[0-4]", self("python", "-c", example))


def python_of(version):
    return environment(f"python-{version}", f"python={version}", "pip") / "bin" / "python"


@uses_wheels
def test_a_wheel_is_manylinux_and_holds_no_path_of_its_build(wheels):
    found = sorted(wheels.glob("inloop-*-manylinux_2_28_*.whl"))
    assert {wheel.name.split("-")[2] for wheel in found} == {"cp39", "cp310", "cp311", "cp312"}
    for wheel in found:
        with zipfile.ZipFile(wheel) as archive:
            assert [name for name in archive.namelist() if os.fsencode(CHECKOUT) + b"/" in archive.read(name)] == []


@uses_wheels
@pytest.mark.parametrize("version", ["3.9", "3.10", "3.14"])
def test_numpy_is_enough_and_the_extra_adds_onnx_runtime(wheels, tmp_path, version):
    venv, model = Venv(tmp_path, python_of(version)), str(model_in(tmp_path))
    venv.install_wheel(wheels)
    score = "import inloop; print(inloop.score(dict(a=[1], b=[2.0]), inloop.Model({!r}, {!r}), ['a', 'b', 'a + b']))"
    assert venv("python", "-c", score.format(model, "native")) == "[123.]\n"
    for command in (["python", "-c", score.format(model, "ort")], ["inloop", "verify", model]):
        with pytest.raises(AssertionError, match=re.escape("pip install 'inloop[ort]'")):
            venv(*command)
    with pytest.raises(AssertionError, match="apply needs ROOT 6.36 or later"):
        venv("inloop", "apply", model, "in.root", "-o", "out.root", "-c", "a,b,c")
    venv("pip", "install", "--quiet", "inloop[ort]")
    assert venv("python", "-c", score.format(model, "ort")) == "[123.]\n"
    assert "agree on 100" in venv("inloop", "verify", model)
    venv("python", "-c", "import numpy; numpy.savez_compressed('in.npz', [[1, 2, 3]])")
    venv("inloop", "run", model, "in.npz", "-o", "out.npz")
    assert venv("python", "-c", "import numpy; print(*numpy.load('out.npz').values())") == "[[123.]]\n"


@uses_wheels
def test_every_network_is_read_with_none_of_its_libraries(wheels, tmp_path):
    venv = Venv(tmp_path, python_of("3.12"))
    venv.install_wheel(wheels)
    venv("pip", "install", "--quiet", "pytest", "onnx", "onnxruntime")
    folders = [CHECKOUT / "tests" / "python" / "formats" / "networks", CHECKOUT.parent / "shared" / "networks"]
    script = "import sys, pathlib, network_cases as n\nfor f in map(pathlib.Path, sys.argv[1:]):\n"
    script += "    for case in n.cases_in(f): n.check_case(f, case); print(case['format'])"
    checked = venv("python", "-B", "-c", script, *folders, PYTHONPATH=SUPPORT).split()
    assert set(checked) >= {"graphdef", "savedmodel", "tflite", "keras"}


@uses_wheels
def test_compiled_code_and_roots_own_wheel(wheels, tmp_path):
    venv = Venv(tmp_path, python_of("3.12"))
    venv.install_wheel(wheels)
    venv("pip", "install", "--quiet", "cmake", "onnxruntime")
    venv("sh", "-c", f"c++ -std=c++17 {CONSUMER}/score.cpp $(inloop config --cflags --libs)")
    venv("sh", "-c", f"cmake -S {CONSUMER} -B built $(inloop config --cmake) && cmake --build built")
    for program in ("./a.out", "built/score"):
        assert venv(program, model_in(tmp_path)).split() == ["123", "123"]
    venv.check_readme_with_roots_wheel()
    checks, cache = ["local", "cpp", "apply"], tmp_path / "cache"
    assert with_root(venv, *checks, XDG_CACHE_HOME=cache) == dict.fromkeys(checks, "right")
    (module,) = cache.glob("inloop/*")
    made = module.stat().st_mtime_ns
    assert with_root(venv, "apply", XDG_CACHE_HOME=cache) == {"apply": "right"}
    assert (module.suffix, module.stat().st_mtime_ns) == (".so", made)
    # The interpreter serves in place of a module that is damaged.
    module.write_bytes(b"")
    assert with_root(venv, "apply", XDG_CACHE_HOME=cache) == {"apply": "right"}
    assert [path.suffix for path in cache.glob("inloop/*")] == [".log"]


def with_root(start, *checks, **variables):
    model = model_in(start.folder)
    return json.loads(
        start("python", Path(__file__).with_name("with_root.py"), model, *checks, **variables).splitlines()[-1]
    )


def table_of_the_manual():
    """For each ROOT: its Python, and the checks that the table says yes to."""
    rows = re.findall(
        r"^\| (6\.\d+) \| (3\.\d+) \|(.*)\|$", (CHECKOUT / "docs" / "install.md").read_text(), re.MULTILINE
    )
    assert len(rows) >= 5
    for root, python, cells in rows:
        answers = zip(["local", "cpp", "dask", "spark", "apply"], cells.split("|"), strict=True)
        checks = [check for check, answer in answers if answer.strip() == "yes"]
        yield pytest.param(root, python, [*checks, "chains", "histograms"], id=root)


@uses_wheels
@pytest.mark.parametrize(("root", "python", "checks"), list(table_of_the_manual()))
def test_each_root_of_the_manuals_table(wheels, tmp_path, root, python, checks):
    prefix = environment(f"root-{root}", f"root_base={root}", f"python={python}", "numpy", "pip", "distributed")
    spark = next(environment("spark", "--no-deps", "pyspark", "py4j").glob("**/pyspark-*.dist-info")).parent
    java = environment("java", "openjdk=17") / "lib" / "jvm"
    paths = f"{tmp_path / 'site'}{os.pathsep}{spark}"

    def start(*command, **variables):
        activated = f'for script in {prefix}/etc/conda/activate.d/*.sh; do . "$script" >/dev/null 2>&1; done; exec "$@"'
        settings = bare(tmp_path / "site" / "bin", prefix / "bin", CONDA_PREFIX=prefix, PYTHONPATH=paths, **variables)
        return run(*settings, "bash", "-c", activated, "-", *command, cwd=tmp_path)

    start.folder = tmp_path
    start("pip", "install", "--quiet", "--no-deps", "--no-index", "--find-links", wheels, "--target", "site", "inloop")
    assert with_root(start, *checks, SPARK_JAVA=java, XDG_CACHE_HOME=tmp_path) == dict.fromkeys(checks, "right")
    assert [path.suffix for path in tmp_path.glob("inloop/*")] == [".so"] * ("apply" in checks)


def local_copies(folder):
    """What stands in for the downloads. INLOOP_TEST_SOURCES may name a folder with the compiled libraries' sources."""
    prefix = Path(os.environ["CONDA_PREFIX"])
    headers = {"highway": "hwy", "nlohmann_json": "include/nlohmann", "rapidjson": "include/rapidjson"}
    headers |= {"onnxruntime": "include/onnxruntime", "cli11": "include/CLI", "indicators": "include/indicators"}
    headers["flatbuffers"] = "include/flatbuffers"
    for name, path in headers.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / name / path).symlink_to(prefix / "include" / Path(path).name)
    options = [f"-DFETCHCONTENT_SOURCE_DIR_INLOOP_{name.upper()}={folder / name}" for name in headers]
    if sources := os.environ.get("INLOOP_TEST_SOURCES"):
        compiled = {"ZLIB": "zlib", "MINIZIP": "zlib", "EXPAT": "expat", "LIBMD": "libmd", "HDF5": "hdf5"}
        return options + [f"-DFETCHCONTENT_SOURCE_DIR_INLOOP_{key}={sources}/{name}" for key, name in compiled.items()]
    found = environment("c-libraries", "--no-deps", "zlib", "expat", "libzlib", "libmd", "minizip=1.2")
    return [*options, f"-DCMAKE_PREFIX_PATH={found}"]


def test_from_a_git_url_with_the_systems_compiler(clone, tmp_path):
    venv = Venv(tmp_path, python_of(f"3.{sys.version_info.minor}"))
    options = [*local_copies(tmp_path / "copies"), "-DINLOOP_FETCH=OFF", "-DCMAKE_CXX_FLAGS_RELEASE=-O0"]
    venv("pip", "install", "--quiet", f"git+file://{clone}", CMAKE_ARGS=" ".join(options))
    assert "native" in venv("inloop", "inspect", model_in(tmp_path))
    if "INLOOP_TEST_SOURCES" in os.environ:
        assert "native" in venv("inloop", "inspect", CHECKOUT / "tests/python/formats/networks/keras3_dense.keras.gz")
    venv.check_readme_with_roots_wheel()
