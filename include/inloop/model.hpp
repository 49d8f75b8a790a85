// A loaded model.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "context.hpp"
#include "error.hpp"
#include "options.hpp"
#include "plan.hpp"
#include "tensor.hpp"
#include "tensor_ref.hpp"
#include "value_info.hpp"
#include "verify.hpp"

namespace inloop {

namespace detail {

class ModelState;

/// Calls `use(inputs, outputs)` with the descriptions of two tuples of tensors.
template <class Inputs, class Outputs, class Use>
void with_refs(const Inputs& inputs, Outputs& outputs, const Use& use) {
  using List = std::initializer_list<TensorRef*>;
  const auto use_lists = [&](List in, List out) {
    use(TensorRefs(in.begin(), in.size()), TensorRefs(out.begin(), out.size()));
  };
  std::apply(
      [&](auto&... in) {
        std::apply(
            [&](auto&... out) { use_lists({Input<decltype(in)>(in).ref()...}, {Output<decltype(out)>(out).ref()...}); },
            outputs);
      },
      inputs);
}

}  // namespace detail

/// Immutable, cheap to copy, and safe to call from any thread.
class INLOOP_API Model {
 public:
  explicit Model(const std::string& path, const Options& options = {});
  /// Loads the contents of a model file, which are copied. `name` stands for the file in errors.
  static Model from_bytes(std::string_view bytes, const Options& options = {}, const std::string& name = "model");
  /// The file, its external weights and the options, as one string that any later version can deserialize().
  std::string serialize() const;
  /// Options can name libraries to load, so give this only bytes that you trust.
  static Model deserialize(std::string_view bytes);

  // A model is never empty, so moving one copies it.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;
  ~Model() = default;

  /// The file's name, as errors give it.
  const std::string& name() const;
  const Options& options() const;
  /// Engine::native or Engine::ort.
  Engine engine() const;
  /// Why the model is not on the native engine; empty if it is.
  const std::string& engine_reason() const;
  /// The fused steps that a call runs; empty on the ort engine.
  std::vector<PlanStep> plan() const;
  /// The key-value pairs that the file holds beside its graph.
  const std::map<std::string, std::string>& metadata() const;

  const std::vector<ValueInfo>& inputs() const;
  const std::vector<ValueInfo>& outputs() const;
  /// Further inputs, for which the file holds a value. A call may give another, by name only.
  const std::vector<ValueInfo>& inputs_with_defaults() const;
  std::size_t input_index(std::string_view name) const;
  std::size_t output_index(std::string_view name) const;

  /// Scores one event: `model(std::tie(x, mask), std::tie(scores))`. Tensors come in the model's order, or through
  /// named(). By name, outputs and optional inputs may be left out. Outputs that can be resized take the result's
  /// shape.
  template <class... In, class... Out>
  void operator()(const std::tuple<In...>& inputs, const std::tuple<Out...>& outputs) const {
    detail::with_refs(inputs, outputs, [this](TensorRefs in, TensorRefs out) { run(in, out); });
  }
  void run(TensorRefs inputs, TensorRefs outputs) const;

  /// Scores a table whose rows are independent events, with the same bits as one call per row. Each tensor has the
  /// rows as its first axis: in place of the model's batch axis, or before its axes if it has none. With
  /// `threads` at 0, every core is used.
  template <class... In, class... Out>
  void run_rows(const std::tuple<In...>& inputs, const std::tuple<Out...>& outputs, unsigned threads = 1) const {
    detail::with_refs(inputs, outputs, [&](TensorRefs in, TensorRefs out) { run_rows(in, out, threads); });
  }
  void run_rows(TensorRefs inputs, TensorRefs outputs, unsigned threads = 1) const;

  /// Prepares `contexts` pooled contexts and runs the caller's sample on each, so that the loop meets no slow first
  /// call. Give the largest event, and later calls will not allocate.
  template <class... In>
  void warm_up(const std::tuple<In...>& sample, unsigned contexts = 1) const {
    const std::tuple<> none;
    detail::with_refs(sample, none, [&](TensorRefs in, TensorRefs) { warm_up(in, contexts); });
  }
  void warm_up(TensorRefs sample, unsigned contexts = 1) const;

  /// Prepares `contexts` pooled contexts without running them: for these shapes of the inputs, if given.
  void reserve(unsigned contexts, const std::vector<Shape>& input_shapes = {}) const;

  /// Random events that the model accepts, for tests and benchmarks. They are not physical.
  std::vector<Event> generate(const Sampling& sampling = {}) const;

  /// Compares the native engine with ONNX Runtime on generated events. Throws if either cannot run the model.
  Verification verify(const Sampling& sampling = {}) const;
  /// The same, on the caller's own event: `model.verify(std::tie(x, mask))`.
  template <class... In>
  Verification verify(const std::tuple<In...>& inputs) const {
    const std::tuple<> none;
    Verification result;
    detail::with_refs(inputs, none, [&](TensorRefs in, TensorRefs) { result = verify(in); });
    return result;
  }
  Verification verify(TensorRefs inputs) const;

  /// A new context of the caller's own.
  Context context() const;
  /// A context from the pool, for the length of one call.
  Lease lease() const;

 private:
  friend class detail::ModelState;
  explicit Model(std::shared_ptr<const detail::ModelState> state);
  /// This model, compiled again for another engine or precision if need be.
  Model on(Engine wanted, Precision precision) const;

  std::shared_ptr<const detail::ModelState> state_;
};

namespace detail {
/// The files that a model was loaded from: its own, its external weights and its libraries of operators.
INLOOP_API std::vector<std::string> files_of(const Model& model);
}  // namespace detail

}  // namespace inloop
