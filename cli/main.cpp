// The command line of `inloop`.
#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>
#include <new>

#include "commands.hpp"
#include "core/text.hpp"
#include "inloop/system.hpp"
#include "recipe/options.hpp"
#include "recipe/settings.hpp"
#include "signals.hpp"

namespace inloop::cli {
namespace {

using Command = Status (*)(const Arguments&);
using Words = std::vector<std::string>;

void add_dimension(const std::string& setting, std::map<std::string, std::int64_t>& dimensions) {
  const std::size_t equals = setting.rfind('=');
  const char* last = setting.data() + setting.size();
  std::int64_t length = -1;
  if (equals == std::string::npos || std::from_chars(&setting[equals + 1], last, length).ptr != last || length < 0) {
    fail("--dim takes a name and a length, as in n=20; got ", quote(setting));
  }
  dimensions[setting.substr(0, equals)] = length;
}

void add_shape(const std::string& setting, Json& shapes) {
  const std::size_t equals = setting.rfind('=');
  std::string lengths = setting.substr(equals + 1);
  for (std::size_t at = 0; (at = lengths.find("None")) != std::string::npos;) lengths.replace(at, 4, "null");
  const Json shape = Json::parse("[" + lengths + "]", nullptr, false);
  if (equals == std::string::npos || !shape.is_array()) {
    fail("--shape takes an input and lengths, as in x=None,25; got ", quote(setting));
  }
  shapes[setting.substr(0, equals)] = shape;
}

/// As CLI11 takes them. It would give `--where=` the next argument for its value, and not an empty one.
Words reversed_arguments(int argc, char** argv) {
  Words words;
  bool may_be_option = true;
  for (int i = 1; i < argc; ++i) {
    std::string& word = words.emplace_back(argv[i]);
    may_be_option = may_be_option && word != "--";
    if (!may_be_option || !word.starts_with("--") || word.find('=') != word.size() - 1) continue;
    word.pop_back();
    words.emplace_back();
  }
  return {words.rbegin(), words.rend()};
}

/// Each use takes one value, so that it cannot swallow the positional arguments after it.
CLI::Option* repeatable(CLI::Option* option) { return option->allow_extra_args(false); }

CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                      const std::string& form, const std::string& help) {
  return repeatable(command.add_option(name, values, help))->type_name(form);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", version());
    app_.require_subcommand(0, 1);
    app_.footer(
        "Exit status: 0 for success, 1 for a failed check, 2 for bad usage or input.\n\n"
        "Example:\n  inloop inspect tagger.onnx");
    add_inspect();
    add_run();
    add_verify();
    add_bench();
    add_apply();
    add_convert();
    add_config();
    add(doctor, "doctor", "Show the instruction set and the ONNX Runtime library in use", "inloop doctor --json");
  }

  Status execute(int argc, char** argv) {
    try {
      app_.parse(reversed_arguments(argc, argv));
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? Status::success : Status::bad_input;
    }
    if (command_ == nullptr) {
      std::cerr << app_.help();
      return Status::bad_input;
    }
    for (const std::string& setting : dimensions_) {
      add_dimension(setting, given_.sampling.dimensions);
    }
    if (command_ == inspect && !dimensions_.empty()) given_.named_options["dimensions"] = given_.sampling.dimensions;
    given_.options = recipe::read_options(given_.named_options);
    return command_(given_);
  }

 private:
  CLI::App& add(Command run, const std::string& name, const std::string& summary, const std::string& example) {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.footer("Example:\n  " + example);
    command.add_flag("--json", given_.json, "Print the result as JSON");
    command.callback([this, run] { command_ = run; });
    return command;
  }

  /// A flag for one of the model's options, which checks its value.
  template <class T = std::string>
  CLI::Option* add_option(CLI::App& command, const std::string& flag, const char* key, const std::string& form,
                          const std::string& help) {
    const auto set = [this, key](const T& value) { given_.named_options[key] = value; };
    return repeatable(command.add_option_function<T>(flag, set, help))->type_name(form);
  }

  void add_model(CLI::App& command, bool with_engine, const char* or_else = "") {
    command.add_option("MODEL", given_.model, text("A model's file", or_else))->required();
    add_format_options(command);
    if (with_engine) add_option(command, "--engine", "engine", "auto|native|ort", "Use this engine (default: auto)");
    add_option(command, "--precision", "precision", "exact|fast",
               "With fast, large native layers compute in 16-bit integers (default: exact)");
    add_option(command, "--max-instruction-set", "max_instruction_set", "portable|neon|avx2|avx512",
               "Use no wider native kernels");
    add_option<std::size_t>(command, "--max-workspace", "max_workspace_bytes", "SIZE",
                            "Limit of one call's memory (default: 1GiB)")
        ->transform(CLI::AsSizeValue(false).description(""));
    add_option<Words>(command, "--custom-ops", "custom_op_libraries", "FILE", "A library of custom operators");
  }

