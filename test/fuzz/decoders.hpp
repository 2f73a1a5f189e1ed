// The decoders of what ranks send and what checkpoints hold. Each gives a value or an hmr::Error.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "base/checksum.hpp"
#include "checkpoint/manifest.hpp"
#include "data/select_rows.hpp"
#include "net/channel.hpp"

namespace hmr::detail {

// Hands over a stream of bytes in frames of one size.
class Playback final : public Transport {
 public:
  Playback(std::string_view bytes, std::size_t frame_bytes, TrafficClass traffic_class)
      : bytes_(bytes), frame_bytes_(frame_bytes), traffic_class_(traffic_class) {}

  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 2; }
  [[nodiscard]] bool is_busy() const override { return false; }
  void send(Frame /*credit*/) override {}
  std::optional<Frame> poll() override {
    if (bytes_.empty()) return std::nullopt;
    const std::string_view next = bytes_.substr(0, frame_bytes_);
    bytes_.remove_prefix(next.size());
    return Frame{1, traffic_class_, Buffer::copy_of(next)};
  }

 private:
  std::string_view bytes_;
  std::size_t frame_bytes_;
  TrafficClass traffic_class_;
};

// Copying a batch reads all of it.
inline void decode_batch(Schema schema, const Buffer& bytes) try {
  const Batch batch = Batch::decode(schema, bytes);
  select_rows(schema, {&batch, 1}, rows_between(0, batch.rows()));
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): refusing it is right
}

// The bodies of the messages to the first port.
inline std::vector<std::string> decode_frames(std::string_view bytes, std::size_t frame_bytes,
                                              TrafficClass traffic_class) {
  Channel channel(std::make_unique<Playback>(bytes, frame_bytes, traffic_class), {4096, 2});
  Port port(channel);
  std::vector<std::string> bodies;
  try {
    channel.poll();
  } catch (const std::runtime_error& damage) {
    bodies.emplace_back(damage.what());
  }
  while (const std::optional<Message> message = port.receive()) {
    bodies.emplace_back(message->body.text());
  }
  return bodies;
}

// It is given the right checksum, which the fuzzer would never find. What is read is written the
// same.
inline bool manifest_round_trips(std::string_view json) try {
  const std::string text = encode_manifest(
      decode_manifest(fmt::format("{}\n{:016x}\n", json, checksum_of(json)), "input"));
  return encode_manifest(decode_manifest(text, "input")) == text;
} catch (const Error&) {
  return true;
}

}  // namespace hmr::detail
