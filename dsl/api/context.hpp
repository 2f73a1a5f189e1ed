#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <hmr/api/dataset.hpp>
#include <hmr/api/source.hpp>
#include <hmr/api/worker.hpp>
#include <hmr/core/counter.hpp>
#include <hmr/core/document.hpp>
#include <hmr/core/edge.hpp>
#include <hmr/core/example.hpp>
#include <hmr/core/message.hpp>
#include <hmr/core/sequence.hpp>
#include <hmr/runtime/config.hpp>
#include <hmr/runtime/error.hpp>
#include <hmr/runtime/session.hpp>

namespace hmr {

class Context;

namespace detail {

inline const EnginePtr& engine_of(const Context& cx);

// One path or several; each is a file, a folder, a glob, a pipe, or "-" for standard input.
struct Paths {
  template <class Path>
    requires std::is_constructible_v<std::string, const Path&>
  Paths(const Path& path) : all{std::string(path)} {}
  Paths(std::vector<std::string> paths) : all(std::move(paths)) {}
  Paths(std::initializer_list<std::string> paths) : all(paths) {}

  std::vector<std::string> all;
};

template <class T>
LocalRecords local_records(const std::vector<T>& records) {
  const auto write = [](const void* container, std::size_t begin, std::size_t end, Output& out) {
    const auto& all = *static_cast<const std::vector<T>*>(container);
    for (std::size_t i = begin; i < end; ++i) write_row<T>(out, 0, all[i]);
  };
  return {kSchema<T>, &records, records.size(), write};
}

template <class T>
LocalRecords local_records(const T* records, std::size_t count) {
  const auto write = [](const void* first, std::size_t begin, std::size_t end, Output& out) {
    for (std::size_t i = begin; i < end; ++i) write_row(out, 0, static_cast<const T*>(first)[i]);
  };
  return {kSchema<T>, records, count, write};
}

// Runs `call`, and adds the line of the user's lambda to any exception that it throws.
template <class Call>
auto as_lambda_at(SourceLine line, const Call& call) {
  try {
    return call();
  } catch (...) {
    rethrow_from(line);
  }
}

}  // namespace detail

// A rank's entry point to a job, and the source of its datasets, like a SparkContext. Every rank
// makes one, and then calls the same actions in the same order, from the thread that made it.
class Context {
 public:
  explicit Context(const Config& config = {}) : engine_(detail::start_engine(config)) {}
  // HMR does not read or remove any command-line arguments.
  Context(int /*argc*/, const char* const* /*argv*/, const Config& config = {}) : Context(config) {}
  explicit Context(detail::EnginePtr engine) : engine_(std::move(engine)) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { detail::finish_engine(*engine_); }

  [[nodiscard]] int rank() const { return detail::rank_of(*engine_); }
  [[nodiscard]] int size() const { return detail::size_of(*engine_); }
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  // The integers from `begin` up to `end`, excluding `end`.
  [[nodiscard]] auto range(std::int64_t begin, std::int64_t end) const {
    return from<detail::RangeSource>(detail::range_node(engine_, begin, end));
  }

  // Distributes a vector. Every rank must pass the same one.
  template <class T>
  [[nodiscard]] Dataset<T> parallelize(const std::vector<T>& records) const {
    detail::WireDigest digest;
    if (size() > 1) detail::write_wire(digest, records);
    return Dataset<T>(
        detail::replicated_node(engine_, detail::local_records(records), digest.value()));
  }

  // Concatenates each rank's own records, in rank order.
  template <class T>
  [[nodiscard]] Dataset<T> from_local(const std::vector<T>& records) const {
    return Dataset<T>(detail::local_node(engine_, detail::local_records(records)));
  }

