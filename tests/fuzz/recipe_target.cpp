// From any bytes to a recipe, which must then be saved and loaded as the same one.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <inloop/recipe.hpp>

#include "target.hpp"

namespace {

namespace fs = std::filesystem;

/// Holds "m.xml", a model of the variables a and b.
struct Folder {
  Folder() {
    std::string name = fs::temp_directory_path() / "inloop-fuzz-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) std::abort();
    path = name;
    std::ofstream(path / "m.xml") << R"(<MethodSetup Method="MLP::MLP"><GeneralInfo>
        <Info name="AnalysisType" value="Regression"/></GeneralInfo><Options/><Variables NVar="2">
        <Variable Expression="a"/><Variable Expression="b"/></Variables><Weights><Layout><Layer><Neuron>1</Neuron>
        <Neuron>2</Neuron><Neuron>0</Neuron></Layer><Layer><Neuron/></Layer></Layout></Weights></MethodSetup>)";
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Folder folder;
  const std::string path = folder.path / "recipe.json";
  std::ofstream(path, std::ios::binary) << std::string_view(reinterpret_cast<const char*>(data), size);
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
