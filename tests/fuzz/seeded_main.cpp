// Runs a fuzz target without libFuzzer, on the same mutations every time: PROGRAM FOLDER COUNT [SEED]
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "target.hpp"

namespace {

std::mt19937 generator;
std::vector<std::uint8_t> file;

void save_reproducer(int signal) {
  constexpr std::string_view message = "crashed; the file is saved as crash.bin\n";
  if (write(creat("crash.bin", 0644), file.data(), file.size()) >= 0) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::size_t below(std::size_t count) { return generator() % count; }

}  // namespace

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size) {
  if (size == 0) return 0;
  std::uint8_t* const at = data + below(size);
  switch (below(8)) {
    case 0:
      return at - data;
    case 1:
      return std::copy(at + 1, data + size, at) - data;
    case 2:
      if (size < max_size) std::copy_backward(at, data + size, data + size + 1);
      return std::min(size + 1, max_size);
    case 3:
      *at = data[below(size)];
      return size;
    case 4:
      *at = below(256);
      return size;
    default:
      *at ^= 1U << below(8);
      return size;
  }
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::vector<std::filesystem::path> paths{std::filesystem::directory_iterator(argv[1]), {}};
  std::ranges::sort(paths);
  std::vector<std::vector<std::uint8_t>> seeds;
  for (const std::filesystem::path& path : paths) {
    std::ifstream stream(path, std::ios::binary);
    seeds.emplace_back(std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>());
  }
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(signal, save_reproducer);
  generator.seed(argc > 3 ? std::stoul(argv[3]) : 0);

  const std::size_t count = std::stoul(argv[2]);
  for (std::size_t i = 0; i < count; ++i) {
    file = seeds.at(i % seeds.size());
    std::size_t size = file.size();
    file.resize(2 * size);
    for (std::size_t changes = 1 + below(2); changes > 0; --changes) {
      size = LLVMFuzzerCustomMutator != nullptr ? LLVMFuzzerCustomMutator(file.data(), size, file.size(), generator())
                                                : LLVMFuzzerMutate(file.data(), size, file.size());
    }
    file.resize(size);
    file.shrink_to_fit();
    LLVMFuzzerTestOneInput(file.data(), size);
  }
  std::cout << files_that_ran << " of " << count << " mutated files ran, and the others were refused\n";
  return files_that_ran > count / 50 && files_that_ran < count ? 0 : 1;
}
