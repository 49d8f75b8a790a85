# Each library that inloop builds on, as a target inloop_NAME. One that is missing or too old is fetched, pinned by hash.
# All are headers or static archives where possible, which are hidden, since the host process may hold other versions.
include(FetchContent)
include(FindPackageHandleStandardArgs)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/find")

option(INLOOP_FETCH "Download the libraries that are not found" ON)
# A project that fetches this one shares its choice of zlib and Expat with it.
option(INLOOP_STATIC_PARSERS "Link the libraries statically, where archives are found" ${PROJECT_IS_TOP_LEVEL})

# inloop_dependency(NAME URL SHA256 FIND args... [HEADERS folders...] [LIBRARIES files...] [INCLUDE folder] [SOURCES files...])
# HEADERS and LIBRARIES are those of a package that is found, and may name the variables that finding it sets, as @NAME@.
# A library that is fetched is compiled from the few files that inloop uses, and its own build is not run.
function(inloop_dependency name url hash)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" INCLUDE "FIND;HEADERS;LIBRARIES;SOURCES")
  if(INLOOP_STATIC_PARSERS)
    list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  if(NOT INLOOP_FETCH)
    list(APPEND arg_FIND REQUIRED)
  endif()
  set(FPHSA_NAME_MISMATCHED ON)  # A package is found under its own name, and fetched under ours.
  FetchContent_Declare(inloop_${name} URL ${url} URL_HASH SHA256=${hash} SOURCE_SUBDIR none FIND_PACKAGE_ARGS ${arg_FIND})
  FetchContent_MakeAvailable(inloop_${name})

  add_library(inloop_${name} INTERFACE)
  set(source "${inloop_${name}_SOURCE_DIR}")
  if(NOT source)
    string(CONFIGURE "${arg_HEADERS}" headers @ONLY)
    string(CONFIGURE "${arg_LIBRARIES}" libraries @ONLY)
    if(TARGET "${headers}")
      get_target_property(headers ${headers} INTERFACE_INCLUDE_DIRECTORIES)
    endif()
    target_include_directories(inloop_${name} SYSTEM INTERFACE ${headers})
    target_link_libraries(inloop_${name} INTERFACE ${libraries})
    return()
  endif()
  target_include_directories(inloop_${name} SYSTEM INTERFACE "${source}/${arg_INCLUDE}")
  if(arg_SOURCES)
    list(TRANSFORM arg_SOURCES PREPEND "${source}/")
    add_library(inloop_${name}_archive STATIC ${arg_SOURCES})
    set_target_properties(inloop_${name}_archive PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    # cmake/fetched has the headers that a library's own build would write.
    target_include_directories(inloop_${name}_archive PRIVATE
      "${source}/${arg_INCLUDE}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fetched")
    target_compile_options(inloop_${name}_archive PRIVATE -w)
    target_link_libraries(inloop_${name} INTERFACE inloop_${name}_archive)
  endif()
endfunction()

inloop_dependency(highway https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz
  e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c FIND 1.3 NAMES hwy HEADERS hwy::hwy)
target_compile_definitions(inloop_highway INTERFACE HWY_HEADER_ONLY)

set(zlib_archive https://github.com/madler/zlib/releases/download/v1.3.2/zlib-1.3.2.tar.gz
  bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16)
inloop_dependency(zlib ${zlib_archive} FIND 1.2.11 HEADERS @ZLIB_INCLUDE_DIRS@ LIBRARIES @ZLIB_LIBRARIES@
  SOURCES adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)

inloop_dependency(expat https://github.com/libexpat/libexpat/releases/download/R_2_8_5/expat-2.8.5.tar.xz
  1e727b8933ec51a77a9a9d9afcf8e688bce45d907c13e36ab7393fe36e703182
  FIND 2.4 HEADERS @EXPAT_INCLUDE_DIRS@ LIBRARIES @EXPAT_LIBRARY@
  INCLUDE lib SOURCES lib/random_dev_urandom.c lib/xmlparse.c lib/xmlrole.c lib/xmltok.c)

inloop_dependency(nlohmann_json https://github.com/nlohmann/json/archive/v3.12.0.tar.gz
  4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187
  FIND 3.11 NAMES nlohmann_json HEADERS nlohmann_json::nlohmann_json INCLUDE include)

# XGBoost writes NaN and Infinity into its JSON, which nlohmann_json refuses.
inloop_dependency(rapidjson https://github.com/Tencent/rapidjson/archive/24b5e7a8b27f42fa16b96fc70aade9106cf7102f.tar.gz
  2d2601a82d2d3b7e143a3c8d43ef616671391034bc46891a9816b79cf2d3e7a8
  FIND 1.1 NAMES RapidJSON HEADERS @RapidJSON_INCLUDE_DIRS@ @RAPIDJSON_INCLUDE_DIRS@ INCLUDE include)

# For TFLite's files. Its headers alone serve, since no number is read from text.
inloop_dependency(flatbuffers https://github.com/google/flatbuffers/archive/v25.12.19.tar.gz
  f81c3162b1046fe8b84b9a0dbdd383e24fdbcf88583b9cb6028f90d04d90696a
  FIND MODULE HEADERS @FLATBUFFERS_INCLUDE_DIR@ INCLUDE include)
target_compile_definitions(inloop_flatbuffers INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)

# For SHA-256.
inloop_dependency(libmd https://libbsd.freedesktop.org/releases/libmd-1.1.0.tar.xz
  1bd6aa42275313af3141c7cf2e5b964e8b1fd488025caf2f971f43b00776b332
  FIND MODULE HEADERS @LIBMD_INCLUDE_DIR@ LIBRARIES @LIBMD_LIBRARY@ INCLUDE include SOURCES src/sha2.c)

# Of ONNX Runtime the build needs five headers, and its archives are hundreds of times their size.
set(folder include/onnxruntime/core/session)
if(FETCHCONTENT_SOURCE_DIR_INLOOP_ONNXRUNTIME)
  set(OnnxRuntime_INCLUDE_DIR "${FETCHCONTENT_SOURCE_DIR_INLOOP_ONNXRUNTIME}/${folder}")
endif()
find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(OnnxRuntime_INCLUDE_DIR)
  file(STRINGS "${OnnxRuntime_INCLUDE_DIR}/onnxruntime_c_api.h" is_recent REGEX "define ORT_API_VERSION (1[6-9]|[2-9][0-9])")
endif()
if(NOT is_recent)
  if(NOT INLOOP_FETCH)
    message(FATAL_ERROR "inloop needs the headers of ONNX Runtime 1.16 or later; set OnnxRuntime_INCLUDE_DIR")
  endif()
  set(OnnxRuntime_INCLUDE_DIR "${PROJECT_BINARY_DIR}/_deps/onnxruntime")
  set(headers
    c_api 9ed0d7054a4e74249467365b25b415d36f51a44a6349e2a994a1812e4723d1e2
    cxx_api 5eb8809db561261210ffcafcf9823873f0603fd799542797b6b728bb3f75e5f6
    cxx_inline 022f4559009a35b157bc05a1aae9a59a2603a17e535d9410a49d0f9187f18039
    ep_c_api e94ac3490697bdb107844fa9d403952ee7136134132a057eae5c1207b57ce352
    float16 88b242845d25981633a0bbd1c148e273cf8bfb016ea3f57c4af41a06530f72b0)
  while(headers)
    list(POP_FRONT headers name hash)
    file(DOWNLOAD https://raw.githubusercontent.com/microsoft/onnxruntime/v1.24.2/${folder}/onnxruntime_${name}.h
      "${OnnxRuntime_INCLUDE_DIR}/onnxruntime_${name}.h" EXPECTED_HASH SHA256=${hash} TLS_VERIFY ON)
  endwhile()
endif()
add_library(inloop_onnxruntime INTERFACE)
target_include_directories(inloop_onnxruntime SYSTEM INTERFACE "${OnnxRuntime_INCLUDE_DIR}")

include("${CMAKE_CURRENT_LIST_DIR}/Hdf5.cmake")
if(NOT TARGET inloop_hdf5 AND NOT INLOOP_BUILD_CLI AND NOT INLOOP_BUILD_TESTS)
  return()
endif()

# ZIP archives, over zlib, with whose source it comes.
inloop_dependency(minizip ${zlib_archive} FIND MODULE HEADERS @MINIZIP_INCLUDE_DIR@ LIBRARIES @MINIZIP_LIBRARY@
  INCLUDE contrib SOURCES contrib/minizip/ioapi.c contrib/minizip/unzip.c contrib/minizip/zip.c)
if(TARGET inloop_minizip_archive OR MINIZIP_LIBRARY MATCHES "[.]a$")
  target_link_libraries(inloop_minizip INTERFACE inloop_zlib)
else()
  # A shared one brings its own zlib, and could not use a hidden one.
  target_include_directories(inloop_minizip SYSTEM INTERFACE "$<TARGET_PROPERTY:inloop_zlib,INTERFACE_INCLUDE_DIRECTORIES>")
endif()
if(TARGET inloop_minizip_archive)
  target_link_libraries(inloop_minizip_archive PRIVATE inloop_zlib)
endif()

if(NOT INLOOP_BUILD_CLI)
  return()
endif()

inloop_dependency(cli11 https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
  46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da FIND 2.1 NAMES CLI11 HEADERS CLI11::CLI11 INCLUDE include)

inloop_dependency(indicators https://github.com/p-ranav/indicators/archive/v2.3.tar.gz
  70da7a693ff7a6a283850ab6d62acf628eea17d386488af8918576d0760aef7b
  FIND NAMES indicators HEADERS indicators::indicators INCLUDE include)
