#include "net/channel.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/pack.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kCreditPort = 0;
constexpr std::uint64_t kLargestBody = std::uint64_t{1} << 44;
// A header may be damaged, so no more than this is allocated until the body has begun to arrive.
constexpr std::uint64_t kTrustedBody = std::uint64_t{16} << 20;

// A body in GPU memory goes as one frame up to this size, and a larger one in ordinary frames.
constexpr std::size_t kLargestDeviceFrame = std::size_t{64} << 20;

// This is no hmr::Error, since only this rank knows of it and the ranks can no longer communicate.
[[noreturn]] void refuse_frame(int peer) {
  throw std::runtime_error("a frame from rank " + std::to_string(peer) +
                           " is damaged; do all ranks run the same program?");
}

// Moves up to `wanted` bytes from the front of `from`, and returns how many.
std::size_t take_bytes(std::string_view& from, char* to, std::size_t wanted) {
  const std::size_t count = from.copy(to, wanted);
  from.remove_prefix(count);
  return count;
}

// Removes up to `most` bytes from the first buffer.
Buffer take_front(std::deque<Buffer>& stream, std::size_t most) {
  Buffer& front = stream.front();
  Buffer taken = front.slice(0, std::min(most, front.size()));
  front = front.slice(taken.size(), front.size() - taken.size());
  if (front.size() == 0) stream.pop_front();
  return taken;
}

// Removes up to `most` bytes from the first buffers, as far as the host can read them.
Buffer gather_front(std::deque<Buffer>& stream, std::size_t most) {
  std::size_t readable = 0;
  for (auto each = stream.begin(); each != stream.end() && readable < most; ++each) {
    if (each->is_on_device()) break;
    readable += each->size();
  }
  Buffer frame(std::min(readable, most));
  for (std::size_t filled = 0; filled < frame.size();) {
    const Buffer part = take_front(stream, frame.size() - filled);
    filled += part.text().copy(frame.chars() + filled, part.size());
  }
  return frame;
}

}  // namespace

Channel::Channel(std::unique_ptr<Transport> transport, FlowLimits limits)
    : transport_(std::move(transport)), limits_(limits) {}

bool Channel::poll() {
  bool moved = false;
  while (const std::optional<Frame> frame = transport_->poll()) {
    moved = true;
    if (frame->traffic_class == TrafficClass::kControl) {
      take_control(*frame);
    } else if (frame->is_whole_body) {
      take_whole_body(*frame);
    } else {
      take_bulk(*frame);
    }
  }
  return send_frames() || moved;
}

void Channel::send(std::uint64_t port, TrafficClass traffic_class, Message message) {
  const Header header{port, message.words, message.body.size()};
  count_sent(message.peer, header.body_bytes);
  if (traffic_class == TrafficClass::kControl) {
    const Buffer frame(sizeof(header) + message.body.size());
    std::memcpy(frame.data(), &header, sizeof(header));
    std::ranges::copy(message.body.text(), frame.chars() + sizeof(header));
    transport_->send({message.peer, traffic_class, frame});
    return;
  }
  Peer& peer = peers_[message.peer];
  peer.unsent.push_back(pack(header));
  if (header.body_bytes != 0) peer.unsent.push_back(std::move(message.body));
  peer.unsent_bytes += sizeof(header) + header.body_bytes;
  unsent_bytes_ += sizeof(header) + header.body_bytes;
  peers_with_unsent_.insert(message.peer);
}

bool Channel::send_frames() {
  bool sent = false;
  for (auto rank = peers_with_unsent_.begin(); rank != peers_with_unsent_.end();) {
    Peer& peer = peers_[*rank];
    while (peer.unsent_bytes != 0 && peer.frames_in_flight < limits_.credits) {
      transport_->send(next_frame(*rank, peer));
      ++peer.frames_in_flight;
      ++frames_in_flight_;
      sent = true;
    }
    rank = peer.unsent_bytes == 0 ? peers_with_unsent_.erase(rank) : std::next(rank);
  }
  return sent;
}

