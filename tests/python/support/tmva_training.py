"""Training with TMVA, and scoring with its Reader."""

import contextlib
from xml.etree import ElementTree

import numpy as np
import ROOT

from trained import NAMES, classes, table

ROOT.gInterpreter.Declare("""
#include <TMVA/DataLoader.h>
#include <TMVA/Factory.h>
#include <TMVA/MethodCategory.h>
#include <TMVA/Reader.h>
namespace tmva_training {
using Strings = std::vector<std::string>;

void train(const std::string& analysis, const Strings& variables, const Strings& targets, const Strings& methods,
           const Strings& options) {
  TFile file("events.root");
  auto& tree = *file.Get<TTree>("events");
  TMVA::Factory factory("job", "Silent:!DrawProgressBar:Transformations=I:AnalysisType=" + analysis);
  TMVA::DataLoader loader("data");
  for (const auto& variable : variables) loader.AddVariable(variable.c_str());
  for (const auto& target : targets) loader.AddTarget(target.c_str());
  loader.AddSpectator("kind");
  if (analysis == "Regression") {
    loader.AddRegressionTree(&tree);
  } else {
    loader.AddTree(&tree, "Signal", 1, "kind == 2");
    loader.AddTree(&tree, "Background", 1, "kind == 0");
    if (analysis == "Multiclass") loader.AddTree(&tree, "Other", 1, "kind == 1");
  }
  loader.PrepareTrainingAndTestTree("", "SplitMode=Alternate:!V");
  for (std::size_t i = 0; i < methods.size(); ++i) {
    factory.BookMethod(&loader, methods[i], std::to_string(i), options[i]);
  }
  factory.TrainAllMethods();
}

void train_and_test(const Strings& variables, const std::string& signal, const Strings& methods,
                    const Strings& options) {
  TFile file("events.root"), results("results.root", "recreate");
  auto& tree = *file.Get<TTree>("Events");
  TMVA::Factory factory("job", &results, "Silent:!DrawProgressBar:Transformations=I:AnalysisType=Classification");
  TMVA::DataLoader loader("data");
  for (const auto& variable : variables) loader.AddVariable(variable.c_str());
  loader.AddSpectator("id");
  loader.AddTree(&tree, "Signal", 1, signal.c_str());
  loader.AddTree(&tree, "Background", 1, ("!(" + signal + ")").c_str());
  loader.PrepareTrainingAndTestTree("", "SplitMode=Alternate:!V");
  for (std::size_t i = 0; i < methods.size(); ++i) {
    factory.BookMethod(&loader, methods[i], "m" + std::to_string(i), options[i]);
  }
  factory.TrainAllMethods();
  factory.TestAllMethods();
  factory.EvaluateAllMethods();
}

/// The Reader's scores of the same events.
std::vector<float> train_categories(const Strings& variables, const Strings& cuts, const Strings& own_variables,
                                    const Strings& methods, const Strings& options) {
  TFile file("events.root"), results("results.root", "recreate");
  auto& tree = *file.Get<TTree>("events");
  TMVA::Factory factory("job", &results, "Silent:!DrawProgressBar:Transformations=I:AnalysisType=Classification");
  TMVA::DataLoader loader("data");
  for (const auto& variable : variables) loader.AddVariable(variable.c_str());
  for (const char* spectator : {"kind", "side"}) loader.AddSpectator(spectator);
  loader.AddTree(&tree, "Signal", 1, "kind == 2");
  loader.AddTree(&tree, "Background", 1, "kind == 0");
  loader.PrepareTrainingAndTestTree("", "SplitMode=Alternate:!V");
  auto& all = dynamic_cast<TMVA::MethodCategory&>(*factory.BookMethod(&loader, "Category", "all", ""));
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    all.AddMethod(cuts[i].c_str(), own_variables[i], TMVA::Types::Instance().GetMethodType(methods[i]),
                  "part" + std::to_string(i), options[i]);
  }
  factory.TrainAllMethods();

  TMVA::Reader reader("Silent");
  std::vector<float> row(variables.size() + 2), scores;
  Strings names = variables;
  names.insert(names.end(), {"kind", "side"});
  for (std::size_t i = 0; i < row.size(); ++i) {
    tree.SetBranchAddress(names[i].c_str(), &row[i]);
    i < variables.size() ? reader.AddVariable(names[i], &row[i]) : reader.AddSpectator(names[i], &row[i]);
  }
  reader.BookMVA("all", "data/weights/job_all.weights.xml");
  for (Long64_t entry = 0; tree.GetEntry(entry) > 0; ++entry) scores.push_back(reader.EvaluateMVA("all"));
  tree.ResetBranchAddresses();
  return scores;
}

std::vector<float> read(const std::string& path, const std::string& analysis, const Strings& variables,
                        const float* x, std::size_t rows) {
  TMVA::Reader reader("Silent");
  std::vector<float> row(variables.size()), scores;
  float spectator = 0;
  for (std::size_t i = 0; i < row.size(); ++i) reader.AddVariable(variables[i], &row[i]);
  reader.AddSpectator("kind", &spectator);
  reader.BookMVA("method", path);
  for (; rows > 0; --rows, x += row.size()) {
    std::copy_n(x, row.size(), row.begin());
    const std::vector<float> score = analysis == "Regression"   ? reader.EvaluateRegression("method")
                                     : analysis == "Multiclass" ? reader.EvaluateMulticlass("method")
                                                                : std::vector{float(reader.EvaluateMVA("method"))};
    scores.insert(scores.end(), score.begin(), score.end());
  }
  return scores;
}
}
""")


