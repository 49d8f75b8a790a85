// The C interface.
#include <inloop/inloop.h>

#include <memory>

#include "support/support.hpp"

namespace inloop::test {
namespace {

std::string message_of(inloop_error* error) {
  std::string message = inloop_error_message(error);
  inloop_error_free(error);
  return message;
}

auto load_in_c(const std::string& name, const char* options = nullptr) {
  inloop_model* model = nullptr;
  EXPECT_EQ(message_of(inloop_load(path_of(name).c_str(), options, &model)), "");
  return std::unique_ptr<inloop_model, decltype(&inloop_free)>(model, inloop_free);
}

TEST(CInterface, DescribesAndRunsAModel) {
  for (const char* options : {static_cast<const char*>(nullptr), R"({"engine": "ort"})"}) {
    const auto model = load_in_c("transpose", options);
    std::size_t count = 0;
    const inloop_value* const inputs = inloop_inputs(model.get(), &count);
    ASSERT_EQ(count, 1U);
    EXPECT_STREQ(inputs[0].name, "x");
    EXPECT_EQ(inputs[0].type, INLOOP_FLOAT32);
    EXPECT_EQ(Integers(inputs[0].shape, inputs[0].shape + inputs[0].rank), Integers({-1, -1}));
    EXPECT_STREQ(inloop_outputs(model.get(), &count)->name, "y");

    Floats x = counting(6);
    Floats y(6);
    const std::int64_t shape[] = {2, 3};
    const std::int64_t flat = 6;
    const inloop_tensor input = {x.data(), INLOOP_FLOAT32, 2, shape};
    const inloop_tensor output = {y.data(), INLOOP_FLOAT32, 1, &flat};
    EXPECT_EQ(inloop_run(model.get(), &input, 1, &output, 1), nullptr);
    EXPECT_EQ(y, Floats({1, 4, 2, 5, 3, 6}));
  }
}

TEST(CInterface, ReturnsItsErrors) {
  const auto has = [](inloop_error* error, const char* part) {
    return message_of(error).find(part) != std::string::npos;
  };
  inloop_model* none = nullptr;
  EXPECT_TRUE(has(inloop_load("missing.onnx", nullptr, &none), "missing.onnx"));
  EXPECT_TRUE(has(inloop_load(path_of("neg").c_str(), R"({"engin": "ort"})", &none), "engin"));
  EXPECT_TRUE(has(inloop_load(path_of("neg").c_str(), "{", &none), "the options"));
  EXPECT_TRUE(has(inloop_load(nullptr, nullptr, &none), "needs a path"));
  EXPECT_EQ(none, nullptr);

  const auto model = load_in_c("neg_row");
  Floats x = counting(3);
  Floats y(3);
  const std::int64_t lengths[] = {3, 2, -1};
  const inloop_tensor input = {x.data(), INLOOP_FLOAT32, 1, lengths};
  const inloop_tensor output = {y.data(), INLOOP_FLOAT32, 1, lengths};
  const auto with_input = [&](const inloop_tensor& given) { return inloop_run(model.get(), &given, 1, &output, 1); };
  EXPECT_TRUE(has(with_input({x.data(), INLOOP_FLOAT32, 1, lengths + 1}), "expects float32[1, 3]"));
  EXPECT_TRUE(has(with_input({x.data(), INLOOP_FLOAT32, 1, lengths + 2}), "no valid shape"));
  EXPECT_TRUE(has(with_input({x.data(), INLOOP_FLOAT32, -1, lengths}), "no valid shape"));
  EXPECT_TRUE(has(with_input({nullptr, INLOOP_FLOAT32, 1, lengths}), "no data"));
  EXPECT_TRUE(has(with_input({x.data(), INLOOP_INT32, 1, lengths}), "the type int32"));
  EXPECT_TRUE(has(inloop_run(model.get(), &input, 1, &output, 0), "got 1 and 0"));
  EXPECT_TRUE(has(inloop_run(nullptr, &input, 1, &output, 1), "needs a model"));
  EXPECT_EQ(with_input(input), nullptr);
  EXPECT_EQ(y, Floats({-1, -2, -3}));
}

}  // namespace
}  // namespace inloop::test
