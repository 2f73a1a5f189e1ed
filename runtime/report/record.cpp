#include "report/record.hpp"

#include <algorithm>
#include <map>

namespace hmr::detail::report {
namespace {

int workers_of(const Rank& rank) { return rank.cores + static_cast<int>(rank.gpus.size()); }

}  // namespace

int Job::workers() const {
  int all = 0;
  for (const Rank& rank : ranks) all += workers_of(rank);
  return all;
}

double Job::seconds_in_actions() const {
  double all = 0;
  for (const Action& action : actions) all += action.seconds;
  return all;
}

double Job::skew_of(const Phase& phase, std::size_t* busiest) const {
  double all = 0;
  double most = 0;
  for (std::size_t rank = 0; rank < phase.ranks.size(); ++rank) {
    const double busy = phase.ranks[rank].busy_seconds;
    all += busy;
    if (busy / workers_of(ranks[rank]) <= most) continue;
    most = busy / workers_of(ranks[rank]);
    if (busiest != nullptr) *busiest = rank;
  }
  return all == 0 ? 1 : most * workers() / all;
}

std::uint64_t Job::spilled_by(std::size_t rank) const {
  std::uint64_t all = 0;
  for (const Phase& phase : phases) all += phase.ranks[rank].spilled_bytes;
  return all;
}

std::vector<Epochs> Job::epochs() const {
  std::vector<Epochs> all;
  std::map<std::string, std::size_t> places;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const RankRecord& record = ranks[rank].record;
    for (std::size_t activity = 0; activity < record.epochs.size(); ++activity) {
      const EpochTotals& own = record.epochs[activity];
      if (own.runs == 0) continue;
      const auto [known, is_new] = places.try_emplace(record.activities[activity], all.size());
      if (is_new) all.push_back({{own.runs, own.seconds}, known->first});
      Epochs& sum = all[known->second];
      sum.workers += ranks[rank].cores;
      sum.busy_seconds += own.busy_seconds;
      sum.messages += own.messages;
      sum.bytes += own.bytes;
      if (own.busiest_seconds <= sum.busiest_seconds) continue;
      sum.busiest_seconds = own.busiest_seconds;
      sum.busiest_rank = rank;
    }
  }
  return all;
}

}  // namespace hmr::detail::report
