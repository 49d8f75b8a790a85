// From the bytes of a .npy or .npz file to arrays, and out again.
#include <cstdlib>

#include "numpy/numpy.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inloop::cli;
  std::vector<Array> arrays;
  try {
    arrays = read_numpy({reinterpret_cast<const char*>(data), size}, 1 << 20);
  } catch (const inloop::Error&) {
    return 0;
  }
  for (Array& array : arrays) {
    const inloop::TensorRef ref = array.ref();
    const bool is_string = array.type == inloop::ElementType::string;
    const std::size_t count = is_string ? array.strings.size() : array.bytes.size() / element_size(array.type);
    const Array again = read_npy(write_npy(array), SIZE_MAX);
    if (count != ref.shape.count() || again.shape != array.shape || again.bytes != array.bytes) std::abort();
  }
  ++files_that_ran;
  return 0;
}
