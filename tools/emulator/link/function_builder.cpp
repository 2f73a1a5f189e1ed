#include "link/function_builder.hpp"

#include <algorithm>
#include <charconv>

namespace hmr::emulator {

FunctionBuilder::FunctionBuilder(Linker& linker, Function& function)
    : linker_(linker), function_(function) {
  open_scope();
  for (const Variable& result : function.routine->results) {
    function.signature.results.push_back(declare_parameter(result));
  }
  for (const Variable& parameter : function.routine->parameters) {
    function.signature.parameters.push_back(is_kernel() ? declare_kernel_parameter(parameter)
                                                        : declare_parameter(parameter));
  }
}

void FunctionBuilder::finish() {
  if (const std::vector<Jump>& lost = scopes_.front().jumps; !lost.empty()) {
    fail(cudaErrorInvalidPtx,
         {"there is no label '", lost[0].label, "', at ", quoted(function_.sources[lost[0].from])});
  }
  if (function_.variable_bytes > kMostLocalBytes) {
    fail(cudaErrorInvalidPtx, {"a thread may have at most 512 KiB of local memory"});
  }
  std::ranges::reverse(function_.constants);
}

void FunctionBuilder::open_scope() {
  scopes_.emplace_front().outer_parameter_bytes = parameter_bytes_;
}

void FunctionBuilder::close_scope() {
  const Scope scope = std::move(scopes_.front());
  scopes_.pop_front();
  parameter_bytes_ = scope.outer_parameter_bytes;
  for (const Jump& jump : scope.jumps) {
    if (const auto label = scope.labels.find(jump.label); label != scope.labels.end()) {
      aim(jump.from, label->second);
    } else {
      scopes_.front().jumps.push_back(jump);
    }
  }
}

// A function's own parameters, and those of the calls that it makes, are in local memory.
Parameter FunctionBuilder::declare_parameter(const Variable& variable) {
  if (variable.space != Space::kParam) {
    fail(cudaErrorInvalidPtx, {"the emulator needs '", variable.name, "' to be a .param"});
  }
  parameter_bytes_ = round_up(parameter_bytes_ + variable.bytes, variable.alignment);
  function_.parameter_bytes = std::max(function_.parameter_bytes, parameter_bytes_);
  function_.alignment = std::max(function_.alignment, variable.alignment);
  const auto offset = -static_cast<std::int64_t>(parameter_bytes_);
  scopes_.front().symbols[variable.name] = {Symbol::kInFrame, Space::kParam, offset,
                                            variable.bytes};
  return {offset, variable.bytes};
}

Parameter FunctionBuilder::declare_kernel_parameter(const Variable& variable) {
  std::size_t& total = linker_.program().parameter_bytes;
  const auto offset = static_cast<std::int64_t>(round_up(total, variable.alignment));
  total = offset + variable.bytes;
  if (total > kMostParameterBytes) {
    fail(cudaErrorInvalidPtx, {"a kernel may have ", kMostParameterBytes, " bytes of parameters"});
  }
  scopes_.front().symbols[variable.name] = {Symbol::kFixed, Space::kParam, offset, variable.bytes};
  return {offset, variable.bytes};
}

void FunctionBuilder::declare(const Variable& variable) {
  Scope& scope = scopes_.front();
  switch (variable.space) {
    case Space::kRegister: {
      std::size_t& family = scope.families[variable.name];
      family = std::max(family, variable.family);
      break;
    }
    case Space::kParam: declare_parameter(variable); break;
    case Space::kLocal: {
      const std::size_t offset = round_up(function_.variable_bytes, variable.alignment);
      function_.variable_bytes = offset + variable.bytes;
      function_.alignment = std::max(function_.alignment, variable.alignment);
      scope.symbols[variable.name] = {Symbol::kInFrame, Space::kLocal,
                                      static_cast<std::int64_t>(offset)};
      break;
    }
    default:
      scope.symbols[variable.name] = {Symbol::kFixed, variable.space,
                                      static_cast<std::int64_t>(linker_.address(variable))};
  }
}

bool FunctionBuilder::Scope::declares_register(std::string_view name) const {
  if (families.contains(name)) return true;
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const auto family = families.find(stem);
  if (family == families.end()) return false;
  std::size_t number = family->second;
  std::from_chars(stem.end(), name.end(), number);
  return number < family->second;
}

std::optional<Symbol> FunctionBuilder::find(std::string_view name) {
  for (Scope& scope : scopes_) {
    if (const auto known = scope.symbols.find(name); known != scope.symbols.end()) {
      return known->second;
    }
    if (scope.declares_register(name)) {
      return scope.symbols[name] = {Symbol::kRegister, Space::kRegister, function_.registers++};
    }
  }
  const Module& module = linker_.image().module();
  if (const auto found = module.variables.find(name); found != module.variables.end()) {
    const Variable& variable = found->second;
    const Address address = linker_.address(variable);
    return Symbol{Symbol::kFixed, variable.space, static_cast<std::int64_t>(address)};
  }
  if (const auto found = module.routines.find(name); found != module.routines.end()) {
    const Address address = linker_.image().address(found->second);
    return Symbol{Symbol::kFixed, Space::kGeneric, static_cast<std::int64_t>(address)};
  }
  return std::nullopt;
}

void FunctionBuilder::place_label(std::string_view name) {
  if (!scopes_.front().labels.try_emplace(name, function_.code.size()).second) {
    fail(cudaErrorInvalidPtx, {"the label '", name, "' is defined twice"});
  }
}

void FunctionBuilder::declare_targets(std::string_view name, std::vector<std::string_view> labels) {
  scopes_.front().targets[name] = std::move(labels);
}

const std::vector<std::string_view>* FunctionBuilder::find_targets(std::string_view name) const {
  for (const Scope& scope : scopes_) {
    if (scope.targets.contains(name)) return &scope.targets.at(name);
  }
  return nullptr;
}

Slot FunctionBuilder::constant(Word value) {
  const auto [known, is_new] = constants_.try_emplace(value, -1 - std::ssize(constants_));
  if (is_new) function_.constants.push_back(value);
  return known->second;
}

Slot FunctionBuilder::temporary() {
  if (temporaries_in_use_ == temporaries_.size()) temporaries_.push_back(function_.registers++);
  return temporaries_[temporaries_in_use_++];
}

void FunctionBuilder::begin_statement(std::string_view text) {
  statement_ = text;
  temporaries_in_use_ = 0;
}

std::size_t FunctionBuilder::emit(const Instruction& instruction) {
  function_.code.push_back(instruction);
  function_.sources.push_back(statement_);
  return function_.code.size() - 1;
}

void FunctionBuilder::aim_at_label(std::size_t jump, std::string_view label) {
  scopes_.front().jumps.push_back({jump, label});
}

void FunctionBuilder::aim(std::size_t jump, std::size_t target) {
  function_.code[jump].immediate = static_cast<std::int64_t>(target - jump);
}

}  // namespace hmr::emulator
