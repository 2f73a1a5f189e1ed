// The types with which a program defines its own source, and the untyped call behind
// `Context::read`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <hmr/runtime/plan.hpp>

namespace hmr {

// A part of a source's input, such as a file or a shard. All ranks must describe the same ones.
struct SourcePartition {
  std::string name{};  // for messages
  // A partition can be split between any two items: rows, blocks, bytes or whatever it counts.
  std::uint64_t items = 1;
  std::uint64_t bytes = 0;  // the approximate size of its records, or 0 if unknown
  // Where the partition must be read. By default any rank may read it.
  std::optional<int> rank{};
  std::optional<std::string> host{};
};

// The items of one partition in the range [begin, end), which is never empty.
struct SourceTask {
  std::size_t partition = 0;  // its index
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

namespace detail {

// A type-erased source.
struct CustomReader {
  Schema schema;
  std::function<std::vector<SourcePartition>()> partitions;
  std::function<void(const SourceTask&, Output&)> read;  // from many threads at once
  SourceLine line;
};

NodePtr custom_node(const EnginePtr& engine, CustomReader reader);

}  // namespace detail
}  // namespace hmr
