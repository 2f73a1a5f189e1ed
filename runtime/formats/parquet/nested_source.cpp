#include "formats/parquet/nested_source.hpp"

#include <algorithm>
#include <cstring>

#include "data/batch_layout.hpp"

namespace hmr::detail::parquet_file {
namespace {

// The loops over levels are branch-free, since the ends of lists cannot be predicted.

void find_nulls(const Leaf& leaf, const NodeLevels& node, ColumnarArray& array) {
  const std::uint8_t* const repetition = leaf.repetition.data();
  const std::uint8_t* const definition = leaf.definition.data();
  const std::size_t entries = leaf.definition.size();
  const auto starts_value = [=](std::size_t i) {
    return std::size_t{repetition[i] <= node.repetition} &
           std::size_t{definition[i] >= node.existing};
  };
  std::size_t values = 0;
  std::size_t nulls = 0;
#pragma omp simd reduction(+ : values, nulls)
  for (std::size_t i = 0; i < entries; ++i) {
    values += starts_value(i);
    nulls += starts_value(i) & std::size_t{definition[i] < node.defined};
  }
  array.size = values;
  if (nulls == 0) return;
  array.is_valid.resize(values + 1);
  std::uint8_t* out = array.is_valid.data();
  for (std::size_t i = 0; i < entries; ++i) {
    *out = definition[i] >= node.defined ? 1 : 0;
    out += starts_value(i);
  }
  array.is_valid.pop_back();
}

void find_offsets(const Leaf& leaf, const NodeLevels& list, const NodeLevels& element,
                  ColumnarArray& array) {
  array.offsets.resize(array.size + 1);
  std::uint64_t* out = array.offsets.data();
  std::uint64_t elements = 0;
  for (std::size_t i = 0, entries = leaf.definition.size(); i < entries; ++i) {
    const int repetition = leaf.repetition[i];
    const int definition = leaf.definition[i];
    *out = elements;
    out += int{repetition <= list.repetition} & int{definition >= list.existing};
    elements += int{repetition <= element.repetition} & int{definition >= element.existing};
  }
  *out = elements;
  if (array.offsets.front() != 0) throw Damaged("a page");
}

// Gives the array the leaf's values, with a gap for each null.
void spread_values(ColumnarArray dense, const ColumnarType& type, ColumnarArray& array) {
  const std::size_t values =
      array.is_valid.empty() ? array.size : std::ranges::count(array.is_valid, 1);
  if (dense.size != values) throw Damaged("a page");
  array.texts = std::move(dense.texts);
  array.numbers = dense.numbers;
  array.owners = std::move(dense.owners);
  if (array.is_valid.empty()) return;
  if (type.kind == ColumnarType::kText) {
    array.texts.resize(array.size);
    for (std::size_t i = array.size, from = values; i-- > 0;)
      array.texts[i] = array.is_valid[i] != 0 ? array.texts[--from] : std::string_view();
    return;
  }
  const Buffer spread = array.owners.emplace_back(array.size * type.bytes);
  with_width(type.bytes, [&](auto width) {
    for (std::size_t i = 0, from = 0; i < array.size; ++i) {
      if (array.is_valid[i] != 0)
        std::memcpy(spread.data() + i * width, dense.numbers + from++ * width, width);
    }
  });
  array.numbers = spread.data();
}

}  // namespace

Leaf& NestedSource::leaf_within(const ColumnarType& node, bool wants_values) {
  const ColumnarType* type = &node;
  while (!type->children.empty()) {
    const auto has_leaf = [&](const ColumnarType& child) {
      return levels_of(child).first_leaf != levels_of(child).end_leaf;
    };
    const auto child = std::ranges::find_if(type->children, has_leaf);
    if (child == type->children.end()) break;
    type = &*child;
  }
  if (type->kind == ColumnarType::kStruct)
    throw std::runtime_error("it has a struct without members");
  const std::size_t leaf = levels_of(*type).first_leaf;
  wants_values = wants_values && type == &node && type->kind != ColumnarType::kNull;
  if (kept_leaf_ != leaf || (wants_values && !has_values_)) {
    leaf_ = file_.read_leaf(group_, leaf, *type, wants_values);
    kept_leaf_ = leaf;
    has_values_ = wants_values;
  }
  return leaf_;
}

ColumnarArray NestedSource::load(const Request& request) {
  const ColumnarType& node = request.node;
  Leaf& leaf = leaf_within(request.leaf, wants_values_ || request.wants_values);
  ColumnarArray array;
  find_nulls(leaf, levels_of(node), array);
  if (node.kind == ColumnarType::kNull) {
    array.is_valid.assign(array.size, 0);
  } else if (node.is_sequence()) {
    find_offsets(leaf, levels_of(node), levels_of(node.children.front()), array);
  } else if (node.kind != ColumnarType::kStruct && request.wants_values) {
    has_values_ = false;
    spread_values(std::move(leaf.values), node, array);
  }
  return array;
}

TickPeriod NestedSource::duration_unit(const ColumnarType& leaf) {
  return file_.footer().arrow_schema.empty() ? TickPeriod()
                                             : file_.arrow_period_of(levels_of(leaf).first_leaf);
}

}  // namespace hmr::detail::parquet_file
