// A physical operator takes one or two stored datasets and makes another, without knowing the type
// of their records: a sort, a group, a join, a zip. It declares all that the planner, the ranks'
// agreement and checkpoints need to know of it. Those declarations have no default, so a new
// operator cannot forget one. An operator is immutable, and only the coordinator calls it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "plan/node.hpp"

namespace hmr::detail {

struct OperatorContext;

struct OperatorInput {
  // The operator may be the last owner, and should then free the rows as early as it can.
  StoredPtr data{};
  Partitioning partitioning{};
};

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

  // These two only enable optimizations. Nested calls of an associative operator are regrouped
  // into a balanced tree, and for a join the planner chooses the method and the build side.
  [[nodiscard]] virtual bool is_associative() const { return false; }
  [[nodiscard]] virtual std::optional<JoinKind> join_kind() const { return std::nullopt; }

  // Collective. `right` is empty for an operator with one input.
  [[nodiscard]] virtual DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                           OperatorInput right) const = 0;
};

}  // namespace hmr::detail
