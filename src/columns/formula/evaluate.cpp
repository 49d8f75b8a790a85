// Each kind of node has a function that is not inlined, so that a deep formula's stack holds only the blocks it uses.
#include "columns/formula/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "columns/formula/members.hpp"
#include "core/element.hpp"

namespace inloop::detail::columns {
namespace {

using Kind = Formula::Kind;

/// The length of a choice whose chosen value is no collection, and so suits any.
constexpr std::int64_t any_length = -1;

void check_present(const Formula& node, int levels, const Coordinate& coordinate) {
  const ColumnView& column = coordinate.columns[node.column];
  for (int level = 0; level < levels; ++level) {
    if (column.missing[level] && column.missing[level][position_in(column, level, coordinate)]) {
      fail("a value of ", quote(node.text), " that is needed is missing; fill it in first");
    }
  }
}

std::int64_t agreed_length(const Lengths& lengths, int level, const Coordinate& coordinate);

std::int64_t checked_index(const Formula& node, Integer position, std::int64_t length) {
  if (position < 0 || position >= length) {
    fail("the index ", to_text(position), " is out of range in ", quote(node.text), ", where ",
         quote(node.operands[0]->text), " has ", length, length == 1 ? " value" : " values");
  }
  return static_cast<std::int64_t>(position);
}

[[gnu::noinline]] std::int64_t computed_length(const Formula& source, int level, const Coordinate& coordinate) {
  const auto& [first, second, third] = source.operands;
  if (source.kind == Kind::points) return static_cast<std::int64_t>(source.integer);
  if (source.kind == Kind::combinations) {
    return coordinate.columns.scratch->combinations.count(*source.combinations, coordinate);
  }
  if (source.kind == Kind::choice) {
    return agreed_length((value_at<double>(*first, coordinate) != 0 ? second : third)->lengths[level - 1], level,
                         coordinate);
  }
  if (source.kind == Kind::index) {
    const std::int64_t object =
        checked_index(source, value_at<Integer>(*second, coordinate), length_at(first->lengths[0], 1, coordinate));
    return length_at(first->lengths[1], 2, {coordinate.columns, coordinate.event, object});
  }
  if (source.kind == Kind::selection) {
    const std::vector<std::int64_t>& positions = selected(source, coordinate);
    if (level == second->depth) return std::ssize(positions);
    return length_at(first->lengths[1], 2, {coordinate.columns, coordinate.event, positions[coordinate.object]});
  }
  // Far more than any event has, and few enough that a wrong column is an error before it fills the memory.
  constexpr double max_count = 1 << 24;
  const auto count = value_at<double>(*first, coordinate);
  if (!(count >= 0 && count <= max_count) || count != std::trunc(count)) {
    fail("the count ", quote(source.text), " must be a whole number from 0 to ", to_text(max_count), ", not ",
         to_text(count));
  }
  return static_cast<std::int64_t>(count);
}

std::int64_t own_length(const Formula& source, int level, const Coordinate& coordinate) {
  if (source.kind != Kind::column) return computed_length(source, level, coordinate);
  const ColumnView& column = coordinate.columns[source.column];
  if (column.missing[0] || column.missing[1]) check_present(source, level, coordinate);
  const std::int64_t* const start = column.offsets[level - 1] + position_in(column, level - 1, coordinate);
  return start[1] - start[0];
}

std::int64_t agreed_length(const Lengths& lengths, int level, const Coordinate& coordinate) {
  std::int64_t agreed = any_length;
  const Formula* first = nullptr;
  for (const Formula* source : lengths) {
    const std::int64_t length = own_length(*source, level, coordinate);
    if (length == agreed || length == any_length) continue;
    if (first) {
      fail("the collections ", quote(first->text), " and ", quote(source->text), " must have one length",
           level == 2 ? text(" for object ", coordinate.object) : "", ", but have ", agreed, " and ", length);
    }
    first = source;
    agreed = length;
  }
  return agreed;
}

template <class T, class Stored>
T load(const void* values, std::int64_t position) {
  // A caller's bool may be any byte.
  std::conditional_t<std::is_same_v<Stored, bool>, std::uint8_t, Stored> stored;
  std::memcpy(&stored, static_cast<const std::byte*>(values) + (position * sizeof stored), sizeof stored);
  if constexpr (std::is_class_v<Stored>) {
    return static_cast<T>(to_double(stored));
  } else {
    return static_cast<T>(static_cast<Stored>(stored));  // NOLINT(bugprone-signed-char-misuse): it is a number.
  }
}

template <class T>
[[gnu::noinline]] void read(const Formula& node, const Coordinates& coordinates, T* values) {
  const ColumnView& column = coordinates.columns[node.column];
  const std::size_t count = coordinates.count;
  for (std::size_t i = 0; has_missing(column) && i < count; ++i) check_present(node, node.depth + 1, coordinates[i]);
  const std::int64_t* const events = coordinates.at[0];
  const std::int64_t* const objects = coordinates.at[1];
  const std::int64_t* const starts = column.offsets[0];
  const void* const stored = column.values;
  with_numeric_type(node.element, [&]<class Stored>(Stored) {
    if (node.depth == 0) {
      for (std::size_t i = 0; i < count; ++i) values[i] = load<T, Stored>(stored, events[i]);
    } else if (node.depth == 1) {
      for (std::size_t i = 0; i < count; ++i) values[i] = load<T, Stored>(stored, starts[events[i]] + objects[i]);
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        const std::int64_t list = starts[events[i]] + objects[i];
        values[i] = column.lists ? load<T, Stored>(column.lists[list], coordinates.at[2][i])
                                 : load<T, Stored>(stored, column.offsets[1][list] + coordinates.at[2][i]);
      }
    }
  });
}

template <class T>
[[gnu::noinline]] void call(const Formula& node, const Coordinates& coordinates, T* values) {
  Block<T> second;
  evaluate(*node.operands[0], coordinates, values);
  if (node.operands[1]) evaluate(*node.operands[1], coordinates, second.data());
  if constexpr (std::is_same_v<T, double>) {
    node.function->reals(values, second.data(), coordinates.count);
  } else {
    try {
      node.function->integers(values, second.data(), coordinates.count);
    } catch (const Error& error) {
      fail(error.what(), node.text.empty() ? "" : " in " + quote(node.text));
    }
  }
}

/// A function that takes reals and gives integers.
[[gnu::noinline]] void call_on_reals(const Formula& node, const Coordinates& coordinates, Integer* values) {
  Block<double> reals;
  call(node, coordinates, reals.data());
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    if (!(reals[i] >= -0x1p63 && reals[i] < 0x1p63)) {
      fail(to_text(reals[i]), " cannot be an integer", node.text.empty() ? "" : " in " + quote(node.text));
    }
    values[i] = static_cast<std::int64_t>(reals[i]);
  }
}

