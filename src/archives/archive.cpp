// The module that reads HDF5 files, also within ZIP archives. It works in memory, and opens no file.
#include "archives/archive.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "archives/zip.hpp"
#include "core/text.hpp"
#include "formats/limits.hpp"

namespace inloop {
namespace {

namespace limits = formats::limits;

template <class Status>
Status checked(Status status) {
  if (status < 0) fail("the HDF5 file is cut short or corrupt");
  return status;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

class Reader {
 public:
  Reader(std::string_view bytes, Archive& archive) : file_(open(bytes)), size_(bytes.size()), archive_(archive) {}

  void read() {
    // The visit follows no link but the hard ones, which stay within the file.
    const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* self) -> herr_t {
      auto& links = static_cast<Reader*>(self)->links_;
      links.emplace_back(path, link->type == H5L_TYPE_HARD);
      return links.size() > limits::archive_parts || links.back().first.size() > limits::ports ? 1 : 0;
    };
    if (checked(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_NATIVE, note, this)) != 0) {
      fail("the HDF5 file is past the limit of ", limits::archive_parts, " parts, or of ", limits::ports,
           " letters in a path");
    }
    read_attributes(file_, "");
    for (const auto& [path, is_hard] : links_) {
      if (!is_hard) fail(quote(path), " in the HDF5 file is a link, and no link is followed");
      if (path.starts_with("optimizer_weights/") || path.starts_with("optimizer/vars/")) continue;
      const Handle object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_GROUP) read_attributes(object, path);
      if (H5Iget_type(object) == H5I_DATASET) read_array(object, path);
    }
  }

 private:
  static hid_t open(std::string_view bytes) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_fapl_core(access, bytes.size(), false));
    checked(H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size()));
    // An image needs the name of a file that does not exist.
    return H5Fopen("/dev/null/inloop", H5F_ACC_RDONLY, access);
  }

  void spend(double bytes) {
    spent_ += bytes;
    if (spent_ > static_cast<double>(limits::constant_bytes)) {
      fail("the contents of the HDF5 file are past the limit of 1 GiB");
    }
  }

  void read_array(hid_t dataset, const std::string& path) {
    const Handle creation(H5Dget_create_plist(dataset));
    if (H5Pget_external_count(creation) != 0 || H5Pget_layout(creation) == H5D_VIRTUAL) {
      fail("the values of ", quote(path), " are in another file, which is not read");
    }
    // Any other filter would be looked for among plugins.
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
      const H5Z_filter_t filter = H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
      if (filter < 0 || filter > H5Z_FILTER_FLETCHER32 || H5Zfilter_avail(filter) <= 0) {
        fail("the compression of ", quote(path), " is not supported");
      }
    }
    const Handle type(H5Dget_type(dataset));
    const Handle space(H5Dget_space(dataset));
    if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER) return;
    std::vector<hsize_t> lengths(checked(H5Sget_simple_extent_ndims(space)));
    checked(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
    double count = 1;
    for (const hsize_t length : lengths) count *= static_cast<double>(length);
    spend(count * sizeof(double));
    // HDF5 would give zeros for values that were never written, and trusts a type's own account of its bits.
    const bool is_written = count == 0 || H5Dget_storage_size(dataset) != 0;
    checked(is_written && H5Sget_simple_extent_npoints(space) == static_cast<hssize_t>(count) &&
                    H5Tget_size(type) <= sizeof(double) && H5Tget_precision(type) == 8 * H5Tget_size(type) &&
                    H5Tget_offset(type) == 0
                ? 0
                : -1);
    Archive::Array& array = archive_.arrays[path];
    array.shape.assign(lengths.begin(), lengths.end());
    array.values.resize(static_cast<std::size_t>(count));
    if (count != 0) checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()));
  }

  void read_attributes(hid_t group, const std::string& path) {
    std::vector<std::string> names;
    const auto note = [](hid_t, const char* name, const H5A_info_t*, void* all) -> herr_t {
      return static_cast<std::vector<std::string>*>(all)->emplace_back(name), 0;
    };
    checked(H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names));
    for (const std::string& name : names) {
      archive_.attributes[text(path, "@", name)] = strings_of(Handle(H5Aopen(group, name.c_str(), H5P_DEFAULT)));
    }
  }

  std::vector<std::string> strings_of(hid_t attribute) {
    const Handle type(H5Aget_type(attribute));
    const auto count = static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
    if (H5Tget_class(type) != H5T_STRING || count == 0) return {};
    const std::size_t width = H5Tget_size(type);
    checked(count <= size_ && width <= size_ / count ? 0 : -1);
    spend(static_cast<double>(count * (width + sizeof(std::string))));
    std::vector<std::string> strings;
    if (checked(H5Tis_variable_str(type)) == 0) {
      std::string all(count * width, '\0');
      checked(H5Aread(attribute, type, all.data()));
      for (std::size_t i = 0; i < count; ++i) strings.emplace_back(&all[i * width], strnlen(&all[i * width], width));
      return strings;
    }
    std::vector<char*> pointers(count);
    checked(H5Aread(attribute, type, static_cast<void*>(pointers.data())));
    for (char* const pointer : pointers) {
      strings.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    for (const std::string& each : strings) spend(static_cast<double>(each.size()));
    return strings;
  }

  Handle file_;
  std::size_t size_;
  Archive& archive_;
  std::vector<std::pair<std::string, bool>> links_;
  double spent_ = 0;
};

void read(std::string_view bytes, Archive& archive) {
  if (!bytes.starts_with("PK")) return Reader(bytes, archive).read();
  std::string weights;
  read_zip(bytes, [&](const std::string& name, std::uint64_t size, const auto& contents) {
    if (name != "config.json" && name != "metadata.json" && name != "model.weights.h5") return;
    std::string& place = name.ends_with(".json") ? archive.texts[name] : weights;
    if (size > limits::bytes) fail(quote(name), " in the archive is larger than the limit of 512 MiB");
    if (!place.empty()) fail("the archive has ", quote(name), " twice");
    place = contents();
  });
  if (weights.empty()) fail("this is a zip archive, but no Keras file, which has a model.weights.h5");
  Reader(weights, archive).read();
}

}  // namespace

void inloop_read_archive(const std::string_view* bytes, Archive* archive) {
  // HDF5 need not be built for threads, and prints its errors unless told not to.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  H5E_BEGIN_TRY {
    try {
      read(*bytes, *archive);
    } catch (const std::exception& error) {
      archive->problem = error.what();
    }
  }
  H5E_END_TRY;
}

}  // namespace inloop
