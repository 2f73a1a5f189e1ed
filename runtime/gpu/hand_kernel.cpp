#include "gpu/hand_kernel.hpp"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/check.hpp"

namespace hmr::detail {
namespace {

std::vector<HandCode>& hand_codes() {
  static std::vector<HandCode> codes;
  return codes;
}

std::string shape_of(Schema schema) {
  constexpr std::string_view kInitials = "sufbco";  // of the ElementKinds
  std::string shape;
  for (const ColumnType& column : columns_of(schema)) {
    shape +=
        kInitials[static_cast<std::size_t>(column.kind)] + std::to_string(column.element_bytes);
    if (column.is_variable()) shape += '*';
  }
  return shape + ';';
}

// Each parameter is passed by its address.
void add_columns(std::vector<const void*>& parameters, Schema schema,
                 const std::vector<ColumnView>& columns) {
  for (std::size_t i = 0; i < schema.size; ++i) {
    parameters.push_back(static_cast<const void*>(&columns[i].values));
    if (schema.columns[i].is_variable()) {
      parameters.push_back(static_cast<const void*>(&columns[i].offsets));
    }
  }
}

}  // namespace

bool register_hand_code(const HandCode& code) {
  hand_codes().push_back(code);
  return true;
}

const DeviceKernel* make_hand_kernel(const HandCall& call) {
  if (call.site == 0) return nullptr;
  const std::string shape = shape_of(call.input) + shape_of(call.output) + shape_of(call.arguments);
  const auto code = std::ranges::find_if(hand_codes(), [&](const HandCode& each) {
    return each.site == call.site && each.shape == shape;
  });
  check(code != hand_codes().end(), "hmrc and the DSL agree on the columns of a kernel");
  static std::mutex mutex;
  static std::deque<HandLauncher> launchers;
  const std::scoped_lock lock(mutex);
  return &launchers.emplace_back(*code, call).kernel();
}

HandLauncher::HandLauncher(const HandCode& code, const HandCall& call) : code_(code), call_(call) {
  kernel_.lay_out = call.lay_out;
  kernel_.sink = call.is_reduce ? DeviceSink::kReduce : DeviceSink::kStore;
  kernel_.by_hand = this;
}

// PTX is loaded when it is first needed, and then serves every GPU.
const void* HandLauncher::entry(Driver& driver) {
  const std::scoped_lock lock(loading_);
  if (code_.entry == nullptr) code_.entry = driver.load_kernel(code_.ptx, code_.name);
  return code_.entry;
}

Async<DeviceOutput> HandLauncher::run(StreamSlot& stream_slot, const StageArgument& arguments,
                                      const DeviceInput& input) {
  constexpr BlockShape kShape{kBlockThreads, 0};
  const void* const kernel = entry(stream_slot.gpu().driver);
  std::uint64_t blocks = divide_up(input.records, kBlockThreads);
  if (call_.is_reduce)
    blocks = std::min<std::uint64_t>(blocks, stream_slot.stream().resident_blocks(kernel, kShape));
  const DeviceOutput output{
      allocate_batch(stream_slot, {call_.output, call_.is_reduce ? blocks : input.records})};

  if (blocks != 0) {
    const std::vector<ColumnView> written = co_await with_offsets(stream_slot, output.batch);
    std::vector<ColumnView> read;
    if (input.batch) read = co_await with_offsets(stream_slot, *input.batch);
    std::vector<const void*> parameters{&input.records};
    add_columns(parameters, call_.input, read);
    add_columns(parameters, call_.output, written);
    const std::size_t words =
        call_.arguments.size +
        std::ranges::count_if(columns_of(call_.arguments), &ColumnType::is_variable);
    for (std::size_t i = 0; i < words; ++i) {
      parameters.push_back(&arguments.bytes[i * sizeof(std::uint64_t)]);
    }
    stream_slot.stream().launch(kernel, static_cast<unsigned>(blocks), kShape, parameters);
  }
  co_await stream_slot.drained();
  co_return output;
}

}  // namespace hmr::detail
