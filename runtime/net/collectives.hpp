// Operations that all ranks call together. Data moves along a binomial tree rooted at rank 0.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/fault.hpp"
#include "base/pack.hpp"
#include "net/channel.hpp"

namespace hmr::detail {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

// Polls until `done`. It spins briefly and then sleeps, so that a waiting rank leaves its core to
// those that work. Throws if the deadline passes.
void poll_until(Channel& channel, const std::function<bool()>& done, Deadline deadline = {});

// Returns rank 0's buffer on every rank.
Buffer broadcast(Channel& channel, Buffer buffer, Deadline deadline = {});
// Returns every rank's buffer, by rank.
std::vector<Buffer> all_gather_buffers(Channel& channel, Buffer mine, Deadline deadline = {});

template <class T>
std::vector<T> all_gather(Channel& channel, T mine, Deadline deadline = {}) {
  if (channel.size() == 1) return {std::move(mine)};
  std::vector<T> all;
  for (const Buffer& each : all_gather_buffers(channel, pack(std::move(mine)), deadline)) {
    all.push_back(unpack<T>(each));
  }
  return all;
}

// Calls `join` on every rank with the results of that rank's children, in the order of their ranks.
// Every rank gets the result on rank 0, or else one of the exceptions as an hmr::Error.
using Buffers = std::vector<Buffer>;
Buffers all_reduce(Channel& channel, const std::function<Buffers(std::vector<Buffers>)>& join);

// Runs `work` on rank 0 alone. Every rank gets its result, or its exception as an hmr::Error.
std::vector<Buffer> on_root(Channel& channel, const std::function<std::vector<Buffer>()>& work);

}  // namespace hmr::detail
