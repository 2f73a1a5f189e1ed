// Helpers that the families of operators share. Each family is a base class of Chain, and is built
// on Chain's public operators and on these helpers.
#pragma once

#include <utility>

#include <hmr/api/signatures.hpp>
#include <hmr/core/columns.hpp>
#include <hmr/runtime/operators.hpp>

namespace hmr {

template <class T>
class Dataset;

namespace detail {

template <class T, class Source, class Steps>
class Chain;

// Returns a plan node that yields the chain's records as batches.
template <class T, class Source, class Steps>
NodePtr node_of(const Chain<T, Source, Steps>& chain, SourceLine line);

// Returns the chain extended by one step, whose output records have type U.
template <template <class, class, class> class Next, class U, class T, class Source, class Steps,
          class F, class... Values>
Chain<U, Source, Next<Steps, F, U>> extend(const Chain<T, Source, Steps>& chain, F f,
                                           Values... values);

// Applies a physical operator to one chain or two. Its result has records of type U.
template <class U, class... Chains>
Dataset<U> apply_operator(OperatorCall call, const Chains&... inputs) {
  const SourceLine line = call.line;
  return Dataset<U>(operator_node(std::move(call), kSchema<U>, node_of(inputs, line)...));
}

// Returns a chain whose first step, `step`, turns the records of `stored` into records of type U.
template <class U, class T, class Step>
Chain<U, BatchSource<T>, Step> opened_by(const Dataset<T>& stored, Step step) {
  return Chain<U, BatchSource<T>, Step>(node_of(stored, {}), std::move(step));
}

}  // namespace detail
}  // namespace hmr
