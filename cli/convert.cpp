// `inloop convert`: a TMVA, XGBoost or LightGBM model as an ONNX file.
#include "inloop/convert.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "display.hpp"
#include "report.hpp"
#include "signals.hpp"

namespace inloop::cli {

Status convert(const Arguments& arguments) {
  OutputFile output(arguments.output, arguments.force, {arguments.model}, remove_on_signal);
  const std::string bytes = to_onnx(arguments.model, arguments.options);
  const Model model = Model::from_bytes(bytes, {}, arguments.model);
  output.commit(bytes);

  const std::string& format = model.metadata().at("inloop.format");
  const std::string& summary = model.metadata().at("inloop.summary");
  report(arguments,
         {{"output", arguments.output}, {"size_bytes", bytes.size()}, {"format", format}, {"summary", summary}},
         text("wrote ", printable(arguments.output), ", ", show_bytes(static_cast<double>(bytes.size())), ", from ",
              format, ": ", printable(summary), "\n"));
  return Status::success;
}

}  // namespace inloop::cli
