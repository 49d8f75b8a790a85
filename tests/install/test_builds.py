"""The ways of installing that each build the library again, from the last commit. Too slow for every change."""

import json
import os
import platform
import shutil

import pytest

from installs import CHECKOUT, CONSUMER, bare, check_program, environment, model_in, run

# Where only the packaging is tested, the quickest build serves.
UNOPTIMISED = "-DCMAKE_CXX_FLAGS_RELEASE=-O0"


def test_fetch_content_builds_the_library_alone_with_the_oldest_tools(clone, tmp_path):
    libraries = ["libhwy=1.3", "expat", "nlohmann_json", "rapidjson", "zlib", "libmd", "onnxruntime-cpp=1.16=*cpu*"]
    libraries.append("flatbuffers")
    prefix = environment("minimal", "gxx=12", "gcc=12", "cmake=3.24", "ninja", *libraries)
    # This toolchain's linker looks for a library's own dependencies only under its sysroot, unless told.
    tools = bare(prefix / "bin", LDFLAGS=f"-Wl,-rpath-link,{prefix}/lib")
    options = [
        f"-DFROM_GIT=file://{clone}",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DINLOOP_FETCH=OFF",
        "-DCMAKE_BUILD_TYPE=Release",
    ]
    run(*tools, "cmake", "-G", "Ninja", "-S", CONSUMER, "-B", "consumer", *options, UNOPTIMISED, cwd=tmp_path)
    run(*tools, "cmake", "--build", "consumer", cwd=tmp_path)
    check_program(tmp_path / "consumer" / "score", tmp_path)
    built = tmp_path / "consumer" / "_deps" / "inloop-build"
    assert not any((built / part).exists() for part in ("cli", "python", "tests", "examples", "bench"))


def test_a_library_that_is_too_old_is_named(tmp_path):
    (tmp_path / "hwy-config.cmake").touch()
    (tmp_path / "hwy-config-version.cmake").write_text("set(PACKAGE_VERSION 1.0.0)\n")
    only_here = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY"]
    options = ["-DINLOOP_FETCH=OFF", f"-DCMAKE_PREFIX_PATH={tmp_path}", *only_here]
    with pytest.raises(AssertionError, match='(?s)inloop_highway.*"1.3".*version: 1.0.0'):
        run("cmake", "-S", CHECKOUT, "-B", "build", *options, cwd=tmp_path)


def test_conda_recipe(clone, tmp_path):
    """The recipe's own tests score events, in a new environment that holds the package."""
    builder = environment("rattler-build", "rattler-build") / "bin" / "rattler-build"
    arguments = ["--recipe", clone / "packaging" / "conda", "--channel", "conda-forge", "--output-dir", "packages"]
    # ROOT's packages ask for this level by name, which rattler-build does not derive from the CPU's.
    level = {"CONDA_OVERRIDE_ARCHSPEC": "x86_64_v3"} if platform.machine() == "x86_64" else {}
    run(builder, "build", *arguments, cwd=tmp_path, CMAKE_PREFIX_PATH="", PKG_CONFIG_PATH="", **level)
    assert list(tmp_path.glob("packages/linux-*/inloop-*.conda"))


def test_the_library_compiles_for_macos(tmp_path):
    """It is not linked, for want of that system's zlib and Expat."""
    zig = environment("zig", "zig") / "bin" / "zig"
    headers = tmp_path / "include"
    headers.mkdir()
    folders = ["hwy", "nlohmann", "rapidjson", "flatbuffers"]
    for name in [*folders, "zlib.h", "zconf.h", "expat.h", "expat_external.h", "sha2.h"]:
        (headers / name).symlink_to(f"{os.environ['CONDA_PREFIX']}/include/{name}")
    options = [
        "-DCMAKE_SYSTEM_NAME=Darwin",
        "-DCMAKE_SYSTEM_PROCESSOR=arm64",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    ]
    for language, driver in [("C", "cc"), ("CXX", "c++")]:
        (tmp_path / driver).write_text(f'#!/bin/sh\nexec "{zig}" {driver} -target aarch64-macos.13.3 "$@"\n')
        (tmp_path / driver).chmod(0o755)
        options.append(f"-DCMAKE_{language}_COMPILER={tmp_path / driver}")
    options += [f"-D{name}_INCLUDE_DIR={headers}" for name in ["ZLIB", "EXPAT", "LIBMD", "FLATBUFFERS"]]
    sources = {"HIGHWAY": headers, "NLOHMANN_JSON": tmp_path, "RAPIDJSON": tmp_path}
    options += [f"-DFETCHCONTENT_SOURCE_DIR_INLOOP_{name}={folder}" for name, folder in sources.items()]
    options += [
        "-DINLOOP_BUILD_CLI=OFF",
        "-DINLOOP_FETCH=OFF",
        "-DCMAKE_INSTALL_NAME_TOOL=true",
        "-DCMAKE_CXX_FLAGS=-g0 -fno-sanitize=undefined",
    ]
    options += [f"-D{name}_LIBRARY={shutil.which('true')}" for name in ["ZLIB", "EXPAT", "LIBMD"]]
    run("cmake", "-G", "Ninja", "-S", CHECKOUT, "-B", "build", *options, UNOPTIMISED, cwd=tmp_path)
    run("cmake", "--build", "build", "--target", "inloop_objects", cwd=tmp_path)
    mach_o_for_arm64 = bytes.fromhex("cffaedfe0c000001")
    assert next(tmp_path.glob("build/src/**/core/os.cpp.o")).read_bytes().startswith(mach_o_for_arm64)


@pytest.mark.parametrize("version", ["1.16", "1.20"])
def test_older_onnx_runtime_at_run_time(tmp_path, version):
    library = environment(f"ort-{version}", f"onnxruntime-cpp={version}=*cpu*") / "lib" / "libonnxruntime.so"
    chosen = {"cwd": tmp_path, "INLOOP_ORT_LIBRARY": library}
    found = json.loads(run(CHECKOUT / "build" / "bin" / "inloop", "doctor", "--json", **chosen))
    assert found["onnxruntime"]["version"].startswith(version)
    assert "agree on 100" in run(CHECKOUT / "build" / "bin" / "inloop", "verify", model_in(tmp_path), **chosen)
    for tests in ("inloop_tests", "inloop_thread_tests", "inloop_eigen_tests"):
        run(CHECKOUT / "build" / "tests" / "cpp" / tests, "--gtest_brief=1", **chosen)
