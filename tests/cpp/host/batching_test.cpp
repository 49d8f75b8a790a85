// That run_rows batches, as the model's own contexts show it afterwards. The results are the same either way.
#include <algorithm>

#include "inloop/interrupt.hpp"
#include "model/call.hpp"
#include "support/support.hpp"

namespace inloop::test {
namespace {

constexpr std::int64_t rows = 2;

/// Whether a table of `count` copies of one generated row is run as a batch.
bool batches(const Model& model, std::int64_t count = rows) {
  const auto has_row_axis = [](const ValueInfo& input) { return input.shape.size() > 1 && input.shape[0].length <= 1; };
  const bool added = !std::ranges::all_of(model.inputs(), has_row_axis);
  Sampling sampling = {.events = 1};
  for (const ValueInfo& input : model.inputs()) {
    // A few objects, since rows that fill a chunk by themselves are not batched.
    for (std::size_t axis = 1; axis < input.shape.size(); ++axis) {
      const Dimension& length = input.shape[axis];
      if (!length.is_fixed() && !length.name.empty()) sampling.dimensions[length.name] = 17;
    }
  }
  Event event = model.generate(sampling)[0];
  for (AnyTensor& input : event.inputs) {
    if (!added) input.shape[0] = 1;
  }
  std::vector<std::string> memory;
  std::vector<TensorRef> tables;
  std::vector<TensorRef*> inputs;
  for (const AnyTensor& input : event.inputs) {
    std::string& bytes = memory.emplace_back();
    bytes.reserve(64);  // On the heap, where it stays when the list grows.
    for (std::int64_t row = 0; row < count; ++row) {
      bytes.append(static_cast<const char*>(input.data), input.shape.count() * element_size(input.type));
    }
    Shape shape = {count};
    for (std::size_t axis = added ? 0 : 1; axis < input.shape.size(); ++axis) shape.push_back(input.shape[axis]);
    tables.push_back({.data = bytes.data(), .type = input.type, .shape = shape});
  }
  for (TensorRef& table : tables) inputs.push_back(&table);
  std::vector<double> scores;
  auto output = named(model.outputs().back().name, scores);
  detail::Output<decltype(output)> adapter(output);
  TensorRef* const outputs = adapter.ref();
  model.run_rows({inputs.data(), inputs.size()}, {&outputs, 1});

  const detail::ModelState& single = detail::ModelState::of(model);
  const auto* const batched = single.row_models.find(single, added ? native::RowAxis::added : native::RowAxis::first);
  if (!batched) return false;
  const detail::Claim slot(&batched->pool.claim(*batched));
  const std::size_t last = model.outputs().size() - 1;
  return !fails_with([&] { slot->state.output(last); }, {}) && slot->state.output(last).shape[0] == count;
}

TEST(Batching, GeneratedModels) {
  for (const char* name : {"dense", "sets", "neg_row", "neg_scalar", "stumps", "zip_map_integers"}) {
    EXPECT_TRUE(batches(load(name, Engine::native), 50)) << name;
  }
}

TEST(Batching, NotWhereRowsWouldMeetOrOnOrt) {
  EXPECT_FALSE(batches(load("across_rows", Engine::native)));
  EXPECT_FALSE(batches(load("matvec", Engine::native)));
  EXPECT_FALSE(batches(load("dense", Engine::ort)));
}

TEST(Batching, ACallThatCanBeInterruptedSoonTakesWholeChunks) {
  const detail::InterruptCheck check([] {});
  const Model model = load("dense", Engine::native);
  batches(model, 10'000);
  EXPECT_TRUE(batches(model, 100));
}

class SharedModel : public ::testing::TestWithParam<const char*> {};

TEST_P(SharedModel, IsBatched) {
  const std::string path = shared_model(GetParam());
  if (path.empty()) GTEST_SKIP() << "../shared is absent";
  EXPECT_TRUE(batches(Model(path)));
}

// The others run row by row. The graph network and the two streaming models have no axis for rows, and the engine
// cannot prove that those of DeepAK8, ParticleNet and the particle transformer stay apart.
INSTANTIATE_TEST_SUITE_P(Batching, SharedModel,
                         ::testing::Values("acts_duplicate_classifier", "addmo_skl_mlp_f64", "alice_ds_bdt",
                                           "cms_deepjet", "cms_muon_mva_id", "cms_ticl_supercluster",
                                           "comma_tinyphysics", "crown_nmssm_pnn", "deepsets", "eic_tagger_transport",
                                           "hls4ml_conv1d_keras", "hls4ml_jet_mlp_keras", "mnist_cnn", "mu2e_trkqual",
                                           "mujoco_go1_policy", "omlt_lightgbm_regressor", "reweight", "skl_mlp_zipmap",
                                           "sofie_alice", "sofie_higgs"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace inloop::test
