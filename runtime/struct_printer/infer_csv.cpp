// Infers the fields of CSV files. It reads every column as optional text, and then guesses from
// that.
#include <fmt/format.h>

#include <algorithm>

#include "formats/delimited/csv_layout.hpp"
#include "struct_printer/inferred_type.hpp"
#include "struct_printer/input_scan.hpp"

#include <hmr/runtime/error.hpp>

namespace hmr::detail {

InferredType infer_csv(const std::string& path) {
  const std::vector<std::string> cells = first_csv_row(head_of_input(path));
  if (cells.empty()) throw Error(path + " has no rows");
  const auto is_number = [](const std::string& cell) {
    return to_number<double>(cell).has_value();
  };
  InferredType record{.kind = InferredType::kStruct};
  // A header may have years among its names, but seldom starts with a number.
  const bool has_header =
      !is_number(cells.front()) && std::ranges::count_if(cells, [&](const std::string& cell) {
                                     return is_number(cell) && cell.size() != 4;
                                   }) == 0;
  if (!has_header) record.spelling = ".header = false";
  std::vector<ColumnType> types;
  std::vector<std::string> names;
  for (const std::string& cell : cells) {
    if (has_header && cell.empty()) continue;  // as over the index that pandas writes
    record.members.push_back(
        {has_header ? cell : fmt::format("column_{}", record.members.size() + 1),
         InferredType::kScalar});
    types.insert(types.end(),
                 {{ElementKind::kBool, 1, 1, 1}, {ElementKind::kChar, 1, ColumnType::kVariable}});
    names.insert(names.end(), 2, record.members.back().name);
  }
  const NamedSchema texts{{types.data(), types.size()}, names};
  const std::vector<Field> fields = list_fields(texts);
  std::vector<bool> has_word_for_absent(fields.size());
  for_each_batch(csv_node(nullptr, {path}, texts, {.header = has_header}), [&](const Batch& batch) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        const std::string_view text = trim_blanks(fields[i].bytes(batch.view(), row));
        if (means_absent(text)) {
          record.members[i].is_optional |= !fields[i].is_present(batch.view(), row);
          has_word_for_absent[i] = true;
        } else {
          record.members[i].guess.add(text, ScalarGuess::kAny);
        }
      }
    }
  });
  // In a column of text, a word such as NA is text.
  for (std::size_t i = 0; i < fields.size(); ++i) {
    InferredType& member = record.members[i];
    member.is_optional |=
        has_word_for_absent[i] && member.guess.spelling() != ScalarGuess().spelling();
  }
  return record;
}

}  // namespace hmr::detail
