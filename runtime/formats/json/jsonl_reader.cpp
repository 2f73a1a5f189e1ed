// read_jsonl, in which each line is a row.
#include "formats/json/json_source.hpp"

namespace hmr::detail {
namespace {

class JsonlSource final : public JsonSource<FieldLayout> {
 public:
  JsonlSource(const FileScan& scan, const std::vector<Field>& fields, const JsonlOptions& options)
      : JsonSource(
            scan, [&](const InputFile& file) { return inspect_json(file, fields, options); },
            fields, options.bad_rows) {}

 private:
  FieldTexts find_texts(std::string_view rows, const FieldLayout& layout,
                        std::span<const Field> held) const override {
    RowParser parser(held, layout, RowParser::kLines);
    for (TextSpan rest{rows}; !rest.text.empty();) {
      const std::string_view line = trim_blanks(rest.take_line(layout.newline).text);
      if (!line.empty()) parser.add(line);
    }
    return finish(std::move(parser));
  }
};

}  // namespace

NodePtr jsonl_node(const EnginePtr& engine, std::vector<std::string> paths,
                   const NamedSchema& record, const JsonlOptions& options) {
  return json_source_node<JsonlSource>(engine, "read_jsonl", std::move(paths), record, options);
}

}  // namespace hmr::detail
