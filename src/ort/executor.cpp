// One context's binding to a session.
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "ort/float_mode.hpp"
#include "ort/scratch.hpp"
#include "ort/session.hpp"
#include "ort/values.hpp"

namespace inloop::ort {
namespace {

/// Who makes room for an output. ONNX Runtime fails a run that finds room of another shape than it needs, and the
/// output then moves down this list for good.
enum class Room : std::uint8_t {
  forecast,   ///< We do, from the session's rule.
  per_shape,  ///< ONNX Runtime does, when an input's shape changes. The binding keeps it for the next calls.
  per_call,   ///< ONNX Runtime does, on every call.
};

struct Output {
  Room room = Room::per_call;
  bool pending = false;  ///< ONNX Runtime will make room in the next run.
  bool ours = false;     ///< Its room is the result's own storage.
  Result result;
};

class BoundExecutor final : public Executor {
 public:
  BoundExecutor(const Session& session, Ports& ports, bool always_clear)
      : session_(session),
        signature_(session.signature()),
        ports_(ports),
        always_clear_(always_clear),
        binding_(session.handle()),
        bound_inputs_(ports.inputs.size()),
        outputs_(ports.outputs.size()) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      // From a device, ONNX Runtime copies into any room of the right size, whatever its shape.
      if (session.uses_provider() || !is_plain_tensor(signature_.outputs[i])) continue;
      outputs_[i].room = session.rule(i).axes ? Room::forecast : Room::per_shape;
    }
  }

  ~BoundExecutor() override {
    if (!is_exiting()) return;
    binding_.release();
    run_options_.release();
    for (Output& output : outputs_) output.result.abandon();
  }

  void prepare() override try { bind(true); } catch (const Ort::Exception& error) {
    fail(error.what());
  }

  void run(bool changed) override try {
    const Scratch::Use use(scratch_);
    if (!changed && settled_) {
      if (try_run()) return;
    } else if (session_.uses_provider()) {
      const KeepFloatMode keep;
      bind(changed);
      binding_.SynchronizeInputs();
      if (!fetched_.empty()) try_run();
      binding_.SynchronizeOutputs();
      return collect();
    } else {
      bind(changed);
      if (fetched_.empty()) settled_ = false;
      if (fetched_.empty() || try_run()) return collect();
    }
    run_without_room();
  } catch (const Ort::Exception& error) {
    fail(error.what());
  }

 private:
  /// False if the run failed, and the shape of an output's room may be why.
  bool try_run() try {
    session_.handle().Run(run_options_, binding_);
    return true;
  } catch (const Ort::Exception&) {
    if (std::ranges::all_of(fetched_, [&](std::size_t i) { return outputs_[i].pending; })) throw;
    return false;
  }

  /// Tells a fault of the inputs, which throws again, from wrong room, which is not offered again.
  void run_without_room() {
    std::vector<std::pair<std::size_t, Shape>> offered;
    for (const std::size_t i : fetched_) {
      if (!outputs_[i].pending) offered.emplace_back(i, ports_.outputs[i].tensor.shape);
      leave_to_ort(i);
    }
    session_.handle().Run(run_options_, binding_);
    collect();
    const auto was_wrong = [&](const auto& room) { return ports_.outputs[room.first].tensor.shape != room.second; };
    // The right room is refused too, if it differs from a shape that the model declares.
    const bool blame_all = std::ranges::none_of(offered, was_wrong);
    for (const auto& room : offered) {
      Output& output = outputs_[room.first];
      if (blame_all || was_wrong(room)) output.room = output.room == Room::forecast ? Room::per_shape : Room::per_call;
      if (output.room == Room::per_call) settled_ = false;
    }
  }

  void bind(bool changed) {
    const bool clear = always_clear_ || has_empty_input(ports_);
    scratch_.set_clearing(clear);
    settled_ = !session_.uses_provider() && !clear;
    bind_inputs();
    if (changed) bind_outputs();
    for (const std::size_t i : fetched_) {
      const AnyTensor& room = ports_.outputs[i].tensor;
      if (clear && outputs_[i].ours) {
        std::memset(room.data, 0, room.shape.count() * element_size(room.type));
      } else if (!changed && (clear || outputs_[i].room == Room::per_call)) {
        leave_to_ort(i);
      }
    }
  }

