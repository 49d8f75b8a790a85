// TFLite's own operators, most of which are TensorFlow's with their attributes in another form.
#pragma once

#include "formats/tensorflow/operation.hpp"
#include "formats/tflite/tables.hpp"

namespace inloop::formats::tflite {

/// As TFLite spells it.
std::string name_of_builtin(int code);

/// `type` is that of its first output. An input that is false is left out.
graph::Tensors run_builtin(graph::Emitter& graph, int code, const Table& options, graph::Tensors inputs,
                           ElementType type);

}  // namespace inloop::formats::tflite