  void add_format_options(CLI::App& command) {
    add_option(command, "--rounds", "rounds", "all|best", "Of an XGBoost model that records a best round");
    add_option<double>(command, "--missing", "missing", "X", "What an XGBoost model was trained to take for missing");
    add_option<Words>(command, "--categories", "categories", "A,B,...",
                      "The variables of a LightGBM model that were pandas categories")
        ->delimiter(',');
    add_option<Words>(command, "--outputs", "outputs", "A,B,...", "The tensors wanted of a network")->delimiter(',');
    add_option(command, "--signature", "signature", "NAME", "Of a SavedModel or a TFLite file");
    add_option(command, "--weights", "weights", "FILE", "Of a Keras model that was saved as JSON");
    const auto add_shapes = [this](const Words& given) {
      for (const std::string& setting : given) add_shape(setting, given_.named_options["shapes"]);
    };
    repeatable(command.add_option_function<Words>("--shape", add_shapes,
                                                  "Of an input whose file omits it; None is an open length"))
        ->type_name("INPUT=N,...");
  }

  void add_dimensions(CLI::App& command) {
    repeatable(command.add_option("--dim", dimensions_, "Set the length of a named axis"))->type_name("NAME=N");
  }

  void add_inputs(CLI::App& command) {
    command.add_option("INPUT", given_.inputs, "FILE.npz, FILE.npy or NAME=FILE.npy (default: generated)");
    add_dimensions(command);
    command.add_option("--seed", given_.sampling.seed, "Seed of the generated inputs");
  }

  void add_threads(CLI::App& command, const std::string& help) {
    command.add_option("-j,--threads", given_.threads, help)->check(CLI::Range(0, 4096).description(""));
  }

  void add_inspect() {
    CLI::App& command = add(inspect, "inspect", "Describe a model or a recipe, and show how to use it",
                            "inloop inspect tagger.onnx --plan");
    add_model(command, true, ", or a recipe");
    add_dimensions(command);
    command.add_flag("--plan", given_.plan, "List the native engine's fused steps");
    command.add_flag("--dot", given_.dot, "Print those steps as a Graphviz graph");
  }

  void add_run() {
    CLI::App& command = add(run, "run", "Run a model on NumPy files", "inloop run tagger.onnx event.npz -o scores.npz");
    add_model(command, true);
    add_inputs(command);
    command.add_option("-o,--output", given_.output, "Write a .npz or .npy file (default: print the values)");
    repeatable(command.add_option("--only", given_.only, "Keep this output alone; may be repeated"))->type_name("NAME");
    command.add_flag("--rows", given_.rows, "The inputs are tables, with one event in each row");
    add_threads(command, "Threads for --rows (default: one per core)");
  }

  void add_verify() {
    CLI::App& command =
        add(verify, "verify", "Compare the native engine with ONNX Runtime", "inloop verify tagger.onnx --dim n=20");
    add_model(command, false);
    add_inputs(command);
    command.add_option("--events", given_.sampling.events, "Events to generate (default: 100)")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
  }

  void add_convert() {
    CLI::App& command =
        add(convert, "convert", "Write another library's model as ONNX", "inloop convert weights.xml -o bdt.onnx");
    command.add_option("MODEL", given_.model, "A model's file")->required();
    command.add_option("-o,--output", given_.output, "The ONNX file to write")->required();
    add_format_options(command);
    command.add_flag("-f,--force", given_.force, "Replace the output file if it exists");
  }

  void add_config() {
    CLI::App& command = add(config, "config", "Print the flags that compile code against this inloop",
                            "c++ -std=c++17 analysis.cpp $(inloop config --cflags --libs)");
    command.add_flag("--cflags", given_.cflags, "The compiler's flags");
    command.add_flag("--libs", given_.libs, "The linker's flags");
    command.add_flag("--cmake", given_.cmake, "The flag with which CMake's find_package finds inloop");
  }

  void add_bench() {
    CLI::App& command =
        add(bench, "bench", "Time one call on each engine", "inloop bench tagger.onnx --dim n=20 --profile");
    add_model(command, true);
    command.get_option("--engine")->description("Time this engine alone");
    add_inputs(command);
    command.add_option("--seconds", given_.seconds, "Time to spend measuring (default: 1)")
        ->check(CLI::Range(0.0, 86400.0).description(""));
    command.add_flag("--profile", given_.profile, "Show the time of each native step");
  }

  void add_apply() {
    CLI::App& command = add(apply, "apply", "Score ROOT files into a friend tree",
                            "inloop apply tagger.onnx a.root b.root -o scores.root -c Jet_pt,Jet_eta,Jet_mass");
    add_model(command, true, ", or a recipe");
    add_apply_files(command);
    add_apply_columns(command);
    add_apply_sets(command);
    command.add_flag("--plan", given_.plan, "Print what would be read and scored, and write nothing");
    add_threads(command, "Threads (default: one per core)");
    command.add_flag("--from-python", given_.from_python)->group("");
  }

