// Sends messages of any size over a Transport. The bulk messages to each peer form one byte stream
// that is cut into bounded frames, so small messages share a frame and large ones take several. A
// frame costs a credit, which the receiver returns when it has consumed the frame. That bounds what
// MPI must buffer. A body in GPU memory is sent without a copy, and may arrive in the receiver's
// GPU if it takes one frame. Only the transport's thread may call it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/buffer.hpp"
#include "net/transport.hpp"

namespace hmr::detail {

struct Message {
  int peer = 0;  // the receiver on sending, the sender on receiving
  std::array<std::uint64_t, 3> words{};
  Buffer body{};
};

struct FlowLimits {
  std::size_t frame_bytes;
  std::size_t credits;
};

struct Neighbours;

class Channel {
 public:
  Channel(std::unique_ptr<Transport> transport, FlowLimits limits);

  [[nodiscard]] int rank() const { return transport_->rank(); }
  [[nodiscard]] int size() const { return transport_->size(); }
  [[nodiscard]] bool is_cuda_aware() const { return transport_->is_cuda_aware(); }
  void use_gpu(const NetworkGpu& gpu) {
    transport_->use_gpu(gpu);
    sends_from_devices_ = gpu.select != nullptr;
  }
  [[nodiscard]] bool sends_from_devices() const { return sends_from_devices_; }
  bool watch(int seconds, const std::function<void(int)>& report) {
    return transport_->watch(seconds, report);
  }
  void close() { transport_->close(); }
  void set_limits(FlowLimits limits) { limits_ = limits; }
  // The exchange caches here which of these ranks share memory.
  std::shared_ptr<const Neighbours>& neighbours() { return neighbours_; }

  // Sends what the credits allow, and delivers what has arrived to its ports. Returns true if
  // anything was sent or received.
  bool poll();

  [[nodiscard]] std::size_t unsent_bytes() const { return unsent_bytes_; }
  // Whether everything will arrive even if this rank stops polling.
  [[nodiscard]] bool all_sent() const { return unsent_bytes_ == 0 && !transport_->is_busy(); }
  // Whether every bulk message is known to be at its port.
  [[nodiscard]] bool all_delivered() const { return unsent_bytes_ == 0 && frames_in_flight_ == 0; }

  // The bytes sent to each rank, including those that `count_sent` reports for other channels.
  [[nodiscard]] const std::vector<std::uint64_t>& sent_bytes() const { return sent_bytes_; }
  void count_sent(int rank, std::uint64_t bytes) { sent_bytes_[rank] += bytes; }
  void forget_sent_bytes() { sent_bytes_.assign(sent_bytes_.size(), 0); }

 private:
  friend class Port;

  struct Header {
    std::uint64_t port;
    std::array<std::uint64_t, 3> words;
    std::uint64_t body_bytes;
  };

  struct Peer {
    std::deque<Buffer> unsent;
    std::size_t unsent_bytes = 0;
    std::size_t frames_in_flight = 0;
    bool is_within_body = false;  // a part of a body in GPU memory has been sent
    // The message that is arriving: first its header, then its body.
    Header header{};
    Buffer body;
    std::size_t arrived = 0;
  };

  void send(std::uint64_t port, TrafficClass traffic_class, Message message);
  bool send_frames();
  Frame next_frame(int rank, Peer& peer);
  void take_control(const Frame& frame);
  void take_bulk(const Frame& frame);
  void take_whole_body(const Frame& frame);
  void deliver(int from, const Header& header, Buffer body);

  std::unique_ptr<Transport> transport_;
  FlowLimits limits_;
  bool sends_from_devices_ = false;
  std::shared_ptr<const Neighbours> neighbours_;
  std::vector<std::uint64_t> sent_bytes_ = std::vector<std::uint64_t>(size());
  std::map<int, Peer> peers_;
  std::set<int> peers_with_unsent_;
  std::size_t unsent_bytes_ = 0;
  std::size_t frames_in_flight_ = 0;
  std::uint64_t last_port_ = 0;
  // Of open ports, and of those not opened yet.
  std::map<std::uint64_t, std::deque<Message>> inboxes_;
  std::map<std::uint64_t, std::function<void(Message)>> handlers_;
};

// One stream of messages within a channel. Every rank opens the same ports in the same order, and
// that order is their address. A message that arrives before its port opens is queued. One that
// arrives after the port has closed is dropped.
class Port {
 public:
  explicit Port(Channel& channel);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  // A control message goes at once and costs no credit, so it must be small.
  void send(TrafficClass traffic_class, Message message) {
    channel_.send(number_, traffic_class, std::move(message));
  }
  std::optional<Message> receive();
  // Replaces `receive`: each message is passed to `take` as it arrives, whoever polls the channel.
  void forward_to(std::function<void(Message)> take);

 private:
  Channel& channel_;
  std::uint64_t number_;
  std::deque<Message>& inbox_;
};

}  // namespace hmr::detail
