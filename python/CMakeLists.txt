find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT nanobind_ROOT)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_package(nanobind CONFIG REQUIRED)

# The package is assembled here, so that this directory's build folder on PYTHONPATH is enough to import it.
set(package "${CMAKE_CURRENT_BINARY_DIR}/inloop")
file(MAKE_DIRECTORY "${package}")
file(GLOB package_files CONFIGURE_DEPENDS inloop/*.py inloop/*.pyi inloop/*.json inloop/py.typed)
# The model of the first example in the README.
list(APPEND package_files "${PROJECT_SOURCE_DIR}/examples/higgs/higgs.onnx")
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(inloop_python ${abi} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN inloop ${sources} ../src/core/os.cpp)
target_include_directories(inloop_python PRIVATE ../src)
target_link_libraries(inloop_python PRIVATE inloop::inloop inloop_nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(inloop_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

# In a wheel the package's folder is the prefix, and holds the library too.
if(SKBUILD)
  set(destination .)
else()
  set(INLOOP_INSTALL_PYTHONDIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
    CACHE STRING "Where the Python package is installed, under the prefix")
  set(destination "${INLOOP_INSTALL_PYTHONDIR}/inloop")
endif()
cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE OUTPUT_VARIABLE full_destination)
file(RELATIVE_PATH to_lib "${full_destination}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(inloop_python PROPERTIES INSTALL_RPATH "$ORIGIN/${to_lib}")
install(TARGETS inloop_python DESTINATION "${destination}")
install(FILES ${package_files} DESTINATION "${destination}")
