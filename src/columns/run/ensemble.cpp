// The mean or the median of several models' outputs.
#include "columns/run/ensemble.hpp"

#include <cmath>
#include <numeric>

namespace inloop::detail::columns {
namespace {

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_of(std::vector<double>& values) {
  const auto nan = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (nan != values.end()) return *nan;
  std::ranges::sort(values);
  const std::size_t middle = values.size() / 2;
  return values.size() % 2 == 1 ? values[middle] : (values[middle - 1] + values[middle]) / 2;
}

}  // namespace

void combine(const Plan& plan, std::span<const std::vector<Scores>> members, std::size_t pick,
             std::span<const std::int64_t> rows, std::vector<double>& scratch) {
  scratch.resize(members.size());
  const auto combine_as = [&]<class T>(T) {
    for (const std::int64_t row : rows) {
      const std::span<std::byte> result = members[0][pick].values_of(row);
      for (const std::vector<Scores>& member : members) {
        if (member[pick].values_of(row).size() == result.size()) continue;
        fail("the models of the ensemble give output ", quote(plan.picks[pick].info->name), " different lengths");
      }
      for (std::size_t k = 0; k < result.size() / sizeof(T); ++k) {
        for (std::size_t m = 0; m < members.size(); ++m) {
          scratch[m] = reinterpret_cast<const T*>(members[m][pick].values_of(row).data())[k];
        }
        reinterpret_cast<T*>(result.data())[k] =
            static_cast<T>(plan.spec.combine == recipe::Combine::mean ? mean_of(scratch) : median_of(scratch));
      }
    }
  };
  plan.picks[pick].column.element == ElementType::float32 ? combine_as(float{}) : combine_as(double{});
}

}  // namespace inloop::detail::columns
