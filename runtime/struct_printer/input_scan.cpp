#include "struct_printer/input_scan.hpp"

#include <memory>
#include <vector>

#include "io/decoding_reader.hpp"
#include "io/file.hpp"
#include "source/single_worker.hpp"

#include <hmr/runtime/error.hpp>

namespace hmr::detail {

InputFile first_file(const std::string& path) {
  if (is_stream(path)) throw Error("cannot read " + path + " twice: give a file");
  const std::vector<InputFile> files = list_input_files({path});
  if (files.empty()) throw Error("there are no files in " + path);
  return files.front();
}

InputFile head_of_input(const std::string& path) {
  constexpr std::size_t kHeadBytes = std::size_t{4} << 20;
  const InputFile file = first_file(path);
  DecodingReader reader(file, {});
  const std::string name = reader.next_file().value_or(path);
  const auto copy = make_nameless_file(temporary_folder(), "the start of " + name);
  copy->write(reader.read_text(kHeadBytes));
  return {.name = name, .size = copy->size(), .holder = 0, .copy = copy};
}

void for_each_batch(const NodePtr& node, const std::function<void(const Batch&)>& visit) {
  const SingleWorker runner;
  const std::shared_ptr<UncutSource> source = std::get<SourceOp>(node->op).open(runner, {});
  source->cut({std::nullopt, 1});
  source->prepare(runner, source->splits());
  Buffer scratch;
  for (std::uint64_t split = 0; split < source->splits(); ++split)
    visit(source->read(split, scratch).batch.value_or(Batch()));
}

}  // namespace hmr::detail
