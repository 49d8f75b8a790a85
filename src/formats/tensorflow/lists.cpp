// TensorFlow's lists, which exist only while a graph is read.
#include "formats/limits.hpp"
#include "formats/tensorflow/items.hpp"

namespace inloop::formats::tensorflow {
namespace {

using namespace graph;

Item of(List list) { return {.list = std::make_shared<const List>(std::move(list))}; }
Item of_whole(const Tensor& whole) {
  return of({.size = cast(at(shape_of(whole), 0, 0), ElementType::int32), .whole = whole});
}

/// What was never written is zeros.
Tensor stacked(const List& list) {
  if (list.is_in_loop) fail("a list cannot be both written and read in a loop whose length is not fixed");
  if (list.elements.empty() && !list.whole) fail("a list is read before it is written");
  if (list.elements.empty()) return list.whole;
  Tensors parts;
  const std::int64_t size = list.size.integer("the size of a list");
  for (std::int64_t i = 0; i < size; ++i) {
    const auto found = list.elements.find(i);
    parts.push_back(found != list.elements.end() ? found->second
                    : list.whole                 ? at(list.whole, 0, i)
                                                 : zeros_like(list.elements.begin()->second));
  }
  return stack(parts, 0);
}

Item read(const List& list, const Tensor& index) {
  const auto found =
      index.is_known() && !list.is_in_loop ? list.elements.find(index.integer("an index")) : list.elements.end();
  return {found != list.elements.end() ? found->second : gather(stacked(list), index, 0)};
}

Item write(List list, const Tensor& index, const Tensor& value) {
  value.graph->spend(list.elements.size() / 64);
  if (list.is_in_loop) {
    if (list.written) fail("a list can be written only once in each iteration of a loop whose length is not fixed");
    list.written_at = cast(index, ElementType::int64);
    list.written = value;
    return of(list);
  }
  const std::int64_t place = index.integer("the place that a list is written at");
  if (place < 0 || (list.size.is_known() && place >= list.size.integer({}))) fail("a list has no place ", place);
  list.elements[place] = value;
  return of(list);
}

Tensor picked(const Tensor& all, const Tensor& places) {
  const bool is_all = places.counts_up && places.shape[0] == all.shape[0] && all.shape[0] != unknown;
  return is_all ? all : gather(all, places, 0);
}

/// Only as TensorArray.unstack does it: each element in its own place, in a new list.
Item scatter(const List& list, const Tensor& places, const Tensor& whole) {
  const bool is_in_order =
      places.counts_up || places.integers("the places") == positions(at(shape_of(places), 0, 0)).integers({});
  if (!is_in_order || list.whole || !list.elements.empty() || list.is_in_loop) {
    fail("only a whole tensor can be put into a new TensorArray, in its own order");
  }
  return of_whole(whole);
}

}  // namespace

const Tensor& Item::as_tensor() const {
  if (!failure.empty()) throw Failed(failure);
  if (!tensor) {
    fail(list               ? "a list"
         : variable.empty() ? "what is no tensor of numbers"
                            : "a variable's handle",
         " is not supported here");
  }
  return tensor;
}

const List& Item::as_list() const {
  if (!failure.empty()) throw Failed(failure);
  if (!list) fail("a list is needed here");
  return *list;
}

bool Item::is_same(const Item& other) const {
  return tensor.name == other.tensor.name && list == other.list && variable == other.variable &&
         failure.empty() == other.failure.empty();
}

std::optional<Items> list_operation(std::string_view op, const Items& inputs) {
  const auto item = [&](std::size_t i) -> const Item& {
    if (i >= inputs.size()) fail("its input ", i, " is missing");
    return inputs[i];
  };
  const auto tensor = [&](std::size_t i) { return item(i).as_tensor(); };
  const auto list = [&](std::size_t i) { return item(i).as_list(); };
  if (op == "TensorListReserve") return Items{of({tensor(1)})};
  if (op == "TensorListFromTensor") return Items{of_whole(tensor(0))};
  if (op == "TensorListGetItem") return Items{read(list(0), tensor(1))};
  if (op == "TensorListSetItem") return Items{write(list(0), tensor(1), tensor(2))};
  if (op == "TensorListStack") return Items{{stacked(list(0))}};
  if (op == "TensorListLength") return Items{{list(0).size}};
  // A TensorArray's contents travel in its second output, the "flow".
  if (op == "TensorArrayV3") return Items{{}, of({tensor(0)})};
  if (op == "TensorArrayScatterV3") return Items{scatter(list(3), tensor(1), tensor(2))};
  if (op == "TensorArrayReadV3") return Items{read(list(2), tensor(1))};
  if (op == "TensorArrayWriteV3") return Items{write(list(3), tensor(1), tensor(2))};
  if (op == "TensorArrayGatherV3") return Items{{picked(stacked(list(2)), tensor(1))}};
  if (op == "TensorArraySizeV3") return Items{{list(1).size}};
  return std::nullopt;
}

Item after_writes(const List& before, const Tensor& places, const Tensor& values) {
  // Each place takes the last iteration that wrote it, or else what it had: that follows the iterations.
  const Tensor slots = positions(before.size);
  const Tensor count = at(shape_of(places), 0, 0);
  const Tensor hits = binary("Equal", unsqueeze(slots, -1), places);
  const Tensor last =
      reduce("Max", pad(where(hits, positions(count), like(count, -1)), {0, 0, 1, 0}, like(count, -1)), {1}, false);
  const Tensor is_written = binary("GreaterOrEqual", last, like(last, 0));
  Dims one_more(2 * values.rank());
  one_more[1] = 1;
  const bool had_any = before.whole || !before.elements.empty();
  const Tensor all = had_any ? concat({values, stacked(before)}, 0) : pad(values, one_more);
  return of({.size = before.size, .whole = gather(all, where(is_written, last, had_any ? count + slots : count), 0)});
}

}  // namespace inloop::formats::tensorflow
