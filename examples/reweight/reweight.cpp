// Per-muon reweighting through the drop-in for narf's onnx_helper: one call gives a muon's weight in every variation of
// the momentum calibration.
//
// usage: python make_model.py reweight.onnx && reweight reweight.onnx
#include <cmath>
#include <cstdio>
#include <exception>
#include <functional>
#include <future>
#include <string>

#include "onnxutils.hpp"

namespace {

constexpr int variations = 74;

template <std::ptrdiff_t... Lengths>
using Tensor = Eigen::TensorFixedSize<double, Eigen::Sizes<Lengths...>>;
using Weights = Tensor<1, variations>;

struct Muon {
  double pt, eta, phi, charge;
  double pt_residual, eta_residual, phi_residual;  ///< Reconstructed minus generated.
};

/// Safe to call from any thread, so it can be an RDataFrame's Define as it is.
class MuonWeights {
 public:
  explicit MuonWeights(const std::string& path)
      : helper_(path, {{1, 3}, {1, 6}, {1, variations, 3}, {1, variations, 3}}, {{1, variations}}) {
    // Each variation shifts one of the three residuals, or smears it.
    shifts_.setZero();
    smearings_.setZero();
    for (int i = 0; i < variations; ++i) (i % 2 == 0 ? shifts_ : smearings_)(0, i, i % 3) = 0.01 * i;
  }

  Weights operator()(const Muon& muon) const {
    // These are column-major doubles, and the model takes row-major floats: the helper converts.
    Tensor<1, 3> residuals;
    Tensor<1, 6> conditions;
    Weights log_weights;
    residuals.setValues({{muon.pt_residual, muon.eta_residual, muon.phi_residual}});
    conditions.setValues({{std::log(muon.pt), muon.charge, muon.eta, std::sin(muon.phi), std::cos(muon.phi), 0}});
    helper_(std::tie(residuals, conditions, shifts_, smearings_), std::tie(log_weights));
    return log_weights.exp();
  }

 private:
  narf::onnx_helper helper_;
  Tensor<1, variations, 3> shifts_, smearings_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fprintf(stderr, "usage: reweight MODEL\n");
    return 2;
  }
  const MuonWeights weights_of(argv[1]);
  const Muon plus = {41, 0.3, 1.2, 1, 0.4, -0.1, 0.2};
  const Muon minus = {37, -1.9, -2.0, -1, -0.7, 0.3, 0.1};
  // Two threads call at once, and neither passes a slot number.
  std::future<Weights> of_plus = std::async(std::launch::async, std::cref(weights_of), plus);
  const Weights of_minus = weights_of(minus);
  const Weights event = of_minus * of_plus.get();
  for (int i = 0; i < variations; ++i) std::printf("variation %d: event weight %.6f\n", i, event(0, i));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
