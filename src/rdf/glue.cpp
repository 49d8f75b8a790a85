// The few lines that ROOT's interpreter compiles, because only it can make a Define of types found at run time.
#include "rdf/glue.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "core/text.hpp"

namespace inloop::rdf {
namespace {

constexpr std::string_view declarations = R"(
struct Values { const void* data; std::size_t size; };
struct Lists { const void* object; Values (*list)(const void*, std::size_t); };
struct View { const void* values; const std::int64_t* offsets[2]; const void* unused[4]; };
using Names = std::vector<std::string>;
using Score = const View* (*)(void*, unsigned, unsigned long long, const Values*);
template <class T> Values list_of(const void* object, std::size_t i) {
  const auto& list = (*static_cast<const T*>(object))[i];
  return {list.data(), list.size()};
}
template <class T> T take0(const View& view) { return *static_cast<const T*>(view.values); }
template <class T> T take1(const View& view) {
  const auto* first = static_cast<const typename T::value_type*>(view.values);
  return T(first, first + view.offsets[0][1]);
}
template <class T> T take2(const View& view) {
  const auto* first = static_cast<const typename T::value_type::value_type*>(view.values);
  T lists;
  for (std::int64_t i = 0; i < view.offsets[0][1]; ++i) {
    lists.emplace_back(first + view.offsets[1][i], first + view.offsets[1][i + 1]);
  }
  return lists;
}
)";
static_assert(sizeof(columns::ColumnView) == 7 * sizeof(void*) &&
              offsetof(columns::ColumnView, offsets) == sizeof(void*));

/// Adds to `before` what the column needs first, and returns its Values.
std::string values_of(const RootType& column, std::string name, std::string& before) {
  if (column.type.depth == 0) return text("{&", name, ", 1}");
  if (column.spelling.find("std::vector<bool>") != std::string::npos) {
    const std::string packed = std::exchange(name, text("unpacked_", name));
    before += column.type.depth == 1
                  ? text("const ROOT::RVec<bool> ", name, "(", packed, ".begin(), ", packed, ".end());\n")
                  : text("ROOT::RVec<ROOT::RVec<bool>> ", name, ";\nfor (const auto& list : ", packed, ") ", name,
                         ".emplace_back(list.begin(), list.end());\n");
  }
  if (column.type.depth == 1) return text("{", name, ".data(), ", name, ".size()}");
  before += text("const Lists lists_", name, "{&", name, ", list_of<std::decay_t<decltype(", name, ")>>};\n");
  return text("{&lists_", name, ", ", name, ".size()}");
}

std::string score_lambda(const std::vector<RootType>& columns, const std::vector<RootType>& results) {
  std::string parameters;
  std::string before;
  std::string values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    parameters += text(", const ", columns[i].spelling, "& c", i);
    values += values_of(columns[i], text("c", i), before) + ", ";
  }
  std::string taken;
  for (std::size_t i = 0; i < results.size(); ++i) {
    taken += text(i == 0 ? "" : ", ", "take", results[i].type.depth, "<", results[i].spelling, ">(views[", i, "])");
  }
  return text("[state, raw = state.get(), score](unsigned slot, ULong64_t entry", parameters, ") -> Result {\n", before,
              "const Values values[] = {", columns.empty() ? "{}" : values,
              "};\nconst View* views = score(raw, slot, entry, values);\nreturn ",
              results.size() == 1 ? taken : text("{", taken, "}"), ";\n}");
}

std::string book_function(const std::vector<RootType>& columns, const std::vector<RootType>& results) {
  std::string result = text("using Result = ", results[0].spelling, ";\n");
  std::string picking;
  if (results.size() > 1) {
    result = "struct Result {\n";
    for (std::size_t i = 0; i < results.size(); ++i) {
      result += text(results[i].spelling, " r", i, ";\n");
      picking += text(".Define(names[", i, "], [](const Result& all) { return all.r", i, "; }, {names.back()})\n");
    }
    result += "};\n";
  }
  return text(declarations, result,
              "void book(void* node, const std::shared_ptr<void>& state, Score score, const Names& columns, "
              "const Names& names) {\nauto& frame = *static_cast<ROOT::RDF::RNode*>(node);\n"
              "frame = frame.DefineSlotEntry(names.back(), ",
              score_lambda(columns, results), ", columns)\n", picking, ";\n}\n");
}

}  // namespace

std::uintptr_t compile_once(const detail::Frame& frame, const std::string& includes, const std::string& code,
                            const std::string& symbol) {
  static std::mutex mutex;
  static std::map<std::string, std::uintptr_t> compiled;
  static std::atomic<unsigned> serial = 0;

  // The lock is not held while interpreting, which may wait for Python's. Two threads may then both compile.
  std::unique_lock lock(mutex);
  if (const auto found = compiled.find(code); found != compiled.end()) return found->second;
  lock.unlock();

  const std::string space = text("inloop_glue_", serial++);
  const std::uintptr_t address =
      frame.interpret(text("#include <ROOT/RDataFrame.hxx>\n", includes, "namespace ", space, " {", code, "}\n"),
                      text("reinterpret_cast<long>(&", space, "::", symbol, ")"));
  if (address == 0) fail("ROOT's interpreter could not compile the column");
  lock.lock();
  return compiled[code] = address;
}

Book compile_glue(const detail::Frame& frame, const std::vector<RootType>& columns,
                  const std::vector<RootType>& results) {
  return reinterpret_cast<Book>(
      compile_once(frame, "#pragma cling optimize(2)\n", book_function(columns, results), "book"));
}

}  // namespace inloop::rdf
