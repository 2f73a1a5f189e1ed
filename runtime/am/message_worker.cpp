#include "am/message_worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "base/spin_wait.hpp"
#include "sched/delays.hpp"

namespace hmr::detail {
namespace {

using Envelope = std::uint32_t;  // the worker that a relayed message is for

// This is no std::exception, so that a user's body does not catch it by accident.
struct EpochHasFailed {};

template <class T>
T read_unaligned(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

std::size_t count_messages(const MailboxState& box, const Buffer& parcel) {
  if (box.message_bytes != kFramed) return parcel.size() / box.message_bytes;
  std::size_t count = 0;
  for (std::size_t at = 0; at != parcel.size();
       at += read_unaligned<FrameSize>(parcel.data() + at)) {
    ++count;
  }
  return count;
}

}  // namespace

MessageWorker::MessageWorker(Epoch& epoch, std::size_t index)
    : epoch_(epoch),
      routes_(epoch.routes()),
      info_{.id = routes_.first_here() + index,
            .index = index,
            .workers = routes_.workers(),
            .workers_here = routes_.workers_here(),
            .first_buffer = index * buffers_per_worker(routes_),
            .rank = routes_.rank(),
            .worker = this},
      flow_(epoch, index) {}

void MessageWorker::post(MailboxState& box, std::size_t to, const void* message,
                         std::size_t bytes) {
  if (to >= info_.workers) {
    throw Error(fmt::format("a message for {} was sent to worker {}, but the workers are 0 to {}",
                            box.name, static_cast<std::ptrdiff_t>(to), info_.workers - 1));
  }
  if (bytes > kLongestMessage) {
    throw Error(fmt::format("a message for {} has {} bytes, and the limit is {}", box.name, bytes,
                            kLongestMessage));
  }
  if (!epoch_.has(box)) throw Error(box.name + " belongs to another Context than this epoch");
  if (!pack(box, to, message, bytes) || is_in_handler_) return;
  serve();
  serve_until([&] { return !flow_.is_congested(); });
  if (epoch_.has_failed()) throw EpochHasFailed();
}

void MessageWorker::as_handler(const std::function<void()>& handle) {
  is_in_handler_ = true;
  try {
    if (!epoch_.has_failed()) handle();
  } catch (...) {
    epoch_.fail(current_fault());
  }
  is_in_handler_ = false;
}

void MessageWorker::serve_to_end() {
  is_body_done_ = true;
  epoch_.end_work();
  serve_until([&] { return epoch_.is_over(); });
}

WorkerEffort MessageWorker::effort() const {
  return {Seconds(Clock::now() - start_ - idle_).count(), effort_.messages, effort_.bytes};
}

bool MessageWorker::pack(MailboxState& box, std::size_t to, const void* message,
                         std::size_t bytes) {
  const std::size_t link = routes_.link_to(to);
  const std::size_t envelope = routes_.is_relay(link) ? sizeof(Envelope) : 0;
  const std::size_t slot = info_.first_buffer + link;
  SendBuffer& buffer = box.send_buffers[slot];
  const bool is_full =
      buffer.at != nullptr && std::cmp_less(buffer.end - buffer.at, envelope + bytes);
  if (is_full || buffer.at == nullptr) {
    Buffer fresh(std::max(routes_.parcel_bytes(), envelope + bytes));
    if (is_full) {
      ship(box, link);
    } else {
      open_.push_back({&box, link});
    }
    epoch_.begin_work();
    buffer = {fresh.data(), fresh.data() + fresh.size()};
    box.parcels[slot] = std::move(fresh);
  }
  const auto addressee = static_cast<Envelope>(to);
  if (envelope != 0) std::memcpy(buffer.at, &addressee, sizeof(addressee));
  std::memcpy(buffer.at + envelope, message, bytes);
  buffer.at += envelope + bytes;
  return is_full;
}

void MessageWorker::ship(MailboxState& box, std::size_t link) {
  const std::size_t slot = info_.first_buffer + link;
  const Buffer parcel = std::exchange(box.parcels[slot], {});
  const SendBuffer buffer = std::exchange(box.send_buffers[slot], {});
  const auto narrow = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
  flow_.ship({{.kind = routes_.is_relay(link) ? Packet::Kind::kRelayParcel : Packet::Kind::kParcel,
               .from = narrow(info_.id),
               .to = narrow(routes_.far_end(link, info_.index)),
               .box = narrow(box.number),
               .link = narrow(link),
               .cause = 0},
              parcel.slice(0, buffer.at - parcel.data())});
}

// While the worker is congested, the send buffers may as well fill further.
bool MessageWorker::ship_the_rest() {
  const std::size_t before = open_.size();
  for (; !open_.empty() && !flow_.is_congested(); open_.pop_front()) {
    ship(*open_.front().box, open_.front().link);
  }
  return open_.size() != before;
}

bool MessageWorker::serve() {
  const bool polled = info_.index == 0 && epoch_.poll();
  epoch_.inbox(info_.index).take_all(packets_);
  const bool had_packets = !packets_.empty();
  for (Packet& each : packets_) {
    Packet packet = std::move(each);
    if (packet.head.to != info_.id) {
      epoch_.dispatch(std::move(packet), info_.index);
    } else if (packet.is_parcel()) {
      handle(packet);
    } else {
      flow_.take_receipt(packet.head);
    }
  }
  packets_.clear();
  return polled || had_packets;
}

void MessageWorker::serve_until(const std::function<bool()>& done) {
  std::optional<Clock::time_point> quiet_since;
  while (!done()) {
    if (serve() || (is_body_done_ && ship_the_rest())) {
      quiet_since.reset();
      continue;
    }
    const Clock::time_point now = Clock::now();
    if (!quiet_since) quiet_since = now;
    const Seconds nap(wait_after(Seconds(now - *quiet_since).count()));
    // The last serve() may have consumed the wake-up that announced the end.
    if (nap == Seconds::zero() || done()) {
      spin_wait();
    } else {
      // Worker 0 must also poll the network and the termination waves, which send no wake-up.
      epoch_.inbox(info_.index).wait(info_.index == 0 ? std::optional(nap) : std::nullopt);
    }
    idle_ += Clock::now() - now;
  }
}

void MessageWorker::handle(const Packet& parcel) {
  flow_.begin_handling(parcel.head);
  MailboxState& box = epoch_.box(parcel.head.box);
  as_handler([&] {
    if (parcel.head.kind == Packet::Kind::kRelayParcel) return relay(box, parcel.messages);
    if (!box.handler) {
      throw Error(fmt::format("a message has come for {}, which has no handler on rank {}",
                              box.name, info_.rank));
    }
    effort_.messages += count_messages(box, parcel.messages);
    effort_.bytes += parcel.messages.size();
    box.handler(info_, {parcel.messages.data(), parcel.messages.size()});
  });
  flow_.end_handling();
}

void MessageWorker::relay(MailboxState& box, const Buffer& messages) {
  const std::byte* const end = messages.data() + messages.size();
  for (const std::byte* at = messages.data(); at != end;) {
    const std::byte* const message = at + sizeof(Envelope);
    const std::size_t bytes =
        box.message_bytes == kFramed ? read_unaligned<FrameSize>(message) : box.message_bytes;
    pack(box, read_unaligned<Envelope>(at), message, bytes);
    at = message + bytes;
  }
}

}  // namespace hmr::detail
