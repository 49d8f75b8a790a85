// The variants of a model for calls that override the defaults of its inputs.
//
// A default is compiled as the constant that it nearly always is. Each set of inputs that a call overrides gets a model
// of its own, in which only those are inputs.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace inloop::detail {

class ModelState;

/// The index of the first input that has a default. It is far from the others, so that only a name leads there.
inline constexpr std::size_t first_default = std::size_t{1} << 62U;

class OverriddenModels {
 public:
  OverriddenModels();
  OverriddenModels(const OverriddenModels&) = delete;
  OverriddenModels& operator=(const OverriddenModels&) = delete;
  ~OverriddenModels();

  /// Compiled on first need. `whole` owns this object, and `overridden` are ascending positions among its defaults.
  const ModelState& find(const ModelState& whole, const std::vector<std::size_t>& overridden);
  /// A model whose inputs are all the defaults, and which computes nothing. Its contexts check and hold the overrides.
  const ModelState& holder(const ModelState& whole);

 private:
  std::mutex mutex_;
  std::map<std::vector<std::size_t>, std::unique_ptr<const ModelState>> models_;
  std::unique_ptr<const ModelState> holder_;
};

}  // namespace inloop::detail
