// The handle of a worker thread, which sends and handles messages.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/core/hash.hpp>
#include <hmr/runtime/mail.hpp>

namespace hmr {

template <class T>
class Mailbox;

// The thread that runs a body or a handler. It is valid during that call.
class Worker {
 public:
  explicit Worker(const detail::WorkerInfo& info) : info_(info) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // The worker's number in the job. Workers are numbered rank by rank.
  [[nodiscard]] std::size_t id() const { return info_.id; }
  // The worker's number within its rank.
  [[nodiscard]] std::size_t index() const { return info_.index; }
  [[nodiscard]] int rank() const { return info_.rank; }

  // Returns the worker that owns a key. Keys are spread evenly, and all workers agree on the owner.
  template <class Key>
  [[nodiscard]] std::size_t owner_of(const Key& key) const {
    return (detail::hash_key(key) >> 32) * info_.workers >> 32;
  }

 private:
  template <class>
  friend class Mailbox;

  detail::WorkerInfo info_;  // a copy, which spares each send a load
};

}  // namespace hmr
