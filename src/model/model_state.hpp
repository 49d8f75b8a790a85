// What the copies of a Model share.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/engine.hpp"
#include "core/text.hpp"
#include "inloop/model.hpp"
#include "model/overrides.hpp"
#include "model/pool.hpp"
#include "model/rereadings.hpp"
#include "model/rows_models.hpp"
#include "native/native.hpp"
#include "onnx/source.hpp"

namespace inloop::detail {

class ModelState {
 public:
  ModelState(onnx::Source from, Options with);
  /// A variant of `single` that takes many rows. Its inputs and outputs cannot be found by name.
  ModelState(const ModelState& single, Signature rows, std::shared_ptr<const Program> compiled);
  /// A variant of `whole` in which these inputs have no default. They follow its own.
  ModelState(const ModelState& whole, const std::vector<ValueInfo>& overridden);

  static const ModelState& of(const Model& model) { return *model.state_; }
  /// The variant of `whole` in which the inputs at these ascending positions among its defaults are plain ones.
  static Model with_inputs(const Model& whole, const std::vector<std::size_t>& overridden);
  /// The state that holds the file.
  const ModelState& whole() const { return *whole_; }

  std::size_t input_index(std::string_view name) const { return find(input_names_, name, "input", signature.inputs); }
  /// The same, but also gives first_default + i for the name of inputs_with_defaults[i].
  std::size_t any_input_index(std::string_view name) const;
  std::size_t output_index(std::string_view name) const {
    return find(output_names_, name, "output", signature.outputs);
  }

  /// The graph that was compiled.
  onnx::Model reparse() const;
  /// Calls reparse(), for as long as this state lives.
  native::ReadModel reader() const {
    return [this] { return reparse(); };
  }

  /// Throws an Error that starts with the model's name.
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) const {
    inloop::fail(printable(source.name), ": ", parts...);
  }

  onnx::Source source;
  Options options;
  Signature signature;
  std::vector<ValueInfo> inputs_with_defaults;
  std::map<std::string, std::string> metadata;
  Engine engine = Engine::ort;
  std::string engine_reason;
  std::shared_ptr<const Program> program;
  /// If the model compares its features in more than float32: the state that has its original. Otherwise null.
  const ModelState* forest = nullptr;
  mutable Rereadings rereadings;
  mutable OverriddenModels overridden_models;
  /// After the program and its variants, which its contexts use until they are destroyed.
  mutable Pool pool;
  mutable RowModels row_models;

 private:
  using Names = std::unordered_map<std::string_view, std::size_t>;

  template <class Load>
  void load(const Load& steps);
  void choose_engine(const onnx::Model& model);
  std::size_t find(const Names& names, std::string_view name, const char* what,
                   const std::vector<ValueInfo>& all) const;

  const ModelState* whole_ = this;
  Names input_names_;
  Names default_names_;
  Names output_names_;
};

/// `"x", "mask"`
std::string names_of(const std::vector<ValueInfo>& values);

}  // namespace inloop::detail
