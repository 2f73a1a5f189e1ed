// Decides which rounds of an hmr::Loop run, and stores their results.
//
// A checkpoint is used unchecked if an earlier attempt of this job wrote it, or if the user has
// asked for it. Any other is checked first, by running two of its rounds again under a RoundLog:
// round 0, and the first round after the previous checkpoint.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <hmr/runtime/loop.hpp>

#include "base/checksum.hpp"
#include "checkpoint/checkpoint_directory.hpp"
#include "checkpoint/checkpoints.hpp"
#include "checkpoint/lineage_digest.hpp"
#include "checkpoint/round_log.hpp"
#include "exec/collective_call.hpp"
#include "operators/execute_plan.hpp"
#include "plan/fingerprint.hpp"

namespace hmr::detail {
namespace {

// The two rounds by which a checkpoint is checked. A loop's first checkpoint has only `first`.
struct RoundRecords {
  std::optional<RoundRecord> first;
  std::optional<RoundRecord> late;
  std::int64_t rounds = 0;  // the loop's planned number of rounds

  auto fields() { return std::tie(first, late, rounds); }
};

class CheckpointedLoop final : public LoopRun {
 public:
  CheckpointedLoop(EnginePtr engine, LoopDefinition loop, std::int64_t rounds)
      : engine_(std::move(engine)),
        loop_(std::move(loop)),
        call_(name_action("Loop", loop_.line)),
        name_(name_checkpoint(*engine_, "Loop", loop_.name, loop_.line)),
        rounds_(std::max<std::int64_t>(rounds, 0)),
        outer_log_(std::exchange(state().round_log, nullptr)) {}
  CheckpointedLoop(const CheckpointedLoop&) = delete;
  CheckpointedLoop& operator=(const CheckpointedLoop&) = delete;
  ~CheckpointedLoop() override { state().round_log = outer_log_; }

  void start() {
    if (!has_checkpoints(*engine_, call_)) return;
    initial_ = {read_variables(), engine_->counters(), engine_->counters_made(), state().name_uses};
    outer_caches_.declared_before = Node::next_number();
    run_action(initial_.variables, [&] { open_directory(); });
    if (!directory_) return;
    if (checkpoint_ && checkpoint_->basis != Checkpoint::kSameLineage) return resume(*checkpoint_);
    if (checkpoint_ && !records_.first) reject("it has no record of its rounds to check them by");
    begin_round(0, checkpoint_ ? records_.first : std::nullopt);
  }

  [[nodiscard]] std::int64_t round() const override { return round_; }

  void finish_round() override {
    state().round_log = nullptr;
    std::vector<NodePtr> variables = read_variables(/*with_values=*/log_ || is_stored(round_ + 1));
    for (NodePtr& node : variables) {
      if (node && node->input) node = as_cache(node);
    }
    if (log_) run_action(variables, [&] { log_->note_variables(variables, call_); });
    if (log_ && checkpoint_ && conclude_check(*checkpoint_, *log_)) return;
    if (log_) (round_ == 0 ? records_.first : records_.late) = log_->record();
    // A round without an action has repeated no work, so it may stay fused with the next.
    if (directory_ || plans_before_ != state().plans_run || round_ + 1 == rounds_)
      compute_variables(variables);
    begin_round(round_ + 1);
  }

  void leave() override {
    state().round_log = nullptr;
    if (!log_ || !checkpoint_ || log_->is_complete()) return;
    throw Error(fmt::format(
        "{} has stopped in round {}, while it was checking {} of a run that went on. So the rounds "
        "depend on something that has changed: give that to depends_on, or set HMR_RESUME=none",
        call_, round_, checkpoint_->folder.string()));
  }

 private:
  // The state that the rounds change, as it was before the first round.
  struct Initial {
    std::vector<NodePtr> variables;
    CounterSums counters;
    std::uint64_t counters_made = 0;
    std::map<std::uint64_t, std::uint64_t> name_uses;
  };

  [[nodiscard]] CheckpointState& state() const { return engine_->checkpoint_state(); }

  [[nodiscard]] bool is_stored(std::int64_t rounds_done) const {
    return directory_ && (rounds_done % loop_.period == 0 || rounds_done == rounds_);
  }

  [[nodiscard]] NodePtr as_cache(const NodePtr& node) const {
    return std::holds_alternative<CacheOp>(node->op) ? node : cache_node(node, loop_.line);
  }

