// The table of physical operators. Each takes one or two stored datasets and makes another, without
// knowing the type of their records. The DSL calls a function below, and runtime/operators has a
// folder that defines it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

class PhysicalOperator;
using OperatorPtr = std::shared_ptr<const PhysicalOperator>;

struct SortSpec {
  Ordering ordering;
  std::size_t key_columns = 0;                 // the leading columns; 0 if the key is computed
  std::shared_ptr<const void> key_function{};  // keeps the function of `ordering` alive
  std::uint64_t digest = 0;                    // of the key function's captures
  CodeMark (*mark)() = nullptr;                // of the key function's code
  StageFlow flow{};                            // from a record to its computed key
  // For a GPU, this maps each record to its computed key, which the layout of `ordering` describes.
  std::optional<Step> key_step{};
};

struct GroupSpec {
  Keying keying;
  std::optional<Ordering> order{};  // of each key's values, if there is one input
  std::size_t order_columns = 0;    // these follow the key, and are dropped after the sort
};

enum class JoinKind : std::uint8_t { kInner, kLeft, kFull, kSemi, kAnti };

// Drops those leading columns that the result's schema does not have.
OperatorPtr sort_operator(SortSpec spec);
// Makes a row for each key: the key, and then its values in each input, packed into one cell.
OperatorPtr group_operator(const GroupSpec& spec);
OperatorPtr join_operator(const Keying& keying, JoinKind kind);
OperatorPtr union_operator();
OperatorPtr zip_operator();
OperatorPtr zip_with_index_operator();
OperatorPtr sample_operator(double fraction, std::uint64_t seed);
OperatorPtr repartition_operator(std::uint64_t parts);
// Row i of the result packs `length` rows from i * stride on, or as many as are left.
OperatorPtr chunk_operator(std::uint64_t stride, std::uint64_t length);
// Each row of the result packs the rows of some consecutive windows, of which the first starts it.
OperatorPtr window_operator(std::uint64_t length, std::uint64_t step);

struct OperatorCall {
  const char* name;  // as the user has called it
  SourceLine line;
  OperatorPtr op;
};

NodePtr operator_node(OperatorCall call, Schema result, NodePtr input);
NodePtr operator_node(OperatorCall call, Schema result, NodePtr input, NodePtr other);

// Throws an hmr::Error that names the call and its line.
[[noreturn]] void refuse_argument(const char* name, SourceLine line, const char* why);

}  // namespace hmr::detail
