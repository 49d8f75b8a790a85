// A column that is a std::vector, an RVec or another collection, of numbers or of further collections.
#include <Bytes.h>

#include "root/basket_column.hpp"

namespace inloop::cli {
namespace {

/// An entry is a header, and then a collection, or one for each object. A collection is its length and its items.
class CollectionColumn final : public BasketColumn {
 public:
  CollectionColumn(const std::string& name, TBranch& branch, StoredNumber number, std::size_t depth, bool per_object)
      : BasketColumn(name, branch, {number.element(), depth + (per_object ? 1 : 0)}),
        number_(number),
        per_object_(per_object) {}

 private:
  /// The header is the number of bytes after it, with this bit set, and a version of two bytes.
  static constexpr std::int64_t byte_count_mark = 0x40000000;

  void unpack(const Basket& basket, Values& values) override {
    require(basket.offsets != nullptr, basket.first_entry);
    for (std::int64_t i = 0; i < basket.entries; ++i) {
      entry_ = basket.first_entry + i;
      at_ = basket.bytes + basket.offset(i);
      end_ = basket.bytes + basket.offset(i + 1);
      if (!per_object_ || at_ != end_) {
        const std::int64_t size = take_word() - byte_count_mark;
        require(size == end_ - at_, entry_);
        take(2);
      }
      std::int64_t collections = 0;
      for (; at_ != end_; ++collections) take_collection(per_object_ ? 1 : 0, values);
      per_object_ ? values.add_list(0, collections) : require(collections == 1, entry_);
    }
  }

  void take_collection(std::size_t level, Values& values) {
    const std::int64_t length = take_word();
    values.add_list(level, length);
    if (level + 1 == type.depth) return number_.unpack(take(length * number_.size()), length, values);
    for (std::int64_t i = 0; i < length; ++i) take_collection(level + 1, values);
  }

  std::int64_t take_word() {
    char* bytes = const_cast<char*>(take(4));
    UInt_t word = 0;
    frombuf(bytes, &word);
    return word;
  }

  const char* take(std::int64_t size) {
    require(size <= end_ - at_, entry_);
    return std::exchange(at_, at_ + size);
  }

  StoredNumber number_;
  bool per_object_;
  std::int64_t entry_ = 0;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace

std::unique_ptr<Column> open_collection(const std::string& name, TBranch& branch, StoredNumber number,
                                        std::size_t depth, bool per_object) {
  return std::make_unique<CollectionColumn>(name, branch, number, depth, per_object);
}

}  // namespace inloop::cli