  [[nodiscard]] std::vector<NodePtr> read_variables(bool with_values = true) const {
    std::vector<NodePtr> nodes;
    nodes.reserve(loop_.variables.size());
    for (const LoopVariable& each : loop_.variables) {
      nodes.push_back(each.is_dataset || with_values ? each.read() : nullptr);
    }
    return nodes;
  }

  void write_variables(const std::vector<NodePtr>& nodes) const {
    for (std::size_t i = 0; i < nodes.size(); ++i) loop_.variables[i].write(nodes[i]);
  }

  [[nodiscard]] std::vector<Schema> schemas() const {
    std::vector<Schema> all(loop_.variables.size());
    std::ranges::transform(loop_.variables, all.begin(), &LoopVariable::schema);
    return all;
  }

  [[nodiscard]] std::vector<NodePtr> with_given(std::vector<NodePtr> nodes) const {
    nodes.insert(nodes.end(), loop_.given.begin(), loop_.given.end());
    return nodes;
  }

  // Runs `body` as one collective call over these nodes, some of which may be null.
  void run_action(const std::vector<NodePtr>& nodes, const std::function<void()>& body) const {
    const auto marks = [&] {
      std::vector<Mark> all{{"its name or its round", checksum_of(loop_.name, round_ + name_.use)}};
      for (const NodePtr& node : nodes) {
        if (node) std::ranges::move(fingerprint(node), std::back_inserter(all));
      }
      return all;
    };
    for (const NodePtr& node : with_given(nodes)) {
      if (node && node->engine != engine_) {
        throw Error(call_ + ": a dataset belongs to another Context");
      }
    }
    run_collective(*engine_, call_, marks, body);
  }

  void open_directory() {
    LineageDigest digest =
        joined({loop_.code + loop_.line.line}, digest_process(engine_->channel()));
    for (const NodePtr& node : with_given(initial_.variables)) {
      if (node) digest = joined(digest, digest_lineage(node));
    }
    digest.why_opaque = "its rounds are not run again";
    directory_ = std::make_unique<CheckpointDirectory>(*engine_, name_, call_, digest);
    if (!directory_->lock()) return directory_.reset();
    checkpoint_ = directory_->find(schemas(), rounds_);
    if (!checkpoint_ || checkpoint_->basis == Checkpoint::kRequested) return;
    try {
      const Buffer log = read_round_log(*engine_, checkpoint_->folder, checkpoint_->manifest);
      if (log.size() != 0) records_ = unpack<RoundRecords>(log);
    } catch (const Error& error) {
      reject(error.what());
    }
  }

  void begin_round(std::int64_t round, std::optional<RoundRecord> expected = std::nullopt) {
    round_ = round;
    plans_before_ = state().plans_run;
    log_.reset();
    // The initial variables are needed only to restart after a failed check.
    if (!checkpoint_) initial_.variables.clear();
    if (!directory_ || round == rounds_ || (!expected && round % loop_.period != 0)) return;
    const bool is_late = expected && round != 0;
    RoundLog& log = log_.emplace(*engine_, outer_caches_, round, std::move(expected), is_late);
    if (round == 0) {
      const std::vector<NodePtr> inputs = with_given(read_variables());
      run_action(inputs, [&] { log.note_variables(inputs, call_); });
    }
    state().round_log = &log;
  }

  // Returns false if the round differed from its record, but can serve as the loop's first round.
  bool conclude_check(const Checkpoint& checkpoint, const RoundLog& log) {
    if (!log.difference().empty()) {
      reject(fmt::format("round {} now differs in {}", round_, log.difference()));
      if (log.is_complete()) return false;
      restart();
      return true;
    }
    std::optional<Checkpoint> earlier;
    if (round_ == 0 && records_.late) {
      run_action({}, [&, late = records_.late->round] {
        earlier = directory_->find_round(checkpoint, late, schemas());
      });
    }
    if (earlier) {
      load(*earlier);
      begin_round(earlier->round, records_.late);
    } else if (round_ == 0 && records_.late && records_.rounds != rounds_) {
      reject(
          "it is of a loop with another count of rounds, and cannot be checked without the one "
          "before it");
      if (log.is_complete()) return false;
      restart();
    } else {
      resume(checkpoint);
    }
    return true;
  }

  void reject(const std::string& why) {
    if (checkpoint_) directory_->reject(checkpoint_->folder, why);
    checkpoint_.reset();
    records_ = {};
  }

  void restart() {
    write_variables(initial_.variables);
    engine_->restore_counters(initial_.counters + outer_caches_.gains);
    engine_->restore_counters_made(initial_.counters_made);
    state().name_uses = initial_.name_uses;
    begin_round(0);
  }

