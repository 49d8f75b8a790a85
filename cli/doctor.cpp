// inloop doctor.
#include "apply/root_module.hpp"
#include "core/text.hpp"
#include "display.hpp"
#include "inloop/system.hpp"
#include "installation.hpp"
#include "report.hpp"

namespace inloop::cli {

Status doctor(const Arguments& arguments) {
  std::vector<std::string> sets;
  for (const InstructionSet set : instruction_sets()) sets.push_back(to_string(set));
  Json json{{"version", version()},
            {"library", library_path().string()},
            {"instruction_set", sets.back()},
            {"instruction_sets", sets},
            {"apply", true},
            {"apply_is_compiled", has_root_module()}};
  Rows rows{{"inloop", version()},
            {"  library", printable(library_path().string())},
            {"  apply", has_root_module() ? "compiled for one ROOT" : "for any ROOT from 6.36 on"},
            {"instruction set", sets.back()},
            {"  available", joined(sets)}};
  Status status = Status::success;
  try {
    const OrtLibrary ort = ort_library();
    json["onnxruntime"] = {{"path", ort.path}, {"version", ort.version}, {"providers", ort.providers}};
    rows.insert(
        rows.end(),
        {{"ONNX Runtime", ort.version}, {"  library", printable(ort.path)}, {"  providers", joined(ort.providers)}});
  } catch (const Error& error) {
    note(error.what());
    json["onnxruntime"] = {{"error", error.what()}};
    rows.push_back({"ONNX Runtime", "not usable, so only the native engine runs"});
    status = Status::failed_check;
  }
  report(arguments, json, table(rows));
  return status;
}

}  // namespace inloop::cli
