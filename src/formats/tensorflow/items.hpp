// What flows along an edge of a TensorFlow graph, and loops and choices over that.
#pragma once

#include <functional>
#include <memory>

#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::tensorflow {

struct List;

/// A tensor, a list, a variable's handle or a checkpoint's entry; or the reason why it cannot be computed, which is an
/// error only if an output needs it.
struct Item {
  /// Both throw that reason, or if it is something else.
  const Tensor& as_tensor() const;
  const List& as_list() const;
  bool is_same(const Item& other) const;

  Tensor tensor;
  std::shared_ptr<const List> list;
  std::string variable;
  std::vector<std::string> strings;
  std::string failure;
};
using Items = std::vector<Item>;

/// The fault of an earlier node, whose message names that one.
class Failed : public Error {
 public:
  using Error::Error;
};

/// A TensorList or a TensorArray. The later fields lie over the earlier ones.
struct List {
  Tensor size;
  Tensor whole;  ///< The elements along its first axis. May be absent.
  std::map<std::int64_t, Tensor> elements;
  /// In the body of a loop that is not unrolled: the one write of an iteration.
  bool is_in_loop = false;
  Tensor written_at;
  Tensor written;
};

/// The operators on lists. Nothing if `op` is none of them.
std::optional<Items> list_operation(std::string_view op, const Items& inputs);
/// The list after a loop that has written `values` at `places`, both with the iterations on their first axis.
Item after_writes(const List& before, const Tensor& places, const Tensor& values);

/// Both are computed, and must have one shape.
Item choose(const Tensor& condition, const Item& yes, const Item& no);

using LoopPart = std::function<Items(const Items&)>;
/// The first input is the condition, and the others go to both branches.
Items branch(const Items& inputs, const LoopPart& yes, const LoopPart& no);
/// The states at the end. The loop is unrolled while its condition is known, which is quicker for a short one.
Items repeat(graph::Emitter& graph, Items states, const LoopPart& condition, const LoopPart& body);

}  // namespace inloop::formats::tensorflow
