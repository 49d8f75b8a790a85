# Installs the library, and describes it to find_package and pkg-config. The build folder is such a prefix too.
include(CMakePackageConfigHelpers)

# For code that says #include "onnxutils.hpp".
add_library(inloop_narf INTERFACE)
add_library(inloop::narf ALIAS inloop_narf)
set_target_properties(inloop_narf PROPERTIES EXPORT_NAME narf)
target_link_libraries(inloop_narf INTERFACE inloop)
target_include_directories(inloop_narf INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/inloop/narf>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/inloop/narf>")

# A wheel cannot hold links, so it gets the library under its soname alone.
if(SKBUILD)
  set_target_properties(inloop PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  set(namelink NAMELINK_SKIP)
endif()
install(TARGETS inloop inloop_narf EXPORT inloop LIBRARY ${namelink} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/inloop TYPE INCLUDE)
# For include/inloop/cling.hpp. It is written when installing, since --prefix may change the library's place.
if(NOT SKBUILD)
  install(CODE "set(libdir [[${CMAKE_INSTALL_LIBDIR}]])\nset(includedir [[${CMAKE_INSTALL_INCLUDEDIR}]])")
  install(CODE [[
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
    get_filename_component(libdir "${libdir}" ABSOLUTE BASE_DIR "${prefix}")
    get_filename_component(hint "${includedir}/inloop/cling_library_path.hpp" ABSOLUTE BASE_DIR "${prefix}")
    string(REGEX REPLACE "([\"\\])" "\\\\\\1" libdir "${libdir}")
    file(WRITE "$ENV{DESTDIR}${hint}" "#pragma cling add_library_path(\"${libdir}\")\n")
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${hint}")
  ]])
endif()
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

set(built "${PROJECT_BINARY_DIR}/lib/cmake/inloop")
set(installed "${CMAKE_INSTALL_LIBDIR}/cmake/inloop")
write_basic_package_version_file("${built}/inloopConfigVersion.cmake" COMPATIBILITY SameMajorVersion)
export(EXPORT inloop NAMESPACE inloop:: FILE "${built}/inloopConfig.cmake")
install(EXPORT inloop NAMESPACE inloop:: FILE inloopConfig.cmake DESTINATION "${installed}")
install(FILES "${built}/inloopConfigVersion.cmake" DESTINATION "${installed}")

function(inloop_write_pkg_config folder libdir includedir)
  configure_file(cmake/inloop.pc.in "${folder}/inloop.pc" @ONLY)
  configure_file(cmake/inloop-narf.pc.in "${folder}/inloop-narf.pc" @ONLY)
endfunction()
inloop_write_pkg_config("${PROJECT_BINARY_DIR}/lib/pkgconfig" "\${pcfiledir}/.." "${PROJECT_SOURCE_DIR}/include")
if(NOT SKBUILD)
  # Paths start from the file's own place, so that the install can be moved.
  file(RELATIVE_PATH to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  inloop_write_pkg_config("${PROJECT_BINARY_DIR}/to-install/pkgconfig" "\${pcfiledir}/.." "\${libdir}/${to_include}")
  install(DIRECTORY "${PROJECT_BINARY_DIR}/to-install/pkgconfig" TYPE LIB)
endif()
