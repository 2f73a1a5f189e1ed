// The binomial tree, rooted at rank 0, along which collectives send.
#pragma once

#include <vector>

namespace hmr::detail {

inline int parent_of(int rank) { return rank & (rank - 1); }

// Each child's subtree is a run of ranks that starts with the child. The largest comes first, since
// its messages have the farthest to go.
inline std::vector<int> children_of(int rank, int size) {
  std::vector<int> children;
  for (int step = 1; (rank & step) == 0 && rank + step < size; step *= 2) {
    children.insert(children.begin(), rank + step);
  }
  return children;
}

}  // namespace hmr::detail
