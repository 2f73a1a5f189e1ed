// A Function in the making: its nested scopes of names and labels, its frame and its code.
#pragma once

#include <forward_list>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "link/linker.hpp"

namespace hmr::emulator {

struct Symbol {
  enum Kind : std::uint8_t {
    kRegister,  // the value is a slot
    kInFrame,   // an offset from the frame pointer
    kFixed,     // an address in the symbol's space
  };
  Kind kind;
  Space space;
  std::int64_t value;
  std::size_t bytes = 0;
};

class FunctionBuilder {
 public:
  // Opens the scope of the parameters.
  FunctionBuilder(Linker& linker, Function& function);
  void finish();

  [[nodiscard]] Linker& linker() const { return linker_; }
  [[nodiscard]] bool is_kernel() const { return function_.routine->is_kernel; }

  void open_scope();
  void close_scope();
  void declare(const Variable& variable);
  // A register gets its slot here, so those that are declared and not used take no room.
  std::optional<Symbol> find(std::string_view name);

  void place_label(std::string_view name);
  void declare_targets(std::string_view name, std::vector<std::string_view> labels);
  [[nodiscard]] const std::vector<std::string_view>* find_targets(std::string_view name) const;

  Slot constant(Word value);
  // Good until the next statement begins.
  Slot temporary();

  void begin_statement(std::string_view text);
  // Returns the instruction's index.
  std::size_t emit(const Instruction& instruction);
  void aim_at_label(std::size_t jump, std::string_view label);
  void aim_at_next(std::size_t jump) { aim(jump, function_.code.size()); }

 private:
  struct Jump {
    std::size_t from;
    std::string_view label;
  };

  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::map<std::string_view, std::size_t> families;  // of registers; of size 0 for a single one
    std::map<std::string_view, std::size_t> labels;
    std::map<std::string_view, std::vector<std::string_view>> targets;
    std::vector<Jump> jumps;  // their labels may come later, here or in an outer scope
    std::size_t outer_parameter_bytes = 0;

    [[nodiscard]] bool declares_register(std::string_view name) const;
  };

  Parameter declare_parameter(const Variable& variable);
  Parameter declare_kernel_parameter(const Variable& variable);
  void aim(std::size_t jump, std::size_t target);

  Linker& linker_;
  Function& function_;
  std::forward_list<Scope> scopes_;  // the innermost is first
  std::size_t parameter_bytes_ = 0;  // of the open scopes
  std::map<Word, Slot> constants_;
  std::vector<Slot> temporaries_;
  std::size_t temporaries_in_use_ = 0;
  std::string_view statement_;
};

}  // namespace hmr::emulator
