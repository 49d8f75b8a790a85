// From any text to a formula, and on to scores: as a row, a set, a group's index, a cut, a fold, a
// combination's feature, a result, and a variable of TMVA's.
#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include "columns/scorer.hpp"

#include "target.hpp"

namespace {

using namespace inloop::detail::columns;
using inloop::ElementType;
using inloop::rdf::Group;
using inloop::rdf::Input;
using inloop::rdf::Inputs;
using inloop::rdf::Models;
using inloop::rdf::Scoring;

std::string field(int number, const std::string& bytes) {
  return std::string{static_cast<char>((number << 3) | 2), static_cast<char>(bytes.size())} + bytes;
}

/// An ONNX model that returns its input, which has these axes.
inloop::Model identity(const std::string& axes) {
  const std::string type = field(2, field(1, "\x08\x01" + field(2, axes)));
  const std::string graph = field(1, field(1, "x") + field(2, "y") + field(4, "Identity")) + field(2, "g") +
                            field(11, field(1, "x") + type) + field(12, field(1, "y") + type);
  return inloop::Model::from_bytes("\x08\x08" + field(7, graph) + field(8, "\x10\x11"));
}

// Each array is an allocation of its own to the sanitizer, so a stray index shows.
constexpr std::array<double, 3> reals = {0.5, -2, 1e300};
constexpr std::array<std::int64_t, 3> integers = {7, INT64_MIN, 0};
constexpr std::array<std::uint64_t, 3> large = {UINT64_MAX, 1, 0};
constexpr std::array<std::int32_t, 3> counts = {2, 0, 1};
constexpr std::array<bool, 3> flags = {true, false, true};
constexpr std::array<std::int64_t, 4> objects = {0, 2, 2, 3};
constexpr std::array<float, 3> values = {1, 2, 3};
constexpr std::array<std::int64_t, 4> links = {0, 3, 3, 4};
constexpr std::array<std::int8_t, 4> indices = {1, 0, 1, 0};
constexpr std::array<std::int64_t, 4> constituents = {0, 1, 4, 4};
constexpr std::array<std::uint8_t, 4> nested = {0, 1, 0, 1};

const std::map<std::string, std::pair<ColumnType, ColumnView>> columns = {
    {"x", {{ElementType::float64}, {reals.data()}}},
    {"a-b", {{ElementType::float32}, {values.data()}}},
    {"k", {{ElementType::int64}, {integers.data()}}},
    {"big", {{ElementType::uint64}, {large.data()}}},
    {"n", {{ElementType::int32}, {counts.data()}}},
    {"flag", {{ElementType::boolean}, {flags.data()}}},
    {"v", {{ElementType::float32, 1}, {values.data(), {objects.data()}}}},
    {"o_pt", {{ElementType::float32, 1}, {values.data(), {objects.data()}}}},
    {"o_eta", {{ElementType::float64, 1}, {reals.data(), {objects.data()}}}},
    {"o_phi", {{ElementType::int32, 1}, {counts.data(), {objects.data()}}}},
    {"o_mass", {{ElementType::float32, 1}, {values.data(), {objects.data()}}}},
    {"i", {{ElementType::int8, 1}, {indices.data(), {links.data()}}}},
    {"c", {{ElementType::uint8, 2}, {nested.data(), {objects.data(), constituents.data()}}}},
};

struct Events final : Schema {
  std::optional<ColumnType> find(const std::string& name) const override {
    const auto found = columns.find(name);
    return found == columns.end() ? std::nullopt : std::optional(found->second.first);
  }
};

bool scores(const Models& models, const Inputs& inputs = {}, const Scoring& scoring = {},
            const std::string& output = {}) {
  try {
    const Scorer scorer(inloop::Recipe(models, inputs, scoring, inloop::rdf::Output("r", output)).spec(), Events());
    std::vector<ColumnView> views;
    for (const Column& column : scorer.columns()) views.push_back(columns.at(column.name).second);
    Workspace(scorer).score(views.data(), counts.size());
    return !scorer.describe().empty();
  } catch (const inloop::Error&) {
    return false;
  }
}

bool scores_as_variable(const std::string& expression) {
  std::string xml = R"(<MethodSetup Method="MLP::MLP"><GeneralInfo><Info name="AnalysisType" value="Regression"/>
      </GeneralInfo><Options/><Variables NVar="1"><Variable Expression=")";
  for (const char c : expression) xml += "&#" + std::to_string(static_cast<unsigned char>(c)) + ";";
  xml += R"("/></Variables><Weights><Layout><Layer><Neuron>1</Neuron><Neuron>0</Neuron></Layer><Layer><Neuron/></Layer>
      </Layout></Weights></MethodSetup>)";
  try {
    return scores(inloop::Model::from_bytes(xml));
  } catch (const inloop::Error&) {
    return false;
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const inloop::Model row = identity(field(1, field(2, "b")) + field(1, "\x08\x01"));
  static const inloop::Model set = identity(field(1, field(2, "b")) + field(1, field(2, "n")));
  static const Scoring pairs = Scoring().over(inloop::rdf::Combinations{{"p q", "o"}});
  static const inloop::rdf::Scan scan("s", {1, 2.5});
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::array ran = {
      scores(row, {text}),
      scores(set, {text}, Scoring().where("flag")),
      scores(set, {Input("x", {"i"}).group(Group(text, "n").sort_by(text))}),
      scores(row, {"c"}, Scoring().where(text)),
      scores({row, row}, {"v"}, Scoring().fold(text)),
      scores(inloop::Recipe(row, {"v[i] + x"}), {Input("i", {text})}),
      scores(set, {Input("x", {"v"}).where(text).sort_by(text)}),
      scores(row, {text}, Scoring(pairs).over(scan)),
      scores(row, {"p.pt"}, Scoring(pairs).best(text).where(text).otherwise(0), text),
      scores({row, row}, {"v * s"}, Scoring().over(scan).combine("median").otherwise(0), text),
      scores_as_variable(text),
  };
  files_that_ran += std::ranges::count(ran, true) != 0 ? 1 : 0;
  return 0;
}
