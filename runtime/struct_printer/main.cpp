// hmr-struct NAME FILE, which `hmrc --struct` runs. It prints a struct that reads the file.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/fields.hpp"
#include "formats/hive/partition_names.hpp"
#include "formats/parquet/footer.hpp"
#include "io/text_file.hpp"
#include "struct_printer/inferred_type.hpp"
#include "struct_printer/input_scan.hpp"
#include "struct_printer/struct_text.hpp"

#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

// Adds a field for each partition folder that lies below the path, unless the files have it too.
void add_partition_fields(const std::string& path, InferredType& record) {
  const std::size_t own = record.members.size();
  const std::vector<InputFile> files = list_input_files({path});
  for (const InputFile& file : files) {
    for (const PartitionFolder& folder : partition_folders(file.name)) {
      if (folder.start < file.given_bytes) continue;
      auto field = find_by_name(record.members, folder.name, &InferredType::name);
      if (field == record.members.end())
        field = record.members.insert(field, {folder.name, InferredType::kScalar});
      if (std::cmp_less(field - record.members.begin(), own)) continue;
      if (!folder.value) continue;
      field->guess.add(*folder.value, ScalarGuess::kAny);
      ++field->instances;
    }
  }
  for (InferredType& field : std::span(record.members).subspan(own))
    field.is_optional = field.instances < files.size();
}

struct Inference {
  InferredType record;
  const char* reader;
};

Inference infer(const std::string& path) {
  const InputFile first = first_file(path);
  const std::string raw = first.head(4096);
  if (raw.starts_with(parquet_file::kMagic) && raw.find('\0') != std::string::npos)
    return {infer_parquet(path), "read_parquet"};
  const std::string head = head_of_input(path).head(std::size_t{64} << 10);
  const std::size_t start = std::min(
      head.find_first_not_of(" \t\r\n", head.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0),
      head.size());
  const std::size_t second = std::min(head.find_first_not_of(" \t\r\n", start + 1), head.size());
  // A header such as "[id],[name]" starts with a bracket too.
  const bool is_array =
      head[start] == '[' && std::string_view("{[]\"").find(head[second]) != std::string_view::npos;
  if (is_array) return {infer_json(path, true), "read_json"};
  if (head[start] == '{' ||
      first.name.find(".json", first.name.rfind('/') + 1) != std::string::npos)
    return {infer_json(path, false), "read_jsonl"};
  return {infer_csv(path), "read_csv"};
}

std::string struct_for(const std::string& name, const std::string& path) {
  refuse_credentials(path);
  auto [record, reader] = infer(path);
  add_partition_fields(path, record);
  if (record.members.empty()) throw Error(path + " has no fields");
  return struct_text(name, record, reader);
}

}  // namespace
}  // namespace hmr::detail

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 2)
    throw hmr::Error("--struct takes a name and one file, as in: hmrc --struct Order orders.json");
  if (!hmr::detail::is_identifier(arguments[0]))
    throw hmr::Error("--struct: " + arguments[0] + " cannot be the name of a struct");
  std::cout << hmr::detail::struct_for(arguments[0], arguments[1]) << std::flush;
  return std::cout ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "hmrc: error: " << error.what() << "\n";
  return EXIT_FAILURE;
}
