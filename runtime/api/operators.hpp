// The operators that move whole rows without knowing their types. Each takes one stored dataset or
// two, and makes another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

// Leading columns that the result does not have are dropped.
struct Sorting {
  Ordering ordering;
  std::size_t key_columns = 0;                 // the first ones; 0 if the key is computed
  std::shared_ptr<const void> key_function{};  // keeps that of `ordering` alive
  std::uint64_t digest = 0;                    // of its captures
  CodeMark (*mark)() = nullptr;                // of its code
};

// A row for each key: the key, and then its values in each input, packed.
struct Grouping {
  Keying keying;
  std::optional<Ordering> order{};  // of the values of one input
  std::size_t order_columns = 0;    // they follow the key, and are not packed
};

struct Joining {
  enum Kind : std::uint8_t { kInner, kLeft, kFull, kSemi, kAnti };

  Keying keying;
  Kind kind;
};

struct Uniting {};
struct Zipping {};
struct Indexing {};

struct Sampling {
  double fraction;
  std::uint64_t seed;
};

struct Repartitioning {
  std::uint64_t parts;
};

// Row i of the result packs the rows from i * stride on: `length` of them, or as many as there are.
struct Chunking {
  std::uint64_t stride;
  std::uint64_t length;
};

using Arrangement = std::variant<Sorting, Grouping, Joining, Uniting, Zipping, Indexing, Sampling,
                                 Repartitioning, Chunking>;

struct ArrangeOp {
  const char* name;  // of the operator
  SourceLine line;
  Arrangement how;
};

[[noreturn]] void refuse_argument(const char* name, SourceLine line, const char* why);

NodePtr arrange_node(ArrangeOp op, Schema result, NodePtr input);
NodePtr arrange_node(ArrangeOp op, Schema result, NodePtr input, NodePtr other);

}  // namespace hmr::detail
