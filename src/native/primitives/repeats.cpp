// Finding the runs of equal rows in a product.
#include "native/primitives/repeats.hpp"

#include <algorithm>
#include <cstring>

namespace inloop::native {
namespace {

/// A shorter run of repeats saves less than the two tiles that it cuts short cost.
constexpr std::int64_t fewest_repeated_rows = 4;

class Distinct {
 public:
  Distinct(const Product& product, const Units& units)
      : p_(product),
        rows_(units.rows),
        bytes_(units.element_bytes),
        by_group_(product.more_groups != 0),
        a_step_(by_group_ ? product.a_group_step : rows_ * product.a_step),
        addend_step_(by_group_ ? product.addend_group_step : rows_ * product.addend_step) {}

  std::int64_t count() const { return by_group_ ? p_.more_groups + 1 : p_.rows / rows_; }

  bool repeats(std::int64_t unit) const {
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t tap = 0; tap < p_.tap_count; ++tap) {
        if (!is_as_before(p_.a, unit * a_step_ + row * p_.a_step + p_.taps[tap], a_step_, p_.depth)) return false;
      }
      if (p_.addend && !is_as_before(p_.addend, unit * addend_step_ + row * p_.addend_step, addend_step_, p_.columns)) {
        return false;
      }
    }
    return true;
  }

  void multiply(ProductKernel kernel, std::int64_t first, std::int64_t end) const {
    if (first == end) return;
    Product part = p_;
    part.a = at(p_.a, first * a_step_);
    part.out = results(first);
    if (p_.addend) part.addend = at(p_.addend, first * addend_step_);
    if (by_group_) {
      part.more_groups = end - first - 1;
    } else {
      part.rows = (end - first) * rows_;
    }
    kernel(&part);
  }

  void copy_results(std::int64_t from, std::int64_t to) const {
    std::memcpy(results(to), results(from), rows_ * p_.out_step * bytes_);
  }

 private:
  const std::byte* at(const void* data, std::int64_t offset) const {
    return static_cast<const std::byte*>(data) + offset * bytes_;
  }
  std::byte* results(std::int64_t unit) const {
    return static_cast<std::byte*>(p_.out) + unit * rows_ * p_.out_step * bytes_;
  }
  bool is_as_before(const void* data, std::int64_t offset, std::int64_t step, std::int64_t count) const {
    return std::memcmp(at(data, offset), at(data, offset - step), count * bytes_) == 0;
  }

  const Product& p_;
  std::int64_t rows_;
  std::int64_t bytes_;
  bool by_group_;
  std::int64_t a_step_;
  std::int64_t addend_step_;
};

}  // namespace

void multiply_distinct(ProductKernel kernel, const Product& product, const Units& units) {
  const Distinct all(product, units);
  const std::int64_t count = all.count();
  const std::int64_t fewest = (fewest_repeated_rows + units.rows - 1) / units.rows;
  std::int64_t done = 0;
  // Trying every few units still finds each run that is worth it.
  for (std::int64_t unit = 1; unit < count; unit += fewest) {
    std::int64_t end = unit;
    while (end < count && all.repeats(end)) ++end;
    if (end - unit < fewest) continue;
    all.multiply(kernel, done, unit);
    for (std::int64_t each = unit; each < end; ++each) all.copy_results(unit - 1, each);
    unit = done = end;
  }
  all.multiply(kernel, done, count);
}

}  // namespace inloop::native
