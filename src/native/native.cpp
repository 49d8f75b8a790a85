#include "native/native.hpp"

#include "core/text.hpp"
#include "inloop/system.hpp"

namespace inloop {

std::unique_ptr<Program> native::compile(const onnx::Model&, const Signature&, const Options&) {
  fail("it knows no operator");
}

std::shared_ptr<const Program> native::compile_rows(const std::shared_ptr<const Program>&, const onnx::Model&,
                                                    const Signature&, const Options&, RowAxis) {
  return nullptr;
}

std::vector<InstructionSet> instruction_sets() { return {InstructionSet::portable}; }
std::vector<std::string> native_operators() { return {}; }

}  // namespace inloop
