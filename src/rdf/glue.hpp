// The few lines that ROOT's interpreter compiles, because only it can make a Define of types found at run time.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "inloop/rdf/frame.hpp"
#include "rdf/column.hpp"

namespace inloop::rdf {

// The generated code declares these again, and must agree.

/// A column's values in one event.
struct Values {
  const void* data;
  std::size_t size;
};

/// Of a collection of collections, `Values::data` points to this.
struct Lists {
  const void* object;
  Values (*list)(const void* object, std::size_t position);
};

using Score = const columns::ColumnView* (*)(void* state, unsigned slot, unsigned long long entry,
                                             const Values* columns);

/// Replaces the RNode at `node` by one that has the new columns, and keeps `state` alive with it. With several new
/// columns, `names` ends with that of one more, which holds them all, and an empty name is left out.
using Book = void (*)(void* node, const std::shared_ptr<void>& state, Score score,
                      const std::vector<std::string>& columns, const std::vector<std::string>& names);

/// The text of a function's last parameters, each after a comma, and of the statements that make `values` of them.
struct GlueArguments {
  std::string parameters;
  std::string statements;
};
GlueArguments arguments_of(const std::vector<RootType>& columns);

/// The address of a symbol of `code`, which is declared in a namespace of its own the first time.
std::uintptr_t compile_once(const detail::Frame& frame, const std::string& includes, const std::string& code,
                            const std::string& symbol);

/// Compiled once for each combination of types. The code includes none of our headers and holds no name of a user's.
Book compile_glue(const detail::Frame& frame, const std::vector<RootType>& columns,
                  const std::vector<RootType>& results);

}  // namespace inloop::rdf