Frame Channel::next_frame(int rank, Peer& peer) {
  const Buffer& first = peer.unsent.front();
  Frame frame{rank, TrafficClass::kBulk, {}};
  frame.is_whole_body =
      first.is_on_device() && !peer.is_within_body && first.size() <= kLargestDeviceFrame;
  const std::size_t most = frame.is_whole_body ? first.size() : limits_.frame_bytes;
  peer.is_within_body = first.is_on_device() && first.size() > most;
  frame.bytes =
      first.is_on_device() ? take_front(peer.unsent, most) : gather_front(peer.unsent, most);
  peer.unsent_bytes -= frame.bytes.size();
  unsent_bytes_ -= frame.bytes.size();
  return frame;
}

void Channel::take_control(const Frame& frame) {
  if (frame.bytes.size() < sizeof(Header)) refuse_frame(frame.peer);
  const auto header = unpack<Header>(frame.bytes);
  if (header.body_bytes != frame.bytes.size() - sizeof(header)) refuse_frame(frame.peer);
  if (header.port == kCreditPort) {
    if (peers_[frame.peer].frames_in_flight == 0) refuse_frame(frame.peer);
    --peers_[frame.peer].frames_in_flight;
    --frames_in_flight_;
  } else {
    deliver(frame.peer, header, Buffer::copy_of(frame.bytes.text().substr(sizeof(header))));
  }
}

void Channel::take_bulk(const Frame& frame) {
  Peer& peer = peers_[frame.peer];
  for (std::string_view unread = frame.bytes.text(); !unread.empty();) {
    if (peer.arrived < sizeof(Header)) {
      peer.arrived += take_bytes(unread, reinterpret_cast<char*>(&peer.header) + peer.arrived,
                                 sizeof(Header) - peer.arrived);
      if (peer.arrived < sizeof(Header)) break;
      if (peer.header.body_bytes > kLargestBody) refuse_frame(frame.peer);
      peer.body = Buffer(std::min(peer.header.body_bytes, kTrustedBody));
    }
    const std::size_t of_body = peer.arrived - sizeof(Header);
    if (of_body == peer.body.size() && of_body < peer.header.body_bytes) {
      peer.body.grow(peer.header.body_bytes, of_body);
    }
    peer.arrived += take_bytes(unread, peer.body.chars() + of_body,
                               std::min(peer.body.size(), peer.header.body_bytes) - of_body);
    if (peer.arrived == sizeof(Header) + peer.header.body_bytes) {
      deliver(frame.peer, peer.header,
              std::exchange(peer.body, {}).slice(0, peer.header.body_bytes));
      peer.arrived = 0;
    }
  }
  send(kCreditPort, TrafficClass::kControl, {.peer = frame.peer});
}

void Channel::take_whole_body(const Frame& frame) {
  Peer& peer = peers_[frame.peer];
  if (std::exchange(peer.arrived, 0) != sizeof(Header) ||
      peer.header.body_bytes != frame.bytes.size()) {
    refuse_frame(frame.peer);
  }
  peer.body = {};
  deliver(frame.peer, peer.header, frame.bytes);
  send(kCreditPort, TrafficClass::kControl, {.peer = frame.peer});
}

void Channel::deliver(int from, const Header& header, Buffer body) {
  if (header.port <= last_port_ && !inboxes_.contains(header.port)) return;
  Message message{from, header.words, std::move(body)};
  if (const auto handler = handlers_.find(header.port); handler != handlers_.end()) {
    return handler->second(std::move(message));
  }
  inboxes_[header.port].push_back(std::move(message));
}

Port::Port(Channel& channel)
    : channel_(channel), number_(++channel.last_port_), inbox_(channel.inboxes_[number_]) {}

Port::~Port() {
  channel_.inboxes_.erase(number_);
  channel_.handlers_.erase(number_);
}

void Port::forward_to(std::function<void(Message)> take) {
  while (std::optional<Message> message = receive()) take(std::move(*message));
  channel_.handlers_[number_] = std::move(take);
}

std::optional<Message> Port::receive() {
  if (inbox_.empty()) return std::nullopt;
  Message message = std::move(inbox_.front());
  inbox_.pop_front();
  return message;
}

}  // namespace hmr::detail
