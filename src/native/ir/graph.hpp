// A model as a list of primitive steps.
#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/text.hpp"
#include "inloop/options.hpp"
#include "native/ir/step.hpp"

namespace inloop::native {

struct Kernels;

/// Shapes that cannot work. Unlike other errors, it does not matter in a branch that is never taken.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// A condition on a call's shapes.
struct Check {
  Dim holds;
  std::size_t node;
  std::string message;  ///< Each "{}" stands for one of `shown`.
  std::vector<Dims> shown;
  bool is_assumption = false;  ///< See Graph::assume.
};

/// The message of a check, with `show` giving the text of each Dim.
template <class Show>
std::string format(const Check& check, const Show& show) {
  std::string result = check.message;
  for (const Dims& dims : check.shown) {
    const std::string list = join(dims, show);
    result.replace(result.find("{}"), 2, list);
  }
  return result;
}

/// What a tensor was computed from.
struct Origin {
  enum class Kind : std::uint8_t {
    elementwise,
    mean_of_rows,
    concat,
    gather,
    selection,
    flattened,
    copy,
    quantization
  };

  Kind kind;
  Tensor result;
  Tensors args;
  Op op = Op::cast;
  std::size_t axis = 0;
  /// For a concat: the pieces that a product has not taken apart, and their join.
  Tensors kept = {};
  Tensor remainder = {};
};

/// The origin of exactly this view, if it has one of that kind.
Origin* origin_of(const Tensor& tensor, Origin::Kind kind);
void set_origin(Origin origin);

/// One of ONNX's sequences of tensors, which exists only while a model is lowered.
struct Sequence {
  Dim count;
  /// Takes a position from 0 up to the count.
  std::function<Tensor(const Dim&)> at;
};

class Graph {
 public:
  explicit Graph(InstructionSet set);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// A new buffer. `order` lists the axes from the outermost in memory; the default is row-major.
  Tensor allocate(ElementType type, const Dims& shape, const Axes& order = {});
  /// Working memory, to be listed among a step's outputs.
  Tensor scratch(ElementType type, const Dim& size);
  /// A constant, copied from row-major bytes.
  Tensor constant(ElementType type, const Dims& shape, const void* bytes);
  template <class T>
  Tensor constant(const std::vector<T>& values) {
    return constant(element_type_of<T>, {static_cast<std::int64_t>(values.size())}, values.data());
  }
  Tensor scalar(ElementType type, double value);
  /// A constant list of strings.
  Tensor constant(const std::vector<std::string_view>& values);
  /// A value that stands for a sequence, and that no step can read. Its type is undefined.
  Tensor sequence(Sequence contents);

  /// Appends a step, or runs it at once if all that it reads is constant. Returns its first output.
  Tensor add(Step step);

  /// Refuses the model, or later the call, unless `condition` holds. Each "{}" in the message shows one of `shown`.
  void require(const Dim& condition, const char* message, std::vector<Dims> shown = {});
  /// Asks to use `length` where it is right only if `condition` holds, as it does in all but freak calls. Those are run
  /// by a second plan, which is compiled with `may_assume` off. False if the caller must provide for them itself.
  bool assume(const Dim& condition, const Dim& length);
  /// Requires lengths that are not negative and not absurd, and returns them in a form known to be so.
  Dims require_shape(Dims shape);
  /// Refuses the model if its packed weights would pass their limit with these.
  void count_packed(std::int64_t bytes);

  /// The type in which values of `type` are held.
  ElementType held_as(ElementType type) const {
    return in_float64 && type == ElementType::float32 ? ElementType::float64 : type;
  }

  /// Whether float64 stands in for float32 throughout, which shows what the model gives with next to no rounding.
  bool in_float64 = false;
  bool may_assume = true;
  /// Whether some values may be an error where others of their shape are not, as an index out of range is.
  bool may_refuse_values = false;
  /// How many steps provenance_of() has gone through.
  std::size_t traced_steps = 0;
  Precision precision = Precision::exact;
  const InstructionSet instruction_set;
  const Kernels& kernels;
  DimTable dims;
  std::deque<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Check> checks;
  Tensors inputs;
  /// The first axis of the inputs, if it has been widened from the one row that the model was written for.
  std::optional<Dim> rows;
  /// The length of each output's first axis; 0 if it has none, or if that depends on a branch.
  Dims first_output_axes;
  /// Set while a Squeeze without axes is lowered whose dynamic axes are dropped only as its results are published.
  bool squeezes_late = false;
  /// `Gemm "fc1"` for each node that has been lowered.
  std::vector<std::string> labels;
  /// The constants of the file that have been read, by their address: a function has the same ones in every call.
  std::unordered_map<const void*, Tensor> loaded;
  /// What the results of sequence() stand for, by the buffer's id.
  std::unordered_map<std::size_t, Sequence> sequences;
  /// A tensor of strings holds positions in this list, as int32.
  std::vector<std::string> strings;

  // Where new steps and checks go.
  std::size_t node = 0;
  Dim guard = 1;
  std::uint32_t stage = 0;

 private:
  bool fold(Step& step);

  std::set<std::pair<std::uint32_t, std::int64_t>> checked_;
  double spare_bytes_;
  double spare_work_;
  double spare_packed_bytes_;
};

/// Whether the native engine can hold this element type. It only moves strings, and only moves and casts 16-bit floats.
bool is_native(ElementType type);

/// Throws if a tensor of this shape has too many axes.
void check_rank(const Dims& shape);

}  // namespace inloop::native
