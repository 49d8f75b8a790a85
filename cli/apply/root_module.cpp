// Finding and starting the code that reads ROOT files.
#include "apply/root_module.hpp"

#include "core/os.hpp"
#include "inloop/system.hpp"
#include "installation.hpp"
#include "output_file.hpp"
#include "text.hpp"

namespace inloop::cli {
namespace {

using Entry = decltype(&inloop_root_files);

/// The folder of its source. The module has the same name, with an ending.
std::string source_folder() { return library_path().parent_path() / "inloop" / text("root-io-", version()); }

Entry compiled_entry() {
  const os::SharedLibrary module(source_folder() + ".so", true);
  void* const entry = module.symbol("inloop_root_files");
  if (entry == nullptr) fail("cannot start ROOT: ", module.problem());
  return reinterpret_cast<Entry>(entry);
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

Entry interpreted_entry() {
  constexpr long oldest_root = 63600;
  const Interpreter root;
  const long found = root.evaluate("gROOT->GetVersionInt()");
  const std::string name = text("ROOT ", found / 10000, ".", found / 100 % 100);
  if (found < oldest_root) fail("apply needs ROOT 6.36 or later, and found ", name);
  root.evaluate(R"(gSystem->Load("libROOTNTuple"))");
  for (const std::string& folder : {include_folder().string(), source_folder()}) {
    root.evaluate(text("gInterpreter->AddIncludePath(", in_quotes(folder), ")"));
  }
  // The code keeps to the library of C++17, which ROOT may have been built with, but not quite to its syntax.
  const char* const code = R"(#define INLOOP_IS_LOADED
    #pragma clang diagnostic ignored "-Wc++20-extensions"
    #pragma cling optimize(2)
    #include "all.cpp")";
  const bool compiles = root.evaluate(text("gInterpreter->Declare(", in_quotes(code), ")")) != 0;
  const long entry = compiles ? root.evaluate("(long)&inloop::cli::inloop_root_files") : 0;
  if (entry == 0) fail(name, " cannot compile the code that reads its files; this inloop is tested with 6.36 to 6.40");
  return reinterpret_cast<Entry>(entry);
}

}  // namespace

bool has_root_module() { return std::filesystem::exists(source_folder() + ".so"); }

const RootFiles& open_root_module() {
  const RootFiles& files = *(has_root_module() ? compiled_entry() : interpreted_entry())();
  clean_up_on_signals();  // ROOT has put its own handlers in.
  return files;
}

}  // namespace inloop::cli
