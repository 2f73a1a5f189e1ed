// The upper level of scheduling, which assigns partitions to nodes. It has no clock, thread or
// socket. The opening assignment depends only on its arguments, so every node computes its own, and
// only rank 0's tracker is asked for more. Times are seconds since the phase began.
#pragma once

#include <cstdint>
#include <vector>

#include "sched/forecast.hpp"
#include "sched/node_speeds.hpp"
#include "sched/partition.hpp"
#include "sched/split_queue.hpp"

namespace hmr::detail {

struct Opening {
  std::vector<Partition> partitions;  // ascending
  bool may_ask = false;
  std::uint64_t to_come = 0;  // about how many splits the node will get by asking
  double answer_time = 0;
};

// A node asks for a partition by reporting its progress. The first three fields are zero until it
// has finished a task.
struct Request {
  double rate = 0;           // splits a second, of all its devices
  double task_seconds = 0;   // the least time in which it runs a split
  double backlog = 0;        // the splits that it has yet to finish
  std::uint64_t fewest = 1;  // the splits that fill its devices once
};

struct Grant {
  Partition splits;           // empty if the node should not ask again
  std::uint64_t to_come = 0;  // about how many it will get later
};

class JobTracker {
 public:
  JobTracker(const std::vector<SplitRun>& input, const std::vector<NodeCapacity>& nodes,
             const Forecast& forecast = {});

  // Returns what a node starts with: all the splits that it holds, and some of the rest.
  [[nodiscard]] const Opening& opening(int node) const { return nodes_[node].opening; }
  // Takes O(log n). It never dismisses the last node while splits are left.
  Grant next(int node, const Request& request, double now);

  // Whether a node may still ask for a partition.
  [[nodiscard]] bool expects_requests() const { return asking_nodes_ != 0; }

 private:
  // The nodes' reports, in quantities that can be summed.
  struct Progress {
    int nodes = 0;
    double capacity = 0;  // the rate that was expected
    double rate = 0;
    double committed = 0;  // rate * the time at which the backlog ends
    double in_flight = 0;  // rate * task_seconds

    void add(const Progress& other, int sign);
  };

  struct Node {
    double capacity;
    bool may_be_outrun;
    Opening opening{};
    Progress progress{};
  };

  void assign_openings(const std::vector<NodeCapacity>& nodes, bool everything);
  [[nodiscard]] double share_of(const Node& node, const Request& request, double now) const;
  [[nodiscard]] bool is_too_slow(const Request& request, double now) const;

  std::vector<Node> nodes_;
  SplitQueue free_;
  double answer_time_;
  double capacity_ = 0;  // of the nodes that may still ask
  Progress reported_;    // by those nodes
  std::size_t asking_nodes_ = 0;
};

}  // namespace hmr::detail
