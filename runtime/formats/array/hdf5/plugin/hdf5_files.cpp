// The HDF5 plugin, which reads and writes the datasets of HDF5 files. A variable of a NetCDF-4 file
// is such a dataset.
#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <functional>
#include <numeric>
#include <vector>

#include "formats/array/array_plugin.hpp"
#include "formats/array/hdf5/plugin/handle.hpp"

namespace hmr::detail {
namespace {

using Dimensions = std::vector<hsize_t>;

hid_t native_type(ColumnType number) {
  if (number.kind == ElementKind::kFloat) {
    return number.element_bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  }
  const bool is_signed = number.kind == ElementKind::kSigned;
  switch (number.element_bytes) {
    case 1: return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case 2: return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case 4: return is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default: return is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  }
}

bool is_number(hid_t type) {
  return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT;
}

// Returns the narrowest native type that holds every value of the stored one.
ColumnType number_of(hid_t type) {
  const std::size_t bytes = H5Tget_size(type);
  if (!is_number(type) || bytes > 8) {
    throw std::runtime_error("its elements are not integers or floats of up to 64 bits");
  }
  const auto rounded = static_cast<std::uint8_t>(std::bit_ceil(bytes));
  if (H5Tget_class(type) == H5T_FLOAT) {
    return {ElementKind::kFloat, std::max<std::uint8_t>(rounded, 4), 1};
  }
  return {H5Tget_sign(type) == H5T_SGN_NONE ? ElementKind::kUnsigned : ElementKind::kSigned,
          rounded, 1};
}

// Returns the values of a numeric attribute as `type`, or nothing if there is none.
std::string attribute_bytes(hid_t dataset, const char* name, hid_t type) {
  if (checked(H5Aexists(dataset, name)) == 0) return {};
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  if (!is_number(Handle(H5Aget_type(attribute)))) return {};
  const auto count = checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
  std::string bytes(count * H5Tget_size(type), '\0');
  if (count != 0) checked(H5Aread(attribute, type, bytes.data()));
  return bytes;
}

void read_conventions(hid_t dataset, ArrayLayout& layout) {
  for (const auto& [name, value] :
       {std::pair("scale_factor", &layout.scale), std::pair("add_offset", &layout.offset)}) {
    attribute_bytes(dataset, name, H5T_NATIVE_DOUBLE)
        .copy(reinterpret_cast<char*>(value), sizeof(double));
  }
  for (const char* name : {"_FillValue", "missing_value"}) {
    const std::string all = attribute_bytes(dataset, name, native_type(layout.number));
    for (std::size_t at = 0; at < all.size(); at += layout.number.element_bytes) {
      layout.missing.push_back(all.substr(at, layout.number.element_bytes));
    }
  }
}

std::string list_datasets(hid_t file) {
  const auto add = [](hid_t /*root*/, const char* name, const H5O_info2_t* info,
                      void* names) -> herr_t {
    constexpr std::size_t kMostBytes = 1000;
    auto& text = *static_cast<std::string*>(names);
    if (info->type == H5O_TYPE_DATASET) text += std::string(" ") + name;
    if (text.size() < kMostBytes) return 0;
    text += " ...";
    return 1;
  };
  std::string names;
  H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, add, &names, H5O_INFO_BASIC);
  return names;
}

// Many cluster file systems have no locks.
Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_file_locking(access, true, true));
  return access;
}

Handle open_file(const std::string& path, unsigned mode) {
  if (!std::filesystem::exists(path)) throw std::runtime_error("there is no such file");
  if (checked(H5Fis_accessible(path.c_str(), file_access())) == 0) {
    std::string mark(3, '\0');
    std::ifstream(path).read(mark.data(), 3);
    throw std::runtime_error(mark == "CDF"
                                 ? "it is a classic NetCDF file: convert it with nccopy -4"
                                 : "the file is not an HDF5 file");
  }
  return Handle(H5Fopen(path.c_str(), mode, file_access()));
}

// Selects `rows` whole rows of a dataset, and returns the space that they take in memory.
Handle select_rows(hid_t space, Dimensions dimensions, std::uint64_t first, std::uint64_t rows) {
  if (dimensions.empty()) return Handle(H5Screate(H5S_SCALAR));
  Dimensions start(dimensions.size());
  start[0] = first;
  dimensions[0] = rows;
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, dimensions.data(),
                              nullptr));
  return Handle(H5Screate_simple(static_cast<int>(dimensions.size()), dimensions.data(), nullptr));
}

class DatasetReader final : public ArrayReader {
 public:
  DatasetReader(const std::string& path, const std::string& name)
      : file_(open_file(path, H5F_ACC_RDONLY)) {
    const hid_t found = H5Dopen2(file_, name.c_str(), H5P_DEFAULT);
    if (found < 0)
      throw std::runtime_error("the file has no such dataset. It has:" + list_datasets(file_));
    dataset_ = Handle(found);
    layout_.number = number_of(Handle(H5Dget_type(dataset_)));
    read_conventions(dataset_, layout_);

    const Handle space(H5Dget_space(dataset_));
    dimensions_.resize(checked(H5Sget_simple_extent_ndims(space)));
    checked(H5Sget_simple_extent_dims(space, dimensions_.data(), nullptr));
    layout_.rows = dimensions_.empty() ? H5Sget_simple_extent_npoints(space) : dimensions_[0];
    if (dimensions_.empty()) return;
    layout_.width =
        std::reduce(dimensions_.begin() + 1, dimensions_.end(), hsize_t{1}, std::multiplies());
    const Handle creation(H5Dget_create_plist(dataset_));
    if (H5Pget_layout(creation) != H5D_CHUNKED) return;
    hsize_t chunk_rows = 1;
    checked(H5Pget_chunk(creation, 1, &chunk_rows));
    layout_.chunk_rows = chunk_rows;
  }

