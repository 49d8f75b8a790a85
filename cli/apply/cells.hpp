// Columns and scores as the planner takes them: reals and integers, in at most one level of collections.
#pragma once

#include <list>
#include <span>

#include "apply/files.hpp"
#include "text.hpp"

namespace inloop::cli {

union Cell {
  double real;
  std::int64_t integer;
};

struct Cells {
  std::span<const Cell> of(std::size_t entry) const {
    return {cells.data() + starts[entry], cells.data() + starts[entry + 1]};
  }

  std::vector<Cell> cells;
  std::vector<std::size_t> starts{0};
};

struct CellColumn {
  std::string name;
  bool is_collection = false;
  bool is_floating = false;
  bool as_integers = false;
  Cells values;
  std::unique_ptr<Column> reader;
};

struct CellBranch {
  std::string name;
  ElementType type;
  bool is_collection;
};

inline Values to_values(const CellBranch& branch, const Cells& from) {
  Values values({branch.type, branch.is_collection ? 1U : 0U});
  if (branch.is_collection) values.offsets[0].assign(from.starts.begin(), from.starts.end());
  with_type(branch.type, [&]<class T>(T) {
    auto* to = reinterpret_cast<T*>(values.grow(from.cells.size()));
    for (const Cell cell : from.cells)
      *to++ = std::is_integral_v<T> ? static_cast<T>(cell.integer) : static_cast<T>(cell.real);
  });
  return values;
}

class CellSource {
 public:
  explicit CellSource(std::unique_ptr<Dataset> dataset) : dataset_(std::move(dataset)) {}

  std::string name() const { return dataset_->name(); }
  std::vector<std::string> column_names() { return dataset_->column_names(); }
  void begin_range(std::int64_t first, std::int64_t end) { dataset_->begin_range(first, end); }

  CellColumn* column(const std::string& name) {
    std::unique_ptr<Column> reader = dataset_->column(name);
    if (!reader && !dataset_->blind_spot().empty())
      fail(in_quotes(name), " is not in the tree, and ", dataset_->blind_spot());
    if (!reader) return nullptr;
    const ColumnType type = reader->type;
    if (type.depth > 1) fail("column ", in_quotes(name), " is a collection of collections");
    const bool is_real = type.element == ElementType::float32 || type.element == ElementType::float64;
    return &columns_.emplace_back(CellColumn{name, type.depth == 1, is_real, false, {}, std::move(reader)});
  }

  void read(std::int64_t first, std::int64_t end) {
    for (CellColumn& column : columns_) {
      Values values(column.reader->type);
      column.reader->read(first, end, values);
      column.values = {};
      for (std::int64_t i = 1; i <= end - first; ++i)
        column.values.starts.push_back(column.is_collection ? values.offsets[0][i] : i);
      with_type(values.element, [&]<class T>(T) {
        for (const T value : std::span(reinterpret_cast<const T*>(values.bytes.data()), values.count())) {
          const Cell cell = column.as_integers ? Cell{.integer = static_cast<std::int64_t>(value)}
                                               : Cell{.real = static_cast<double>(value)};
          if (column.as_integers && value > 0 && cell.integer < 0) {
            fail("column ", in_quotes(column.name), " has the value ", +value, ", which is too large");
          }
          column.values.cells.push_back(cell);
        }
      });
    }
  }

 private:
  std::unique_ptr<Dataset> dataset_;
  std::list<CellColumn> columns_;
};

}  // namespace inloop::cli
