// The arrangements. All are collective, and free an input as early as they can.
#pragma once

#include <memory>

#include "plan/stage.hpp"
#include "shuffle/operator_phases.hpp"

namespace hmr::detail {

// Executes a refined stage that ends in one.
std::shared_ptr<MaterializedDataset> arrange(Engine& engine, plan::Stage stage);

// Those that go by keys, each in a file of its name. `other` is null for a group of one input.
std::shared_ptr<MaterializedDataset> sample_sort(const OperatorPhases& all, const Sorting& how,
                                                 StoredPtr input);
std::shared_ptr<MaterializedDataset> group(const OperatorPhases& all, const Grouping& how,
                                           StoredPtr input, StoredPtr other);
std::shared_ptr<MaterializedDataset> join(const OperatorPhases& all, const Joining& how,
                                          plan::Join plan, JoinChoices& choices, StoredPtr left,
                                          StoredPtr right);
// Null if the indexed side proves unfit for it. `copy` has all of that, unless there is one rank.
std::shared_ptr<MaterializedDataset> join_by_lookup(const OperatorPhases& all, const Joining& how,
                                                    plan::Join plan, const StoredPtr& indexed,
                                                    const StoredPtr& probing,
                                                    const std::optional<Batch>& copy);

// Gives pairs an order that depends on their keys alone. Those of one key keep theirs.
std::shared_ptr<MaterializedDataset> order_by_key_hash(const OperatorPhases& all,
                                                       const Keying& keying,
                                                       std::shared_ptr<MaterializedDataset> pairs);

// For reproducible mode. The first gives pairs an order that no number of buckets has a part in,
// and the second cuts `records` anew, at rows that their number and size alone decide.
std::shared_ptr<MaterializedDataset> order_by_key_words(const OperatorPhases& all,
                                                        const Keying& keying,
                                                        std::shared_ptr<MaterializedDataset> pairs);
void fix_cuts(Engine& engine, const std::string& action, MaterializedDataset& records);

}  // namespace hmr::detail
