// An XML document as a tree of elements.
#pragma once

#include <deque>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/numbers.hpp"

namespace inloop::formats {

struct Element {
  struct Attribute {
    std::string_view name;
    std::string_view value;
  };

  std::optional<std::string_view> find(std::string_view attribute) const;
  /// Throws if it is absent.
  std::string_view operator[](std::string_view attribute) const;
  template <class T>
  T number(std::string_view attribute) const {
    return parse_number<T>((*this)[attribute], attribute);
  }

  /// The first of this name, or null.
  const Element* find_child(std::string_view child_name) const;
  /// Throws if there is none.
  const Element& child(std::string_view child_name) const;
  std::vector<const Element*> children(std::string_view child_name) const;
  /// The elements of one name within the child of another, which may be absent.
  std::vector<const Element*> children(std::string_view list, std::string_view child_name) const;

  std::string_view name;
  std::span<const Attribute> attributes;
  /// Kept only if it has no children.
  std::string_view content;
  const Element* first_child = nullptr;
  const Element* next = nullptr;
};

class XmlDocument {
 public:
  explicit XmlDocument(std::string_view xml);

  const Element& root() const { return elements_.front(); }

 private:
  class Builder;

  std::pmr::monotonic_buffer_resource memory_;
  std::deque<Element> elements_;
};

}  // namespace inloop::formats
