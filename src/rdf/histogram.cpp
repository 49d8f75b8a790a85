// Booking a histogram whose scores are computed in blocks. The C++ and the Python histogram() both end here.
#include <algorithm>

#include "core/text.hpp"
#include "rdf/bins.hpp"
#include "rdf/defined.hpp"
#include "rdf/root_faults.hpp"

namespace inloop::rdf {
namespace {

/// What the action calls. The generated code declares it again, and must agree.
struct Calls {
  std::shared_ptr<void> (*make)(const std::shared_ptr<const void>& filling, unsigned slot, void* histogram);
  void (*begin_task)(void* bins);
  void (*note)(void* bins, unsigned long long entry, const Values* values);
  void (*drain)(void* bins);
  bool (*end_task)(void* bins);
};

constexpr Calls calls = {
    [](const std::shared_ptr<const void>& filling, unsigned slot, void* histogram) -> std::shared_ptr<void> {
      return std::make_shared<Bins>(std::static_pointer_cast<const Filling>(filling), slot, histogram);
    },
    [](void* bins) { static_cast<Bins*>(bins)->begin_task(); },
    [](void* bins, unsigned long long entry, const Values* values) { static_cast<Bins*>(bins)->note(entry, values); },
    [](void* bins) { static_cast<Bins*>(bins)->drain(); },
    [](void* bins) { return static_cast<Bins*>(bins)->end_task(); }};

/// Slot 0 fills the result itself, and the others are merged into it, as in ROOT's own action.
constexpr std::string_view action = R"(
struct Values { const void* data; std::size_t size; };
struct Calls {
  std::shared_ptr<void> (*make)(const std::shared_ptr<const void>&, unsigned, void*);
  void (*begin_task)(void*);
  void (*note)(void*, unsigned long long, const Values*);
  void (*drain)(void*);
  bool (*end_task)(void*);
};
struct Action : ROOT::Detail::RDF::RActionImpl<Action> {
  using Result_t = Histogram;
  std::shared_ptr<const void> filling;
  const Calls* calls;
  std::vector<std::shared_ptr<Histogram>> parts;
  std::vector<std::shared_ptr<void>> bins;

