#include "analysis/ast/library_shapes.hpp"

#include "analysis/ast/eigen_types.hpp"

namespace hmrc {
namespace {

using namespace clang;

std::vector<LibraryShape::Part> numbered_parts(const std::vector<QualType>& types) {
  std::vector<LibraryShape::Part> parts;
  parts.reserve(types.size());
  for (const QualType type : types) {
    parts.push_back({type, ".get<" + std::to_string(parts.size()) + ">()"});
  }
  return parts;
}

}  // namespace

bool is_one_of(const CXXRecordDecl* record, StringRef space,
               std::initializer_list<StringRef> names) {
  return record->getIdentifier() != nullptr && is_within(record, space) &&
         llvm::is_contained(names, record->getName());
}

std::optional<LibraryShape> library_shape(const CXXRecordDecl* record) {
  using Shape = LibraryShape;
  using enum LibraryShape::Kind;
  const std::vector<QualType> types = type_arguments(record);
  const auto is_std = [&](std::initializer_list<StringRef> names) {
    return !types.empty() && is_one_of(record, "std", names);
  };
  const auto is_hmr = [&](std::initializer_list<StringRef> names) {
    return is_one_of(record, "hmr", names);
  };
  const auto from = [&](int first) { return std::vector(types.begin() + first, types.end()); };

  if (is_std({"pair"})) return Shape{kFields, {{types[0], ".first"}, {types[1], ".second"}}};
  if (is_std({"tuple"})) return Shape{kFields, numbered_parts(types)};
  if (is_std({"array"})) return Shape{kFields, {{types[0], "[]"}}};
  if (is_std({"duration"})) return Shape{kFields, {{types[0], ".count()"}}};
  if (is_std({"time_point"})) return Shape{kFields, {{types[1], ".time_since_epoch()"}}};
  if (is_std({"complex"})) return Shape{kFields, {{types[0], ".real()"}}};
  if (const auto number = fixed_eigen_coefficient(record)) return Shape{kFields, {{*number, "[]"}}};
  if (is_std({"optional"})) return Shape{kAlternatives, {{types[0], ".value()"}}};
  if (is_std({"variant"})) return Shape{kAlternatives, numbered_parts(types)};
  if (is_hmr({"Str", "Text", "Edge", "Sequence", "Document", "Decimal", "WideDecimal", "Date",
              "Moments", "Counter", "Regex", "TimeZone"})) {
    return Shape{kFields, {}};
  }
  if (is_hmr({"Descending"})) return Shape{kFields, {{types[0], ".value"}}};
  if (is_hmr({"PointSet", "Example"})) return Shape{kFields, {{types[0], "[]"}}};
  if (is_hmr({"Span"}) || is_std({"span", "basic_string_view"})) {
    return Shape{kView, {{types[0].getUnqualifiedType(), "[]"}}};
  }
  if (is_hmr({"Collected"}) || is_std({"vector", "basic_string"})) {
    return Shape{kSequence, {{types[0], "[]"}}, from(1)};
  }
  if (is_std({"deque", "list", "set", "multiset", "unordered_set", "unordered_multiset"})) {
    return Shape{kLinked, {{types[0], "[]"}}, from(1)};
  }
  if (is_std({"map", "multimap", "unordered_map", "unordered_multimap"})) {
    return Shape{
        kLinked, {{types[0].getUnqualifiedType(), "[].first"}, {types[1], "[].second"}}, from(2)};
  }
  return std::nullopt;
}

}  // namespace hmrc
