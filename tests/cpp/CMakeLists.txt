find_package(GTest CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_library(OnnxRuntime_LIBRARY onnxruntime REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

# The library does the work, so optimising the tests would only slow their build.
add_compile_options(-O0)

set(models "${CMAKE_CURRENT_BINARY_DIR}/models")
file(GLOB model_texts CONFIGURE_DEPENDS models/*.onnxtxt)
add_custom_command(OUTPUT models.stamp
  COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/models/generate.py" "${models}"
  COMMAND "${CMAKE_COMMAND}" -E touch models.stamp
  DEPENDS models/generate.py ${model_texts} VERBATIM)
add_custom_target(inloop_test_models DEPENDS models.stamp)

add_library(inloop_test_support STATIC support/support.cpp)
target_include_directories(inloop_test_support PUBLIC .)
target_link_libraries(inloop_test_support PUBLIC inloop::inloop GTest::gtest Threads::Threads)
set_source_files_properties(support/support.cpp PROPERTIES
  COMPILE_DEFINITIONS "MODELS=\"${models}\";SHARED=\"${PROJECT_SOURCE_DIR}/../shared\"")
add_dependencies(inloop_test_support inloop_test_models)

function(inloop_add_gtest name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE inloop_test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# A file named *_test.cpp in this folder needs no line here.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
inloop_add_gtest(inloop_tests ${tests})

# The others each need a process, a library or a compiler flag of their own.
inloop_add_gtest(inloop_thread_tests host/threads_test.cpp)
target_link_libraries(inloop_thread_tests PRIVATE TBB::tbb)

inloop_add_gtest(inloop_memory_tests host/memory_test.cpp)
target_link_libraries(inloop_memory_tests PRIVATE ${CMAKE_DL_LIBS})

# They look at what the library does not export, so they hold the library's objects themselves.
inloop_add_gtest(inloop_internal_tests host/batching_test.cpp host/kernel_table_test.cpp)
target_link_libraries(inloop_internal_tests PRIVATE inloop_objects)

add_library(inloop_test_ort_headers INTERFACE)
target_include_directories(inloop_test_ort_headers SYSTEM INTERFACE "${OnnxRuntime_INCLUDE_DIR}")

inloop_add_gtest(inloop_linked_ort_tests host/linked_ort_test.cpp)
target_link_libraries(inloop_linked_ort_tests PRIVATE inloop_test_ort_headers "${OnnxRuntime_LIBRARY}")
foreach(kind IN ITEMS operator provider)
  add_library(inloop_test_${kind} MODULE host/${kind}_library.cpp)
  target_link_libraries(inloop_test_${kind} PRIVATE inloop_test_ort_headers)
  set_target_properties(inloop_test_${kind} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(inloop_linked_ort_tests inloop_test_${kind})
endforeach()
target_compile_definitions(inloop_linked_ort_tests PRIVATE
  OPERATORS="$<TARGET_FILE:inloop_test_operator>" PROVIDER="$<TARGET_FILE:inloop_test_provider>")

add_library(inloop_test_proxy SHARED host/ort_proxy.cpp)
target_link_libraries(inloop_test_proxy PRIVATE inloop_test_ort_headers ${CMAKE_DL_LIBS})
target_compile_definitions(inloop_test_proxy PRIVATE REAL_ORT="${OnnxRuntime_LIBRARY}")

inloop_add_gtest(inloop_binding_tests host/binding_test.cpp)
target_link_libraries(inloop_binding_tests PRIVATE inloop_test_proxy)

inloop_add_gtest(inloop_process_tests host/processes_test.cpp)
target_link_libraries(inloop_process_tests PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(inloop_process_tests PRIVATE
  PROXY="$<TARGET_FILE:inloop_test_proxy>" REAL_ORT="${OnnxRuntime_LIBRARY}")
add_dependencies(inloop_process_tests inloop_test_proxy)

# The adapters are tested as C++17, the oldest standard that the public headers promise.
function(inloop_add_adapter_tests name eigen_include)
  inloop_add_gtest(${name} host/eigen_test.cpp host/narf_test.cpp)
  target_link_libraries(${name} PRIVATE inloop::narf)
  target_include_directories(${name} SYSTEM BEFORE PRIVATE "${eigen_include}")
  target_compile_options(${name} PRIVATE -UNDEBUG)  # Eigen's own checks.
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17)
endfunction()
inloop_add_adapter_tests(inloop_eigen_tests "$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")

# ./dev test installs this.
file(GLOB old_eigen CONFIGURE_DEPENDS "${PROJECT_BINARY_DIR}/extras/eigen-3.4/include/eigen[3]")
if(old_eigen)
  inloop_add_adapter_tests(inloop_eigen_3_4_tests "${old_eigen}")
  target_compile_definitions(inloop_eigen_3_4_tests PRIVATE EXPECT_EIGEN_3_4)
  set_target_properties(inloop_eigen_3_4_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
