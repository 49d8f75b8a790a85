// The test operators as a shared library.
#define ORT_API_MANUAL_INIT
#include "operators.hpp"

extern "C" [[gnu::visibility("default")]] OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                                       const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  return Ort::GetApi().AddCustomOpDomain(options, operators::domain());
}
