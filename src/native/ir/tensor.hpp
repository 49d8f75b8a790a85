// The values of a plan: strided views of buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/storage.hpp"
#include "inloop/tensor.hpp"
#include "native/ir/dim.hpp"

namespace inloop::native {

class Graph;
struct Origin;
class PackedMatrix;

/// What a buffer's values may be like. Values that are combined take the last of their kinds.
enum class Provenance : std::uint8_t {
  plain,    ///< Constants, masks and bounded activations.
  learned,  ///< The results of trained layers.
  raw,      ///< Features, in their own units and with their own offsets.
};

/// Memory that one step writes, or a constant, or an input of the model.
struct Buffer {
  Graph* graph;
  std::size_t id;
  ElementType type;
  std::int64_t element_bytes;
  Dim size;  ///< In elements.
  /// Holds the contents of a constant; empty otherwise.
  Storage constant;
  /// The contents, if they follow from shapes alone.
  std::optional<Dims> symbolic;
  std::optional<std::size_t> input;
  /// Used only within its step.
  bool scratch = false;
  /// It may be attention's scores: a product of two computed tensors, or an elementwise function of one.
  bool may_be_scores = false;
  /// Set by provenance_of().
  Provenance provenance = Provenance::plain;
  /// If it holds positions along an axis: that axis's length.
  std::optional<Dim> positions_below;
  /// How it was computed, for the rewrites that look back while the graph is built.
  std::shared_ptr<Origin> origin;
  /// Which of a context's blocks of memory holds it, unless it is a constant.
  std::size_t block = 0;
  /// The latest layouts of a constant, for other steps to share.
  std::vector<std::shared_ptr<const PackedMatrix>> packed;
};

using Axes = std::vector<std::size_t>;

/// Transposing, slicing and broadcasting only change a view, so they cost nothing in a call.
struct Tensor {
  Buffer* buffer = nullptr;
  Dims shape;
  Dims strides;  ///< In elements, as is the offset.
  Dim offset;

  Graph& graph() const { return *buffer->graph; }
  ElementType type() const { return buffer->type; }
  std::size_t rank() const { return shape.size(); }
  Dim size() const { return product(shape); }
  /// Whether its shape and all its elements are known at load.
  bool is_constant() const { return buffer->constant.data() && has_known_layout(); }
  bool has_known_layout() const;
  /// False for an omitted input.
  explicit operator bool() const { return buffer != nullptr; }

  friend bool operator==(const Tensor&, const Tensor&) = default;
};

using Tensors = std::vector<Tensor>;

/// "float32[batch, 16]"
std::string to_string(const Tensor& tensor);

}  // namespace inloop::native
