// The example format of docs/extending.md.
#include "formats/file_node.hpp"
#include "formats/parse_values.hpp"
#include "formats/reading.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {
namespace {

// A line such as "width=80" is a record of a name and a number.
class SettingsSource final : public TextSource<TextLayout> {
 public:
  SettingsSource(const FileScan& scan, char separator)
      : TextSource(scan, [](const InputFile& file) { return inspect_text(file); }),
        separator_(separator) {}

 private:
  ParsedRows parse(std::uint64_t index, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(index);
    ColumnBuffers columns(schema());
    for_each_line(file, layout, read_lines(file, layout, begin, end, scratch), [&](TextSpan line) {
      const std::size_t at = line.text.find(separator_);
      if (at == std::string_view::npos) throw InvalidRow("the line has no separator");
      const auto value = to_number<long>(trim_blanks(line.text.substr(at + 1)));
      if (!value) throw InvalidRow("the value is not an integer");
      columns[0].append(trim_blanks(line.text.substr(0, at)));
      columns[1].append<long>() = *value;
      columns.end_row(line.offset);
    });
    return std::move(columns).finish();
  }

  char separator_;
};

using Setting = std::pair<std::string, long>;

Dataset<Setting> read_settings(const Context& cx, const std::string& path, char separator = '=') {
  return Dataset<Setting>(file_node<SettingsSource>(engine_of(cx), "read_settings", {{path}},
                                                    kSchema<Setting>, separator));
}

TEST(ANewFormat, IsSplitDecompressedAndLocatedLikeAnyOther) {
  test::on_clusters_with_folder([](const Context& cx, const test::SharedFolder& folder) {
    const std::vector<Setting> expected{{"width", 80}, {"depth", -2}};
    const std::string path = folder.file("plain", "width=80\r\ndepth = -2");
    test::expect_at_any_split(read_settings(cx, path), expected);
    cx.read_lines(path).write_lines(folder.path("small.gz"));
    test::expect_at_any_split(read_settings(cx, folder.path("small.gz")), expected);
    test::expect_error_at_any_split(read_settings(cx, folder.file("bad", "a:1\nb=2\n"), ':'),
                                    "bad:2: the line has no separator");
  });
}

}  // namespace
}  // namespace hmr::detail