  // Restores the state that the rounds change from `checkpoint`.
  void load(const Checkpoint& checkpoint) {
    const Manifest& manifest = checkpoint.manifest;
    std::vector<NodePtr> nodes;
    for (const LoopVariable& variable : loop_.variables) {
      const std::size_t i = nodes.size();
      nodes.push_back(
          std::make_shared<Node>(engine_, nullptr, variable.schema,
                                 StoredOp{checkpoint.datasets[i], engine_->next_serial()}));
      // A node without a lineage digest is identified by its records.
      const auto& digest = manifest.datasets[i].digest;
      if (digest && checkpoint.basis != Checkpoint::kRequested) {
        nodes.back()->digest = LineageDigest{(*digest)[0], (*digest)[1], (*digest)[2]};
      }
    }
    write_variables(nodes);
    engine_->restore_counters(initial_.counters + manifest.counters);
    engine_->restore_counters_made(std::max(initial_.counters_made, manifest.counters_made));
    if (checkpoint.basis != Checkpoint::kRequested) state().name_uses = manifest.name_uses;
  }

  void resume(const Checkpoint& checkpoint) {
    const Manifest& manifest = checkpoint.manifest;
    load(checkpoint);
    outer_caches_.digests = manifest.counted_caches;
    state().counted_caches.insert(manifest.counted_caches.begin(), manifest.counted_caches.end());
    // The checkpoints that this job writes later depend on those files too.
    if (checkpoint.basis != Checkpoint::kRequested) {
      state().files_read.insert(manifest.files_read.begin(), manifest.files_read.end());
    }
    stored_round_ = checkpoint.round;
    if (engine_->rank() == 0) {
      print_note(fmt::format("{} resumes after {} rounds", call_, stored_round_));
    }
    checkpoint_.reset();
    begin_round(stored_round_);
  }

  // Computes the datasets, so that the next round does not compute all the earlier ones again.
  void compute_variables(std::vector<NodePtr>& variables) {
    const bool stores = is_stored(round_ + 1);
    if (!stores &&
        std::ranges::none_of(variables, [](const NodePtr& node) { return node && node->input; })) {
      return;
    }
    for (std::size_t i = 0; i < variables.size(); ++i) {
      NodePtr& node = variables[i];
      if (stores && std::holds_alternative<SourceOp>(checked(node).op)) node = as_cache(node);
      if (loop_.variables[i].is_dataset) loop_.variables[i].write(node);
    }
    run_action(variables, [&] {
      for (const NodePtr& node : variables) {
        if (node && node->input) compute_cache(node, call_);
      }
      if (stores) save(variables);
    });
  }

  void save(const std::vector<NodePtr>& variables) {
    Manifest manifest{.files_read = state().files_read,
                      .counters = engine_->counters() - initial_.counters,
                      .counters_made = engine_->counters_made(),
                      .name_uses = state().name_uses,
                      .counted_caches = outer_caches_.digests};
    std::vector<const StoredBatches*> datasets;
    for (const NodePtr& node : variables) {
      datasets.push_back(records_of(*node)->data.get());
      Manifest::Dataset& saved = manifest.datasets.emplace_back();
      if (const auto& digest = node->digest; digest && !digest->is_opaque()) {
        saved.digest = {digest->code, digest->captures, digest->inputs};
      }
    }
    records_.rounds = rounds_;
    directory_->save(std::move(manifest), {datasets, pack(records_)}, round_ + 1);
    directory_->remove_rounds_but(round_ + 1, std::exchange(stored_round_, round_ + 1));
  }

  EnginePtr engine_;
  LoopDefinition loop_;
  std::string call_;
  CheckpointName name_;
  std::int64_t rounds_;
  RoundLog* outer_log_;  // of the enclosing loop, which sees only this loop's result

  std::int64_t round_ = 0;
  std::uint64_t plans_before_ = state().plans_run;  // before the current round
  std::int64_t stored_round_ = kNoRound;
  Initial initial_;
  OuterCaches outer_caches_;
  std::unique_ptr<CheckpointDirectory> directory_;  // null if nothing is stored
  std::optional<Checkpoint> checkpoint_;            // set while it is being checked
  RoundRecords records_;
  std::optional<RoundLog> log_;  // of the current round, if that is recorded or checked
};

}  // namespace

std::unique_ptr<LoopRun> start_loop(const EnginePtr& engine, LoopDefinition loop,
                                    std::int64_t rounds) {
  auto run = std::make_unique<CheckpointedLoop>(engine, std::move(loop), rounds);
  run->start();
  return run;
}

}  // namespace hmr::detail
