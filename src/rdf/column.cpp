// The types of a frame's columns, as ROOT spells them.
#include "rdf/column.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/element.hpp"

namespace inloop::rdf {
namespace {

struct Number {
  std::string_view spelling;
  ElementType element;
  std::array<std::string_view, 4> aliases;
};

// RDataFrame tells long from long long, and char from signed char, so each keeps its own spelling.
constexpr bool int64_is_long = std::is_same_v<std::int64_t, long>;
constexpr auto numbers = std::to_array<Number>({
    {"float", ElementType::float32, {"Float_t", "Float16_t", "Real_t"}},
    {"double", ElementType::float64, {"Double_t", "Double32_t"}},
    {"bool", ElementType::boolean, {"Bool_t"}},
    {"signed char", ElementType::int8, {"int8_t"}},
    {"char", element_type_of<char>, {"Char_t"}},
    {"unsigned char", ElementType::uint8, {"UChar_t", "uint8_t", "Byte_t"}},
    {"short", ElementType::int16, {"Short_t", "int16_t"}},
    {"unsigned short", ElementType::uint16, {"UShort_t", "uint16_t"}},
    {"int", ElementType::int32, {"Int_t", "int32_t"}},
    {"unsigned int", ElementType::uint32, {"UInt_t", "uint32_t", "unsigned"}},
    {"long long", ElementType::int64, {"Long64_t", int64_is_long ? "" : "int64_t"}},
    {"unsigned long long", ElementType::uint64, {"ULong64_t", int64_is_long ? "" : "uint64_t"}},
    {"long", element_type_of<long>, {"Long_t", "ptrdiff_t", "int64_t"}},
    {"unsigned long", element_type_of<unsigned long>, {"ULong_t", "size_t", "uint64_t"}},
});

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view bare(std::string_view name) {
  while (name.ends_with(' ')) name.remove_suffix(1);
  for (const char* prefix : {" ", "const ", "std::", "ROOT::", "VecOps::"}) remove_prefix(name, prefix);
  return name;
}

std::optional<RootType> parse_number(std::string_view name) {
  name = bare(name);
  if (name == "string") return RootType{"std::string", {ElementType::string}};
  for (const Number& number : numbers) {
    if (!name.empty() && (name == number.spelling || std::ranges::count(number.aliases, name) != 0)) {
      return RootType{std::string(number.spelling), {number.element}};
    }
  }
  return std::nullopt;
}

std::optional<RootType> parse_collection(std::string_view container, std::string_view element,
                                         std::string_view more_arguments = {}) {
  if (std::ranges::count(element, '<') >= columns::max_depth) return std::nullopt;
  const std::optional<RootType> item = parse_column_type(element);
  if (!item) return std::nullopt;
  return RootType{text(container, "<", item->spelling, more_arguments, ">"),
                  {item->type.element, item->type.depth + 1}};
}

}  // namespace

std::optional<RootType> parse_column_type(std::string_view name) {
  name = bare(name);
  if (!name.ends_with('>')) return parse_number(name);
  name.remove_suffix(1);
  if (remove_prefix(name, "RVec<")) return parse_collection("ROOT::RVec", name);
  if (remove_prefix(name, "vector<")) return parse_collection("std::vector", name);
  if (remove_prefix(name, "RNTupleCardinality<")) {
    // A collection's size. The wrapper's only member is the number.
    std::optional<RootType> size = parse_number(name);
    if (size) size->spelling = text("ROOT::RNTupleCardinality<", size->spelling, ">");
    return size;
  }
  const std::size_t comma = name.rfind(',');
  if (!name.starts_with("array<") || comma == std::string_view::npos) return std::nullopt;
  const std::string_view length = bare(name.substr(comma + 1));
  if (length.empty() || length.find_first_not_of("0123456789UL") != std::string_view::npos) return std::nullopt;
  name = name.substr(0, comma);
  remove_prefix(name, "array<");
  return parse_collection("std::array", name, text(", ", length));
}

RootType root_type_of(const columns::NewColumn& column) {
  const auto* const number = std::ranges::find(numbers, column.element, &Number::element);
  std::string spelling(number == numbers.end() ? "std::string" : number->spelling);
  for (int level = 0; level < column.depth; ++level) spelling = text("ROOT::RVec<", spelling, ">");
  return {spelling, {column.element, column.depth}};
}

}  // namespace inloop::rdf
