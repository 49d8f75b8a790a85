#include "rdf/glue.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "core/text.hpp"

namespace inloop::rdf {
namespace {

constexpr std::string_view declarations = R"(
struct Values { const void* data; std::size_t size; };
struct Sink { void* object; void* (*resize)(void*, std::size_t); };
using Names = std::vector<std::string>;
using Score = void (*)(const void*, const Values*, const Sink*);
)";

std::string score_lambda(const std::vector<Column>& columns, const std::vector<Pick>& picks) {
  std::string parameters;
  std::string unpacking;
  std::string values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const ColumnType& type = columns[i].type;
    parameters += text(i == 0 ? "" : ", ", "const ", type.spelling, "& c", i);
    std::string name = text("c", i);
    if (type.spelling == "std::vector<bool>") {
      unpacking += text("const ROOT::RVec<bool> unpacked_", name, "(", name, ".begin(), ", name, ".end());\n");
      name.insert(0, "unpacked_");
    }
    values += type.is_collection ? text("{", name, ".data(), ", name, ".size()}, ") : text("{&", name, ", 1}, ");
  }
  std::string sinks;
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const ColumnType& type = picks[i].column.type;
    sinks += picks.size() == 1 ? "{&result, " : text("{&result.r", i, ", ");
    sinks += type.is_collection ? text("[](void* object, std::size_t size) -> void* { auto& r = *static_cast<",
                                       type.spelling, "*>(object); r.resize(size); return r.data(); }}, ")
                                : "nullptr}, ";
  }
  return text("[scorer, score](", parameters, ") {\n", unpacking, "const Values values[] = {", values,
              "};\nResult result{};\nconst Sink sinks[] = {", sinks,
              "};\nscore(scorer.get(), values, sinks);\nreturn result;\n}");
}

std::string book_function(const std::vector<Column>& columns, const std::vector<Pick>& picks) {
  std::string result = text("using Result = ", picks[0].column.type.spelling, ";\n");
  std::string picking;
  if (picks.size() > 1) {
    result = "struct Result {\n";
    for (std::size_t i = 0; i < picks.size(); ++i) {
      result += text(picks[i].column.type.spelling, " r", i, ";\n");
      picking += text(".Define(names[", i, "], [](const Result& all) { return all.r", i, "; }, {names.back()})\n");
    }
    result += "};\n";
  }
  return text(declarations, result,
              "void book(void* node, const std::shared_ptr<const void>& scorer, Score score, const Names& columns, "
              "const Names& names) {\nauto& frame = *static_cast<ROOT::RDF::RNode*>(node);\n"
              "frame = frame.Define(names.back(), ",
              score_lambda(columns, picks), ", columns)\n", picking, ";\n}\n");
}

}  // namespace

Book compile_glue(const detail::Frame& frame, const std::vector<Column>& columns, const std::vector<Pick>& picks) {
  static std::mutex mutex;
  static std::map<std::string, Book> compiled;
  static std::atomic<unsigned> serial = 0;

  const std::string function = book_function(columns, picks);
  // The lock is not held while interpreting, which may wait for Python's. Two threads may then both compile.
  std::unique_lock lock(mutex);
  if (const auto found = compiled.find(function); found != compiled.end()) return found->second;
  lock.unlock();

  const std::string space = text("inloop_glue_", serial++);
  const std::uintptr_t address =
      frame.interpret(text("#include <ROOT/RDataFrame.hxx>\nnamespace ", space, " {", function, "}\n"),
                      text("reinterpret_cast<long>(&", space, "::book)"));
  if (address == 0) fail("ROOT's interpreter could not compile the column");
  lock.lock();
  return compiled[function] = reinterpret_cast<Book>(address);
}

}  // namespace inloop::rdf
