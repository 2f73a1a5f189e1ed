// What messages cost. A node has one coordinator and one link, and each does one thing at a time.
#pragma once

#include <cstddef>
#include <vector>

#include "model.hpp"

namespace hmr::simulator {

class Network {
 public:
  explicit Network(const Machine& machine) : machine_(machine), nodes_(machine.nodes.size()) {}

  // When the node's coordinator has done all that it was given so far.
  [[nodiscard]] double free_at(int node) const { return nodes_[node].free_at; }
  // Each of these starts at `time`, or when the coordinator is free, and returns when it ends.
  double spend(int node, double time, double seconds);
  // It ends with the message's arrival.
  double send(int node, double time, double bytes);
  // The coordinator sleeps as the engine's does, and longer while its workers `are_busy`.
  double receive(int node, double time, double bytes, bool are_busy);
  [[nodiscard]] double next_poll(int node, double time, bool are_busy) const;

  // The collectives start on each node when its coordinator is free. These two go along the
  // engine's tree, and the first takes the elements of each node.
  void all_gather(const std::vector<std::size_t>& elements, std::size_t element_bytes);
  void all_reduce(double bytes, double seconds_to_join);
  // Of each node, evenly to the others.
  void all_to_all(double bytes, double parcels);

  // When the last coordinator is free.
  [[nodiscard]] double end() const;

 private:
  struct Node {
    double free_at = 0;
    double link_free_at = 0;
  };

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] double handling(double bytes) const;
  // Takes what each node sends to its parent; rank 0's goes to all.
  void up_and_down(const std::vector<double>& bytes, double seconds_to_join);

  const Machine& machine_;
  std::vector<Node> nodes_;
};

}  // namespace hmr::simulator
