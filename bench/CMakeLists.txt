find_library(OnnxRuntime_LIBRARY onnxruntime REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp)
add_executable(inloop_bench ${sources})
target_include_directories(inloop_bench SYSTEM PRIVATE "${OnnxRuntime_INCLUDE_DIR}")
target_link_libraries(inloop_bench PRIVATE
  inloop::inloop "${OnnxRuntime_LIBRARY}" inloop_nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# The peak is measured with fused multiply-adds.
set_source_files_properties(harness/limits.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# Nothing in it is timed, and JSON is slow to optimise.
set_source_files_properties(harness/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Everything that run.py calls.
add_custom_target(inloop_bench_all)
add_dependencies(inloop_bench_all inloop_runtime inloop_bench)

add_subdirectory(rdf)