  Action(const std::shared_ptr<Histogram>& result, const std::shared_ptr<const void>& how, const Calls* own, unsigned slots)
      : filling(how), calls(own), parts(slots, result) {
    for (unsigned slot = 0; slot < slots; ++slot) {
      if (slot > 0) parts[slot].reset(new Histogram(*result));
      parts[slot]->SetDirectory(nullptr);
      bins.push_back(calls->make(filling, slot, parts[slot].get()));
    }
  }
  Action(Action&&) = default;
  Action MakeNew(void* given, std::string_view = "nominal") {
    auto& result = *static_cast<std::shared_ptr<Histogram>*>(given);
    result->Reset();
    return Action(result, filling, calls, parts.size());
  }
  std::shared_ptr<Histogram> GetResultPtr() const { return parts[0]; }
  std::string GetActionName() { return "inloop::rdf::histogram"; }
  void Initialize() {}
  void InitTask(TTreeReader*, unsigned slot) { calls->begin_task(bins[slot].get()); }
  void FinalizeTask(unsigned slot) {
    if (!calls->end_task(bins[slot].get())) parts[slot]->Scale(NAN);
  }
  Histogram& PartialUpdate(unsigned slot) {
    calls->drain(bins[slot].get());
    return *parts[slot];
  }
  void Finalize() {
    for (unsigned slot = 0; slot < parts.size(); ++slot) FinalizeTask(slot);
    TList others;
    for (std::size_t slot = 1; slot < parts.size(); ++slot) others.Add(parts[slot].get());
    if (parts.size() > 1) parts[0]->Merge(&others);
  }
)";

struct Compiled {
  void (*fill)(void* histogram, const double* entries, std::size_t count);
  bool (*book)(void* node, const void* model, const std::shared_ptr<const void>& filling, const Calls* calls,
               const std::vector<std::string>& columns, void* result);
};

std::string code_of(std::size_t axes, const std::vector<RootType>& types) {
  std::string spellings = "ULong64_t";
  std::string entry;
  for (std::size_t i = 0; i < types.size(); ++i) {
    spellings += ", " + types[i].spelling;
    entry += text(i == 0 ? "" : ", ", "entries[", i, "]");
  }
  const GlueArguments arguments = arguments_of(types);
  return text(
      "using Histogram = TH", axes, "D;\n", action, "void Exec(unsigned slot, ULong64_t entry", arguments.parameters,
      ") {\n", arguments.statements, "calls->note(bins[slot].get(), entry, values);\n}\n};\n",
      "void fill(void* histogram, const double* entries, std::size_t count) {\n"
      "for (; count > 0; --count, entries += ",
      types.size(), ") static_cast<Histogram*>(histogram)->Fill(", entry, ");\n}\n",
      "bool book(void* node, const void* model, const std::shared_ptr<const void>& filling, const Calls* calls,\n"
      "const std::vector<std::string>& columns, void* result) {\n"
      "auto& frame = *static_cast<ROOT::RDF::RNode*>(node);\n"
      "const auto empty = static_cast<const ROOT::RDF::TH",
      axes,
      "DModel*>(model)->GetHistogram();\n"
      "// ROOT finds the limits of an axis that has none from all the entries.\n"
      "for (const TAxis* axis : {empty->GetXaxis(), empty->GetYaxis(), empty->GetZaxis()}) {\n"
      "if (!(axis->GetXmin() < axis->GetXmax())) return false;\n}\n"
      "*static_cast<ROOT::RDF::RResultPtr<Histogram>*>(result) =\n"
      "frame.Book<",
      spellings,
      ">(Action(empty, filling, calls, frame.GetNSlots()), columns);\n"
      "return true;\n}\nconst void* compiled[] = {(void*)fill, (void*)book};\n");
}

std::optional<RootType> type_of(const detail::Frame& frame, const std::string& column) {
  std::string why;
  const std::optional<RootType> type =
      has_column(frame, column) ? parse_column_type(frame.column_type(column, why)) : std::nullopt;
  return type && type->type.depth <= 1 && type->type.element != ElementType::string ? type : std::nullopt;
}

}  // namespace

bool detail::histogram(const Frame& frame, const void* model, const std::vector<std::string>& axes,
                       const std::string& weight, void* result) {
  std::vector<std::string> names = axes;
  if (!weight.empty()) names.push_back(weight);
  const auto filling = std::make_shared<Filling>(Filling{.plain_errors = frame.plain_errors});
  std::vector<RootType> types;
  for (std::string& name : names) {
    std::optional<RootType> type = type_of(frame, name);
    if (!type) return false;
    Filled& filled = filling->columns.emplace_back(Filled{.name = name, .is_collection = type->type.depth == 1});
    const std::optional<DefinedScores> scores = recall(frame, name);
    if (std::shared_ptr<Slots> slots = scores ? scores->slots.lock() : nullptr; slots && slots->prepare_queues()) {
      filled.scores = std::move(slots);
      filled.new_column = scores->new_column;
      name = scores->ticket_column;
      type = type_of(frame, name);
    }
    filled.type = types.emplace_back(type.value()).type;
  }
  if (std::ranges::none_of(filling->columns, [](const Filled& column) { return column.scores != nullptr; })) {
    return false;
  }
  const auto* const compiled = reinterpret_cast<const Compiled*>(
      compile_once(frame, "#include <TH2D.h>\n#include <TH3D.h>\n#include <TList.h>\n#pragma cling optimize(2)\n",
                   code_of(axes.size(), types), "compiled"));
  filling->fill = compiled->fill;
  names.insert(names.begin(), "rdfentry_");
  return compiled->book(frame.node, model, filling, &calls, names, result);
}

}  // namespace inloop::rdf
