// Owns HDF5's identifiers, and turns its failures into exceptions.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace hmr::detail {

// The library may be built without thread safety, so all calls are made under this lock. It would
// also print each failure.
class Hdf5Lock {
 public:
  Hdf5Lock() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

 private:
  static inline std::recursive_mutex mutex;
  std::scoped_lock<std::recursive_mutex> lock_{mutex};
};

// The innermost entry of the library's stack of errors says the most.
template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string why = "HDF5 has failed";
  const auto take = [](unsigned depth, const H5E_error2_t* entry, void* text) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) *static_cast<std::string*>(text) = entry->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take, &why);
  throw std::runtime_error(why);
}

class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    const Hdf5Lock lock;
    if (is_open()) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  [[nodiscard]] bool is_open() const { return id_ != H5I_INVALID_HID; }
  // Closing a file or a dataset writes what is buffered, and that may fail.
  void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

}  // namespace hmr::detail
