# Each library that inloop builds on, as a target inloop_NAME. One that is missing or too old is fetched, pinned by hash.
# All are headers or static archives where possible, which are hidden, since the host process may hold other versions.
include(CheckCXXSourceCompiles)
include(FetchContent)

option(INLOOP_FETCH "Download the libraries that are not found" ON)
option(INLOOP_STATIC_PARSERS "Link zlib, Expat and the command's libraries statically, where archives are found" ON)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# Makes the target, and sets `found` if the header is there, `condition` holds in it, and so are the libraries.
function(inloop_find name header condition)
  string(TOUPPER ${name} upper)
  add_library(inloop_${name} INTERFACE)
  set(found FALSE PARENT_SCOPE)
  # Not the names that CMake's own modules use, so that a project that fetches this one keeps its choices.
  find_path(INLOOP_${upper}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name} ${name}/core/session)
  if(FETCHCONTENT_SOURCE_DIR_INLOOP_${upper} OR NOT INLOOP_${upper}_INCLUDE_DIR)
    return()
  endif()
  set(CMAKE_REQUIRED_INCLUDES "${INLOOP_${upper}_INCLUDE_DIR}")
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  string(MD5 folder "${CMAKE_REQUIRED_INCLUDES}")
  check_cxx_source_compiles("#include <${header}>\n#if !(${condition})\n#error\n#endif" INLOOP_${upper}_SUITS_${folder})
  if(NOT INLOOP_${upper}_SUITS_${folder})
    message(STATUS "The ${name} in ${INLOOP_${upper}_INCLUDE_DIR} does not suit inloop, which needs ${condition}")
    return()
  endif()
  foreach(library IN LISTS ARGN)
    if(INLOOP_STATIC_PARSERS)
      set(archive lib${library}.a)
    endif()
    find_library(INLOOP_${upper}_LIBRARY NAMES ${archive} ${library} NAMES_PER_DIR)
    if(NOT INLOOP_${upper}_LIBRARY)
      return()
    endif()
    target_link_libraries(inloop_${name} INTERFACE "${INLOOP_${upper}_LIBRARY}")
  endforeach()
  target_include_directories(inloop_${name} SYSTEM INTERFACE "${INLOOP_${upper}_INCLUDE_DIR}")
  set(found TRUE PARENT_SCOPE)
endfunction()

function(inloop_announce_download name minimum)
  string(TOUPPER ${name} upper)
  if(FETCHCONTENT_SOURCE_DIR_INLOOP_${upper})
    return()
  endif()
  set(remedy "install it and add its prefix to CMAKE_PREFIX_PATH, or set FETCHCONTENT_SOURCE_DIR_INLOOP_${upper} to its source")
  if(NOT INLOOP_FETCH)
    message(FATAL_ERROR "inloop needs ${name} ${minimum} or later: ${remedy}")
  endif()
  message(STATUS "Downloading ${name}, since ${minimum} or later was not found. Without a network, ${remedy}")
endfunction()

