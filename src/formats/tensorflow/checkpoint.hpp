// The variables of a SavedModel.
#pragma once

#include <map>

#include "formats/graph/emitter.hpp"
#include "formats/readers.hpp"

namespace inloop::formats::tensorflow {

/// Reads only the files "variables/variables.*" of the model's folder, and each when it is first needed.
class Checkpoint {
 public:
  explicit Checkpoint(ReadPart read) : read_(std::move(read)) {}

  graph::Tensor tensor(graph::Emitter& graph, const std::string& name);

 private:
  void read_index();

  ReadPart read_;
  std::string index_;
  std::map<std::string, std::string_view> entries_;
  std::map<std::int64_t, std::string> shards_;
};

}  // namespace inloop::formats::tensorflow
