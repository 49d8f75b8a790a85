// Finding and starting the code that reads ROOT files.
#include "apply/root_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "inloop/system.hpp"
#include "output_file.hpp"
#include "text.hpp"

namespace inloop::cli {

std::string library_path() {
  void* library = dlopen(INLOOP_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  const link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) return {};
  return std::filesystem::weakly_canonical(loaded->l_name);
}

std::string root_module_path() {
  return std::filesystem::path(library_path()).parent_path() / "inloop" / text("root-io-", version(), ".so");
}

const RootFiles& open_root_module() {
  const std::string path = root_module_path();
  if (!std::filesystem::exists(path))
    fail("apply needs ROOT 6.36 or later and OpenSSL, one of which was not found when inloop was built");
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module != nullptr ? dlsym(module, "inloop_root_files") : nullptr;
  if (entry == nullptr) fail("cannot start ROOT: ", dlerror());
  const RootFiles& files = *reinterpret_cast<decltype(&inloop_root_files)>(entry)();
  clean_up_on_signals();  // ROOT has put its own handlers in.
  return files;
}

}  // namespace inloop::cli