# inloop_dependency(NAME MINIMUM HEADER CONDITION URL SHA256 [LIBRARY name] [INCLUDE folder] [SOURCES file...])
# A library that is fetched is compiled from the few files that inloop uses, and its own build is not run.
function(inloop_dependency name minimum header condition url hash)
  cmake_parse_arguments(PARSE_ARGV 6 arg "" "LIBRARY;INCLUDE" SOURCES)
  inloop_find(${name} ${header} "${condition}" ${arg_LIBRARY})
  if(found)
    return()
  endif()
  inloop_announce_download(${name} ${minimum})
  FetchContent_Declare(inloop_${name} URL ${url} URL_HASH SHA256=${hash} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(inloop_${name})
  set(source "${inloop_${name}_SOURCE_DIR}")
  # cmake/fetched has the headers that a library's own build would write.
  set(folders "${source}/${arg_INCLUDE}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fetched")
  target_include_directories(inloop_${name} SYSTEM INTERFACE ${folders})
  if(arg_SOURCES)
    list(TRANSFORM arg_SOURCES PREPEND "${source}/")
    add_library(inloop_${name}_archive STATIC ${arg_SOURCES})
    set_target_properties(inloop_${name}_archive PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_include_directories(inloop_${name}_archive PRIVATE ${folders})
    target_compile_options(inloop_${name}_archive PRIVATE -w)
    target_link_libraries(inloop_${name} INTERFACE inloop_${name}_archive)
  endif()
endfunction()

inloop_dependency(highway 1.3 hwy/base.h "HWY_MAJOR * 100 + HWY_MINOR >= 103"
  https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz
  e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c)
target_compile_definitions(inloop_highway INTERFACE HWY_HEADER_ONLY)

inloop_dependency(zlib 1.2.11 zlib.h "ZLIB_VERNUM >= 0x12b0"
  https://github.com/madler/zlib/releases/download/v1.3.2/zlib-1.3.2.tar.gz
  bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
  LIBRARY z SOURCES adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)

inloop_dependency(expat 2.4 expat.h "XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= 204"
  https://github.com/libexpat/libexpat/releases/download/R_2_8_5/expat-2.8.5.tar.xz
  1e727b8933ec51a77a9a9d9afcf8e688bce45d907c13e36ab7393fe36e703182
  LIBRARY expat INCLUDE lib SOURCES lib/random_dev_urandom.c lib/xmlparse.c lib/xmlrole.c lib/xmltok.c)

inloop_dependency(nlohmann_json 3.11 nlohmann/json_fwd.hpp
  "NLOHMANN_JSON_VERSION_MAJOR * 100 + NLOHMANN_JSON_VERSION_MINOR >= 311"
  https://github.com/nlohmann/json/archive/v3.12.0.tar.gz
  4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187 INCLUDE include)

# XGBoost writes NaN and Infinity into its JSON, which nlohmann_json refuses.
inloop_dependency(rapidjson 1.1 rapidjson/reader.h "RAPIDJSON_MAJOR_VERSION * 100 + RAPIDJSON_MINOR_VERSION >= 101"
  https://github.com/Tencent/rapidjson/archive/24b5e7a8b27f42fa16b96fc70aade9106cf7102f.tar.gz
  2d2601a82d2d3b7e143a3c8d43ef616671391034bc46891a9816b79cf2d3e7a8 INCLUDE include)

# Of ONNX Runtime the build needs five headers, and its archives are hundreds of times their size.
if(OnnxRuntime_INCLUDE_DIR)
  set(INLOOP_ONNXRUNTIME_INCLUDE_DIR "${OnnxRuntime_INCLUDE_DIR}")
endif()
inloop_find(onnxruntime onnxruntime_c_api.h "ORT_API_VERSION >= 16")
if(NOT found)
  inloop_announce_download(onnxruntime 1.16)
  set(folder include/onnxruntime/core/session)
  set(source "${FETCHCONTENT_SOURCE_DIR_INLOOP_ONNXRUNTIME}")
  set(headers
    c_api 9ed0d7054a4e74249467365b25b415d36f51a44a6349e2a994a1812e4723d1e2
    cxx_api 5eb8809db561261210ffcafcf9823873f0603fd799542797b6b728bb3f75e5f6
    cxx_inline 022f4559009a35b157bc05a1aae9a59a2603a17e535d9410a49d0f9187f18039
    ep_c_api e94ac3490697bdb107844fa9d403952ee7136134132a057eae5c1207b57ce352
    float16 88b242845d25981633a0bbd1c148e273cf8bfb016ea3f57c4af41a06530f72b0)
  while(headers AND NOT FETCHCONTENT_SOURCE_DIR_INLOOP_ONNXRUNTIME)
    list(POP_FRONT headers name hash)
    set(source "${PROJECT_BINARY_DIR}/_deps/onnxruntime")
    file(DOWNLOAD https://raw.githubusercontent.com/microsoft/onnxruntime/v1.24.2/${folder}/onnxruntime_${name}.h
      "${source}/${folder}/onnxruntime_${name}.h" EXPECTED_HASH SHA256=${hash} TLS_VERIFY ON)
  endwhile()
  target_include_directories(inloop_onnxruntime SYSTEM INTERFACE "${source}/${folder}")
endif()

if(NOT INLOOP_BUILD_CLI AND NOT INLOOP_BUILD_TESTS)
  return()
endif()

inloop_dependency(miniz 3.0 miniz.h "MZ_VER_MAJOR >= 11"
  https://github.com/richgel999/miniz/archive/refs/tags/3.1.1.tar.gz
  8bb29c7bd6f22356e5583e794bed4a0b3e6dfcbcadb49974fc9270ccca1e5557
  LIBRARY miniz SOURCES miniz.c miniz_tdef.c miniz_tinfl.c miniz_zip.c)

if(NOT INLOOP_BUILD_CLI)
  return()
endif()

inloop_dependency(cli11 2.1 CLI/Version.hpp "CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 201"
  https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
  46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da INCLUDE include)

inloop_dependency(indicators 2.0 indicators/color.hpp 1
  https://github.com/p-ranav/indicators/archive/v2.3.tar.gz
  70da7a693ff7a6a283850ab6d62acf628eea17d386488af8918576d0760aef7b INCLUDE include)

# For SHA-256. Mbed TLS 4 has no such header.
inloop_dependency(mbedtls 3.0 mbedtls/sha256.h "MBEDTLS_VERSION_MAJOR == 3"
  https://github.com/Mbed-TLS/mbedtls/archive/refs/tags/v3.6.3.1.tar.gz
  5344d16a64932b9956e2c9422fc5925ce480d570732f4379226888fffc19ed00
  LIBRARY mbedcrypto INCLUDE include SOURCES library/sha256.c library/platform_util.c)
