# With INLOOP_LIBFUZZER these are libFuzzer's programs (see .ci/sanitize). Otherwise they are quick, seeded tests.
option(INLOOP_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)
find_package(Python REQUIRED COMPONENTS Interpreter)

add_executable(inloop_fuzz_onnx onnx_target.cpp onnx_mutator.cpp)

# The same target, from files of the other formats, which are changed byte by byte.
add_executable(inloop_fuzz_formats onnx_target.cpp)

add_executable(inloop_fuzz_formula formula_target.cpp)

add_executable(inloop_fuzz_recipe recipe_target.cpp)

add_executable(inloop_fuzz_checkpoint checkpoint_target.cpp)
target_compile_definitions(inloop_fuzz_checkpoint PRIVATE
  SAVED_MODEL="${PROJECT_SOURCE_DIR}/tests/python/formats/networks/function_variables")

file(GLOB numpy_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cli/numpy/*.cpp")
add_executable(inloop_fuzz_numpy numpy_target.cpp ${numpy_sources} "${PROJECT_SOURCE_DIR}/src/archives/zip.cpp")
target_include_directories(inloop_fuzz_numpy PRIVATE "${PROJECT_SOURCE_DIR}/cli")
target_link_libraries(inloop_fuzz_numpy PRIVATE inloop_minizip)

set(seeds "${CMAKE_CURRENT_BINARY_DIR}/seeds")
add_test(NAME fuzz_seeds COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/seeds.py" "${seeds}")
set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP fuzz_seeds)

foreach(kind IN ITEMS onnx formats checkpoint formula recipe numpy)
  target_include_directories(inloop_fuzz_${kind} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(inloop_fuzz_${kind} PRIVATE inloop::inloop)
  target_compile_options(inloop_fuzz_${kind} PRIVATE -O1)
  if(INLOOP_LIBFUZZER)
    target_link_options(inloop_fuzz_${kind} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(inloop_fuzz_${kind} PRIVATE seeded_main.cpp)
    add_test(NAME mutated_${kind} COMMAND inloop_fuzz_${kind} "${seeds}/${kind}" 20000)
    set_tests_properties(mutated_${kind} PROPERTIES FIXTURES_REQUIRED fuzz_seeds TIMEOUT 300)
  endif()
endforeach()
