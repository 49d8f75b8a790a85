// Every element type, and the values that are not dense tensors.
#include "support/support.hpp"

namespace inloop::test {
namespace {

Model on_ort(const std::string& name) { return load(name, Engine::ort); }

template <class T>
void check_type(const std::string& name, const std::vector<T>& x, const Floats& as_floats) {
  SCOPED_TRACE(name);
  const Model model = on_ort("pass_" + name);
  EXPECT_EQ(model.inputs()[0].type, element_type_of<T>);
  std::vector<T> y;
  Floats real;
  model(std::tie(x), std::tie(y, real));
  EXPECT_EQ(y, x);
  EXPECT_EQ(real, as_floats);
}

TEST(OrtValues, EveryElementTypeGoesInAndOut) {
  check_type<float>("float", {1.5, -2}, {1.5, -2});
  check_type<double>("double", {0.1, -2}, {0.1F, -2});
  check_type<std::int8_t>("int8", {-128, 127}, {-128, 127});
  check_type<std::int16_t>("int16", {-32768, 1}, {-32768, 1});
  check_type<std::int32_t>("int32", {-(1 << 30), 1}, {-0x1p30, 1});
  check_type<std::int64_t>("int64", {-(1LL << 62) - 1, 1}, {-0x1p62, 1});
  check_type<std::uint8_t>("uint8", {255, 1}, {255, 1});
  check_type<std::uint16_t>("uint16", {65535, 1}, {65535, 1});
  check_type<std::uint32_t>("uint32", {1U << 31, 1}, {0x1p31, 1});
  check_type<std::uint64_t>("uint64", {(1ULL << 63) + 1, 1}, {0x1p63, 1});
  check_type<bool>("bool", {true, false}, {1, 0});
  check_type<std::string>("string", {"1.5", std::string("2\0tail", 6)}, {1.5, 2});
}

TEST(OrtValues, SixteenBitFloatsAreRoundedToNearest) {
  Floats y, real;
  on_ort("pass_float16")(std::tuple(Floats{2049, 2051, 65504, 0x1p-24}), std::tie(y, real));
  EXPECT_EQ(y, Floats({2048, 2052, 65504, 0x1p-24}));
  EXPECT_EQ(real, y);
  on_ort("pass_bfloat16")(std::tuple(Floats{257, 259, -0x1p100}), std::tie(y, real));
  EXPECT_EQ(y, Floats({256, 260, -0x1p100}));
  EXPECT_EQ(real, y);

  Context context = on_ort("pass_float16").context();
  context.input<Float16>(0, {1})[0] = {0x3c00};
  context.run();
  EXPECT_EQ(context.output<Float16>("y")[0].bits, 0x3c00);
  EXPECT_EQ(context.output<float>("real")[0], 1);
}

TEST(OrtValues, StringsAreReadAnewOnEveryRun) {
  Context context = on_ort("label_encoder").context();
  const TensorView<std::string> names = context.input<std::string>("name", {2});
  names[0] = "muon";
  context.run();
  EXPECT_EQ(values(context.output<std::int64_t>("code")), Integers({13, 0}));
  names[1] = "tau";
  context.run();
  EXPECT_EQ(values(context.output<std::string>("decoded")), Strings({"mu", "ta"}));
  context.set_input(0, Strings{});
  context.run();
  EXPECT_EQ(context.output<std::string>("decoded").size(), 0);
  EXPECT_ERROR(context.set_input(0, 13), "expects string[n]");
}

TEST(OrtValues, TheDescriptionTellsTheKindsApart) {
  EXPECT_EQ(to_string(on_ort("optional_input").inputs()[1]), "optional float32[n]");
  EXPECT_EQ(on_ort("join").inputs()[0].kind, ValueKind::sequence);
  EXPECT_EQ(on_ort("sparse_input").inputs()[0].kind, ValueKind::sparse_tensor);
  EXPECT_EQ(on_ort("vectorizer").inputs()[0].kind, ValueKind::map);
  EXPECT_ERROR(on_ort("join").context().set_input(0, counting(2)), "expects sequence of float32[?]");
  EXPECT_ERROR(on_ort("neg").context().set_sequence(0, std::vector<Floats>{{1}}), "got a sequence");
}

TEST(OrtValues, AnOptionalInputMayComeAndGo) {
  const Model model = on_ort("optional_input");
  const Floats x = {1, 2}, offset = {10, 20};
  Floats y;
  for (int round = 0; round < 2; ++round) {
    model(std::tie(x, offset), std::tie(y));
    EXPECT_EQ(y, Floats({11, 22}));
    model(std::tuple(named("x", x)), std::tie(y));
    EXPECT_EQ(y, Floats({-1, -2}));
  }
  model(std::tuple(named("x", 3)), std::tie(y));
  EXPECT_EQ(y, Floats{-3});
  EXPECT_ERROR(model(std::tuple(3, offset), std::tie(y)), "n is 1");
}

TEST(OrtValues, ARefusedOptionalInputIsNotTakenAsAbsent) {
  Context context = on_ort("optional_input").context();
  context.set_input("x", 1);
  EXPECT_ERROR(context.set_input("offset", Strings{"1"}), "\"offset\"");
  EXPECT_ERROR(context.run(), "\"offset\"");
  context.clear_input("offset");
  context.run();
  EXPECT_EQ(context.output<float>(0)[0], -1);
}

TEST(OrtValues, AnOptionalOutputMayHaveNoValue) {
  Context context = on_ort("optional_output").context();
  for (const float x : counting(2)) {
    context.run();
    EXPECT_FALSE(context.has_output("y"));
    EXPECT_ERROR(context.output<float>("y"), "has no value");
    context.set_input("x", x);
    context.run();
    ASSERT_TRUE(context.has_output("y"));
    EXPECT_EQ(values(context.output<float>("y")), Floats{x});
    context.clear_input("x");
  }
}

TEST(OrtValues, ASequenceGoesIn) {
  Context context = on_ort("join").context();
  context.set_sequence("parts", std::vector<std::vector<double>>{{1, 2}, {}, {3}});
  context.run();
  EXPECT_EQ(values(context.output<float>("all")), counting(3));
  EXPECT_EQ(context.output<std::int64_t>("count")[0], 3);
  context.set_sequence("parts", std::vector<Floats>{counting(40)});
  context.run();
  EXPECT_EQ(values(context.output<float>("all")), counting(40));
  EXPECT_ERROR(context.set_sequence(0, std::vector{shaped(counting(4), {2, 2})}), "float32[2, 2] as element 0");
  EXPECT_ERROR(context.run(), "has not been set");
}

TEST(OrtValues, ASequenceComesOut) {
  Context context = on_ort("split").context();
  context.set_input("x", counting(4));
  for (const int first : {1, 3}) {
    context.set_input("lengths", std::vector{first, 4 - first});
    context.run();
    const auto pieces = context.sequence_output<float>("pieces");
    ASSERT_EQ(pieces.size(), 2);
    EXPECT_EQ(values(pieces[0]), counting(first));
    EXPECT_EQ(values(pieces[1]), counting(4 - first, 1.0F + first));
  }
  EXPECT_ERROR(context.output<float>("pieces"), "sequence_output");
  EXPECT_ERROR(context.sequence_output<int>("pieces"), "not int32");

  Context empty = on_ort("no_pieces").context();
  empty.set_input(0, 1);
  empty.run();
  EXPECT_TRUE(empty.sequence_output<float>(0).empty());
}

TEST(OrtValues, ASparseInputTakesPositionsOrCoordinates) {
  Context context = on_ort("sparse_input").context();
  context.set_input("v", Floats{1, 10, 100});
  const auto product = [&](const auto& indices, const Floats& entries) {
    context.set_sparse("m", {2, 3}, indices, entries);
    context.run();
    return values(context.output<float>(0));
  };
  EXPECT_EQ(product(Integers{1, 5}, {2, 3}), Floats({20, 300}));
  EXPECT_EQ(product(shaped(Integers{0, 0, 0, 2}, {2, 2}), {4, 5}), Floats({504, 0}));
  EXPECT_EQ(product(Integers{}, {}), Floats({0, 0}));
  EXPECT_ERROR(product(Integers{6}, {1}), "an index outside [2, 3]");
  EXPECT_ERROR(product(Integers{0, 3}, {1}), "an index outside [2, 3]");
  EXPECT_ERROR(product(Integers{2, 2}, Floats({1, 1})), "out of order");
  EXPECT_ERROR(product(Integers{1, 2, 3}, Floats({1, 1})), "2 values with the indices");
}

TEST(OrtValues, ASparseOutputComesDense) {
  const Model model = on_ort("sparse_output");
  for (const float x : counting(2)) {
    Floats y, w;
    model(std::tie(x), std::tie(y, w));
    EXPECT_EQ(w, Floats({2, 0, 0, 0, 0, 5}));
  }
}

TEST(OrtValues, AnyKindOfInputMayBeAnOutput) {
  const Model names = on_ort("pass_names");
  Context map = on_ort("pass_map").context();
  for (const int event : {1, 2}) {
    std::string name;
    names(std::tuple(std::to_string(event)), std::tie(name));
    EXPECT_EQ(name, std::to_string(event));
    map.set_map(0, event, 0.5);
    map.run();
    const std::vector<AnyTensor>& parts = map.any_sequence_output(0);
    ASSERT_EQ(parts.size(), 2);
    EXPECT_EQ(*static_cast<const std::int64_t*>(parts[0].data), event);
    EXPECT_EQ(*static_cast<const float*>(parts[1].data), 0.5);
  }
}

TEST(OrtValues, AnOutputMayBeListedTwice) {
  const Model model = on_ort("twice");
  for (const Floats& x : {Floats{1}, {2}, {3, 4}}) {
    Floats first, second;
    model(std::tie(x), std::tie(first, second));
    EXPECT_EQ(first[0], -x[0]);
    EXPECT_EQ(second, first);
  }
}

TEST(OrtValues, AMapGoesIn) {
  Context context = on_ort("vectorizer").context();
  context.set_map(0, Strings{"phi", "pt"}, std::vector{3.0, 25.0});
  context.run();
  EXPECT_EQ(values(context.output<float>(0)), Floats({25, 0, 3}));
  EXPECT_ERROR(context.set_map(0, Strings{"pt"}, Floats{}), "1 keys and 0 values");
}

}  // namespace
}  // namespace inloop::test
