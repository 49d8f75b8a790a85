// Prints the score of one event on each engine.
#include <array>
#include <inloop/model.hpp>
#include <iostream>

int main(int /*argc*/, char** argv) {
  for (const inloop::Engine engine : {inloop::Engine::native, inloop::Engine::ort}) {
    const inloop::Model model(argv[1], {engine});
    const std::array<float, 3> x{1, 2, 3};
    float score = 0;
    model(std::tie(x), std::tie(score));
    std::cout << score << '\n';
  }
}