  // Like from_local, but with no copy: each action reads the memory as it then is. The memory must
  // stay valid for as long as actions read it, and must not change during one.
  template <class T>
  [[nodiscard]] Dataset<T> view_local(std::span<const T> records) const {
    if constexpr (detail::kHasFixedLayout<T>) {
      return Dataset<T>(detail::host_view_node(engine_, records.data(), records.size(),
                                               detail::kSchema<T>, detail::binary_layout<T>()));
    } else {
      return Dataset<T>(
          detail::view_node(engine_, detail::local_records(records.data(), records.size())));
    }
  }
  // Takes a vector, an array or any other span, but no temporary that owns its records.
  template <class Records, class Span = decltype(std::span(std::declval<Records&>()))>
    requires std::is_lvalue_reference_v<Records> || std::is_same_v<Records, Span>
  [[nodiscard]] auto view_local(Records&& records) const {
    return view_local(std::span<const typename Span::value_type>(records));
  }

  // The same for records in the memory of a GPU. Each action first waits for that GPU's work.
  template <class T>
  [[nodiscard]] Dataset<T> view_device(const T* records, std::size_t count) const {
    return Dataset<T>(detail::device_view_node(engine_, records, count, detail::kSchema<T>,
                                               detail::binary_layout<T>()));
  }

  // Like from_local, but each rank passes an Arrow stream, whose columns are matched by name. It is
  // collective. It copies the records at once, and releases the stream.
  template <class T>
  [[nodiscard]] Dataset<T> from_arrow(ArrowArrayStream* stream,
                                      detail::SourceLine line = detail::SourceLine::here()) const {
    return Dataset<T>(detail::import_rows(engine_, stream, detail::named_schema<T>(), line));
  }

  // Reads a record for each line, without its line ending.
  [[nodiscard]] auto read_lines(detail::Paths paths) const {
    return from<detail::LineSource>(detail::lines_node(engine_, std::move(paths.all)));
  }

  // Reads a record for each file, with its path and its whole text.
  [[nodiscard]] Dataset<Document> read_documents(detail::Paths paths) const {
    return Dataset<Document>(
        detail::documents_node(engine_, std::move(paths.all), detail::kSchema<Document>));
  }

  // Reads CSV or TSV files. Columns are matched to a struct's fields by name, and to any other type
  // by position.
  template <class T>
  [[nodiscard]] Dataset<T> read_csv(detail::Paths paths, const CsvOptions& options = {}) const {
    return Dataset<T>(
        detail::csv_node(engine_, std::move(paths.all), detail::flat_schema<T>(), options));
  }

  // Reads JSON Lines. Objects are matched by name, and arrays by position.
  template <class T>
  [[nodiscard]] Dataset<T> read_jsonl(detail::Paths paths, const JsonlOptions& options = {}) const {
    return Dataset<T>(
        detail::jsonl_node(engine_, std::move(paths.all), detail::named_schema<T>(), options));
  }

  // Reads files that each hold one JSON array, with a record for each of its elements.
  template <class T>
  [[nodiscard]] Dataset<T> read_json(detail::Paths paths, const JsonlOptions& options = {}) const {
    return Dataset<T>(
        detail::json_node(engine_, std::move(paths.all), detail::named_schema<T>(), options));
  }

  template <class T>
  [[nodiscard]] Dataset<T> read_parquet(detail::Paths paths,
                                        const ParquetOptions& options = {}) const {
    return Dataset<T>(
        detail::parquet_node(engine_, std::move(paths.all), detail::named_schema<T>(), options));
  }

  // Reads records of sizeof(T) bytes, in their memory layout.
  template <class T>
  [[nodiscard]] Dataset<T> read_binary(detail::Paths paths, BinaryOptions options = {}) const {
    return Dataset<T>(detail::binary_node(engine_, std::move(paths.all), detail::kSchema<T>,
                                          detail::binary_layout<T>(), options));
  }

  // Reads the records of FASTA or FASTQ files.
  [[nodiscard]] Dataset<Sequence> read_sequences(detail::Paths paths) const {
    return Dataset<Sequence>(
        detail::sequences_node(engine_, std::move(paths.all), detail::kSchema<Sequence>));
  }

