// inloop verify.
#include <cmath>
#include <iomanip>

#include "inputs.hpp"
#include "report.hpp"
#include "text.hpp"

namespace inloop::cli {

Status verify(const Arguments& arguments) {
  Options options = arguments.options;
  options.engine = Engine::native;
  const Model model(arguments.model, options);
  Verification result;
  if (arguments.inputs.empty()) {
    result = model.verify(arguments.sampling);
  } else {
    std::vector<Array> inputs = read_inputs(model, arguments);
    result = model.verify(RefList(inputs));
  }

  Json outputs = Json::array();
  Rows rows{{"output", "worst difference", "tolerance", "events that differ"}};
  for (const Difference& output : result.outputs) {
    outputs.push_back({{"name", output.output},
                       {"worst", std::isfinite(output.worst) ? Json(output.worst) : "inf"},
                       {"tolerance", output.tolerance},
                       {"disagreements", output.disagreements},
                       {"native_off", output.native_off},
                       {"ort_off", output.ort_off}});
    rows.push_back({shown(output.output), text(std::setprecision(3), output.worst),
                    text(std::setprecision(3), output.tolerance), text(output.disagreements)});
  }
  std::string words =
      text(table(rows), "\nnative and ort ", result.agrees() ? "agree" : "DO NOT agree", " on ", result.events,
           arguments.inputs.empty() ? " generated" : " given", result.events == 1 ? " event\n" : " events\n");
  if (result.unstable != 0) {
    words += text(result.unstable, " more left out: ort's own answer changes when their inputs move by a few ulp\n");
  }
  if (result.unstable > result.events) words += "that is most of them, so too few were compared; try other events\n";
  for (const Difference& output : result.outputs) {
    if (output.native_off + output.ort_off == 0) continue;
    words += text(shown(output.output), ": where they differ, float64 shows native to be off in ", output.native_off,
                  output.native_off == 1 ? " event" : " events", " and ort in ", output.ort_off,
                  output.disagreements == 0 ? ", by rounding\n" : "\n");
  }
  report(arguments,
         {{"agrees", result.agrees()}, {"events", result.events}, {"unstable", result.unstable}, {"outputs", outputs}},
         words);
  return result.agrees() ? Status::success : Status::failed_check;
}

}  // namespace inloop::cli
