// The untyped calls behind mailboxes, epochs and collectives. Apart from sending, they are for the
// thread that made the engine, between epochs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

struct MailboxState;
class MessageWorker;

// A worker's identity during an epoch.
struct WorkerInfo {
  std::size_t id;     // in the job
  std::size_t index;  // in the rank
  std::size_t workers;
  std::size_t workers_here;
  std::size_t first_buffer;  // its first send buffer in each mailbox
  int rank;
  MessageWorker* worker;
};

// The index of this thread's worker plus one during an epoch, and otherwise 0.
inline constinit thread_local std::size_t worker_of_thread = 0;

// The free space of the parcel that is being filled. A parcel is a buffer of aggregated messages.
struct SendBuffer {
  std::byte* at = nullptr;
  std::byte* end = nullptr;
};

// Messages of one mailbox either have one size, or each starts with its own, as a FrameSize.
using FrameSize = std::uint32_t;
inline constexpr std::size_t kFramed = 0;
inline constexpr std::size_t kLongestMessage = std::size_t{1} << 31;

// A parcel is whole messages, back to back from the start of a cache line.
using ParcelHandler = std::function<void(const WorkerInfo&, std::span<const std::byte> parcel)>;

class RawMailbox {
 public:
  RawMailbox(EnginePtr engine, const std::type_info& type, std::size_t message_bytes,
             SourceLine line);

  void set_handler(ParcelHandler handler);

  // Returns the send buffer into which such a message can be copied directly, or null.
  [[nodiscard]] SendBuffer* buffer_with_room(const WorkerInfo& info, std::size_t to,
                                             std::size_t bytes) const {
    if (to >= direct_workers_) return nullptr;
    SendBuffer& buffer = (send_buffers_ + info.first_buffer)[to];
    return static_cast<std::size_t>(buffer.end - buffer.at) >= bytes ? &buffer : nullptr;
  }

  // Copies the message. Then, unless the caller is a handler, it may run handlers and wait.
  void post(const WorkerInfo& info, std::size_t to, const void* message, std::size_t bytes) const;

  template <class T>
  void send_plain(const WorkerInfo& info, std::size_t to, const T& message) const {
    if (SendBuffer* buffer = buffer_with_room(info, to, sizeof(T))) [[likely]] {
      std::byte* const at = buffer->at;
      buffer->at = at + sizeof(T);
      ::new (at) T(message);
    } else if constexpr (sizeof(T) <= 16) {
      post_copy(info, to, message);
    } else {
      post(info, to, &message, sizeof(T));
    }
  }

  [[nodiscard]] std::size_t first_worker_of(int rank) const {
    const auto place = static_cast<std::size_t>(rank);
    if (place < even_ranks_) [[likely]]
      return place * workers_here_;  // faster than a load
    if (place >= first_workers_.size()) refuse_rank(rank);
    return first_workers_[place];
  }

 private:
  // The message is passed by value, so that the caller can keep a small one in registers.
  template <class T>
  __attribute__((noinline)) void post_copy(const WorkerInfo& info, std::size_t to,
                                           T message) const {
    post(info, to, &message, sizeof(T));
  }
  [[noreturn]] void refuse_rank(int rank) const;

  EnginePtr engine_;
  std::shared_ptr<MailboxState> box_;
  SendBuffer* send_buffers_;
  std::size_t direct_workers_;  // 0 if messages are relayed
  std::size_t even_ranks_;      // 0 unless all ranks have equally many workers
  std::size_t workers_here_;
  std::span<const std::uint32_t> first_workers_;
};

template <class T>
std::span<const T> plain_messages(std::span<const std::byte> parcel) {
  return {reinterpret_cast<const T*>(parcel.data()), parcel.size() / sizeof(T)};
}

struct WorkerRange {
  std::size_t first;
  std::size_t count;
};
std::size_t workers_in_job(const Engine& engine);
WorkerRange workers_of_rank(const Engine& engine, int rank);

// The user's call, which must be the same on all ranks.
struct Call {
  const char* name;
  SourceLine line;
};

// Runs `body` on every worker of the job, and returns when every message has been handled.
void run_epoch(Engine& engine, const Call& call,
               const std::function<void(const WorkerInfo&)>& body);

// Computes a dataset, and gives the rows of it that this rank holds.
Rows local_rows(const Engine& engine, const NodePtr& node, const Call& call);

// Calls `visit(batch, row)` for a worker's even share of its rank's rows.
template <class Visit>
void for_share_of(const Rows& rows, const WorkerInfo& info, const Visit& visit) {
  std::size_t total = 0;
  for (const BatchView& batch : rows.batches) total += batch.rows;
  const std::size_t begin = total * info.index / info.workers_here;
  const std::size_t end = total * (info.index + 1) / info.workers_here;
  std::size_t before = 0;
  for (const BatchView& batch : rows.batches) {
    const std::size_t stop = end < before + batch.rows ? end : before + batch.rows;
    for (std::size_t row = begin > before ? begin : before; row < stop; ++row) {
      visit(batch, row - before);
    }
    before += batch.rows;
  }
}

// The bytes that a collective passes to these are aligned to a cache line. `combine` gets the value
// of a run of ranks, and then that of the following run.
using CombineBytes = std::function<std::string(std::string_view, std::string_view)>;
using ReceiveBytes = std::function<void(std::string_view)>;
void reduce_bytes(Engine& engine, const Call& call, std::string_view mine,
                  const CombineBytes& combine, const ReceiveBytes& receive);
void broadcast_bytes(Engine& engine, const Call& call, std::string_view mine, int root,
                     const ReceiveBytes& receive);
void gather_bytes(Engine& engine, const Call& call, std::string_view mine,
                  const ReceiveBytes& receive);

}  // namespace hmr::detail
