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

/// With several results, those of one type are an array, and one Define picks any of them: ROOT's interpreter takes a
/// twentieth of a second for each type of Define.
std::string book_function(const std::vector<RootType>& columns, const std::vector<RootType>& results) {
  std::map<std::string, std::vector<std::size_t>> by_type;
  for (std::size_t i = 0; i < results.size(); ++i) by_type[results[i].spelling].push_back(i);
  std::string members;
  std::string taking;
  std::string picking;
  for (const auto& [spelling, places] : by_type) {
    const std::string loop =
        text("k = 0;\nfor (std::size_t i : {", join(places, [](std::size_t i) { return text(i, "u"); }), "}) ");
    members += text(spelling, " r", places[0], "[", places.size(), "];\n");
    taking +=
        text(loop, "all.r", places[0], "[k++] = take", results[places[0]].type.depth, "<", spelling, ">(views[i]);\n");
    picking +=
        text(loop, "{\nif (!names[i].empty()) frame = frame.Define(names[i], [k](const Result& all) { return all.r",
             places[0], "[k]; }, {names.back()});\n++k;\n}\n");
  }
  const bool is_one = results.size() == 1;
  const GlueArguments arguments = arguments_of(columns);
  return text(
      declarations,
      is_one ? text("using Result = ", results[0].spelling, ";\n") : text("struct Result {\n", members, "};\n"),
      "void book(void* node, const std::shared_ptr<void>& state, Score score, const Names& columns, "
      "const Names& names) {\nauto& frame = *static_cast<ROOT::RDF::RNode*>(node);\n"
      "frame = frame.DefineSlotEntry(names.back(), [state, raw = state.get(), score](unsigned slot, ULong64_t entry",
      arguments.parameters, ") -> Result {\n", arguments.statements,
      "const View* views = score(raw, slot, entry, values);\n",
      is_one ? text("return take", results[0].type.depth, "<Result>(views[0]);\n")
             : text("Result all;\nstd::size_t k;\n", taking, "return all;\n"),
      "}, columns);\n", is_one ? "" : "std::size_t k;\n" + picking, "}\n");
}

}  // namespace

GlueArguments arguments_of(const std::vector<RootType>& columns) {
  GlueArguments arguments;
  std::string values = columns.empty() ? "{}" : "";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    arguments.parameters += text(", const ", columns[i].spelling, "& c", i);
    values += values_of(columns[i], text("c", i), arguments.statements) + ", ";
  }
  arguments.statements += text("const Values values[] = {", values, "};\n");
  return arguments;
}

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
