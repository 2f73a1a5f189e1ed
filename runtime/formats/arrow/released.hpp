#pragma once

#include <utility>

#include <hmr/abi/arrow_interface.hpp>

namespace hmr::detail {

// Owns a struct of Arrow's C interface, and releases it unless a consumer has taken it.
template <class Struct>
struct Released : Struct {
  Released() : Struct{} {}
  // Arrow moves a struct by copying it and marking the original as released.
  explicit Released(Struct* from) : Struct(*from) { from->release = nullptr; }
  Released(Released&& other) noexcept : Released(static_cast<Struct*>(&other)) {}
  Released& operator=(Released&&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }

  void move_to(Struct* out) {
    *out = *this;
    this->release = nullptr;
  }
};

}  // namespace hmr::detail
