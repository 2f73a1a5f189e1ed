#include "isa/special_registers.hpp"

#include "machine/block.hpp"

namespace hmr::emulator {
namespace {

using Reader = Word (*)(const Thread&);

template <Reader kRead>
Next read_special(const Instruction* in, Word* r, Thread& thread) {
  r[in->slot[0]] = kRead(thread);
  return proceed(in, r, thread);
}

template <int kAxis>
Word thread_position(const Thread& thread) {
  return thread.position[kAxis];
}
template <int kAxis>
Word block_extent(const Thread& thread) {
  return thread.block->launch().block[kAxis];
}
template <int kAxis>
Word block_position(const Thread& thread) {
  return thread.block->position()[kAxis];
}
template <int kAxis>
Word grid_extent(const Thread& thread) {
  return thread.block->launch().grid[kAxis];
}

template <Word kValue>
Word fixed(const Thread& /*thread*/) {
  return kValue;
}

Word lane_of(const Thread& thread) { return thread.lane(); }
Word warp_of(const Thread& thread) { return thread.warp(); }
Word multiprocessor_of(const Thread& thread) { return thread.block->index() % kMultiprocessors; }
Word clock_of(const Thread& thread) { return thread.block->clock(); }

Word own_lane(const Thread& thread) { return Word{1} << thread.lane(); }
Word lanes_below(const Thread& thread) { return own_lane(thread) - 1; }
Word lanes_up_to(const Thread& thread) { return 2 * own_lane(thread) - 1; }
Word lanes_above(const Thread& thread) { return ~lanes_up_to(thread); }
Word lanes_from(const Thread& thread) { return ~lanes_below(thread); }

Word dynamic_shared_size(const Thread& thread) {
  return thread.block->launch().dynamic_shared_bytes;
}
Word total_shared_size(const Thread& thread) {
  return thread.block->launch().program->static_shared_bytes + dynamic_shared_size(thread);
}

constexpr std::pair<std::string_view, Handler> kSpecialRegisters[] = {
    {"%tid.x", read_special<thread_position<0>>},
    {"%tid.y", read_special<thread_position<1>>},
    {"%tid.z", read_special<thread_position<2>>},
    {"%ntid.x", read_special<block_extent<0>>},
    {"%ntid.y", read_special<block_extent<1>>},
    {"%ntid.z", read_special<block_extent<2>>},
    {"%ctaid.x", read_special<block_position<0>>},
    {"%ctaid.y", read_special<block_position<1>>},
    {"%ctaid.z", read_special<block_position<2>>},
    {"%nctaid.x", read_special<grid_extent<0>>},
    {"%nctaid.y", read_special<grid_extent<1>>},
    {"%nctaid.z", read_special<grid_extent<2>>},
    {"%laneid", read_special<lane_of>},
    {"%warpid", read_special<warp_of>},
    {"%nwarpid", read_special<fixed<kMostThreadsPerBlock / kWarpSize>>},
    {"%smid", read_special<multiprocessor_of>},
    {"%nsmid", read_special<fixed<kMultiprocessors>>},
    {"%lanemask_eq", read_special<own_lane>},
    {"%lanemask_lt", read_special<lanes_below>},
    {"%lanemask_le", read_special<lanes_up_to>},
    {"%lanemask_gt", read_special<lanes_above>},
    {"%lanemask_ge", read_special<lanes_from>},
    {"%clock", read_special<clock_of>},
    {"%clock64", read_special<clock_of>},
    {"%globaltimer", read_special<clock_of>},
    {"%dynamic_smem_size", read_special<dynamic_shared_size>},
    {"%total_smem_size", read_special<total_shared_size>},
    {"WARP_SZ", read_special<fixed<kWarpSize>>},
};

}  // namespace

Operation special_register(std::string_view name) {
  for (const auto& [known, handler] : kSpecialRegisters) {
    if (known == name) return {handler, 0};
  }
  return {};
}

}  // namespace hmr::emulator