  // Reads an array of an ADIOS2 BP file, with a row for each index of its first dimension. `step`
  // is required if the variable has several steps.
  template <class T>
  [[nodiscard]] Dataset<Span<T>> read_adios(const std::string& path, const std::string& variable,
                                            std::optional<std::size_t> step = {}) const {
    static_assert(std::is_arithmetic_v<T> && detail::kIsArrayRow<T> && !std::is_same_v<T, bool>,
                  "read_adios<T>: T must be an integer, float or double");
    return Dataset<Span<T>>(
        detail::adios_node(engine_, path, variable, step, detail::kSchema<Span<T>>));
  }

  // The same for a dataset of an HDF5 file, or a variable of a NetCDF-4 file.
  template <class T>
  [[nodiscard]] Dataset<Span<T>> read_hdf5(const std::string& path,
                                           const std::string& dataset) const {
    static_assert(std::is_arithmetic_v<T> && detail::kIsArrayRow<T> && !std::is_same_v<T, bool>,
                  "read_hdf5<T>: T must be an integer, float or double");
    return Dataset<Span<T>>(detail::hdf5_node(engine_, path, dataset, detail::kSchema<Span<T>>));
  }

  // Reads the rows of a numeric text table or a .npy file. All rows must have the same width.
  template <class T>
  [[nodiscard]] Dataset<Span<T>> read_table(detail::Paths paths,
                                            const TableOptions& options = {}) const {
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, char> &&
                      sizeof(T) <= 8,
                  "read_table<T>: T must be an integer, float or double");
    return Dataset<Span<T>>(
        detail::table_node(engine_, std::move(paths.all), detail::kSchema<Span<T>>, options));
  }

