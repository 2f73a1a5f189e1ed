// write_jsonl, which writes a JSON value for each record.
#include <algorithm>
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
  explicit JsonlFormat(const Writing& writing)
      : fields_(fields_to_write(writing)), structs_(optional_structs(fields_)) {
    if (all_have_names(fields_)) {
      std::set<std::string> names;
      for (const Field& field : fields_) {
        if (names.insert(field.name).second) continue;
        throw Error(fmt::format("write_jsonl: two fields are named {}", in_quotes(field.name)));
      }
      plan_object(0, "");
    } else {
      const bool is_array = fields_.size() != 1;
      for (const Field& field : fields_) {
        steps_.back().text += &field != fields_.data() ? "," : is_array ? "[" : "";
        plan_value(field);
      }
      steps_.back().text += is_array ? "]" : "";
    }
    steps_.back().text += '\n';
  }

  [[nodiscard]] const char* extension() const override { return "jsonl"; }

  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    TextBuffer out;
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      for (std::size_t next = 0; next < steps_.size();) {
        const Step& step = steps_[next++];
        append(out, step.text);
        if (step.field != nullptr) {
          add_value(out, *step.field, batch.view(), row);
        } else if (step.flag != kNoColumn && batch.values(step.flag)[row] == std::byte{0}) {
          append(out, "null");
          next = step.after_struct;
        }
      }
    }
    return Buffer::copy_of({out.data(), out.size()});
  }

 private:
  // Some fixed text, and then a field's value, the start of an optional struct, or nothing.
  struct Step {
    std::string text{};
    const Field* field = nullptr;
    std::size_t flag = kNoColumn;
    std::size_t after_struct = 0;  // the step that follows if that struct is absent
  };

  void plan_value(const Field& field) {
    steps_.back().field = &field;
    steps_.emplace_back();
  }

  // Takes the fields from `first` on whose names start with `path`, and returns the one after them.
  std::size_t plan_object(std::size_t first, const std::string& path) {
    steps_.back().text += '{';
    std::size_t next = first;
    while (next < fields_.size() && fields_[next].name.starts_with(path)) {
      const std::string& whole = fields_[next].name;
      const std::string name = whole.substr(0, whole.find('.', path.size()));
      steps_.back().text +=
          fmt::format("{}\"{}\":", next == first ? "" : ",", name.substr(path.size()));
      const auto optional = std::ranges::find(structs_, name, &OptionalStruct::name);
      if (name == whole) {
        plan_value(fields_[next++]);
      } else if (optional == structs_.end()) {
        next = plan_object(next, name + '.');
      } else {
        const std::size_t start = steps_.size() - 1;
        steps_.emplace_back();
        next = plan_object(next, name + '.');
        steps_[start].flag = optional->flag;
        steps_[start].after_struct = steps_.size();
        steps_.emplace_back();
      }
    }
    steps_.back().text += '}';
    return next;
  }

  static void add_value(TextBuffer& out, const Field& field, const BatchView& batch,
                        std::size_t row) {
    if (!field.is_present(batch, row)) return append(out, "null");
    append_json(out, field, field.bytes(batch, row));
  }

  std::vector<Field> fields_;
  std::vector<OptionalStruct> structs_;
  std::vector<Step> steps_ = std::vector<Step>(1);
};

}  // namespace

std::unique_ptr<OutputFormat> jsonl_format(const Writing& writing) {
  return std::make_unique<JsonlFormat>(writing);
}

}  // namespace hmr::detail
