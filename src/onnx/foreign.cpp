// The files that are given in place of a model by mistake.
#include "onnx/foreign.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace inloop::onnx {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::size_t offset;
  std::string_view magic;
  std::string_view contains;
  std::string_view what;
  std::string_view remedy;
};

constexpr auto from_torch = "export it with torch.onnx.export"sv;
constexpr auto from_xgboost = "load it in XGBoost, and write it with save_model(\"model.json\")"sv;
constexpr auto from_lightgbm = "load it in LightGBM, and write it with its Booster's save_model(\"model.txt\")"sv;
constexpr auto from_dump = "write the model with save_model(\"model.json\") in place of dump_model"sv;
constexpr auto from_tmva = "give the .weights.xml file of that training"sv;
constexpr auto convert = "convert the model to ONNX"sv;
constexpr auto unpack = "unpack it first"sv;
constexpr auto order = "check the order of the arguments"sv;
constexpr auto zip = "PK\3\4"sv;

// The first match counts.
constexpr auto formats = std::to_array<Format>({
    {0, "version https://git-lfs", "", "a Git LFS pointer", "fetch the real file with `git lfs pull`"},
    {0, "/annex/objects/", "", "a git-annex pointer", "fetch the real file with `git annex get`"},
    {0, zip, ".pkl", "a PyTorch file", from_torch},
    {0, zip, "/data/", "a PyTorch file", from_torch},
    {0, zip, ".npy", "a NumPy archive", order},
    {0, zip, "", "a zip archive, but no .keras file", "unpack it, or export the model to ONNX"},
    {0, "\x80", "torch", "a PyTorch file", from_torch},
    {0, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", "", "a PyTorch file", from_torch},
    {0, "\x80", "xgboost", "a Python pickle of an XGBoost model", from_xgboost},
    {0, "\x80", "lightgbm", "a Python pickle of a LightGBM model", from_lightgbm},
    {0, "\x80", "sklearn", "a Python pickle of a scikit-learn model", "convert it with skl2onnx"},
    {0, "\x80", "", "a Python pickle, as PyTorch and scikit-learn write", convert},
    {0, "\x93NUMPY", "", "a NumPy array", order},
    {0, "root\0"sv, "RBDT", "a ROOT file with an RBDT", "give the file of XGBoost's own save_model in its place"},
    {0, "root\0"sv, "", "a ROOT file", "check the order of the arguments; for an RBDT, give XGBoost's own file"},
    {0, "BZh", "", "a bzip2 archive", unpack},
    {0, "\3757zXZ", "", "an xz archive", unpack},
    {257, "ustar", "", "a tar archive", unpack},
    {0, "node {", "", "a TensorFlow graph as text", "write it with as_text=False"},
    {4, "ORTM", "", "a model in ONNX Runtime's own format", "give the .onnx file that it was made from"},
    {8, "{\"", "data_offsets", "a safetensors file", from_torch},
    {0, "<", "", "an HTML or XML page", "if it was downloaded, use the link to the raw file"},
    {0, "booster[", "", "a text dump of XGBoost trees, which has no objective or base score", from_dump},
    {0, "0:", "leaf=", "a text dump of XGBoost trees, which has no objective or base score", from_dump},
    {0, "[", "nodeid", "a JSON dump of XGBoost trees, which has no objective or base score", from_dump},
    {0, "CONFIG-offset:", "", "a memory snapshot of XGBoost", from_xgboost},
    {0, "#GEN", "", "a weight file in the text format of TMVA 3", from_tmva},
    {0, "// Class: Read", "", "a C++ class written by TMVA", from_tmva},
    {0, "\xff\xfe", "", "text in UTF-16", "save it as UTF-8"},
    {0, "\xfe\xff", "", "text in UTF-16", "save it as UTF-8"},
});

bool is_text(std::string_view start) {
  return std::ranges::all_of(start, [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); });
}

}  // namespace

void refuse_foreign_file(std::string_view start) {
  if (start.empty()) fail("the file is empty");
  // Writers put the IR version first, and this is its key.
  if (start[0] == '\x08') return;
  start = start.substr(0, 4096);
  for (const Format& format : formats) {
    if (start.size() > format.offset && start.substr(format.offset).starts_with(format.magic) &&
        start.find(format.contains) != std::string_view::npos) {
      fail("this is ", format.what, ", not an ONNX model; ", format.remedy);
    }
  }
  if (is_text(start)) fail("this is a text file, not an ONNX model or one of TMVA, XGBoost, LightGBM, Keras or lwtnn");
  if (start[0] == '\0') fail("this is not an ONNX model: it starts with a zero byte");
}

}  // namespace inloop::onnx
