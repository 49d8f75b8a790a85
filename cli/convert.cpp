// `inloop convert`: a TMVA, XGBoost or LightGBM model as an ONNX file.
#include "inloop/convert.hpp"

#include <fstream>

#include "output_file.hpp"
#include "report.hpp"
#include "text.hpp"

namespace inloop::cli {

Status convert(const Arguments& arguments) {
  OutputFile output(arguments.output, arguments.force, {arguments.model});
  const std::string bytes = to_onnx(arguments.model, arguments.options);
  const Model model = Model::from_bytes(bytes, {}, arguments.model);
  std::ofstream file(output.draft(), std::ios::binary);
  file << bytes;
  file.close();
  if (!file) fail("cannot write ", in_quotes(arguments.output));
  output.commit();

  const std::string& format = model.metadata().at("inloop.format");
  const std::string& summary = model.metadata().at("inloop.summary");
  report(arguments,
         {{"output", arguments.output}, {"size_bytes", bytes.size()}, {"format", format}, {"summary", summary}},
         text("wrote ", shown(arguments.output), ", ", show_bytes(static_cast<double>(bytes.size())), ", from ", format,
              ": ", shown(summary), "\n"));
  return Status::success;
}

}  // namespace inloop::cli
