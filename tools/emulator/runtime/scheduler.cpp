#include "runtime/scheduler.hpp"

namespace hmr::emulator {
namespace {

// A poll does nothing one time in four, and otherwise up to 2^4 steps.
constexpr int kIdlePolls = 4;
constexpr int kPollBits = 4;

}  // namespace

std::vector<Mark> Scheduler::frontier(const std::shared_ptr<Stream>& stream) const {
  std::vector<Mark> marks;
  for (const auto& other : busy_) {
    if (other == stream || ordered_by_default(*stream, *other)) marks.push_back(end_of(other));
  }
  return marks;
}

std::vector<Mark> Scheduler::frontier(const Device& device) const {
  std::vector<Mark> marks;
  for (const auto& stream : busy_) {
    if (&stream->device == &device) marks.push_back(end_of(stream));
  }
  return marks;
}

void Scheduler::submit(const std::shared_ptr<Stream>& stream, Step step, Mark after) {
  std::vector<Mark> marks = frontier(stream);
  marks.push_back(std::move(after));
  if (stream->queue.empty()) busy_.push_back(stream);
  stream->queue.push_back({std::move(step), std::move(marks)});
  pending.add(stream);
}

const Mark* Scheduler::any_unreached(const std::vector<Mark>& marks) {
  const std::size_t start = random_.below(marks.size());
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const Mark& mark = marks[(start + i) % marks.size()];
    if (!mark.reached()) return &mark;
  }
  return nullptr;
}

// Work waits only for earlier work, so following the waits comes to something that can run.
void Scheduler::step_toward(Stream& stream) {
  Stream::Work& work = stream.queue.front();
  if (const Mark* obstacle = any_unreached(work.after)) return step_toward(*obstacle->stream);
  try {
    if (!work.step()) return;
  } catch (const Error& error) {
    fault_ = error;
    faulted_ = &stream.device;
    while (!busy_.empty()) drop_work_of(busy_.front()->device);
    return;
  }
  stream.queue.pop_front();
  ++stream.done;
  std::erase_if(busy_, [](const auto& other) { return other->queue.empty(); });
}

// Some waits leave other streams alone, which shows a consumer that does not wait for its producer.
// The rest let them run ahead, which shows a buffer that is reused too soon.
void Scheduler::wait(const std::vector<Mark>& marks) {
  const std::size_t steps_per_stray = random_.one_in(2) ? 2 : 1024;
  while (const Mark* mark = any_unreached(marks)) {
    if (random_.one_in(steps_per_stray)) {
      step_anything();
    } else {
      step_toward(*mark->stream);
    }
    mutex_.give_way();
  }
}

bool Scheduler::poll(const std::vector<Mark>& marks) {
  int steps = random_.one_in(kIdlePolls) ? 0 : random_.magnitude(kPollBits);
  for (; steps > 0 && !busy_.empty(); --steps) step_anything();
  return any_unreached(marks) == nullptr;
}

void Scheduler::check() const {
  if (fault_) fail(fault_->code, {fault_->detail});
}

void Scheduler::forget_fault_of(const Device& device) {
  if (faulted_ == &device) fault_.reset();
}

void Scheduler::drop_work_of(const Device& device) {
  for (const Mark& end : frontier(device)) {
    end.stream->done = end.count;
    end.stream->queue.clear();
    std::erase(busy_, end.stream);
  }
}

}  // namespace hmr::emulator
