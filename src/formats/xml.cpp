// An XML document as a tree of elements.
#include "formats/xml.hpp"

#include <expat.h>

#include <exception>
#include <memory>
#include <new>

#include "formats/limits.hpp"

namespace inloop::formats {

std::optional<std::string_view> Element::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? std::nullopt : std::optional(found->value);
}

std::string_view Element::operator[](std::string_view attribute) const {
  const std::optional<std::string_view> value = find(attribute);
  if (!value) fail("a <", printable(name), "> has no attribute ", attribute);
  return *value;
}

const Element* Element::find_child(std::string_view child_name) const {
  const Element* found = first_child;
  while (found != nullptr && found->name != child_name) found = found->next;
  return found;
}

const Element& Element::child(std::string_view child_name) const {
  const Element* const found = find_child(child_name);
  if (found == nullptr) fail("a <", printable(name), "> has no <", child_name, ">");
  return *found;
}

std::vector<const Element*> Element::children(std::string_view child_name) const {
  std::vector<const Element*> found;
  for (const Element* each = first_child; each != nullptr; each = each->next) {
    if (each->name == child_name) found.push_back(each);
  }
  return found;
}

std::vector<const Element*> Element::children(std::string_view list, std::string_view child_name) const {
  const Element* const parent = find_child(list);
  return parent == nullptr ? std::vector<const Element*>() : parent->children(child_name);
}

class XmlDocument::Builder {
 public:
  explicit Builder(XmlDocument& document) : document_(document), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&Builder::open>, handler<&Builder::close>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&Builder::add_content>);
    XML_SetStartDoctypeDeclHandler(parser_.get(), handler<&Builder::refuse_doctype>);
  }

  void parse(std::string_view xml) {
    if (XML_Parse(parser_.get(), xml.data(), static_cast<int>(xml.size()), XML_TRUE) == XML_STATUS_OK) return;
    if (thrown_) std::rethrow_exception(thrown_);
    fail("the XML is cut short or corrupt at line ", XML_GetCurrentLineNumber(parser_.get()), ": ",
         XML_ErrorString(XML_GetErrorCode(parser_.get())));
  }

 private:
  struct Open {
    Element* element;
    Element* last_child = nullptr;
  };

  /// An exception must not pass through Expat, which is C.
  template <auto member, class... Arguments>
  static void handler(void* user_data, Arguments... arguments) {
    auto& self = *static_cast<Builder*>(user_data);
    try {
      if (!self.thrown_) (self.*member)(arguments...);
    } catch (...) {
      self.thrown_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  std::string_view kept(std::string_view text) {
    if (text.empty()) return {};
    auto* const copy = static_cast<char*>(document_.memory_.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }

  void open(const char* name, const char** pairs) {
    if (path_.size() == limits::xml_nesting) fail("the XML nests deeper than the limit of ", limits::xml_nesting);
    if (document_.elements_.size() == limits::elements) {
      fail("the XML has more than the limit of ", limits::elements, " elements");
    }
    std::size_t count = 0;
    while (pairs[2 * count] != nullptr) ++count;
    auto* const attributes = std::pmr::polymorphic_allocator<Element::Attribute>(&document_.memory_).allocate(count);
    for (std::size_t i = 0; i < count; ++i) attributes[i] = {kept(pairs[2 * i]), kept(pairs[2 * i + 1])};
    Element& element = document_.elements_.emplace_back(Element{.name = kept(name), .attributes = {attributes, count}});
    if (!path_.empty()) {
      Open& parent = path_.back();
      (parent.last_child == nullptr ? parent.element->first_child : parent.last_child->next) = &element;
      parent.last_child = &element;
    }
    path_.push_back({&element});
    content_.clear();
  }

  void close(const char* /*name*/) {
    if (path_.back().last_child == nullptr) path_.back().element->content = kept(trimmed(content_));
    path_.pop_back();
  }

  void add_content(const char* text, int length) {
    if (path_.back().last_child == nullptr) content_.append(text, length);
  }

  void refuse_doctype(const char* /*name*/, const char* /*system*/, const char* /*id*/, int has_declarations) {
    // Entities and default attributes would let a small file take much memory.
    if (has_declarations != 0) fail("the XML has declarations in a DOCTYPE, which no weight file has");
  }

  XmlDocument& document_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::vector<Open> path_;
  std::string content_;
  std::exception_ptr thrown_;
};

XmlDocument::XmlDocument(std::string_view xml) { Builder(*this).parse(xml); }

}  // namespace inloop::formats
