// The table of functions through which the runtime calls a fused stage. It calls them once for each
// input, and never for each record.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/batch.hpp>
#include <hmr/abi/stage_flow.hpp>

namespace hmr::detail {

// As a default argument, `SourceLine::here()` is the caller's line.
struct SourceLine {
  const char* file = "";
  int line = 0;

  static constexpr SourceLine here(const char* file = __builtin_FILE(),
                                   int line = __builtin_LINE()) {
    return {file, line};
  }
};

// Text is followed by this many readable bytes, so that a scan needs no scalar tail.
inline constexpr std::size_t kTextPadding = 64;

struct RangeInput {
  std::int64_t first;
  std::size_t count;
};

// Whole lines, each ended by `newline`.
struct TextInput {
  const char* data;
  std::size_t size;
  char newline;
};

// A kernel reads only the member that matches its source.
struct Input {
  RangeInput range;
  TextInput text;
  BatchView batch;
};

// The combiner's statistics for one task.
struct Combined {
  std::uint64_t pairs = 0;
  std::uint64_t new_keys = 0;  // those that were added to its table
  std::uint64_t entry_bytes = 0;
};

struct Task {
  Input input;
  Output* output;
  void* state;              // what `Kernel::open` made for this worker
  std::uint64_t failed_at;  // if the kernel throws: the row, or the line's offset in the text
  // A pair whose key's hash has one of these bits is written out without being combined.
  std::uint64_t bypass_mask = 0;
  Combined combined{};
};

struct Captured;
struct LambdaList;
struct DeviceKernel;
struct Operand;

inline constexpr std::size_t kCpuVariants = 3;  // indexed by hmr::CpuVariant

// Identifies the code of a stage or a lambda. It is the same in every build of that code.
struct CodeMark {
  std::uint64_t key = 0;
  bool is_opaque = false;  // it may call code that hmrc has not checked, and read anything
};

struct Kernel {
  const char* name;
  Schema output;
  // A stage that has a lambda without HMR_FN has only the first variant, the baseline.
  std::array<void (*)(const void* stage, Task&), kCpuVariants> run;
  // These three are null unless the stage aggregates across tasks.
  void* (*open)(const void* stage, std::size_t memory_limit);
  void (*flush)(const void* stage, Task&);
  void (*close)(void* state);
  // A hash of what the stage captured, which must be the same on all ranks.
  std::uint64_t (*digest)(const void* stage);
  // These two are null if the stage can have no DeviceKernel. `device_key` identifies that kernel.
  std::uint64_t (*device_key)();
  void (*capture)(const void* stage, Captured&);
  // Set if the stage names a hand-written kernel. Returns null if the program was built without it.
  const DeviceKernel* (*hand_kernel)() = nullptr;
  // Lists the lambdas in the order in which a record passes through them.
  void (*list_lambdas)(const void* stage, LambdaList&) = nullptr;
  CodeMark (*mark)() = nullptr;
  bool keeps_keys = false;   // no step changes a pair's key, or makes two pairs of one
  bool keeps_count = false;  // it stores exactly one record for each input record
  bool needs_order = false;  // the sink's result depends on the order of the records
  // A user's lambda can observe the order of the records, as that of reduce or map_partitions can.
  bool observes_order = false;

  Schema input{};  // empty for a range or for lines
  StageFlow flow{};
  // Evaluates an operand of the flow's predicate.
  Operand (*operand)(const void* stage, int step, unsigned offset) = nullptr;
  // `run` does not write the columns that are copies. It tags each row with the input row that it
  // came from, and the caller gathers those columns.
  bool leaves_copies = false;
};

// How one column of a key is hashed and compared.
struct KeyPart {
  enum Form : std::uint8_t {
    kScalar,  // or an optional's flag
    kText,
    kSequence,  // of scalars
    kWideDecimal,
  };

  Form form = kScalar;
  bool is_descending = false;
};

inline constexpr std::size_t kMostDeviceKeyColumns = 16;

// Describes a key by its columns, so that a GPU can hash and compare it without code for its type.
struct KeyLayout {
  const KeyPart* parts = nullptr;  // null if the columns alone do not say how keys compare
  std::size_t first_column = 0;
  std::size_t columns = 0;

  [[nodiscard]] constexpr bool suits_gpus() const {
    return parts != nullptr && columns != 0 && columns <= kMostDeviceKeyColumns;
  }
};

// How to order the rows of one schema.
struct Ordering {
  // Writes a word per row. Where two words differ, the rows are ordered as the words are.
  void (*prefixes)(const void* key_function, const BatchView&, std::uint64_t* out);
  // Returns a negative, zero or positive number. It is null if equal prefixes mean equal keys.
  int (*compare)(const BatchView&, std::size_t row, const BatchView&, std::size_t other_row);
  const void* key_function = nullptr;  // if the keys are computed, and not stored
  bool calls_user_code = false;        // some part of the key has an operator< of its own
  KeyLayout layout{};
};

// How to hash and compare the keys in a batch's leading columns.
struct Keying {
  std::size_t columns;
  // Writes a word per row. Equal keys have equal words.
  void (*words)(const BatchView&, std::uint64_t* out);
  // Null if equal words mean equal keys.
  bool (*equal)(const BatchView&, std::size_t row, const BatchView&, std::size_t other_row);
  // Writes the hash of each row's key, as the tables of reduce_by_key compute it.
  void (*hashes)(const BatchView&, std::uint64_t* out);
  // Orders two keys that have the same hash. It is set only if `equal` is null.
  int (*compare)(const BatchView&, std::size_t row, const BatchView&, std::size_t other_row);
  // Equal keys have equal bytes in each column. That is not so for floating-point numbers, nor for
  // a struct whose own == leaves a field out.
  bool is_bytewise = false;
  KeyLayout layout{};
};

// What has been added to one hmr::Counter. No counter has the id 0.
struct CounterSum {
  std::uint64_t id;
  std::uint64_t sum;
};

}  // namespace hmr::detail
