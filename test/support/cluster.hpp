// Runs a test's body on every rank: of the MPI job if a launcher started this process, and else of
// in-process clusters of 1, 2, 3 and 7 ranks. TEST_MOST_RANKS leaves out the larger ones.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>
#include <hmr/runtime/local_cluster.hpp>

#include "support/scratch.hpp"

namespace hmr::test {

// So small that a few thousand records overflow every table, batch, frame and backlog.
inline constexpr detail::Tuning kTiny{.frame_bytes = 1000,
                                      .credits = 2,
                                      .backlog_bytes = 4096,
                                      .batch_bytes = 2048,
                                      .bundle_bytes = 8192,
                                      .combiner_bytes = 16384,
                                      .least_worker_bytes = 32768,
                                      .streamed_task_bytes = 4096,
                                      .stored_task_bytes = 8192,
                                      .staging_bytes = 1000,
                                      .first_table_keys = 16};

struct Setup {
  Config config{.threads = 2};
  detail::Tuning tuning{};
};

inline bool is_mpi_job() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr; }

// In this process. The delays follow --gtest_random_seed.
inline void on_cluster_of(int ranks, const Setup& setup,
                          const std::function<void(const Context&)>& body) {
  const auto seed = static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed));
  detail::run_local_cluster(
      {ranks, seed, setup.config, setup.tuning}, [&](detail::EnginePtr engine) {
        const Context cx(std::move(engine));
        SCOPED_TRACE(testing::Message() << "rank " << cx.rank() << " of " << ranks);
        body(cx);
      });
}

inline void on_clusters(const Setup& setup, const std::function<void(const Context&)>& body) {
  if (is_mpi_job()) return body(Context(detail::start_engine(setup.config, setup.tuning)));
  const char* const most = std::getenv("TEST_MOST_RANKS");
  for (const int ranks : {1, 2, 3, 7}) {
    if (most == nullptr || ranks <= std::stoi(most)) on_cluster_of(ranks, setup, body);
  }
}

inline void on_clusters(const std::function<void(const Context&)>& body) {
  on_clusters({}, body);
  on_clusters({.tuning = kTiny}, body);
}

inline void barrier(const Context& cx) { cx.range(0, 0).count(); }

// A folder that rank 0 fills and all ranks see.
class SharedFolder {
 public:
  explicit SharedFolder(const Context& cx)
      : cx_(cx),
        path_(cx.from_local(std::vector<std::string>(cx.is_root() ? 1 : 0,
                                                     cx.is_root() ? make_folder() : ""))
                  .collect()[0]) {}
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  ~SharedFolder() {  // NOLINT(bugprone-exception-escape): a test that throws here has failed
    barrier(cx_);
    if (cx_.is_root()) std::filesystem::remove_all(path_);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return path_ + "/" + name; }

  [[nodiscard]] std::string file(const std::string& name, std::string_view bytes) const {
    barrier(cx_);
    if (cx_.is_root()) write_file(path(name), bytes);
    barrier(cx_);
    return path(name);
  }

 private:
  const Context& cx_;
  std::string path_;
};

template <class T>
std::vector<T> to_vector(const Collected<T>& records) {
  return records;
}

inline std::vector<std::string> to_strings(const Collected<Str>& records) {
  return {records.begin(), records.end()};
}

}  // namespace hmr::test
