// inloop verify.
#include <cmath>

#include "core/text.hpp"
#include "display.hpp"
#include "inputs.hpp"
#include "report.hpp"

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

  const auto number = [](double value) { return std::isfinite(value) ? Json(value) : "inf"; };
  const bool is_fast = options.precision == Precision::fast;
  Json outputs = Json::array();
  Rows fast_rows{{"output", "median event", "worst event"}};
  Rows rows{{"output", "worst difference", "tolerance", "events that differ"}};
  for (const Difference& output : result.outputs) {
    outputs.push_back({{"name", output.output},
                       {"worst", number(output.worst)},
                       {"tolerance", output.tolerance},
                       {"disagreements", output.disagreements},
                       {"native_off", output.native_off},
                       {"ort_off", output.ort_off}});
    if (is_fast) {
      outputs.back().update({{"fast_median", number(output.fast_median)}, {"fast_worst", number(output.fast_worst)}});
    }
    fast_rows.push_back({printable(output.output), rounded(output.fast_median, 3), rounded(output.fast_worst, 3)});
    rows.push_back(
        {printable(output.output), rounded(output.worst, 3), rounded(output.tolerance, 3), text(output.disagreements)});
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
    words += text(printable(output.output), ": where they differ, float64 shows native to be off in ",
                  output.native_off, output.native_off == 1 ? " event" : " events", " and ort in ", output.ort_off,
                  output.disagreements == 0 ? ", by rounding\n" : "\n");
  }
  if (is_fast) {
    words +=
        text("\nThat is for exact precision. Fast differs from it by this share of the output's largest value:\n\n",
             table(fast_rows));
  }
  report(arguments,
         {{"agrees", result.agrees()}, {"events", result.events}, {"unstable", result.unstable}, {"outputs", outputs}},
         words);
  return result.agrees() ? Status::success : Status::failed_check;
}

}  // namespace inloop::cli
