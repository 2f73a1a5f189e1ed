// A physical operator takes one or two stored datasets and makes another, without knowing the type
// of their records: a sort, a group, a join, a zip. It declares all that the planner, the ranks'
// agreement and checkpoints need to know of it. Those declarations have no default, so a new
// operator cannot forget one. An operator is immutable, and only the coordinator calls it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/column_flow.hpp"
#include "plan/node.hpp"

namespace hmr::detail {

class MemoryView;
struct OperatorContext;

struct OperatorInput {
  // The operator may be the last owner, and should then free the rows as early as it can.
  StoredPtr data{};
  Partitioning partitioning{};
  // Set in place of `data` for a join's probe side, if the planner has chosen to stream it.
  std::optional<StreamedRecords> streamed{};
  std::weak_ptr<MaterializedDataset> dataset{};  // alive only if it is cached
};

struct JoinSpec {
  JoinKind kind;
  Keying keying;

  // A semi or an anti join only filters its left side.
  [[nodiscard]] bool is_filter() const {
    return kind == JoinKind::kSemi || kind == JoinKind::kAnti;
  }
};

// Returns why a GPU cannot compare such keys, or nothing if it can.
inline std::string why_not_on_gpus(const KeyLayout& keys) {
  if (keys.suits_gpus()) return {};
  return "its keys have no fields or more than 16, or are compared by code that only a CPU can run";
}

class PhysicalOperator {
 public:
  // How `execute` distributes its input over the ranks. It does that shuffle itself. The planner
  // uses the declaration to choose a channel, and to find inputs that are in place already.
  enum class Distribution : std::uint8_t { kAny, kByKeyHash, kByKeyRange, kByPosition };
  enum class ResultPartitioning : std::uint8_t {
    kNone,
    kAsInputs,   // each row keeps its key and its rank; the executor records that
    kByKeyHash,  // `execute` records the buckets that it has used
  };
  // What tells two calls apart, beside their inputs. Checkpoints are identified by it and
  // by the call's name, so an operator's `id` must not change.
  struct Identity {
    std::uint64_t id;
    std::vector<std::uint64_t> arguments{};
    CodeMark code{};  // of the user's functions that it calls

    bool operator==(const Identity& other) const {
      return id == other.id && arguments == other.arguments && code.key == other.code.key;
    }
  };

  // The numbers of columns of the two inputs and of the result.
  struct Shapes {
    std::size_t left;
    std::size_t right;
    std::size_t result;
  };

  PhysicalOperator() = default;
  PhysicalOperator(const PhysicalOperator&) = delete;
  PhysicalOperator& operator=(const PhysicalOperator&) = delete;
  virtual ~PhysicalOperator() = default;

  [[nodiscard]] virtual Identity identity() const = 0;
  [[nodiscard]] virtual Distribution required_distribution() const = 0;
  [[nodiscard]] virtual ResultPartitioning result_partitioning() const = 0;
  // Whether the order of the input's rows can affect an action's result.
  [[nodiscard]] virtual bool observes_input_order(const Node& input,
                                                  bool is_result_order_observed) const = 0;

  // The next three only enable optimizations. Nested calls of an associative operator are regrouped
  // into a balanced tree, and for a join the planner chooses the method and the build side. The
  // columns that the flow of an input does not need may be absent from its batches.
  [[nodiscard]] virtual bool is_associative() const { return false; }
  [[nodiscard]] virtual std::optional<JoinSpec> join_spec() const { return std::nullopt; }
  [[nodiscard]] virtual ColumnFlow flow_of(bool /*is_left*/, const Shapes& /*shapes*/) const {
    return {};
  }

  // Returns why GPUs cannot run it, or nothing if `execute` gives its phases a GPU form.
  [[nodiscard]] virtual std::string why_not_on_gpus() const { return "it has no GPU form"; }

  // Collective. `right` is empty for an operator with one input.
  [[nodiscard]] virtual DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                           OperatorInput right) const = 0;
  // The same without storing the input first. Returns null if it must be stored.
  [[nodiscard]] virtual DatasetPtr execute_on_view(const OperatorContext& /*context*/,
                                                   const MemoryView& /*view*/,
                                                   Schema /*schema*/) const {
    return nullptr;
  }
};

}  // namespace hmr::detail