def train(folder, analysis, methods, targets=(), variables=NAMES):
    """Returns the path of the weight file of each "METHOD:options"."""
    x, y = table(900)
    columns = dict(zip(NAMES, x.T.copy(), strict=True)) | {"y": y.astype("f4"), "kind": classes(y, 3).astype("f4")}
    names, options = zip(*(method.split(":", 1) for method in methods), strict=True)
    with contextlib.chdir(folder):
        ROOT.RDF.FromNumpy(columns).Snapshot("events", "events.root")
        ROOT.tmva_training.train(analysis, list(variables), list(targets), list(names), list(options))
    return {method: folder / f"data/weights/job_{i}.weights.xml" for i, method in enumerate(methods)}


def train_categories(folder, parts):
    """From cuts to their variables and "METHOD:options". Returns the file, the events, and the Reader's scores."""
    x, y = table(2400)
    side = np.random.default_rng(0).choice(np.float32([-2, -1, 0, 1, 2, 3]), len(x))
    columns = dict(zip(NAMES, x.T.copy(), strict=True)) | {"kind": classes(y, 3).astype("f4"), "side": side}
    variables, methods = zip(*parts.values(), strict=True)
    names, options = zip(*(method.split(":", 1) for method in methods), strict=True)
    with contextlib.chdir(folder):
        ROOT.RDF.FromNumpy(columns).Snapshot("events", "events.root")
        scores = ROOT.tmva_training.train_categories(NAMES, list(parts), list(variables), list(names), list(options))
    return folder / "data/weights/job_all.weights.xml", columns, np.array(scores)


def train_and_test(file, variables, signal, methods):
    """For each method: its file, and the branch id of the test events with the scores that TMVA itself gave them."""
    names, options = zip(*(method.split(":", 1) for method in methods), strict=True)
    with contextlib.chdir(file.parent):
        ROOT.tmva_training.train_and_test(variables, signal, list(names), list(options))
    columns = ["id", *(f"m{i}" for i in range(len(methods)))]
    tested = ROOT.RDataFrame("data/TestTree", str(file.parent / "results.root")).AsNumpy(columns)
    ids = tested["id"].astype(int)
    return [(file.parent / f"data/weights/job_{name}.weights.xml", (ids, tested[name])) for name in columns[1:]]


def reader_scores(path, x):
    root = ElementTree.parse(path).getroot()
    analysis = root.find("GeneralInfo/Info[@name='AnalysisType']").get("value")
    variables = [variable.get("Expression") for variable in root.findall("Variables/Variable")]
    # For later releases, the Reader leaves to chance whether tanh is exact.
    older = path.with_suffix(".older.xml")
    older.write_text(path.read_text().replace("4.2.1 [262657]", "4.2.0 [262656]"))
    return np.array(ROOT.tmva_training.read(str(older), analysis, variables, np.ascontiguousarray(x), len(x)))
