// Prints the seconds of one call of a sequential lwtnn file, as CMSSW makes it, and then its first result.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <lwtnn/LightweightNeuralNetwork.hh>
#include <lwtnn/parse_json.hh>

int main(int /*count*/, char** arguments) {
  std::ifstream file(arguments[1]);
  const lwt::JSONConfig config = lwt::parse_json(file);
  const lwt::LightweightNeuralNetwork network(config.inputs, config.layers, config.outputs);
  lwt::ValueMap row;
  for (const lwt::Input& input : config.inputs) std::cin >> row[input.name];
  constexpr int calls = 20;
  std::chrono::duration<double> best = std::chrono::hours(1);
  lwt::ValueMap result;
  for (int round = 0; round < 500; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) result = network.compute(row);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::cout << best.count() / calls << " " << result.at(config.outputs[0]) << "\n";
}
