// What the C++ tests share.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <inloop/model.hpp>
#include <inloop/system.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace inloop {

inline std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }
inline std::ostream& operator<<(std::ostream& out, Engine engine) { return out << to_string(engine); }

namespace test {

using Floats = std::vector<float>;
using Integers = std::vector<std::int64_t>;
using Strings = std::vector<std::string>;

/// The file of a model of models/.
std::string path_of(const std::string& name);
/// The file of a real model; empty where those are absent.
std::string shared_model(const std::string& name);

Model load(const std::string& name, Engine engine, Options options = {});

/// Whether `action` throws an Error whose message has all these parts.
::testing::AssertionResult fails_with(const std::function<void()>& action, std::initializer_list<std::string> parts);

/// 1, 2, 3, ...
Floats counting(std::size_t count, float first = 1);

template <class T>
std::vector<std::remove_const_t<T>> values(const TensorView<T>& view) {
  return {view.begin(), view.end()};
}

/// A caller's values, with a shape.
template <class T>
TensorView<const T> shaped(const std::vector<T>& elements, const Shape& shape) {
  return {elements.data(), shape};
}

/// A test that runs once on each engine. Declare a suite with INLOOP_ON_BOTH_ENGINES.
class OnEngine : public ::testing::TestWithParam<Engine> {
 protected:
  static Model load(const std::string& name, const Options& options = {}) {
    return test::load(name, GetParam(), options);
  }
};

}  // namespace test
}  // namespace inloop

#define INLOOP_ON_BOTH_ENGINES(Suite)                                                                 \
  class Suite : public inloop::test::OnEngine {};                                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values(inloop::Engine::native, inloop::Engine::ort), \
                           ::testing::PrintToStringParamName())

/// EXPECT_ERROR(statement, "parts", "of the message")
#define EXPECT_ERROR(statement, ...) EXPECT_TRUE(inloop::test::fails_with([&] { statement; }, {__VA_ARGS__}))