  // Reads the lines of LIBSVM files, or the rows of tables whose first column is the label.
  template <class T>
  [[nodiscard]] Dataset<Example<T>> read_examples(detail::Paths paths,
                                                  const TableOptions& options = {}) const {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                  "read_examples<T>: T must be float or double");
    return Dataset<Example<T>>(
        detail::table_node(engine_, std::move(paths.all), detail::kSchema<Example<T>>, options));
  }

  // Reads the lines of edge lists, or the entries of Matrix Market files.
  [[nodiscard]] Dataset<Edge> read_edges(detail::Paths paths) const {
    return Dataset<Edge>(
        detail::edges_node(engine_, std::move(paths.all), detail::kSchema<Edge>, {}));
  }

  // Reads a user-defined source, which is kept while the dataset can be read. It has these members:
  //   using Record = T;
  //   std::vector<SourcePartition> partitions() const;     // on every rank, for each action
  //   void read(SourceTask task, Emitter<T>& emit) const;  // where it runs, on many threads
  template <class S>
  [[nodiscard]] auto read(S source, detail::SourceLine line = detail::SourceLine::here()) const {
    if constexpr (detail::check_source<S>()) {
      return Dataset<typename S::Record>(
          detail::custom_node(engine_, detail::reader_of(std::move(source), line)));
    } else {
      return detail::Rejected();
    }
  }

  // The number of worker threads that take part in epochs, in the whole job and in one rank.
  [[nodiscard]] std::size_t workers() const { return detail::workers_in_job(*engine_); }
  [[nodiscard]] std::size_t workers_of(int rank) const {
    return detail::workers_of_rank(*engine_, rank).count;
  }
  [[nodiscard]] std::size_t first_worker_of(int rank) const {
    return detail::workers_of_rank(*engine_, rank).first;
  }

  // Calls `body(Worker&)` on every worker. Returns when all messages have been handled, including
  // those that handlers have sent.
  template <class Body>
  void epoch(const Body& body, detail::SourceLine line = detail::SourceLine::here()) const {
    constexpr bool kFits = std::is_invocable_v<const Body&, Worker&>;
    static_assert(kFits, "epoch: the body must take an hmr::Worker&, and cannot be mutable");
    if constexpr (kFits) run(line, [&](Worker& me, const detail::WorkerInfo&) { body(me); });
  }

  // The same, but calls `body(Worker&, const T&)` once for each record, on the rank that holds it.
  template <class T, class Source, class Steps, class Body>
  void epoch(const detail::Chain<T, Source, Steps>& records, const Body& body,
             detail::SourceLine line = detail::SourceLine::here()) const {
    constexpr bool kFits = std::is_invocable_v<const Body&, Worker&, const T&>;
    static_assert(kFits,
                  "epoch: the body must take an hmr::Worker& and a record, and cannot be mutable");
    if constexpr (kFits) {
      const detail::Rows rows =
          detail::local_rows(*engine_, detail::node_of(records, line), {"epoch", line});
      run(line, [&](Worker& me, const detail::WorkerInfo& info) {
        detail::for_share_of(rows, info, [&](const detail::BatchView& batch, std::size_t row) {
          const T record = detail::read_row<T>(batch.columns, row);
          body(me, record);
        });
      });
    }
  }

  // Combines the ranks' values in rank order. `combine` must be associative.
  template <class T, class Combine>
  [[nodiscard]] T all_reduce(const T& value, const Combine& combine,
                             detail::SourceLine line = detail::SourceLine::here()) const {
    const auto combine_wires = [&](std::string_view left, std::string_view right) {
      return detail::as_lambda_at(line, [&] {
        return detail::to_wire<T>(
            detail::call_as<T>(combine, detail::from_wire<T>(left), detail::from_wire<T>(right)));
      });
    };
    return receive_one<T>([&](const detail::ReceiveBytes& receive) {
      detail::reduce_bytes(*engine_, {"all_reduce", line}, detail::to_wire(value), combine_wires,
                           receive);
    });
  }

  // Returns the value of rank `root` on every rank.
  template <class T>
  [[nodiscard]] T broadcast(const T& value, int root = 0,
                            detail::SourceLine line = detail::SourceLine::here()) const {
    return receive_one<T>([&](const detail::ReceiveBytes& receive) {
      detail::broadcast_bytes(*engine_, {"broadcast", line},
                              rank() == root ? detail::to_wire(value) : "", root, receive);
    });
  }

  // Returns every rank's value, indexed by rank.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(
      const T& value, detail::SourceLine line = detail::SourceLine::here()) const {
    std::vector<T> all;
    detail::gather_bytes(
        *engine_, {"all_gather", line}, detail::to_wire(value),
        [&](std::string_view bytes) { all.push_back(detail::from_wire<T>(bytes)); });
    return all;
  }

 private:
  friend const detail::EnginePtr& detail::engine_of(const Context& cx);

  template <class Body>
  void run(detail::SourceLine line, const Body& body) const {
    detail::run_epoch(*engine_, {"epoch", line}, [&](const detail::WorkerInfo& info) {
      Worker me(info);
      detail::as_lambda_at(line, [&] { body(me, info); });
    });
  }

  template <class T, class Collective>
  static T receive_one(const Collective& collective) {
    std::vector<T> one;
    collective([&](std::string_view bytes) { one.push_back(detail::from_wire<T>(bytes)); });
    return std::move(one.front());
  }

  template <class Source>
  static detail::Chain<typename Source::Record, Source, detail::NoSteps> from(
      detail::NodePtr node) {
    return detail::Chain<typename Source::Record, Source, detail::NoSteps>(std::move(node));
  }

  detail::EnginePtr engine_;
};

inline const detail::EnginePtr& detail::engine_of(const Context& cx) { return cx.engine_; }

inline Counter::Counter(const Context& cx)
    : engine_(detail::engine_of(cx).get()), id_(detail::new_counter_id(*detail::engine_of(cx))) {}

inline BadRows BadRows::skip(const Counter& count) {
  BadRows rule;
  rule.counter_ = std::get<0>(count.hmr_fields());
  return rule;
}

inline BadRows BadRows::set_aside(std::string path, const Counter& count) {
  if (path.empty()) throw Error("BadRows::set_aside: the path is empty");
  BadRows rule = skip(count);
  rule.path_ = std::move(path);
  return rule;
}

}  // namespace hmr
