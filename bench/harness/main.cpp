// Takes one measurement, described by the JSON on standard input, and prints its result. bench/run.py drives it.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "inloop/model.hpp"
#include "inloop/system.hpp"
#include "limits.hpp"
#include "measurements.hpp"

namespace bench {
namespace {

using nlohmann::json;

std::vector<std::byte> read_bytes(const std::string& path) {
  std::vector<std::byte> bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

Case read_case(const json& job) {
  Case subject{.model = job.at("model")};
  subject.storage = read_bytes(job.at("data"));
  const auto tensors = [&](const json& list) {
    std::vector<Tensor> result;
    for (const json& entry : list) {
      const std::vector<std::int64_t> shape = entry.at("shape");
      result.push_back({entry.at("type"), inloop::Shape(shape.begin(), shape.end()),
                        subject.storage.data() + entry.at("offset").get<std::size_t>(), entry.at("bytes")});
    }
    return result;
  };
  for (const json& event : job.at("events")) {
    subject.events.push_back({tensors(event.at("inputs")), tensors(event.at("expected"))});
  }
  return subject;
}

json comparison(const Case& subject, const json& contenders, const Rules& rules) {
  json result = {{"engine", to_string(inloop::Model(subject.model).engine())}};
  for (const auto& [name, outcome] : compare(subject, contenders, rules)) {
    if (outcome.error.empty()) {
      result["contenders"][name] = {{"best", outcome.times.best},
                                    {"median", outcome.times.median},
                                    {"p99", outcome.times.p99},
                                    {"wrong_events", outcome.wrong_events}};
    } else {
      result["errors"][name] = outcome.error;
    }
  }
  return result;
}

json tables(const json& job, const Rules& rules) {
  std::vector<std::vector<std::byte>> storage;
  std::vector<Tensor> inputs;
  for (const json& table : job.at("tables")) {
    std::vector<std::byte>& bytes = storage.emplace_back(read_bytes(table.at("file")));
    const std::vector<std::int64_t> shape = table.at("shape");
    inputs.push_back({table.at("type"), inloop::Shape(shape.begin(), shape.end()), bytes.data(), bytes.size()});
  }
  return table_sizes(job.at("model"), inputs, job.at("sizes"), rules);
}

json measure(const json& job) {
  const std::string task = job.at("task");
  const Rules rules{job.value("seconds", 1.0), job.value("percentiles", false), job.value("evict", false)};
  if (task == "machine") {
    return {{"inloop", inloop::version()},
            {"onnxruntime", inloop::ort_library().version},
            {"instruction_set", to_string(inloop::instruction_sets().back())},
            {"peak_multiply_adds", peak_multiply_adds()}};
  }
  if (task == "stream") return streaming_seconds(job.at("bytes"));
  if (task == "tables") return tables(job, rules);
  const Case subject = read_case(job);
  if (task == "compare") return comparison(subject, job.at("contenders"), rules);
  if (task == "call_overhead") return call_overhead(subject, rules);
  if (task == "thread_scaling") return thread_scaling(subject, rules);
  if (task == "batch") return batch(subject, rules);
  if (task == "ragged_overhead") return ragged_overhead(subject, rules);
  if (task == "load_times") return load_times(subject.model);
  if (task == "footprint") {
    const auto engine = job.at("engine") == "ort" ? inloop::Engine::ort : inloop::Engine::native;
    return footprint(subject, engine, job.at("contexts"));
  }
  throw std::invalid_argument("unknown task: " + task);
}

}  // namespace
}  // namespace bench

int main() {
  try {
    std::cout << bench::measure(nlohmann::json::parse(std::cin)) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
