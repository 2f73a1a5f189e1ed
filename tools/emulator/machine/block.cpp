#include "machine/block.hpp"

namespace hmr::emulator {
namespace {

// Turns last up to 2^8 ticks. A fifth of them are a single tick, and the mean is near 30.
constexpr int kTurnBits = 8;

Extent position_in(const Extent& extent, std::size_t index) {
  if (index < extent[0]) return {static_cast<unsigned>(index), 0, 0};
  return {static_cast<unsigned>(index % extent[0]),
          static_cast<unsigned>(index / extent[0] % extent[1]),
          static_cast<unsigned>(index / extent[0] / extent[1])};
}

}  // namespace

std::string spelled(const Extent& position) {
  return join({"(", position[0], ",", position[1], ",", position[2], ")"});
}

Extent Block::position_of(const Thread& thread) const {
  return position_in(launch_->block, thread.index);
}

void Block::start(Launch& launch, std::size_t index, Random& random) {
  launch_ = &launch;
  index_ = index;
  position_ = position_in(launch.grid, index);
  clock_ = 0;
  live_ = volume(launch.block);
  if (threads_.size() < live_) threads_.resize(live_);
  ready_.clear();
  for (unsigned i = 0; i < live_; ++i) {
    Thread& thread = threads_[i];
    thread.block = this;
    thread.index = i;
    thread.start(*launch.program->kernel);
    ready_.push_back(&thread);
  }
  rendezvous_.reset({threads_.data(), live_}, ready_);
  lay_out_shared_memory(random);
}

void Block::lay_out_shared_memory(Random& random) {
  const Program& program = *launch_->program;
  shared_.resize(program.static_shared_bytes + launch_->dynamic_shared_bytes);
  random.fill_with_garbage(shared_);
  segments_.clear();
  std::byte* next = shared_.data();
  for (const SharedVariable& variable : program.shared) {
    const bool dynamic = segments_.size() == kDynamicSegment;
    segments_.emplace_back(next, dynamic ? launch_->dynamic_shared_bytes : variable.bytes);
    next += segments_.back().size();
  }
}

void Block::run(int ticks, Random& random) {
  for (const std::uint64_t end = clock_ + ticks; clock_ < end && !finished();) {
    if (ready_.empty()) report_deadlock();
    Thread*& chosen = ready_[random.below(ready_.size())];
    Thread& thread = *chosen;
    chosen = ready_.back();
    ready_.pop_back();
    take_turn(thread, random.magnitude(kTurnBits));
  }
}

void Block::take_turn(Thread& thread, int ticks) {
  clock_ += ticks;
  thread.ticks = ticks;
  Next pc = thread.pc;
  try {
    do {
      pc = pc->run(pc, thread.registers, thread);
    } while (pc != nullptr && --thread.ticks > 0);
  } catch (const Fault& fault) {
    report(thread, fault);
  }
  if (pc == nullptr) return;  // it has ended, or is the rendezvous's to wake
  thread.pc = pc;
  ready_.push_back(&thread);
}

void Block::end_thread(Thread& thread, Thread::State how) {
  thread.state = how;
  --live_;
  if (how == Thread::kExited) rendezvous_.excuse(thread);
}

void Block::report(const Thread& thread, const Fault& fault) const {
  const Program& program = *launch_->program;
  fail(fault.error.code, {fault.error.detail, "; at ", program.describe(fault.at), " in thread ",
                          spelled(position_of(thread)), " of block ", spelled(position_),
                          " of kernel ", readable_name(program.kernel->routine->name)});
}

void Block::report_deadlock() const {
  const Thread* thread = threads_.data();
  while (thread->state != Thread::kAtWarp && thread->state != Thread::kAtBarrier) ++thread;
  const std::string why = "divergent barrier: " + rendezvous_.explain_wait(*thread);
  report(*thread, {{cudaErrorLaunchFailure, why}, thread->pc - 1});
}

}  // namespace hmr::emulator
