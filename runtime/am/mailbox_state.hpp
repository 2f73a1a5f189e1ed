// One rank's part of a mailbox. During an epoch a worker touches only its own send buffers. Between
// epochs they are all empty.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <hmr/runtime/mail.hpp>

#include "am/routes.hpp"
#include "base/buffer.hpp"

namespace hmr::detail {

// The count includes a gap, so that no two workers write to one cache line.
inline std::size_t buffers_per_worker(const Routes& routes) {
  return routes.links() + Buffer::kAlignment / sizeof(SendBuffer);
}

struct MailboxState {
  MailboxState(const Routes& routes, std::string name, std::size_t message_bytes)
      : name(std::move(name)),
        message_bytes(message_bytes),
        send_buffers(routes.workers_here() * buffers_per_worker(routes)),
        parcels(send_buffers.size()) {}

  std::string name;
  std::size_t message_bytes;  // or kFramed
  ParcelHandler handler;
  std::size_t number = 0;  // among the mailboxes of the current epoch

  // Both are indexed by worker, and then by link.
  std::vector<SendBuffer> send_buffers;
  std::vector<Buffer> parcels;
};

}  // namespace hmr::detail