  void bind_inputs() {
    for (std::size_t i = 0; i < bound_inputs_.size(); ++i) {
      if (ports_.inputs[i].active || !bound_inputs_[i]) continue;
      binding_.ClearBoundInputs();  // One alone cannot be unbound.
      std::ranges::fill(bound_inputs_, std::nullopt);
    }
    for (std::size_t i = 0; i < bound_inputs_.size(); ++i) {
      const Port& port = ports_.inputs[i];
      const ValueInfo& info = signature_.inputs[i];
      if (!port.active) continue;
      // Binding is when ONNX Runtime copies to a device, and when we copy what it cannot read in place.
      const bool copied =
          session_.uses_provider() || info.kind != ValueKind::tensor || info.type == ElementType::string;
      if (copied) settled_ = false;
      std::optional<AnyTensor>& bound = bound_inputs_[i];
      if (!copied && bound && bound->data == port.tensor.data && bound->shape == port.tensor.shape) continue;
      binding_.BindInput(info.name.c_str(), to_value(port, info.kind));
      bound = port.tensor;
    }
  }

  void bind_outputs() {
    binding_.ClearBoundOutputs();
    fetched_.clear();
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const OutputRule& rule = session_.rule(i);
      if (!ports_.outputs[i].active || rule.input || std::ranges::count(fetched_, rule.first) != 0) continue;
      fetched_.push_back(rule.first);
      if (!bind_forecast(rule.first)) leave_to_ort(rule.first);
    }
  }

  bool bind_forecast(std::size_t i) {
    const ValueInfo& info = signature_.outputs[i];
    const auto& axes = session_.rule(i).axes;
    if (outputs_[i].room != Room::forecast || !axes) return false;
    Shape shape;
    auto bytes = static_cast<double>(element_size(info.type));
    for (const AxisRule& axis : *axes) {
      shape.push_back(axis.length >= 0 ? axis.length : ports_.inputs[axis.input].tensor.shape[axis.axis]);
      bytes *= static_cast<double>(shape[shape.size() - 1]);
    }
    if (bytes > static_cast<double>(session_.max_output_bytes())) return false;
    Port& port = ports_.outputs[i];
    outputs_[i].result.allocate(port, info.type, shape);
    binding_.BindOutput(info.name.c_str(), to_value(port.tensor));
    outputs_[i].pending = false;
    outputs_[i].ours = true;
    return true;
  }

  void leave_to_ort(std::size_t i) {
    binding_.BindOutput(signature_.outputs[i].name.c_str(), host_memory());
    outputs_[i].pending = true;
    outputs_[i].ours = false;
    if (outputs_[i].room == Room::per_call) settled_ = false;
  }

  /// Points the ports at the results that are not already in their place.
  void collect() {
    std::vector<Ort::Value> values;
    for (std::size_t slot = 0; slot < fetched_.size(); ++slot) {
      const std::size_t i = fetched_[slot];
      if (!std::exchange(outputs_[i].pending, false)) continue;
      if (values.empty()) values = binding_.GetOutputValues();
      // An optional result may be an input's own memory.
      outputs_[i].result.adopt(ports_.outputs[i], std::move(values[slot]), !signature_.outputs[i].optional);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const OutputRule& rule = session_.rule(i);
      Port& port = ports_.outputs[i];
      if (!port.active || (!rule.input && rule.first == i)) continue;
      settled_ = false;
      if (rule.input) {
        outputs_[i].result.copy(port, ports_.inputs[*rule.input].tensor);
      } else {
        port = ports_.outputs[rule.first];
        port.active = true;
      }
    }
  }

  const Session& session_;
  const Signature& signature_;
  Ports& ports_;
  bool always_clear_;
  Scratch scratch_;
  Ort::RunOptions run_options_;
  Ort::IoBinding binding_;
  /// True if running the binding as it stands is all that an unchanged call needs.
  bool settled_ = false;
  std::vector<std::optional<AnyTensor>> bound_inputs_;
  std::vector<Output> outputs_;
  std::vector<std::size_t> fetched_;  ///< The outputs that are bound, in the binding's order.
};

}  // namespace

std::unique_ptr<Executor> Session::executor(Ports& ports, bool always_clear) const {
  return std::make_unique<BoundExecutor>(*this, ports, always_clear);
}

}  // namespace inloop::ort
