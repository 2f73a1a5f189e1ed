// write_jsonl, which writes a JSON value for each record.
#include <set>
#include <utility>

#include "base/fault.hpp"
#include "formats/json/json_text.hpp"
#include "formats/output_format.hpp"
#include "formats/value_text.hpp"

namespace hmr::detail {
namespace {

// A record is an object if all its fields have names, and nests as its structs do. Otherwise it is
// an array, or a lone value.
class JsonlFormat final : public OutputFormat {
 public:
  explicit JsonlFormat(const Writing& writing) : fields_(fields_to_write(writing)) {
    if (!all_have_names(fields_)) {
      const bool is_array = fields_.size() != 1;
      for (const Field& field : fields_)
        record_.members.push_back({&field != fields_.data() ? "," : is_array ? "[" : "", &field});
      end_ = is_array ? "]\n" : "\n";
      return;
    }
    std::set<std::string> names;
    for (const Field& field : fields_) {
      if (names.insert(field.name).second) continue;
      throw Error(fmt::format("write_jsonl: two fields are named {}", in_quotes(field.name)));
    }
    record_ = nest_fields(fields_);
    spell_keys(record_);
    end_ = fields_.empty() ? "{}\n" : "}\n";
  }

  [[nodiscard]] const char* extension() const override { return "jsonl"; }

  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    TextBuffer out;
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      add_members(out, record_, batch.view(), row);
      append(out, end_);
    }
    return Buffer::copy_of({out.data(), out.size()});
  }

 private:
  // Replaces the name of each member by all the text that comes before its value.
  static void spell_keys(FieldNode& object) {
    for (char before = '{'; FieldNode & member : object.members) {
      member.name = fmt::format("{}\"{}\":", std::exchange(before, ','), member.name);
      spell_keys(member);
    }
  }

  static void add_members(TextBuffer& out, const FieldNode& node, const BatchView& batch,
                          std::size_t row) {
    for (const FieldNode& member : node.members) {
      append(out, member.name);
      const Field* const field = member.field;
      if (field != nullptr ? !field->is_present(batch, row) : member.is_absent_struct(batch, row)) {
        append(out, "null");
      } else if (field != nullptr) {
        append_json(out, *field, field->bytes(batch, row));
      } else {
        add_members(out, member, batch, row);
        out.push_back('}');
      }
    }
  }

  std::vector<Field> fields_;
  FieldNode record_;  // each name is replaced by the text that precedes its value, as in {"key":
  std::string_view end_;  // of each line
};

}  // namespace

std::unique_ptr<OutputFormat> jsonl_format(const Writing& writing) {
  return std::make_unique<JsonlFormat>(writing);
}

}  // namespace hmr::detail
