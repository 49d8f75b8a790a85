// Reading and writing .npy files.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "core/text.hpp"
#include "numpy/header.hpp"
#include "numpy/numpy.hpp"

namespace inloop::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Code {
  std::string_view descr;
  ElementType type;
};

using enum ElementType;
constexpr auto codes = std::to_array<Code>({{"f2", float16},
                                            {"f4", float32},
                                            {"f8", float64},
                                            {"b1", boolean},
                                            {"i1", int8},
                                            {"i2", int16},
                                            {"i4", int32},
                                            {"i8", int64},
                                            {"u1", uint8},
                                            {"u2", uint16},
                                            {"u4", uint32},
                                            {"u8", uint64}});

/// How one element is stored.
struct Element {
  ElementType type;
  std::size_t size;
  std::size_t word;  ///< The unit that has a byte order. For strings, the size of a character.
  bool swapped;
};

Element parse_descr(std::string_view descr) {
  const bool swapped = descr.starts_with('>');
  const std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (const auto* found = std::ranges::find(codes, code, &Code::descr); found != codes.end()) {
    return {found->type, element_size(found->type), element_size(found->type), swapped};
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    std::uint32_t length = 0;
    const auto [end, error] = std::from_chars(code.data() + 1, code.data() + code.size(), length);
    const std::size_t word = code[0] == 'U' ? 4 : 1;
    if (error == std::errc() && end == code.data() + code.size()) return {string, length * word, word, swapped};
  }
  if (code.starts_with('O')) {
    fail("the array holds pickled Python objects, as a ragged list becomes; save plain arrays");
  }
  fail("the array's type ", quote(descr), " is not a real number, a bool or a string");
}

std::string to_utf8(std::string_view utf32) {
  std::string result;
  for (std::size_t at = 0; at < utf32.size(); at += 4) {
    std::uint32_t code = 0;
    std::memcpy(&code, &utf32[at], 4);
    if (code > 0x10ffff) fail("a string of the array is not Unicode");
    unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    result += static_cast<char>(more == 0 ? code : (0xff80U >> more) | (code >> (6 * more)));
    while (more-- > 0) result += static_cast<char>(0x80U | ((code >> (6 * more)) & 0x3fU));
  }
  return result;
}

std::u32string to_utf32(std::string_view utf8) {
  std::u32string result;
  for (const char c : utf8) {
    const auto byte = static_cast<unsigned char>(c);
    const int ones = std::countl_one(byte);
    if (ones == 1 && !result.empty()) {
      result.back() = std::min<char32_t>(result.back() << 6U | (byte & 0x3fU), 0x10ffff);
    } else {
      result += static_cast<char32_t>(byte & (0xffU >> ones));
    }
  }
  return result;
}

void split_strings(Array& array, const Element& element) {
  for (std::size_t i = 0; i < array.shape.count(); ++i) {
    const std::string_view cell = std::string_view(array.bytes).substr(i * element.size, element.size);
    std::string value = element.word == 4 ? to_utf8(cell) : std::string(cell);
    value.erase(value.find_last_not_of('\0') + 1);
    array.strings.push_back(std::move(value));
  }
  array.bytes = {};
}

std::string write_strings(const Array& array) {
  std::vector<std::u32string> values;
  std::size_t width = 1;
  for (const std::string& value : array.strings) width = std::max(width, values.emplace_back(to_utf32(value)).size());
  std::string file = write_header({text("<U", width), array.column_major, array.shape});
  for (std::u32string& value : values) {
    value.resize(width);
    file.append(reinterpret_cast<const char*>(value.data()), 4 * width);
  }
  return file;
}

}  // namespace

void refuse_size(std::size_t max_bytes) {
  fail("the arrays take more than the limit of ", max_bytes, " bytes; raise it with --max-workspace");
}

Array read_npy(std::string_view file, std::size_t max_bytes) {
  const Header header = take_header(file);
  const Element element = parse_descr(header.descr);
  Array array{.type = element.type, .shape = header.shape, .column_major = header.fortran_order};

  // Empty axes count as 1, so that no stride can overflow later.
  std::size_t extent = element.size + (element.type == string ? sizeof(std::string) : 0);
  for (const std::int64_t length : array.shape) {
    if (__builtin_mul_overflow(extent, std::max<std::int64_t>(length, 1), &extent)) refuse_size(max_bytes);
  }
  const std::size_t size = array.shape.count() * element.size;
  if (size > file.size()) {
    fail("the file is cut short: ", to_string(array.type), to_string(array.shape), " needs ", size, " bytes, and ",
         file.size(), " are there");
  }
  if (extent > max_bytes) refuse_size(max_bytes);

  array.bytes = file.substr(0, size);
  for (std::size_t at = 0; element.swapped && at < size; at += element.word) {
    std::reverse(&array.bytes[at], &array.bytes[at] + element.word);
  }
  if (element.type == boolean) {
    for (char& value : array.bytes) value = value != 0 ? 1 : 0;
  }
  if (element.type == string) split_strings(array, element);
  return array;
}

std::string write_npy(const Array& array) {
  if (array.type == string) return write_strings(array);
  const auto* found = std::ranges::find(codes, array.type, &Code::type);
  if (found == codes.end()) fail("NumPy has no type for ", to_string(array.type));
  const char order = element_size(array.type) == 1 ? '|' : '<';
  return write_header({text(order, found->descr), array.column_major, array.shape}) + array.bytes;
}

}  // namespace inloop::cli
