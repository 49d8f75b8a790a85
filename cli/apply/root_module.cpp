// Finding and starting the code that reads ROOT files.
#include "apply/root_module.hpp"

#include "apply/root_cache.hpp"
#include "core/os.hpp"
#include "core/text.hpp"
#include "display.hpp"
#include "inloop/system.hpp"
#include "installation.hpp"
#include "signals.hpp"

namespace inloop::cli {
namespace {

using Entry = decltype(&inloop_root_files);

/// The folder of its source. The module has the same name, with an ending.
std::string source_folder() { return library_path().parent_path() / "inloop" / text("root-io-", version()); }

/// Null if the module cannot be loaded, and `problem` then says why.
Entry entry_of(const std::string& path, std::string& problem) {
  const os::SharedLibrary module(path, true);
  problem = module.problem();
  return reinterpret_cast<Entry>(module.symbol("inloop_root_files"));
}

Entry installed_entry() {
  std::string problem;
  const Entry entry = entry_of(source_folder() + ".so", problem);
  if (entry == nullptr) fail("cannot start ROOT: ", problem);
  return entry;
}

/// ROOT has no C interface, so this calls two functions by their mangled names.
class Interpreter {
 public:
  Interpreter() {
    // libCore finds its own folder only if it was loaded by its versioned name, as another library's dependency is.
    const os::SharedLibrary core(os::library_file("Tree"), true);
    void* const get_root = core.symbol("_ZN4ROOT7GetROOTEv");
    process_line_ = reinterpret_cast<ProcessLine>(core.symbol("_ZN5TROOT11ProcessLineEPKcPi"));
    if (get_root == nullptr || process_line_ == nullptr) {
      fail("apply needs ROOT 6.36 or later: install it, or source its thisroot.sh (", core.problem(), ")");
    }
    root_ = reinterpret_cast<void* (*)()>(get_root)();
  }

  /// 0 if it fails.
  long evaluate(const std::string& expression) const {
    int error = 0;
    const long value = process_line_(root_, (expression + ";").c_str(), &error);
    return error == 0 ? value : 0;
  }

 private:
  using ProcessLine = long (*)(void* self, const char* line, int* error);

  ProcessLine process_line_;
  void* root_;
};

/// With the settings that ROOT itself was built with.
bool compile(const Interpreter& root, const RootCache& cache) {
  const auto words_of = [&](const char* expression) {
    const auto* const words = reinterpret_cast<const char*>(root.evaluate(text("(long)", expression)));
    return std::string(words ? words : "");
  };
  const std::string own = std::filesystem::path(words_of("gSystem->GetBuildCompiler()")).filename();
  const long standard = root.evaluate("__cplusplus");
  return cache.compile(
      {std::string(os::environment_variable("CXX")), own, "c++"},
      {text("-std=c++", standard > 202002   ? 23
                        : standard > 201703 ? 20
                                            : 17),
       text("-D_GLIBCXX_USE_CXX11_ABI=", root.evaluate("_GLIBCXX_USE_CXX11_ABI")), "-O2", "-w", "-fPIC", "-shared",
       "-pthread", "-fvisibility=hidden", "-I" + source_folder(), "-I" + include_folder().string(),
       "-I" + words_of("gROOT->GetIncludeDir().Data()"), source_folder() + "/all.cpp"});
}

Entry interpreted_entry(const Interpreter& root, const std::string& name) {
  for (const std::string& folder : {include_folder().string(), source_folder()}) {
    root.evaluate(text("gInterpreter->AddIncludePath(", literal(folder), ")"));
  }
  // ROOT may have been built with C++17. The code uses only what its compilers allow there as extensions.
  const char* const code = R"(#define INLOOP_IS_LOADED
    #pragma clang diagnostic ignored "-Wc++20-extensions"
    #pragma cling optimize(2)
    #include "all.cpp")";
  const bool compiles = root.evaluate(text("gInterpreter->Declare(", literal(code), ")")) != 0;
  const long entry = compiles ? root.evaluate("(long)&inloop::cli::inloop_root_files") : 0;
  if (entry == 0) fail(name, " cannot compile the code that reads its files; this inloop is tested with 6.36 to 6.40");
  return reinterpret_cast<Entry>(entry);
}

/// A wheel serves any ROOT, so it has only the source. Where that cannot be compiled and kept, it is interpreted.
Entry entry_from_source() {
  constexpr long oldest_root = 63600;
  const Interpreter root;
  const long found = root.evaluate("gROOT->GetVersionInt()");
  const std::string name = text("ROOT ", found / 10000, ".", found / 100 % 100);
  if (found < oldest_root) fail("apply needs ROOT 6.36 or later, and found ", name);
  root.evaluate(R"(gSystem->Load("libROOTNTuple"))");
  const RootCache cache(source_folder());
  if (std::error_code error; std::filesystem::exists(cache.module(), error) || compile(root, cache)) {
    std::string problem;
    if (const Entry entry = entry_of(cache.module(), problem)) return entry;
    cache.note_failure(problem);
  }
  return interpreted_entry(root, name);
}

}  // namespace

bool has_root_module() { return std::filesystem::exists(source_folder() + ".so"); }

const RootFiles& open_root_module() {
  const RootFiles& files = *(has_root_module() ? installed_entry() : entry_from_source())();
  clean_up_on_signals();  // ROOT has put its own handlers in.
  return files;
}

}  // namespace inloop::cli
