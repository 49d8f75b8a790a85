// From a batch of events to its scores: the one layer under rdf::define, inloop.score and inloop apply.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "recipe/spec.hpp"

namespace inloop::detail::columns {

using recipe::Features;
using recipe::GroupSpec;
using recipe::InputSpec;
using recipe::OutputSpec;
using recipe::Per;
using recipe::Renames;
using recipe::Scaling;
using recipe::Spec;
using recipe::unset;

/// Events, their objects, and those objects' constituents are the levels 0, 1 and 2.
inline constexpr int max_depth = 2;

struct ColumnType {
  ElementType element =
      ElementType::undefined;  ///< Any number, or bool; or std::string, for a category or an input of strings.
  int depth = 0;               ///< 0 for a scalar, 1 for a collection, 2 for a collection of collections.
  /// It has missing values, and they are a table's nulls, for which XGBoost and LightGBM have a rule.
  bool has_nulls = false;
  /// Its type is a table's categorical one. Where the categories are numbers, the values are those numbers.
  bool is_category = false;
  bool has_own_codes = false;  ///< Those are 0, 1, 2, ... in this order.
  /// If not null, the column holds strings, and its values are positions among these.
  std::shared_ptr<const std::vector<std::string>> strings = {};
};

/// The columns that a front end has.
class INLOOP_API Schema {
 public:
  /// Nothing if no column has exactly this name: the text may be a formula. Throws an Error if the column is there but
  /// cannot be used. Is asked once for each text.
  virtual std::optional<ColumnType> find(const std::string& name) const = 0;
  /// Of all the columns, as far as they can be listed without reading them.
  virtual std::vector<std::string> names() const { return {}; }
  /// Whether the container computes this column from others, as coffea does a jet's px.
  virtual bool is_computed(const std::string& /*name*/) const { return false; }
  /// The message for a name that is needed and was not found.
  virtual std::string no_column(const std::string& name) const;

 protected:
  ~Schema() = default;
};

struct Column {
  std::string name;
  ColumnType type;
  bool is_in_fold = false;  ///< The choice among several models reads it.
  bool is_made = false;     ///< The plan fills it itself, so no front end sees it.
};

/// A column's values in a batch of events, in memory that someone else owns.
///
///   depth 0: event e has values[e]
///   depth 1: event e has values[k] for offsets[0][e] <= k < offsets[0][e + 1]
///   depth 2: event e has those lists k, and list k has values[m] for offsets[1][k] <= m < offsets[1][k + 1]
///
/// Offsets never fall, and need not start at 0. They are trusted.
struct ColumnView {
  const void* values = nullptr;
  const std::int64_t* offsets[max_depth] = {};
  /// At depth 2, may replace `values`: the address of each list's first value.
  const void* const* lists = nullptr;
  /// Null, or for each level a flag for each event e, object k or constituent m.
  const bool* missing[max_depth + 1] = {};
};

struct NewColumn {
  std::string name;
  /// The output's type, but float32 for half precision. Strings are std::string.
  ElementType element = ElementType::undefined;
  /// As a branch or a frame's column, in which the several values of an event or an object lie flat.
  int depth = 0;
  /// The level of its rows. That of the model's, unless it is the best of those, a reduction, or a scan's values.
  int row_depth = 0;
  /// A row's values have this shape. If `ragged`, they are [outer..., any length, shape...].
  bool ragged = false;
  Shape outer;
  Shape shape;
};

/// A fault in the values of one event: the first of its batch that has one.
class INLOOP_API EventError : public Error {
 public:
  EventError(const std::string& message, std::size_t position) : Error(message), event(position) {}
  std::size_t event;  ///< In the batch. The message does not give it.
};

/// How a front end will call.
enum class Calls : std::uint8_t {
  batches,
  single_events,   ///< One at a time, with offsets that start at 0 and nothing missing.
  varied_events,   ///< The same, but each several times, with values that are often the same.
  varied_batches,  ///< Many, with nothing missing, and with rows that are often the same.
};

/// For a table with these names that is given as an input: the place in it of each feature. One that has all the
/// input's variables is matched by name, and one that has none by position. Throws if one is in another's place.
INLOOP_API std::vector<std::size_t> places_of_variables(const Model& model, const ValueInfo& input,
                                                        const std::vector<std::string>& names);

struct Plan;

/// A plan. Immutable, cheap to copy, and shared by all threads.
class INLOOP_API Scorer {
 public:
  /// Throws an Error, which starts with the model's name, for every mistake that shows with columns, but no events.
  Scorer(const Spec& spec, const Schema& schema, Calls calls = Calls::batches);

  /// The columns to read, each once. There may be none.
  const std::vector<Column>& columns() const;
  /// One for each of Spec::outputs, or for each point of a scan.
  const std::vector<NewColumn>& new_columns() const;
  /// The deepest of their levels of rows.
  int row_depth() const;
  /// The plan in the user's words, as whole lines.
  std::string describe() const;

  /// Whether events could wait to be scored together: that is quicker, and Workspace::check() finds all their faults.
  /// Each row of a new column then has a fixed number of values.
  bool can_wait() const;
  /// The same plan for batches, unless it turns out that events cannot wait after all.
  std::optional<Scorer> for_waiting_events() const;

 private:
  friend class Workspace;
  std::shared_ptr<const Plan> plan_;
};

/// One thread's memory for a Scorer, which it keeps alive. It grows with the largest batch.
class INLOOP_API Workspace {
 public:
  explicit Workspace(const Scorer& scorer);
  Workspace(Workspace&&) noexcept;
  Workspace& operator=(Workspace&&) noexcept;
  ~Workspace();

  /// Takes a view for each of Scorer::columns(). Returns one for each of new_columns(), of its `element` and `depth`,
  /// with offsets that start at 0. They last until the next call. Throws an EventError, and stays usable.
  const ColumnView* score(const ColumnView* columns, std::size_t events);

  /// Scores the events from `first` up to `end`, in batches that stay in the cache, and calls `use(results, events)`
  /// after each; once for no events. An EventError counts from the start of the views.
  void score_range(const ColumnView* columns, std::size_t first, std::size_t end,
                   const std::function<void(const ColumnView*, std::size_t)>& use);

  /// Of a plan for waiting events: the number of one event's rows, or nothing if scoring it may fail.
  std::optional<std::int64_t> check(const ColumnView* columns);

  /// With Calls::varied_events: another event begins, so the scores that were kept for reuse can go.
  void forget_scores();

  /// With Calls::batches: the last batch's rows, as a column of row_depth() with no values. A row that lacks a value is
  /// missing.
  ColumnView rows() const;
  /// Where each row's values start in a new column, and then their number. Null if every row has one value.
  const std::int64_t* row_starts(std::size_t new_column) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace inloop::detail::columns
