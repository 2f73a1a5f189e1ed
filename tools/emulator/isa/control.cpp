// Branches, calls, and the ways in which a thread ends. A jump's immediate is its length.
#include "isa/builtins.hpp"
#include "isa/opcodes.hpp"
#include "machine/block.hpp"

namespace hmr::emulator {
namespace {

Next jump(const Instruction* in, Word* /*r*/, Thread& /*thread*/) { return in + in->immediate; }

template <bool kWhen>
Next jump_if(const Instruction* in, Word* r, Thread& thread) {
  if (from_word<bool>(r[in->slot[0]]) == kWhen) return in + in->immediate;
  return proceed(in, r, thread);
}

// The table follows it, as that many plain jumps.
Next jump_by_index(const Instruction* in, Word* r, Thread& /*thread*/) {
  const U32 index = from_word<U32>(r[in->slot[0]]);
  if (index >= in->immediate) {
    fault(in, cudaErrorInvalidPc, {"there is no target ", index, " among ", in->immediate});
  }
  return in + 1 + index;
}

std::size_t emit_jump_when(Lowering& in, Operand guard, bool value) {
  const bool when = std::exchange(guard.negated, false) != value;
  return in.emit(when ? jump_if<true> : jump_if<false>, {in.read(guard)});
}

void lower_bra(Lowering& in) {
  in.accept(".uni");
  const std::optional<Operand> guard = in.take_guard();
  const std::size_t from = guard ? emit_jump_when(in, *guard, true) : in.emit(jump);
  in.builder().aim_at_label(from, in.operand(0).name);
}

void lower_brx(Lowering& in) {
  in.expect(".idx");
  in.accept(".uni");
  const auto* labels = in.builder().find_targets(in.operand(1).name);
  if (labels == nullptr) in.reject({"there are no such .branchtargets"});
  in.emit(jump_by_index, {in.read(0)}, std::ssize(*labels));
  for (const std::string_view label : *labels) in.builder().aim_at_label(in.emit(jump), label);
}

Next call_directly(const Instruction* in, Word* /*r*/, Thread& thread) {
  const CallSite& site = thread.block->launch().program->call_sites[in->immediate];
  return thread.call(in, *site.callee, site.signature);
}

Next call_by_pointer(const Instruction* in, Word* r, Thread& thread) {
  const Program& program = *thread.block->launch().program;
  const auto callee = program.functions.find(r[in->slot[0]]);
  if (callee == program.functions.end() || &callee->second == program.kernel) {
    fault(in, cudaErrorInvalidPc, {Hex{r[in->slot[0]]}, " is not a device function"});
  }
  return thread.call(in, callee->second, program.call_sites[in->immediate].signature);
}

// Takes operand `next` if it is a list, since either of a call's lists may be left out.
std::vector<Parameter> accept_arguments(Lowering& in, std::size_t& next) {
  std::vector<Parameter> arguments;
  if (next == in.operand_count() || in.operand(next).kind != Operand::kList) return arguments;
  for (const Operand& argument : in.operand(next++).elements) {
    const std::optional<Symbol> symbol = in.builder().find(argument.name);
    if (!symbol || symbol->kind != Symbol::kInFrame || symbol->space != Space::kParam) {
      in.reject({"the emulator needs each argument to be a .param"});
    }
    arguments.push_back({symbol->value, symbol->bytes});
  }
  return arguments;
}

void lower_call(Lowering& in) {
  in.accept(".uni");
  Linker& linker = in.builder().linker();
  CallSite site{};
  std::size_t next = 0;
  site.signature.results = accept_arguments(in, next);
  const Operand& target = in.operand(next++);
  site.signature.parameters = accept_arguments(in, next);

  const std::int64_t index = std::ssize(linker.program().call_sites);
  const auto& routines = linker.image().module().routines;
  if (const auto named = routines.find(target.name); named == routines.end()) {
    in.emit(call_by_pointer, {in.read(target)}, index);
    in.operand(next);  // the prototype
    linker.require_all_functions();
  } else if (!named->second.body.empty() && !named->second.is_kernel) {
    site.callee = &linker.require(named->second);
    in.emit(call_directly, {}, index);
  } else if (const Handler handler = builtin(target.name, site.signature)) {
    in.emit(handler, {}, index);
  } else {
    in.reject({"unknown function '", readable_name(target.name), "'"});
  }
  linker.program().call_sites.push_back(std::move(site));
}

Next leave_function(const Instruction* /*in*/, Word* /*r*/, Thread& thread) {
  const Next caller = thread.return_to_caller();
  if (caller == nullptr) thread.block->end_thread(thread, Thread::kReturned);
  return caller;
}

Next leave_kernel(const Instruction* /*in*/, Word* /*r*/, Thread& thread) {
  thread.block->end_thread(thread, Thread::kExited);
  return nullptr;
}

Next trap(const Instruction* in, Word* /*r*/, Thread& /*thread*/) {
  fault(in, cudaErrorLaunchFailure, {"the kernel trapped"});
}

// A sleeping thread is usually waiting for another block. Advancing its block's clock lets the
// other blocks run sooner.
Next sleep(const Instruction* in, Word* /*r*/, Thread& thread) {
  thread.block->advance_clock(kSleepTicks);
  return yield(in, thread);
}

void lower_ret(Lowering& in) {
  in.accept(".uni");
  in.emit(leave_function);
}

void lower_exit(Lowering& in) { in.emit(leave_kernel); }
void lower_trap(Lowering& in) { in.emit(trap); }

void lower_nanosleep(Lowering& in) {
  in.expect(".u32");
  in.read(0);
  in.emit(sleep);
}

// A launch never overlaps the one before it in its stream.
void lower_griddepcontrol(Lowering& in) { in.choose({".wait", ".launch_dependents"}); }

constexpr Opcode kControlOpcodes[] = {
    {"bra", lower_bra},
    {"brx", lower_brx},
    {"call", lower_call},
    {"ret", lower_ret},
    {"exit", lower_exit},
    {"trap", lower_trap},
    {"brkpt", lower_trap},
    {"nanosleep", lower_nanosleep},
    {"griddepcontrol", lower_griddepcontrol},
};

}  // namespace

std::size_t emit_skip(Lowering& in, const Operand& guard) {
  return emit_jump_when(in, guard, false);
}

Opcodes control_opcodes() { return kControlOpcodes; }

}  // namespace hmr::emulator
