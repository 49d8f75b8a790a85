// From any bytes to a recipe, which must then be saved and loaded as the same one.
#include <cstdlib>
#include <inloop/recipe.hpp>

#include "folder.hpp"
#include "target.hpp"

namespace {

/// Of the variables a and b.
constexpr std::string_view model = R"(<MethodSetup Method="MLP::MLP"><GeneralInfo>
    <Info name="AnalysisType" value="Regression"/></GeneralInfo><Options/><Variables NVar="2">
    <Variable Expression="a"/><Variable Expression="b"/></Variables><Weights><Layout><Layer><Neuron>1</Neuron>
    <Neuron>2</Neuron><Neuron>0</Neuron></Layer><Layer><Neuron/></Layer></Layout></Weights></MethodSetup>)";

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Folder folder;
  [[maybe_unused]] static const std::string model_path = folder.write("m.xml", model);
  const std::string path = folder.write("recipe.json", {reinterpret_cast<const char*>(data), size});
  std::optional<inloop::Recipe> recipe;
  try {
    recipe.emplace(path);
    recipe->save(path);
  } catch (const inloop::Error&) {
    return 0;
  }
  if (inloop::Recipe(path).describe() != recipe->describe()) std::abort();
  ++files_that_ran;
  return 0;
}