/// Each branch is evaluated only where it is chosen.
template <class T>
[[gnu::noinline]] void choose(const Formula& node, const Coordinates& coordinates, T* values) {
  Block<double> conditions;
  evaluate(*node.operands[0], coordinates, conditions.data());
  for (const bool branch : {true, false}) {
    std::array<Block<std::int64_t>, max_depth + 1> at;
    Block<std::uint8_t> chosen;
    std::size_t count = 0;
    for (std::size_t i = 0; i < coordinates.count; ++i) {
      for (int level = 0; level <= max_depth; ++level) at[level][count] = coordinates.at[level][i];
      chosen[count] = static_cast<std::uint8_t>(i);
      count += (conditions[i] != 0) == branch ? 1 : 0;
    }
    if (count == 0) continue;
    Block<T> part;
    evaluate(*node.operands[branch ? 1 : 2], {coordinates.columns, {at[0].data(), at[1].data(), at[2].data()}, count},
             part.data());
    for (std::size_t i = 0; i < count; ++i) values[chosen[i]] = part[i];
  }
}

[[gnu::noinline]] void find_indices(const Formula& node, const Coordinates& coordinates, std::int64_t* objects) {
  const bool is_role = node.operands[1]->kind == Kind::role;
  Block<Integer> positions;
  if (is_role) {
    coordinates.columns.scratch->combinations.find_positions(*node.operands[1], coordinates, objects);
  } else {
    evaluate(*node.operands[1], coordinates, positions.data());
  }
  std::int64_t length = 0;
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    if (i == 0 || coordinates.at[0][i] != coordinates.at[0][i - 1]) {
      length = length_at(node.operands[0]->lengths[0], 1, coordinates[i]);
    }
    if (!is_role || objects[i] >= length) objects[i] = checked_index(node, is_role ? objects[i] : positions[i], length);
  }
}

