// The threads that send and handle messages, and the state that each keeps for itself.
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

  // Among all workers of the job, which are numbered rank by rank.
  [[nodiscard]] std::size_t id() const { return info_.id; }
  // Among the workers of its rank.
  [[nodiscard]] std::size_t index() const { return info_.index; }
  [[nodiscard]] int rank() const { return info_.rank; }

  // Spreads keys evenly over the job's workers. All of them get the same answer for equal keys.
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
