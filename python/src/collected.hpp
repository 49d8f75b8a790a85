// The results of many batches, which become NumPy arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "arrays.hpp"
#include "columns/scorer.hpp"

namespace inloop::python {

/// Bytes that grow without being copied where the allocator can, and then become a NumPy array.
class Growing {
 public:
  std::byte* add(std::size_t bytes) {
    if (size_ + bytes > capacity_ || !data_) {
      capacity_ = std::max<std::size_t>(2 * (size_ + bytes), 1);
      void* const larger = std::realloc(data_.get(), capacity_);
      if (!larger) throw std::bad_alloc();
      std::ignore = data_.release();  // NOLINT(bugprone-unused-return-value): realloc has taken it over.
      data_.reset(larger);
    }
    size_ += bytes;
    return static_cast<std::byte*>(data_.get()) + (size_ - bytes);
  }
  /// Zeros if `from` is null.
  void append(const void* from, std::size_t bytes) {
    from ? std::memcpy(add(bytes), from, bytes) : std::memset(add(bytes), 0, bytes);
  }
  /// Continues a series of offsets with those of `count` more lists.
  void append_offsets(const std::int64_t* offsets, std::size_t count) {
    if (size_ == 0) append(nullptr, sizeof *offsets);
    auto* const to = reinterpret_cast<std::int64_t*>(add(count * sizeof *offsets));
    const std::int64_t base = to[-1];
    for (std::size_t i = 0; i < count; ++i) to[i] = base + offsets[i + 1];
  }

  template <class T>
  const T* data() const {
    return size_ == 0 ? nullptr : static_cast<const T*>(data_.get());
  }

  nb::object take(const std::string& type) {
    add(0);
    void* const data = data_.release();
    const nb::capsule owner(data, [](void* memory) noexcept { std::free(memory); });
    return nb::cast(nb::ndarray<nb::numpy, std::uint8_t>(data, {size_}, owner)).attr("view")(type.c_str());
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<void, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

class Collected {
 public:
  using ColumnView = detail::columns::ColumnView;

  explicit Collected(const detail::columns::Scorer& scorer) : scorer_(scorer), outputs_(scorer.new_columns().size()) {}

  /// The workspace's last batch, of `count` events.
  void add(const detail::columns::Workspace& workspace, const ColumnView* results, std::size_t count);
  /// The events that follow these.
  void add(Collected later);

  /// The rows' offsets by level, their missing flags by level, and for each new column its values and rows' starts.
  nb::tuple take();

 private:
  static constexpr int max_depth = detail::columns::max_depth;
  struct Output {
    Growing values;
    std::vector<std::string> strings;
    Growing starts;
  };

  /// By level.
  using Counts = std::array<std::size_t, max_depth + 1>;

  Counts add_rows(const ColumnView& rows, std::size_t events);
  void add_values(std::size_t output, const void* values, const std::int64_t* starts, const Counts& counts);
  /// Gives a flag to all, at the levels where any has one.
  void complete_flags();

  const detail::columns::Scorer& scorer_;
  Growing offsets_[max_depth];
  Growing missing_[max_depth + 1];
  std::size_t counts_[max_depth + 1] = {};
  std::size_t flagged_[max_depth + 1] = {};  ///< How many have a flag so far.
  std::vector<Output> outputs_;
};

}  // namespace inloop::python