template <class T>
[[gnu::noinline]] void take(const Formula& node, const Coordinates& coordinates, T* values) {
  Block<std::int64_t> objects;
  find_indices(node, coordinates, objects.data());
  evaluate(*node.operands[0],
           {coordinates.columns, {coordinates.at[0], objects.data(), coordinates.at[node.depth]}, coordinates.count},
           values);
}

template <class T>
[[gnu::noinline]] void select(const Formula& node, const Coordinates& coordinates, T* values) {
  const int level = node.operands[1]->depth;
  Block<std::int64_t> positions;
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    positions[i] = selected(node, coordinates[i])[coordinates.at[level][i]];
  }
  Coordinates chosen = coordinates;
  chosen.at[level] = positions.data();
  evaluate(*node.operands[0], chosen, values);
}

[[gnu::noinline]] void look_up(const Formula& node, const Coordinates& coordinates, double* values) {
  const Formula& column = *node.operands[0];
  const Lookup& lookup = *node.lookup;
  const auto unknown = [&](const std::string& category) {
    if (lookup.refuses_for.empty()) return std::numeric_limits<double>::quiet_NaN();
    fail("column ", quote(column.text), " has the category ", category, ", which variable ", quote(lookup.refuses_for),
         " did not have in training");
  };
  if (column.element == ElementType::string) {
    const ColumnView& view = coordinates.columns[column.column];
    for (std::size_t i = 0; i < coordinates.count; ++i) {
      const std::string& name =
          static_cast<const std::string*>(view.values)[position_in(view, column.depth, coordinates[i])];
      const auto found = lookup.strings.find(name);
      values[i] = found != lookup.strings.end() ? found->second : unknown(quote(name));
    }
    return;
  }
  read(column, coordinates, values);
  for (double& value : std::span(values, coordinates.count)) {
    if (std::isnan(value)) continue;
    const auto found = lookup.numbers.find(value);
    value = found != lookup.numbers.end()
                ? found->second
                : unknown(column.strings ? quote(column.strings->at(static_cast<std::size_t>(value))) : to_text(value));
  }
}

[[gnu::noinline]] void find_bins(const Formula& node, const Coordinates& coordinates, Integer* values) {
  Block<double> reals;
  evaluate(*node.operands[0], coordinates, reals.data());
  const std::vector<double>& edges = node.numbers;
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    values[i] = reals[i] < edges.back() ? std::ranges::upper_bound(edges, reals[i]) - edges.begin() - 1 : -1;
  }
}

[[gnu::noinline]] void find_roles(const Formula& node, const Coordinates& coordinates, Integer* values) {
  Block<std::int64_t> positions;
  coordinates.columns.scratch->combinations.find_positions(node, coordinates, positions.data());
  std::copy_n(positions.begin(), coordinates.count, values);
}

[[gnu::noinline]] void convert(const Formula& node, const Coordinates& coordinates, double* values) {
  Block<Integer> integers;
  evaluate(node, coordinates, integers.data());
  for (std::size_t i = 0; i < coordinates.count; ++i) {
    values[i] = integers[i] <= INT64_MAX ? static_cast<double>(static_cast<std::int64_t>(integers[i]))
                                         : static_cast<double>(static_cast<std::uint64_t>(integers[i]));
  }
}

}  // namespace

