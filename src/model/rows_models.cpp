// The variants of a model that take many rows at once.
#include "model/rows_models.hpp"

#include <new>

#include "core/float_traps.hpp"
#include "core/fork.hpp"
#include "model/model_state.hpp"

namespace inloop::detail {
namespace {

void open_row_axis(std::vector<ValueInfo>& values, native::RowAxis axis) {
  for (ValueInfo& value : values) {
    if (!value.has_shape) continue;
    if (axis == native::RowAxis::added) {
      value.shape.emplace(value.shape.begin());
    } else if (!value.shape.empty()) {
      value.shape[0] = {};
    }
  }
}

std::unique_ptr<const ModelState> compile(const ModelState& single, native::RowAxis axis) {
  if (single.engine != Engine::native) return nullptr;
  const HoldFloatTraps hold;
  auto program = native::compile_rows(single.program, single.reader(), single.signature, single.options, axis);
  if (!program) return nullptr;
  Signature signature = single.signature;
  open_row_axis(signature.inputs, axis);
  open_row_axis(signature.outputs, axis);
  return std::make_unique<ModelState>(single, std::move(signature), std::move(program));
}

}  // namespace

ModelState::ModelState(const ModelState& single, Signature rows, std::shared_ptr<const Program> compiled)
    : source{.name = single.source.name},
      options(single.options),
      signature(std::move(rows)),
      metadata(single.metadata),
      engine(single.engine),
      program(std::move(compiled)),
      forest(single.forest) {}

RowModels::RowModels() = default;
RowModels::~RowModels() = default;

const ModelState* RowModels::find(const ModelState& single, native::RowAxis axis) {
  Entry& entry = entries_[static_cast<std::size_t>(axis)];
  if (entry.compiled.load(std::memory_order_acquire)) return entry.model.get();
  const DelayFork delay;
  const std::scoped_lock lock(mutex_);
  try {
    if (!entry.compiled) entry.model = compile(single, axis);
  } catch (const std::bad_alloc&) {
    single.fail("out of memory while compiling for many rows");
  } catch (const std::exception& error) {
    single.fail("cannot compile for many rows: ", error.what());
  }
  entry.compiled.store(true, std::memory_order_release);
  return entry.model.get();
}

}  // namespace inloop::detail
