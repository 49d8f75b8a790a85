// Prints a digest of each model's native results on fixed inputs, so that two machines can be compared bit for bit.
//
// usage: digest MODEL...
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <inloop/model.hpp>
#include <inloop/system.hpp>
#include <iostream>
#include <random>

namespace {

using inloop::ElementType;

/// Uses the generator's raw numbers, since the standard distributions differ between libraries.
template <class T>
void fill(void* data, std::size_t count, std::mt19937& random) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto number = static_cast<std::int32_t>(random() >> 8U);
    static_cast<T*>(data)[i] = std::is_integral_v<T> ? T(number % 2) : T(std::ldexp(number - (1 << 23), -22));
  }
}

/// The sign and payload of a NaN are the CPU's own.
template <class T>
void add(std::uint64_t& digest, const void* data, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = static_cast<double>(static_cast<const T*>(data)[i]);
    digest = (std::rotl(digest, 5) ^ (std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value))) * 0x100000001b3;
  }
}

template <class Use>
void with_type(ElementType type, const Use& use) {
  if (type == ElementType::float32) return use(float{});
  if (type == ElementType::float64) return use(double{});
  if (type == ElementType::int32) return use(std::int32_t{});
  if (type == ElementType::int64) return use(std::int64_t{});
  use(std::uint8_t{});
}

/// A dynamic first axis has `batch` elements, and any other `length`.
std::uint64_t digest_of(const inloop::Model& model, std::int64_t batch, std::int64_t length) {
  std::mt19937 random(1);
  inloop::Context context = model.context();
  std::map<std::string, std::int64_t> named;
  for (const inloop::ValueInfo& input : model.inputs()) {
    inloop::Shape shape;
    for (const inloop::Dimension& axis : input.shape) {
      const std::int64_t chosen = shape.empty() ? batch : length;
      shape.push_back(axis.is_fixed()     ? axis.length
                      : axis.name.empty() ? chosen
                                          : named.emplace(axis.name, chosen).first->second);
    }
    void* const data = context.input(input.name, input.type, shape);
    with_type(input.type, [&]<class T>(T) { fill<T>(data, shape.count(), random); });
  }
  context.run();
  std::uint64_t digest = 0;
  for (const inloop::ValueInfo& output : model.outputs()) {
    const inloop::AnyTensor& result = context.any_output(output.name);
    with_type(result.type, [&]<class T>(T) { add<T>(digest, result.data, result.shape.count()); });
  }
  return digest;
}

bool uses_integers(const inloop::Model& model) {
  return std::ranges::any_of(model.plan(),
                             [](const auto& step) { return step.description.find(" in int16") != std::string::npos; });
}

}  // namespace

int main(int argc, char** argv) {
  std::cout << to_string(inloop::instruction_sets().back()) << '\n';
  for (int i = 1; i < argc; ++i) {
    for (const auto& [batch, length] : {std::pair(1, 19), std::pair(5, 9), std::pair(19, 3)}) {
      std::cout << argv[i] << ' ';
      try {
        for (const inloop::Precision precision : {inloop::Precision::exact, inloop::Precision::fast}) {
          const inloop::Model model(argv[i], {.engine = inloop::Engine::native, .precision = precision});
          if (precision == inloop::Precision::exact || uses_integers(model)) {
            std::cout << digest_of(model, batch, length);
          }
        }
        std::cout << '\n';
      } catch (const inloop::Error&) {
        std::cout << "error\n";
      }
    }
  }
}
