// The results of a job's finished actions, kept by rank 0 so that a later attempt need not compute
// them. Each flush adds one file to the folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

struct FinishedAction {
  std::uint64_t key = 0;
  std::vector<std::string> result{};  // encoded batches, or the stamp of what a writer has written
  std::vector<CounterSum> gains{};
  bool is_revoked = false;  // no entry with this key may be used

  auto fields() { return std::tie(key, result, gains, is_revoked); }
};

class ActionJournal {
 public:
  static constexpr std::uint64_t kMostResultBytes = std::uint64_t{16} << 20;

  // Reads what earlier attempts have left. A damaged file makes all of that unusable, since it may
  // have revoked an entry.
  explicit ActionJournal(std::filesystem::path folder);

  [[nodiscard]] bool has_earlier() const { return !earlier_.empty(); }
  // Returns an earlier attempt's entry, at most once.
  std::optional<FinishedAction> take(std::uint64_t key);

  // Once the journal is large, an action is left out, and so is computed again.
  void add(FinishedAction action);
  [[nodiscard]] bool has_pending() const { return !pending_.empty(); }
  [[nodiscard]] std::uint64_t pending_bytes() const { return pending_bytes_; }
  void flush();

 private:
  std::filesystem::path folder_;
  std::map<std::uint64_t, FinishedAction> earlier_;
  std::vector<FinishedAction> pending_;
  std::uint64_t pending_bytes_ = 0;
  std::uint64_t all_bytes_ = 0;
};

}  // namespace hmr::detail
