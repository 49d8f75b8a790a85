# Finds the libraries that read gzip, XML and JSON for the library, as the target inloop_parsers. They are headers or
# static archives, which exports.map hides, since the host process may hold other versions.
option(INLOOP_STATIC_PARSERS "Link zlib and Expat statically, where their archives are found" ON)

add_library(inloop_parsers INTERFACE)

function(inloop_add_parser name header)
  find_path(INLOOP_${name}_INCLUDE_DIR ${header} REQUIRED)
  target_include_directories(inloop_parsers SYSTEM INTERFACE "${INLOOP_${name}_INCLUDE_DIR}")
  foreach(library IN LISTS ARGN)
    if(INLOOP_STATIC_PARSERS)
      set(archive lib${library}.a)
    endif()
    # Not the name that CMake's own modules use, so that a project that fetches this one keeps its choice.
    find_library(INLOOP_${name}_LIBRARY NAMES ${archive} ${library} NAMES_PER_DIR REQUIRED)
    target_link_libraries(inloop_parsers INTERFACE "${INLOOP_${name}_LIBRARY}")
  endforeach()
endfunction()

inloop_add_parser(ZLIB zlib.h z)
inloop_add_parser(EXPAT expat.h expat)
inloop_add_parser(NLOHMANN_JSON nlohmann/json.hpp)
# XGBoost writes NaN and Infinity into its JSON, which nlohmann_json refuses.
inloop_add_parser(RAPIDJSON rapidjson/reader.h)
