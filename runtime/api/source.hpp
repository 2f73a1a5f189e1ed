// What a program's own source is made of, and the untyped call behind `Context::read`.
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
  // It can be cut between any two of its items: rows, blocks, bytes or whatever the source counts.
  std::uint64_t items = 1;
  std::uint64_t bytes = 0;  // about how much its records hold; 0 if that is not known
  // Where it must be read. By default any rank may.
  std::optional<int> rank{};
  std::optional<std::string> host{};
};

// The items of one partition from `begin` up to, but without, `end`. There is at least one.
struct SourceTask {
  std::size_t partition = 0;  // its index
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

namespace detail {

// A source without its types.
struct CustomReader {
  Schema schema;
  std::function<std::vector<SourcePartition>()> partitions;
  std::function<void(const SourceTask&, Output&)> read;  // from many threads at once
  SourceLine line;
};

NodePtr custom_node(const EnginePtr& engine, CustomReader reader);

}  // namespace detail
}  // namespace hmr
