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

// No std::exception, so that a body does not take it for one of its own.
struct EpochHasFailed {};

template <class T>
T read_unaligned(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

}  // namespace

Clerk::Clerk(Epoch& epoch, std::size_t index)
    : epoch_(epoch),
      routes_(epoch.routes()),
      desk_{.id = routes_.first_here() + index,
            .index = index,
            .workers = routes_.workers(),
            .workers_here = routes_.workers_here(),
            .first_tray = index * trays_per_worker(routes_),
            .rank = routes_.rank(),
            .clerk = this},
      ledger_(epoch, index) {}

void Clerk::post(Box& box, std::size_t to, const void* message, std::size_t bytes) {
  if (to >= desk_.workers) {
    throw Error(fmt::format("a message for {} was sent to worker {}, but the workers are 0 to {}",
                            box.name, static_cast<std::ptrdiff_t>(to), desk_.workers - 1));
  }
  if (bytes > kLongestMessage) {
    throw Error(fmt::format("a message for {} has {} bytes, and the limit is {}", box.name, bytes,
                            kLongestMessage));
  }
  if (!epoch_.has(box)) throw Error(box.name + " belongs to another Context than this epoch");
  if (!pack(box, to, message, bytes) || is_in_handler_) return;
  serve();
  serve_until([&] { return !ledger_.is_congested(); });
  if (epoch_.has_failed()) throw EpochHasFailed();
}

void Clerk::as_handler(const std::function<void()>& handle) {
  is_in_handler_ = true;
  try {
    if (!epoch_.has_failed()) handle();
  } catch (...) {
    epoch_.fail(current_fault());
  }
  is_in_handler_ = false;
}

void Clerk::attend() {
  is_body_done_ = true;
  epoch_.end_work();
  serve_until([&] { return epoch_.is_over(); });
}

bool Clerk::pack(Box& box, std::size_t to, const void* message, std::size_t bytes) {
  const std::size_t link = routes_.link_to(to);
  const std::size_t envelope = routes_.is_relay(link) ? sizeof(Envelope) : 0;
  const std::size_t slot = desk_.first_tray + link;
  Tray& tray = box.trays[slot];
  const bool is_full = tray.at != nullptr && std::cmp_less(tray.end - tray.at, envelope + bytes);
  if (is_full || tray.at == nullptr) {
    Buffer fresh(std::max(routes_.parcel_bytes(), envelope + bytes));
    if (is_full) {
      ship(box, link);
    } else {
      open_.push_back({&box, link});
    }
    epoch_.begin_work();
    tray = {fresh.data(), fresh.data() + fresh.size()};
    box.parcels[slot] = std::move(fresh);
  }
  const auto addressee = static_cast<Envelope>(to);
  if (envelope != 0) std::memcpy(tray.at, &addressee, sizeof(addressee));
  std::memcpy(tray.at + envelope, message, bytes);
  tray.at += envelope + bytes;
  return is_full;
}

void Clerk::ship(Box& box, std::size_t link) {
  const std::size_t slot = desk_.first_tray + link;
  const Buffer parcel = std::exchange(box.parcels[slot], {});
  const Tray tray = std::exchange(box.trays[slot], {});
  const auto narrow = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
  ledger_.ship(
      {{.kind = routes_.is_relay(link) ? Letter::Kind::kRelayParcel : Letter::Kind::kParcel,
        .from = narrow(desk_.id),
        .to = narrow(routes_.far_end(link, desk_.index)),
        .box = narrow(box.number),
        .link = narrow(link),
        .cause = 0},
       parcel.slice(0, tray.at - parcel.data())});
}

// While parcels are held up anyway, the trays may as well fill further.
bool Clerk::ship_the_rest() {
  const std::size_t before = open_.size();
  for (; !open_.empty() && !ledger_.is_congested(); open_.pop_front()) {
    ship(*open_.front().box, open_.front().link);
  }
  return open_.size() != before;
}

bool Clerk::serve() {
  const bool polled = desk_.index == 0 && epoch_.poll();
  epoch_.inbox(desk_.index).take_all(letters_);
  const bool had_letters = !letters_.empty();
  for (Letter& each : letters_) {
    Letter letter = std::move(each);
    if (letter.head.to != desk_.id) {
      epoch_.dispatch(std::move(letter), desk_.index);
    } else if (letter.is_parcel()) {
      handle(letter);
    } else {
      ledger_.take_receipt(letter.head);
    }
  }
  letters_.clear();
  return polled || had_letters;
}

void Clerk::serve_until(const std::function<bool()>& done) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  std::optional<Clock::time_point> quiet_since;
  while (!done()) {
    if (serve() || (is_body_done_ && ship_the_rest())) {
      quiet_since.reset();
      continue;
    }
    const Clock::time_point now = Clock::now();
    if (!quiet_since) quiet_since = now;
    const Seconds nap(wait_after(Seconds(now - *quiet_since).count()));
    // The last serve() may have silenced the bell that announced the end.
    if (nap == Seconds::zero() || done()) {
      give_way();
    } else {
      // Worker 0 also has the waves to see to, and a network that rings no bell.
      epoch_.inbox(desk_.index).wait(desk_.index == 0 ? std::optional(nap) : std::nullopt);
    }
  }
}

void Clerk::handle(const Letter& parcel) {
  ledger_.begin_handling(parcel.head);
  Box& box = epoch_.box(parcel.head.box);
  as_handler([&] {
    if (parcel.head.kind == Letter::Kind::kRelayParcel) return relay(box, parcel.messages);
    if (!box.handler) {
      throw Error(fmt::format("a message has come for {}, which has no handler on rank {}",
                              box.name, desk_.rank));
    }
    box.handler(desk_, {parcel.messages.data(), parcel.messages.size()});
  });
  ledger_.end_handling();
}

void Clerk::relay(Box& box, const Buffer& messages) {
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
