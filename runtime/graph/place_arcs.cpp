// Sends each arc to the worker that stores it. It is sent twice, the first time only to be counted,
// so that it goes straight to its place and no worker holds a list of unsorted arcs.
#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "graph/build_context.hpp"

namespace hmr::detail {
namespace {

struct LooseArc {
  Vertex near;
  Vertex far;
  double weight;
};

// Both move the arcs from `begin` to `end` down to `to`, in order and with only the lightest of
// those that are parallel. They return where the arcs now end.
std::uint64_t deduplicate_plain_row(Adjacency& rows, std::uint64_t begin, std::uint64_t end,
                                    std::uint64_t to) {
  const std::span<Vertex> row(rows.ends.data() + begin, end - begin);
  std::ranges::sort(row);
  for (const Vertex far : row.first(row.size() - std::ranges::unique(row).size())) {
    rows.ends[to++] = far;
  }
  return to;
}

std::uint64_t deduplicate_weighted_row(Adjacency& rows, std::uint64_t begin, std::uint64_t end,
                                       std::uint64_t to, std::vector<LooseArc>& row) {
  row.clear();
  for (std::uint64_t arc = begin; arc < end; ++arc) {
    row.push_back({0, rows.ends[arc], rows.weights[arc]});
  }
  std::ranges::sort(row, {}, [](LooseArc arc) { return std::pair(arc.far, arc.weight); });
  row.erase(std::ranges::unique(row, {}, &LooseArc::far).begin(), row.end());
  std::ranges::sort(row, {}, [](LooseArc arc) { return std::pair(arc.weight, arc.far); });
  for (const LooseArc arc : row) {
    rows.weights[to] = arc.weight;
    rows.ends[to++] = arc.far;
  }
  return to;
}

void deduplicate_rows(Adjacency& rows, bool weighted) {
  std::vector<LooseArc> scratch;
  std::uint64_t kept = 0;
  for (std::size_t number = 0; number + 1 < rows.starts.size(); ++number) {
    const std::uint64_t begin = std::exchange(rows.starts[number], kept);
    const std::uint64_t end = rows.starts[number + 1];
    kept = weighted ? deduplicate_weighted_row(rows, begin, end, kept, scratch)
                    : deduplicate_plain_row(rows, begin, end, kept);
  }
  rows.starts.back() = kept;
  rows.ends.resize(kept);
  rows.ends.shrink_to_fit();
  rows.weights.resize(weighted ? kept : 0);
  rows.weights.shrink_to_fit();
}

class RowBuilder {
 public:
  RowBuilder(const BuildContext& context, const std::vector<Ends>& ends, GraphData& graph,
             Adjacency PartData::* side)
      : context_(context), ends_(ends), graph_(graph), numbering_(graph.numbering), side_(side) {}

  // Returns the degrees of the hubs.
  [[nodiscard]] std::vector<std::uint64_t> build() const {
    count();
    fill();
    context_.epoch([&](const WorkerInfo& info) {
      deduplicate_rows(rows_of(info), context_.options.weighted);
    });
    std::vector<std::uint64_t> degrees;
    for (const Vertex hub : numbering_.hubs) {
      std::uint64_t& degree = degrees.emplace_back();
      for (std::size_t worker = context_.routes().first_here();
           const PartData& part : graph_.parts) {
        const std::size_t row = numbering_.row_of(worker++, hub);
        degree += (part.*side_).starts[row + 1] - (part.*side_).starts[row];
      }
    }
    return context_.sum(degrees);
  }

 private:
  [[nodiscard]] Adjacency& rows_of(const WorkerInfo& info) const {
    return graph_.parts[info.index].*side_;
  }

  // Calls `send(worker, arc)` with the worker that stores each arc.
  template <class Send>
  void for_each_arc(const WorkerInfo& info, const Send& send) const {
    const auto offer = [&](LooseArc arc) {
      send(numbering_.owner(numbering_.is_hub(arc.near) ? arc.far : arc.near), arc);
    };
    auto next = ends_[info.index].begin();
    for_share_of(context_.edges, info, [&](const BatchView& batch, std::size_t row) {
      const auto [from, to] = *next++;
      if (from == to) return;
      const auto weight = value_at<double>(batch, 2, row);
      if (side_ == &PartData::out) offer({from, to, weight});
      if (side_ == &PartData::in || context_.options.undirected) offer({to, from, weight});
    });
  }

  void count() const {
    const RawMailbox counted = context_.mailbox<Vertex>([&](const WorkerInfo& info, Vertex near) {
      ++rows_of(info).starts[numbering_.row_of(info.id, near)];
    });
    context_.epoch([&](const WorkerInfo& info) {
      rows_of(info).starts.resize(numbering_.vertices[info.id] + numbering_.hubs.size() + 1);
      for_each_arc(info, [&](std::size_t on_device, LooseArc arc) {
        counted.send_plain(info, on_device, arc.near);
      });
    });
  }

  // Each row is filled backwards, so its end offset becomes its start offset.
  void fill() const {
    const bool weighted = context_.options.weighted;
    const RawMailbox placed = context_.mailbox<LooseArc>([&](const WorkerInfo& info, LooseArc arc) {
      Adjacency& rows = rows_of(info);
      const std::uint64_t place = --rows.starts[numbering_.row_of(info.id, arc.near)];
      rows.ends[place] = arc.far;
      if (weighted) rows.weights[place] = arc.weight;
    });
    context_.epoch([&](const WorkerInfo& info) {
      Adjacency& rows = rows_of(info);
      std::inclusive_scan(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
      rows.ends.resize(rows.starts.back());
      if (weighted) rows.weights.resize(rows.starts.back());
      for_each_arc(info, [&](std::size_t on_device, LooseArc arc) {
        placed.send_plain(info, on_device, arc);
      });
    });
  }

  const BuildContext& context_;
  const std::vector<Ends>& ends_;
  GraphData& graph_;
  const Numbering& numbering_;
  Adjacency PartData::* side_;
};

}  // namespace

void place_arcs(const BuildContext& context, const std::vector<Ends>& ends, GraphData& graph) {
  graph.hub_out_degrees = RowBuilder(context, ends, graph, &PartData::out).build();
  graph.hub_in_degrees = context.options.undirected
                             ? graph.hub_out_degrees
                             : RowBuilder(context, ends, graph, &PartData::in).build();
}

}  // namespace hmr::detail
