// What threads do together: barriers, and a warp's shuffles, votes, matches and reductions.
#include <algorithm>

#include "isa/opcodes.hpp"
#include "machine/block.hpp"

namespace hmr::emulator {
namespace {

// A warp's collective has two results, the lane's offer, the mask, and two more operands.
enum CollectiveSlot : U8 { kValueSlot, kFlagSlot, kOfferSlot, kMaskSlot, kLaneSlot, kClampSlot };

template <Completion kComplete>
Next meet_warp(const Instruction* in, Word* r, Thread& thread) {
  thread.block->rendezvous().join_warp(in, thread, from_word<Lanes>(r[in->slot[kMaskSlot]]),
                                       r[in->slot[kOfferSlot]], kComplete);
  return nullptr;
}

enum ShuffleMode : U8 { kUp, kDown, kButterfly, kIndexed };

template <ShuffleMode kMode>
void complete_shuffle(const Instruction& in, Word* r, unsigned lane, const Exchange& exchange) {
  constexpr Word kGarbage = 0xdead0000;
  const int own = static_cast<int>(lane);
  const int operand = from_word<int>(r[in.slot[kLaneSlot]] % kWarpSize);
  const int segment = from_word<int>((r[in.slot[kClampSlot]] >> 8) % kWarpSize);
  const int limit =
      (own & segment) | (from_word<int>(r[in.slot[kClampSlot]] % kWarpSize) & ~segment);
  const int wanted = kMode == kUp          ? own - operand
                     : kMode == kDown      ? own + operand
                     : kMode == kButterfly ? own ^ operand
                                           : (own & segment) | (operand & ~segment);
  const bool in_range = kMode == kUp ? wanted >= limit : wanted <= limit;
  const int source = in_range ? wanted : own;
  const bool present = (exchange.members >> source & 1) != 0;
  r[in.slot[kValueSlot]] = present ? exchange.offers[source] : kGarbage + source;
  r[in.slot[kFlagSlot]] = to_word(in_range);
}

void lower_shfl(Lowering& in) {
  constexpr Handler kShuffles[] = {
      meet_warp<complete_shuffle<kUp>>, meet_warp<complete_shuffle<kDown>>,
      meet_warp<complete_shuffle<kButterfly>>, meet_warp<complete_shuffle<kIndexed>>};
  in.expect(".sync");
  in.expect(".b32");
  const auto [value, flag] = in.write_pair(0);
  in.emit(kShuffles[in.choose({".up", ".down", ".bfly", ".idx"})],
          {value, flag, in.read(1), in.read(4), in.read(2), in.read(3)});
}

enum VoteMode : U8 { kAll, kAny, kUniform, kBallot };

template <VoteMode kMode>
void complete_vote(const Instruction& in, Word* r, unsigned /*lane*/, const Exchange& exchange) {
  const bool all = exchange.ayes == exchange.members;
  const bool any = exchange.ayes != 0;
  const Word results[] = {to_word(all), to_word(any), to_word(all || !any), exchange.ayes};
  r[in.slot[kValueSlot]] = results[kMode];
}

void lower_vote(Lowering& in) {
  constexpr Handler kVotes[] = {meet_warp<complete_vote<kAll>>, meet_warp<complete_vote<kAny>>,
                                meet_warp<complete_vote<kUniform>>,
                                meet_warp<complete_vote<kBallot>>};
  in.expect(".sync");
  const std::size_t mode = in.choose({".all", ".any", ".uni", ".ballot"});
  in.expect(mode == kBallot ? ".b32" : ".pred");
  in.emit(kVotes[mode], {in.write(0), kDiscard, in.read(1), in.read(2)});
}

template <bool kNeedsAll>
void complete_match(const Instruction& in, Word* r, unsigned lane, const Exchange& exchange) {
  Lanes alike = 0;
  for_each_lane(exchange.members, [&](unsigned other) {
    if (exchange.offers[other] == exchange.offers[lane]) alike |= Lanes{1} << other;
  });
  const bool all = alike == exchange.members;
  r[in.slot[kValueSlot]] = kNeedsAll && !all ? 0 : alike;
  r[in.slot[kFlagSlot]] = to_word(all);
}

void lower_match(Lowering& in) {
  in.expect(".sync");
  const auto [value, flag] = in.write_pair(0);
  const Slot offer = in.apply(extension(in.type()), {in.read(1)});
  in.emit(in.choose({".any", ".all"}) == 0 ? meet_warp<complete_match<false>>
                                           : meet_warp<complete_match<true>>,
          {value, flag, offer, in.read(2)});
}

// The offers are extended to 64 bits, where signed and unsigned ones compare alike.
template <class Combine>
void complete_redux(const Instruction& in, Word* r, unsigned lane, const Exchange& exchange) {
  S64 result = from_word<S64>(exchange.offers[lane]);
  for_each_lane(exchange.members & ~(Lanes{1} << lane), [&](unsigned other) {
    result = Combine{}(result, from_word<S64>(exchange.offers[other]));
  });
  r[in.slot[kValueSlot]] = result;
}

template <class Combine>
constexpr Handler reduction(Combine /*combine*/) {
  return meet_warp<complete_redux<Combine>>;
}

void lower_redux(Lowering& in) {
  constexpr Handler kReductions[] = {reduction([](S64 a, S64 b) { return a + b; }),
                                     reduction([](S64 a, S64 b) { return std::min(a, b); }),
                                     reduction([](S64 a, S64 b) { return std::max(a, b); }),
                                     reduction([](S64 a, S64 b) { return a & b; }),
                                     reduction([](S64 a, S64 b) { return a | b; }),
                                     reduction([](S64 a, S64 b) { return a ^ b; })};
  in.expect(".sync");
  const Type type = in.choose({".s32", ".u32", ".b32"}) == 0 ? Type{Type::kSigned, 4} : kB32;
  in.emit(kReductions[in.choose({".add", ".min", ".max", ".and", ".or", ".xor"})],
          {in.write(0), kDiscard, in.apply(extension(type), {in.read(1)}), in.read(2)});
}

void complete_election(const Instruction& in, Word* r, unsigned lane, const Exchange& exchange) {
  const unsigned leader = std::countr_zero(exchange.members);
  r[in.slot[kValueSlot]] = leader;
  r[in.slot[kFlagSlot]] = to_word(lane == leader);
}

void lower_elect(Lowering& in) {
  in.expect(".sync");
  const auto [value, flag] = in.write_pair(0);
  in.emit(meet_warp<complete_election>, {value, flag, kDiscard, in.read(1)});
}

Next linger(const Instruction* in, Word* /*r*/, Thread& thread) {
  thread.block->rendezvous().linger(thread);
  return yield(in, thread);
}

Next converge(const Instruction* in, Word* r, Thread& thread) {
  thread.block->rendezvous().converge(in, thread);
  return proceed(in, r, thread);
}

void lower_activemask(Lowering& in) {
  in.expect(".b32");
  in.emit(linger);
  in.emit(converge, {in.write(0)});
}

void complete_sync(const Instruction& /*in*/, Word* /*r*/, unsigned /*lane*/,
                   const Exchange& /*exchange*/) {}

// Slots: the count of true votes, the barrier, the number of threads, and the vote. The immediate
// says whether it is aligned.
template <bool kWaits>
Next meet_block(const Instruction* in, Word* r, Thread& thread) {
  const Arrival arrival{.barrier = from_word<U32>(r[in->slot[1]]),
                        .expected = from_word<U32>(r[in->slot[2]]),
                        .aligned = in->immediate != 0,
                        .waits = kWaits,
                        .vote = from_word<bool>(r[in->slot[3]])};
  thread.block->rendezvous().arrive(in, thread, arrival);
  return kWaits ? nullptr : in + 1;
}

// A vote for `and` is turned around, so that each reduction follows from the count of true votes.
void lower_barrier_reduction(Lowering& in, Word aligned) {
  enum Reduction : U8 { kCount, kConjunction, kDisjunction };
  const std::size_t kind = in.choose({".popc", ".and", ".or"});
  in.expect(kind == kCount ? ".u32" : ".pred");
  const bool counted = in.operand_count() > 3;
  const Slot vote = in.read(counted ? 3 : 2);
  const Slot result = in.write(0);
  in.emit(meet_block<true>,
          {result, in.read(1), counted ? in.read(2) : in.constant(0),
           kind == kConjunction ? in.apply(kNot, {vote}) : vote},
          static_cast<std::int64_t>(aligned));
  if (kind == kConjunction) in.assign(result, operation([](U32 n) { return n == 0; }), {result});
  if (kind == kDisjunction) in.assign(result, operation([](U32 n) { return n != 0; }), {result});
}

void lower_barrier(Lowering& in) {
  if (in.accept(".warp")) {
    in.expect(".sync");
    in.emit(meet_warp<complete_sync>, {kDiscard, kDiscard, kDiscard, in.read(0)});
    return;
  }
  in.accept(".cta");
  const Word aligned = to_word(in.accept(".aligned") || in.opcode() == "bar");
  if (in.accept(".red")) return lower_barrier_reduction(in, aligned);
  const bool waits = in.choose({".sync", ".arrive"}) == 0;
  const Slot zero = in.constant(0);
  in.emit(waits ? meet_block<true> : meet_block<false>,
          {kDiscard, in.read(0), in.operand_count() > 1 || !waits ? in.read(1) : zero, zero},
          static_cast<std::int64_t>(aligned));
}

constexpr Opcode kCollectiveOpcodes[] = {
    {"bar", lower_barrier}, {"barrier", lower_barrier},       {"shfl", lower_shfl},
    {"vote", lower_vote},   {"match", lower_match},           {"redux", lower_redux},
    {"elect", lower_elect}, {"activemask", lower_activemask},
};

}  // namespace

Opcodes collective_opcodes() { return kCollectiveOpcodes; }

}  // namespace hmr::emulator
