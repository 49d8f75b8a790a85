// The results of many batches, which become NumPy arrays.
#include "collected.hpp"

namespace inloop::python {

Collected::Counts Collected::add_rows(const ColumnView& rows, std::size_t events) {
  Counts added = {};
  std::size_t count = events;
  for (int level = 0;; ++level) {
    if (rows.missing[level]) {
      missing_[level].append(nullptr, counts_[level] - flagged_[level]);
      missing_[level].append(rows.missing[level], count);
      flagged_[level] = counts_[level] + count;
    }
    counts_[level] += count;
    added[level] = count;
    if (level == scorer_.row_depth()) return added;
    offsets_[level].append_offsets(rows.offsets[level], count);
    count = rows.offsets[level][count];
  }
}

void Collected::add_values(std::size_t output, const void* values, const std::int64_t* starts, const Counts& counts) {
  const std::size_t rows = counts[scorer_.new_columns()[output].row_depth];
  Output& own = outputs_[output];
  if (starts) own.starts.append_offsets(starts, rows);
  const std::size_t count = starts ? starts[rows] : rows;
  const ElementType element = scorer_.new_columns()[output].element;
  if (element != ElementType::string) return own.values.append(values, count * element_size(element));
  const auto* const strings = static_cast<const std::string*>(values);
  own.strings.insert(own.strings.end(), strings, strings + count);
}

void Collected::add(const detail::columns::Workspace& workspace, const ColumnView* results, std::size_t count) {
  const Counts counts = add_rows(workspace.rows(), count);
  for (std::size_t i = 0; i < outputs_.size(); ++i) add_values(i, results[i].values, workspace.row_starts(i), counts);
}

void Collected::add(Collected later) {
  later.complete_flags();
  ColumnView view;
  for (int level = 0; level <= max_depth; ++level) {
    if (level < max_depth) view.offsets[level] = later.offsets_[level].data<std::int64_t>();
    view.missing[level] = later.missing_[level].data<bool>();
  }
  const Counts counts = add_rows(view, later.counts_[0]);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Output& own = later.outputs_[i];
    add_values(i, own.strings.empty() ? own.values.data<void>() : own.strings.data(), own.starts.data<std::int64_t>(),
               counts);
  }
}

void Collected::complete_flags() {
  for (int level = 0; level <= max_depth; ++level) {
    if (flagged_[level] != 0) missing_[level].append(nullptr, counts_[level] - flagged_[level]);
  }
}

nb::tuple Collected::take() {
  complete_flags();
  nb::list offsets;
  nb::list missing;
  for (int level = 0; level <= scorer_.row_depth(); ++level) {
    if (level < scorer_.row_depth()) offsets.append(offsets_[level].take("int64"));
    missing.append(flagged_[level] != 0 ? missing_[level].take("bool") : nb::none());
  }
  nb::list outputs;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const ElementType element = scorer_.new_columns()[i].element;
    nb::list strings;
    for (const std::string& value : outputs_[i].strings) strings.append(to_str(value));
    outputs.append(nb::make_tuple(
        element == ElementType::string ? nb::object(strings) : outputs_[i].values.take(to_string(element)),
        outputs_[i].starts.take("int64")));
  }
  return nb::make_tuple(offsets, missing, outputs);
}

}  // namespace inloop::python
