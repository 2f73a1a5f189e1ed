// Gathers what one kernel needs into a Program: the functions that it can reach, and the shared
// variables that they name.
#pragma once

#include <map>
#include <vector>

#include "link/image.hpp"
#include "machine/program.hpp"

namespace hmr::emulator {

class Linker {
 public:
  Linker(Image& image, Program& program) : image_(image), program_(program) {}

  [[nodiscard]] Image& image() const { return image_; }
  [[nodiscard]] Program& program() const { return program_; }

  // The function is empty until it has been handed out by take_pending, and built.
  const Function& require(const Routine& routine);
  // For a call through a pointer, which might reach any of them.
  void require_all_functions();
  // Null once there is none.
  Function* take_pending();

  // Of a variable that outlives a call, in its own space.
  Address address(const Variable& variable);

 private:
  Image& image_;
  Program& program_;
  std::vector<Function*> pending_;
  std::map<const char*, std::size_t> segments_;  // by where the name is declared in the text
};

}  // namespace hmr::emulator