  void add_apply_files(CLI::App& command) {
    command.add_option("INPUT", given_.inputs, "ROOT files, each with a TTree or an RNTuple, or @LIST of them")
        ->required();
    command.option_defaults()->group("Files");
    command.add_option(
        "-o,--output", given_.output,
        "The ROOT file to write; or FOLDER/, for one file per input, of which finished ones are skipped");
    add_list(command, "--friend", given_.friends, "[NAME=]PATH", "More columns, from a file, a @LIST or a folder");
    add_list(command, "--keep", given_.keep, "A,B,...", "Copy these columns to the output");
    command.add_option("-t,--tree", given_.tree, "The tree or RNTuple to read (default: the only one)");
    command.add_option("--output-tree", given_.output_tree, "The name of the new tree (default: the input's)");
    command.add_flag("-f,--force", given_.force, "Replace an output file that exists");
  }

  void add_apply_columns(CLI::App& command) {
    command.option_defaults()->group("Columns");
    add_list(command, "-c,--columns", given_.columns, "[INPUT=]A,B,...",
             "The columns or formulas of an input, one per feature; with collections, each object is scored (default: "
             "the variables that the model names, or else its inputs' names). With a recipe, NAME=FORMULA replaces one "
             "of its columns");
    add_list(command, "-s,--score", given_.scores, "BRANCH[=OUTPUT[[CLASS]]]",
             "A branch to write, and the output, class or formula that fills it (default: score, from the only "
             "floating output)");
    add_list(command, "--model", given_.more_models, "FILE",
             "The model of the next fold, or of the ensemble; MODEL is the first");
    add_list(command, "--mean", given_.means, "[INPUT=]X,...",
             "Subtract this from an input's columns, or one from each");
    add_list(command, "--std", given_.deviations, "[INPUT=]X,...", "Then divide them by this");
    add_list(command, "--objects", given_.objects, "NAMES=COLLECTION[,WHERE[,FIRST]]",
             "Score every combination; the names, as in 'w1 w2', are those of interchangeable objects");
    add_list(command, "--scan", given_.scan, "NAME=X,...",
             "Score each point; {NAME} in a branch's name gives one for each");
    for (const recipe::PlainSetting& setting : recipe::plain_settings()) {
      std::string flag = text("--", setting.key);
      std::ranges::replace(flag, '_', '-');
      const auto set = [this, &setting](const std::string& value) { given_.plain_settings[setting.key] = value; };
      command.add_option_function<std::string>(flag, set, setting.help)->type_name(setting.form);
    }
  }

  void add_apply_sets(CLI::App& command) {
    const std::string general = command.get_option("--json")->get_group();
    command.option_defaults()->group("Sets");
    add_list(command, "--group", given_.groups, "[INPUT=]INDEX[,COUNT[,SORT_BY]]",
             "Share out flat collections among objects; INPUT may be a pattern");
    add_list(command, "--mask", given_.masks, "INPUT=[!]SET",
             "Fill an input with a 1 for each member of the input SET; with !, for its padding");
    add_list(command, "--members", given_.keep_members, "[INPUT=]FORMULA", "Keep only these members of a set");
    add_list(command, "--sort-by", given_.sort_by, "[INPUT=]FORMULA", "Put a set in falling order of this");
    add_list(command, "--pad-to", given_.pad_to, "[INPUT=]N", "Lengthen a shorter set to N members");
    add_list(command, "--pad-value", given_.pad_values, "[INPUT=]X,...",
             "Pad with this value, or with one per feature (default: 0)");
    add_list(command, "--truncate-to", given_.truncate_to, "[INPUT=]N", "Keep the first N members of a longer set");
    command.add_option("--features", given_.features, "Where a set has its features, if its shape allows both")
        ->type_name("first|last");
    CLI::Option* preprocess =
        command.add_option("--preprocess", given_.preprocess, "weaver's preprocess.json")->type_name("FILE");
    add_list(command, "--var", given_.variables, "NAME=FORMULA", "Define one of its variables")->needs(preprocess);
    command.option_defaults()->group(general);
  }

  CLI::App app_{"Runs trained models once per event.", "inloop"};
  Arguments given_;
  std::vector<std::string> dimensions_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace inloop::cli

int main(int argc, char** argv) {
  using inloop::cli::Status;
  inloop::cli::clean_up_on_signals();
  try {
    const Status status = inloop::cli::CommandLine().execute(argc, argv);
    if (!std::cout.flush()) inloop::fail("cannot write to the standard output");
    return static_cast<int>(status);
  } catch (const std::bad_alloc&) {
    std::cerr << "inloop: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "inloop: " << error.what() << '\n';
  }
  return static_cast<int>(Status::bad_input);
}
