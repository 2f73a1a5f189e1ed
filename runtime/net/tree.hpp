// The binomial tree, rooted at rank 0, along which collectives send.
#pragma once

#include <vector>

namespace hmr::detail {

inline int parent_of(int rank) { return rank & (rank - 1); }

// Ascending. The subtree of each is the run of ranks from it up to the next.
inline std::vector<int> children_of(int rank, int size) {
  std::vector<int> children;
  for (int step = 1; (rank & step) == 0 && rank + step < size; step *= 2) {
    children.push_back(rank + step);
  }
  return children;
}

}  // namespace hmr::detail
