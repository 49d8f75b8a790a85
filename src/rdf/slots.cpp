// What runs for each event: it hands a frame's values to the scorer, as a batch of one.
#include "rdf/slots.hpp"

#include <stdexcept>
#include <utility>

namespace inloop::rdf {

Slots::Slots(columns::Scorer scorer, std::shared_ptr<const ChainCheck> files, unsigned count, bool is_varied,
             bool plain_errors)
    : scorer_(std::move(scorer)),
      files_(std::move(files)),
      slots_(count),
      is_varied_(is_varied),
      plain_errors_(plain_errors) {}

Slots::Slot::Slot(const columns::Scorer& scorer) : workspace(scorer), views(scorer.columns().size()) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    const int depth = scorer.columns()[i].type.depth;
    if (depth > 0) collections.push_back({i, depth == 2});
  }
  for (const Collection& collection : collections) views[collection.column].offsets[0] = collection.objects.data();
}

void Slots::Slot::point_at(const Values* values) {
  for (std::size_t i = 0; i < views.size(); ++i) views[i].values = values[i].data;
  for (Collection& collection : collections) {
    const auto [data, size] = values[collection.column];
    collection.objects[1] = static_cast<std::int64_t>(size);
    if (!collection.is_nested) continue;
    const Lists& lists = *static_cast<const Lists*>(data);
    collection.constituents.resize(size + 1);
    collection.lists.resize(size + 1);
    for (std::size_t i = 0; i < size; ++i) {
      const Values list = lists.list(lists.object, i);
      collection.lists[i] = list.data;
      collection.constituents[i + 1] = collection.constituents[i] + static_cast<std::int64_t>(list.size);
    }
    views[collection.column].offsets[1] = collection.constituents.data();
    views[collection.column].lists = collection.lists.data();
  }
}

const columns::ColumnView* Slots::score(void* state, unsigned slot, unsigned long long entry, const Values* values) {
  Slots& self = *static_cast<Slots*>(state);
  std::unique_ptr<Slot>& own = self.slots_[slot];
  if (!own) own = std::make_unique<Slot>(self.scorer_);
  if (self.is_varied_ && std::exchange(own->entry, entry) != entry) own->workspace.forget_scores();
  try {
    if (self.files_ && self.files_->fault()) throw Error(*self.files_->fault());
    own->point_at(values);
    return own->workspace.score(own->views.data(), 1);
  } catch (const Error& error) {
    if (self.plain_errors_) throw std::runtime_error(error.what());
    throw Error(error.what());
  }
}

}  // namespace inloop::rdf
