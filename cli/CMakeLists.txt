find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(miniz CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp apply/*.cpp numpy/*.cpp)
add_executable(inloop_cli ${sources} ../src/core/os.cpp)
target_include_directories(inloop_cli PRIVATE . ../src)
target_link_libraries(inloop_cli PRIVATE
  inloop::inloop CLI11::CLI11 nlohmann_json::nlohmann_json indicators::indicators miniz::miniz
  Threads::Threads ${CMAKE_DL_LIBS})
file(RELATIVE_PATH to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(inloop_cli PROPERTIES
  OUTPUT_NAME inloop RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin" INSTALL_RPATH "$ORIGIN/${to_lib}")
# These only parse and print, and are slow to optimise.
set_source_files_properties(main.cpp doctor.cpp inspect.cpp report.cpp verify.cpp
  apply/apply.cpp apply/request.cpp apply/spec.cpp apply/survey.cpp apply/targets.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(apply/root_module.cpp PROPERTIES
  COMPILE_DEFINITIONS INLOOP_SONAME="$<TARGET_SONAME_FILE_NAME:inloop>")
install(TARGETS inloop_cli)

# ROOT takes a second to start, so it is in a module that only `inloop apply` opens.
find_package(ROOT 6.36 CONFIG QUIET COMPONENTS Tree ROOTNTuple)
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(NOT ROOT_FOUND OR NOT OpenSSL_FOUND)
  message(STATUS "ROOT 6.36 or later, or OpenSSL, was not found, so `inloop apply` will not be available")
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS root/*.cpp)
add_library(inloop_apply MODULE ${sources} apply/values.cpp text.cpp)
target_include_directories(inloop_apply PRIVATE .)
target_link_libraries(inloop_apply PRIVATE inloop::inloop ROOT::Tree ROOT::ROOTNTuple OpenSSL::Crypto)
set_target_properties(inloop_apply PROPERTIES
  PREFIX "" OUTPUT_NAME "root-io-${PROJECT_VERSION}" CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/.."
  LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:inloop>/inloop")
install(TARGETS inloop_apply DESTINATION "${CMAKE_INSTALL_LIBDIR}/inloop")
