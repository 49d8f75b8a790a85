#include "support/support.hpp"

#include <filesystem>
#include <numeric>

namespace inloop::test {

std::string path_of(const std::string& name) { return MODELS "/" + name + ".onnx"; }

std::string shared_model(const std::string& name) {
  const std::string path = SHARED "/models/" + name + ".onnx";
  return std::filesystem::exists(path) ? path : "";
}

Model load(const std::string& name, Engine engine, Options options) {
  options.engine = engine;
  return Model(path_of(name), options);
}

::testing::AssertionResult fails_with(const std::function<void()>& action, std::initializer_list<std::string> parts) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos) {
        return ::testing::AssertionFailure() << message << "\nlacks: " << part;
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

Floats counting(std::size_t count, float first) {
  Floats result(count);
  std::iota(result.begin(), result.end(), first);
  return result;
}

}  // namespace inloop::test