  [[nodiscard]] ArrayLayout layout() const override { return layout_; }

  void read(std::uint64_t first_row, std::uint64_t rows, std::byte* out) override {
    const Hdf5Lock lock;
    const Handle in_file(H5Dget_space(dataset_));
    const Handle in_memory = select_rows(in_file, dimensions_, first_row, rows);
    // A dataset without a fill value leaves alone the elements that were never written.
    std::fill_n(out, rows * layout_.width * layout_.number.element_bytes, std::byte{0});
    checked(H5Dread(dataset_, native_type(layout_.number), in_memory, in_file, H5P_DEFAULT, out));
  }

 private:
  Handle file_;
  Handle dataset_;
  Dimensions dimensions_;
  ArrayLayout layout_;
};

// The dataset is chunked, so that it can grow as its rows arrive.
class DatasetWriter final : public ArrayWriter {
 public:
  DatasetWriter(const std::string& path, std::string name, ColumnType number)
      : file_(std::filesystem::exists(path)
                  ? open_file(path, H5F_ACC_RDWR)
                  : Handle(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, file_access()))),
        name_(std::move(name)),
        number_(number) {
    const hid_t old = H5Oopen(file_, name_.c_str(), H5P_DEFAULT);
    if (old < 0) return;
    if (H5Iget_type(Handle(old)) != H5I_DATASET) {
      throw std::runtime_error("the file has a group named " + name_ + ", which would be lost");
    }
    checked(H5Ldelete(file_, name_.c_str(), H5P_DEFAULT));
  }

  void add(const std::byte* numbers, std::uint64_t rows,
           std::optional<std::uint64_t> width) override {
    const Hdf5Lock lock;
    if (!dataset_.is_open()) create(rows, width);
    if (rows == 0) return;
    const std::uint64_t first = std::exchange(dimensions_[0], dimensions_[0] + rows);
    checked(H5Dset_extent(dataset_, dimensions_.data()));
    if (width == 0) return;
    const Handle in_file(H5Dget_space(dataset_));
    const Handle in_memory = select_rows(in_file, dimensions_, first, rows);
    checked(H5Dwrite(dataset_, native_type(number_), in_memory, in_file, H5P_DEFAULT, numbers));
  }

  void finish() override {
    const Hdf5Lock lock;
    dataset_.close();
    file_.close();
  }

 private:
  // A chunk takes its whole space in the file, so a small first piece gets small chunks.
  void create(std::uint64_t first_rows, std::optional<std::uint64_t> width) {
    constexpr std::uint64_t kLeastChunkBytes = std::uint64_t{16} << 10;
    constexpr std::uint64_t kMostChunkBytes = std::uint64_t{512} << 10;
    const std::uint64_t chunk_width =
        std::clamp<std::uint64_t>(width.value_or(1), 1, kMostChunkBytes / number_.element_bytes);
    const std::uint64_t row_bytes = chunk_width * number_.element_bytes;
    const std::uint64_t chunk_bytes =
        std::clamp(first_rows * row_bytes, std::max(kLeastChunkBytes, row_bytes), kMostChunkBytes);
    const Dimensions chunk{chunk_bytes / row_bytes, chunk_width};
    const Dimensions most{H5S_UNLIMITED, std::max<std::uint64_t>(width.value_or(1), 1)};
    dimensions_ = width ? Dimensions{0, *width} : Dimensions{0};
    const int rank = static_cast<int>(dimensions_.size());

    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    checked(H5Pset_chunk(creation, rank, chunk.data()));
    const Handle linking(H5Pcreate(H5P_LINK_CREATE));
    checked(H5Pset_create_intermediate_group(linking, 1));
    const Handle space(H5Screate_simple(rank, dimensions_.data(), most.data()));
    dataset_ = Handle(H5Dcreate2(file_, name_.c_str(), native_type(number_), space, linking,
                                 creation, H5P_DEFAULT));
  }

  Handle file_;
  Handle dataset_;
  std::string name_;
  ColumnType number_;
  Dimensions dimensions_;
};

std::unique_ptr<ArrayReader> read_dataset(const std::string& path, const std::string& name,
                                          std::optional<std::size_t> /*step*/) {
  const Hdf5Lock lock;
  return std::make_unique<DatasetReader>(path, name);
}

std::unique_ptr<ArrayWriter> write_dataset(const std::string& path, const std::string& name,
                                           ColumnType number) {
  if (number.kind == ElementKind::kBool || number.kind == ElementKind::kChar) {
    number.kind = ElementKind::kUnsigned;
  }
  const Hdf5Lock lock;
  return std::make_unique<DatasetWriter>(path, name, number);
}

}  // namespace

extern "C" const void* hmr_plugin() {
  static constexpr ArrayPlugin kPlugin{read_dataset, write_dataset};
  return &kPlugin;
}

}  // namespace hmr::detail
