cmake_minimum_required(VERSION 3.24)
project(inloop VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Trained models, once per event, inside multithreaded event loops")

include(GNUInstallDirs)

option(INLOOP_BUILD_CLI "Build the inloop command" ${PROJECT_IS_TOP_LEVEL})
option(INLOOP_BUILD_PYTHON "Build the Python module" OFF)
option(INLOOP_BUILD_TESTS "Build the tests" OFF)
option(INLOOP_BUILD_EXAMPLES "Build the examples" OFF)
option(INLOOP_BUILD_BENCH "Build the benchmark" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# What is installed must find the shared libraries that it was linked with. A wheel for other machines turns this off.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
# A wheel opens the ONNX Runtime of its own Python.
if(NOT SKBUILD)
  find_library(OnnxRuntime_LIBRARY onnxruntime DOC "The ONNX Runtime that is opened unless the process has another")
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  enable_testing()
endif()

include(cmake/Dependencies.cmake)
add_subdirectory(src)
include(cmake/Package.cmake)

foreach(part IN ITEMS cli python examples bench tests)
  string(TOUPPER ${part} upper)
  if(INLOOP_BUILD_${upper})
    add_subdirectory(${part})
  endif()
endforeach()

# What a user runs: all but the tests, examples and benchmarks.
add_custom_target(inloop_runtime)
foreach(target IN ITEMS inloop inloop_archives inloop_cli inloop_apply inloop_python)
  if(TARGET ${target})
    add_dependencies(inloop_runtime ${target})
  endif()
endforeach()
