// Operations that all ranks call together. Data moves along a binomial tree rooted at rank 0.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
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

// Replaces each of `values` by the combination of all ranks' values at its index.
template <class T, class Combine>
void all_reduce_each(Channel& channel, std::span<T> values, const Combine& combine) {
  if (channel.size() == 1) return;
  const auto values_in = [&](const Buffers& message) {
    return std::span(reinterpret_cast<const T*>(message.front().data()), values.size());
  };
  const Buffers all = all_reduce(channel, [&](const std::vector<Buffers>& children) {
    for (const Buffers& child : children) {
      std::ranges::transform(values, values_in(child), values.begin(), combine);
    }
    return Buffers{
        Buffer::copy_of({reinterpret_cast<const char*>(values.data()), values.size_bytes()})};
  });
  std::ranges::copy(values_in(all), values.begin());
}

// Returns every rank's buffers, by rank. Each goes straight to every other rank, which spares large
// ones the tree's copies.
std::vector<Buffers> all_gather_directly(Channel& channel, const Buffers& mine);

Buffers buffers_from_root(Channel& channel, const std::function<Buffers()>& work);

// Runs `work` on rank 0 alone. Every rank gets its result, or its exception as an hmr::Error. The
// result may be void, Buffers, or anything that can be packed.
template <class Work, class T = std::invoke_result_t<Work>>
T on_root(Channel& channel, const Work& work) {
  if constexpr (std::is_void_v<T>) {
    buffers_from_root(channel, [&] {
      work();
      return Buffers();
    });
  } else if constexpr (std::is_same_v<T, Buffers>) {
    return buffers_from_root(channel, work);
  } else {
    return unpack<T>(buffers_from_root(channel, [&] { return Buffers{pack(work())}; }).front());
  }
}

inline bool holds_on_any_rank(Channel& channel, bool holds) {
  return std::ranges::max(all_gather(channel, holds ? 1 : 0)) != 0;
}
inline bool holds_on_all_ranks(Channel& channel, bool holds) {
  return !holds_on_any_rank(channel, !holds);
}

}  // namespace hmr::detail
