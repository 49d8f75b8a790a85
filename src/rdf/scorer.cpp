#include "rdf/scorer.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/storage.hpp"
#include "core/text.hpp"

namespace inloop::rdf {
namespace {

/// A table of run_rows, with memory of its own that only grows.
struct Table : TensorRef {
  void describe(const ValueInfo& info, bool by_name, std::int64_t rows) {
    name = by_name ? std::string_view(info.name) : std::string_view();
    type = info.type;
    data = nullptr;
    shape.clear();
    shape.push_back(rows);
    resize = [](TensorRef& self, const Shape& result) {
      self.shape = result;
      static_cast<Table&>(self).allocate();
    };
  }
  std::byte* allocate() {
    if (type == ElementType::string) {
      strings.resize(shape.count());
      data = strings.data();
    } else {
      storage.reserve(shape.count() * element_size(type));
      data = storage.data();
    }
    return static_cast<std::byte*>(data);
  }

  Storage storage;
  std::vector<std::string> strings;
};

struct Tables {
  void reserve(std::size_t count) {
    while (refs.size() < count) refs.push_back(owned.emplace_back(std::make_unique<Table>()).get());
  }

  std::vector<std::unique_ptr<Table>> owned;
  std::vector<TensorRef*> refs;
};

/// Taken out while in use: a provider that waits on TBB can run another event on this thread, inside this one.
thread_local std::unique_ptr<Tables> idle_tables;

std::byte* allocate_rows(const Feed& feed, const Shape& row, Table& table) {
  for (std::size_t axis = feed.has_batch_axis ? 1 : 0; axis < row.size(); ++axis) table.shape.push_back(row[axis]);
  return table.allocate();
}

/// Every object gets a copy of the event's set.
void fill_table(const Feed& feed, const Values* columns, std::int64_t rows, std::size_t limit, Table& table) {
  if (!feed.is_set) return feed.fill_rows(columns, rows, allocate_rows(feed, feed.shape, table));
  const Feed::Extent extent = feed.extent(columns);
  const Shape row = feed.shape_for(extent.length);
  const std::size_t row_bytes = row.count() * feed.element_bytes;
  if (row_bytes > limit / rows) fail("input ", quote(feed.info->name), " is past the limit of max_workspace_bytes");
  std::byte* const data = allocate_rows(feed, row, table);
  feed.fill_set(columns, extent, data);
  for (std::int64_t copy = 1; copy < rows; ++copy) std::memcpy(data + (copy * row_bytes), data, row_bytes);
}

}  // namespace

Scorer::Scorer(const Model& model, Feeds feeds, std::vector<Pick> picks)
    : model_(model), feeds_(std::move(feeds)), picks_(std::move(picks)) {
  for (std::size_t output = 0; output < model.outputs().size(); ++output) {
    if (std::ranges::count(picks_, output, &Pick::output) != 0) outputs_.push_back(output);
  }
}

void Scorer::score(const Values* columns, const Sink* sinks) const {
  try {
    if (feeds_.per_object) return score_objects(columns, sinks);
    score_event(columns, sinks);
  } catch (const Error& error) {
    rethrow(error, columns);
  }
}

void Scorer::score_event(const Values* columns, const Sink* sinks) const {
  const Lease context = model_.lease();
  for (const Feed& feed : feeds_.feeds) {
    const auto input = [&](const Shape& shape) {
      return static_cast<std::byte*>(context->input(feed.input, feed.info->type, shape));
    };
    if (feed.is_set) {
      const Feed::Extent extent = feed.extent(columns);
      feed.fill_set(columns, extent, input(feed.shape_for(extent.length)));
    } else {
      feed.fill_rows(columns, 1, input(feed.shape));
    }
  }
  context->run();
  for (const Pick& pick : picks_) {
    const AnyTensor& result = context->any_output(pick.output);
    pick.store(result.data, result.type, result.shape, 0, *sinks++);
  }
}

void Scorer::score_objects(const Values* columns, const Sink* sinks) const {
  const Source* first = nullptr;
  for (const Feed& feed : feeds_.feeds) {
    if (!feed.is_set) feed.match_lengths(columns, first);
  }
  // The sinks start empty.
  if (!first || columns[first->position].size == 0) return;
  const auto rows = static_cast<std::int64_t>(columns[first->position].size);

  std::unique_ptr<Tables>& idle = idle_tables;
  std::unique_ptr<Tables> tables = idle ? std::move(idle) : std::make_unique<Tables>();
  const std::size_t inputs = feeds_.feeds.size();
  tables->reserve(inputs + outputs_.size());
  for (std::size_t i = 0; i < inputs; ++i) {
    tables->owned[i]->describe(*feeds_.feeds[i].info, inputs != model_.inputs().size(), rows);
    fill_table(feeds_.feeds[i], columns, rows, model_.options().max_workspace_bytes, *tables->owned[i]);
  }
  const std::vector<ValueInfo>& outputs = model_.outputs();
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    tables->owned[inputs + i]->describe(outputs[outputs_[i]], outputs_.size() != outputs.size(), 0);
  }
  model_.run_rows(TensorRefs(tables->refs.data(), inputs), TensorRefs(&tables->refs[inputs], outputs_.size()));
  for (const Pick& pick : picks_) {
    const Table& result = *tables->owned[inputs + (std::ranges::find(outputs_, pick.output) - outputs_.begin())];
    pick.store(result.data, result.type, result.shape, 1, *sinks++);
  }
  idle = std::move(tables);
}

void Scorer::rethrow(const Error& error, const Values* columns) const {
  std::string message = error.what();
  if (const std::string prefix = text(printable(model_.name()), ": "); !message.starts_with(prefix)) {
    message.insert(0, prefix);
  }
  message += text("; while defining ", join(picks_, [](const Pick& pick) { return quote(pick.column.name); }));
  const char* separator = " from an event with the lengths ";
  for (const Column& column : feeds_.columns) {
    if (column.type.is_collection) {
      message += text(std::exchange(separator, ", "), quote(column.name), " ", columns->size);
    }
    ++columns;
  }
  throw Error(message);
}

}  // namespace inloop::rdf