void evaluate(const Formula& node, const Coordinates& coordinates, double* values) {
  if (node.kind == Kind::column) return read(node, coordinates, values);
  if (node.kind == Kind::index) return take(node, coordinates, values);
  if (node.kind == Kind::choice) return choose(node, coordinates, values);
  if (node.kind == Kind::constant) {
    std::fill_n(values, coordinates.count, node.real);
  } else if (node.kind == Kind::function && (node.is_real || (node.is_truth && node.operands[0]->is_real))) {
    call(node, coordinates, values);
  } else if (node.kind == Kind::selection) {
    select(node, coordinates, values);
  } else if (node.kind == Kind::lookup) {
    look_up(node, coordinates, values);
  } else if (node.kind == Kind::reduction) {
    for (std::size_t i = 0; i < coordinates.count; ++i) values[i] = reduced(node, coordinates[i]);
  } else if (node.kind == Kind::aggregate && node.is_real) {
    for (std::size_t i = 0; i < coordinates.count; ++i) values[i] = aggregated(node, coordinates[i]).value;
  } else if (node.kind == Kind::kinematic) {
    coordinates.columns.scratch->combinations.evaluate_kinematic(node, coordinates, values);
  } else if (node.kind == Kind::parameter) {
    for (std::size_t i = 0; i < coordinates.count; ++i) values[i] = node.numbers[coordinates.at[node.depth][i]];
  } else {
    convert(node, coordinates, values);
  }
}

void evaluate(const Formula& node, const Coordinates& coordinates, Integer* values) {
  if (node.kind == Kind::column) return read(node, coordinates, values);
  if (node.kind == Kind::index) return take(node, coordinates, values);
  if (node.kind == Kind::choice) return choose(node, coordinates, values);
  const auto& [first, second, third] = node.operands;
  if (node.kind == Kind::constant) {
    std::fill_n(values, coordinates.count, node.integer);
  } else if (node.kind == Kind::size) {
    const auto level = static_cast<int>(node.integer);
    for (std::size_t i = 0; i < coordinates.count; ++i) {
      values[i] = length_at(first->lengths[level - 1], level, coordinates[i]);
    }
  } else if (node.kind == Kind::selection) {
    select(node, coordinates, values);
  } else if (node.kind == Kind::position) {
    std::copy_n(coordinates.at[1], coordinates.count, values);
  } else if (node.kind == Kind::aggregate) {
    for (std::size_t i = 0; i < coordinates.count; ++i) values[i] = aggregated(node, coordinates[i]).whole;
  } else if (node.kind == Kind::bin) {
    find_bins(node, coordinates, values);
  } else if (node.kind == Kind::role) {
    find_roles(node, coordinates, values);
  } else if (node.kind == Kind::parameter) {
    for (std::size_t i = 0; i < coordinates.count; ++i) {
      values[i] = static_cast<std::int64_t>(node.numbers[coordinates.at[node.depth][i]]);
    }
  } else if (node.kind == Kind::lacks) {
    for (std::size_t i = 0; i < coordinates.count; ++i) {
      values[i] = lacks_value(*first, node.depth, coordinates[i]) ? 1 : 0;
    }
  } else if (!node.function->integers || first->is_real || (second && second->is_real)) {
    call_on_reals(node, coordinates, values);
  } else {
    call(node, coordinates, values);
  }
}

std::int64_t length_at(const Lengths& lengths, int level, const Coordinate& coordinate) {
  return std::max<std::int64_t>(agreed_length(lengths, level, coordinate), 0);
}

std::int64_t lenient_length_at(const Lengths& lengths, int level, const Coordinate& coordinate) {
  try {
    const Formula& source = *lengths.front();
    if (level == 2 && coordinate.object >= length_at(source.lengths[0], 1, coordinate)) return 0;
    return std::max<std::int64_t>(own_length(source, level, coordinate), 0);
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace inloop::detail::columns
