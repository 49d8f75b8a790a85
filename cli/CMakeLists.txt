find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp apply/*.cpp numpy/*.cpp)
add_executable(inloop_cli ${sources} ../src/archives/zip.cpp ../src/core/os.cpp)
target_include_directories(inloop_cli PRIVATE . ../src)
target_link_libraries(inloop_cli PRIVATE
  inloop::inloop inloop_cli11 inloop_nlohmann_json inloop_indicators inloop_minizip
  Threads::Threads ${CMAKE_DL_LIBS})
file(RELATIVE_PATH to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set_target_properties(inloop_cli PROPERTIES
  OUTPUT_NAME inloop RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin" INSTALL_RPATH "$ORIGIN/${to_lib}")
# These only parse and print, and are slow to optimise.
set_source_files_properties(main.cpp doctor.cpp inspect.cpp report.cpp verify.cpp
  apply/apply.cpp apply/flags.cpp apply/record.cpp apply/request.cpp apply/survey.cpp apply/targets.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS INLOOP_LIB_TO_INCLUDE="${lib_to_include}")
install(TARGETS inloop_cli)

# The code that reads ROOT files is installed as source too, which any ROOT's interpreter can compile.
file(GLOB root_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" root/*.cpp)
list(APPEND root_sources apply/values.cpp)
list(TRANSFORM root_sources REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(GENERATE OUTPUT all.cpp CONTENT "${includes}")
set(destination "${CMAKE_INSTALL_LIBDIR}/inloop/root-io-${PROJECT_VERSION}")
install(DIRECTORY root DESTINATION "${destination}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/all.cpp" DESTINATION "${destination}")
install(FILES ../src/core/text.hpp DESTINATION "${destination}/core")
install(FILES apply/files.hpp apply/friend_columns.hpp apply/values.cpp apply/values.hpp DESTINATION "${destination}/apply")

# With the ROOT that is here, a compiled module saves that time. A wheel must serve any ROOT.
if(NOT SKBUILD)
  find_package(ROOT 6.36 CONFIG QUIET COMPONENTS Tree ROOTNTuple)
endif()
if(NOT ROOT_FOUND)
  return()
endif()
add_library(inloop_apply MODULE ${root_sources})
target_include_directories(inloop_apply PRIVATE . ../src)
target_link_libraries(inloop_apply PRIVATE inloop::inloop ROOT::Tree ROOT::ROOTNTuple)
set_target_properties(inloop_apply PROPERTIES
  PREFIX "" OUTPUT_NAME "root-io-${PROJECT_VERSION}" CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/.."
  LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:inloop>/inloop")
install(TARGETS inloop_apply DESTINATION "${CMAKE_INSTALL_LIBDIR}/inloop")
