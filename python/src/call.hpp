// Calling a model with dictionaries of arrays.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <vector>

#include "arrays.hpp"
#include "inloop/model.hpp"

namespace inloop::python {

/// The class that Python calls Model.
class PyModel {
 public:
  explicit PyModel(const Model& model);

  const Model& model() const { return model_; }
  nb::dict run(nb::handle inputs, nb::handle outputs);
  nb::dict run_rows(nb::handle inputs, nb::handle outputs, unsigned threads) const;

 private:
  Model model_;
  bool all_dense_;
  std::vector<nb::str> output_names_;
  /// Calls with fewer input elements than this have been too quick to be worth releasing the GIL for.
  std::size_t quick_below_ = 0;
};

/// A list of tensors that allocates only if it is long.
template <class Tensor>
class TensorList {
 public:
  explicit TensorList(std::size_t size) : size_(size) {
    if (size > few) {
      many_ = std::vector<Tensor>(size);
      many_refs_.resize(size);
    }
    TensorRef** refs = size > few ? many_refs_.data() : few_refs_;
    for (std::size_t i = 0; i < size; ++i) refs[i] = &(*this)[i];
  }
  TensorList(const TensorList&) = delete;
  TensorList& operator=(const TensorList&) = delete;
  ~TensorList() = default;

  std::size_t size() const { return size_; }
  Tensor& operator[](std::size_t i) { return size_ > few ? many_[i] : few_[i]; }
  TensorRefs refs() const { return {size_ > few ? many_refs_.data() : few_refs_, size_}; }

 private:
  static constexpr std::size_t few = 2;

  std::size_t size_;
  Tensor few_[few];
  TensorRef* few_refs_[few] = {};
  std::vector<Tensor> many_;
  std::vector<TensorRef*> many_refs_;
};

/// Throws unless `name` is a string.
std::string name_of(const Model& model, nb::handle name);
/// An input, with or without a default.
const ValueInfo& input_named(const Model& model, nb::handle name);
/// A caller's name or names of outputs; none for None.
std::vector<nb::str> chosen_names(const Model& model, nb::handle names);

/// A caller's `{name: array}`, which may be given as just the array if the model has one input.
nb::dict by_name(const Model& model, nb::handle values);

class Inputs : public TensorList<InputArray> {
 public:
  Inputs(const Model& model, nb::handle values);

 private:
  Inputs(const Model& model, const nb::dict& values);
};

}  // namespace inloop::python
