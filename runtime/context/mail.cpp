// Runs the mailboxes, epochs and collectives of the public API on an engine.
#include <fmt/core.h>

#include <functional>
#include <utility>

#include <hmr/runtime/mail.hpp>
#include <hmr/runtime/support.hpp>

#include "am/message_worker.hpp"
#include "context/run_epoch.hpp"
#include "exec/collective_call.hpp"

namespace hmr::detail {
namespace {

void check_between_epochs(const Engine& engine, const std::string& doing) {
  if (engine.is_own_thread()) return;
  throw Error(doing + ": only the thread that made the Context may do this, and not in an epoch, " +
              "a handler or any other lambda");
}

void check_rank(const std::string& subject, int rank, std::size_t ranks) {
  if (static_cast<std::size_t>(rank) < ranks) return;
  throw Error(fmt::format("{} rank {}, but the ranks are 0 to {}", subject, rank, ranks - 1));
}

template <class Body>
void run_collective_call(Engine& engine, const Call& call, const Mark& mark, const Body& body) {
  const std::string action = name_action(call.name, call.line);
  check_between_epochs(engine, action);
  run_collective(engine, action, [&] { return std::vector{mark}; }, body);
}

Mark mark_of_mailboxes(const MessageRuntime& messages) {
  std::string names;
  for (const std::shared_ptr<MailboxState>& box : messages.boxes()) names += box->name + '\n';
  return {"the mailboxes that are open, or in their order", std::hash<std::string>()(names)};
}

// A part of a gathered buffer may not be aligned for the type that it holds.
Buffer aligned(const Buffer& bytes) {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % Buffer::kAlignment == 0;
  return is_aligned ? bytes : Buffer::copy_of(bytes.text());
}

}  // namespace

RawMailbox::RawMailbox(EnginePtr engine, const std::type_info& type, std::size_t message_bytes,
                       SourceLine line)
    : engine_(std::move(engine)) {
  const std::string name =
      fmt::format("the mailbox of {} ({})", portable_name(type), to_string(line));
  check_between_epochs(*engine_, "opening " + name);
  const Routes& routes = engine_->message_runtime().routes();
  box_ = engine_->message_runtime().open_box(name, message_bytes);
  send_buffers_ = box_->send_buffers.data();
  direct_workers_ = routes.is_direct() ? routes.workers() : 0;
  first_workers_ = routes.first_workers();
  even_ranks_ = routes.is_even() ? first_workers_.size() : 0;
  workers_here_ = routes.workers_here();
}

void RawMailbox::set_handler(ParcelHandler handler) {
  check_between_epochs(*engine_, "setting the handler of " + box_->name);
  box_->handler = std::move(handler);
}

void RawMailbox::post(const WorkerInfo& info, std::size_t to, const void* message,
                      std::size_t bytes) const {
  info.worker->post(*box_, to, message, bytes);
}

void RawMailbox::refuse_rank(int rank) const {
  throw Error(fmt::format("a message for {} was sent to rank {}, but the ranks are 0 to {}",
                          box_->name, rank, first_workers_.size() - 1));
}

std::size_t workers_in_job(const Engine& engine) {
  return engine.message_runtime().routes().workers();
}

WorkerRange workers_of_rank(const Engine& engine, int rank) {
  check_rank("workers_of was asked for", rank, engine.size());
  const Routes& routes = engine.message_runtime().routes();
  return {routes.first_workers()[rank], routes.workers_of(rank)};
}

void run_epoch_and_then(Engine& engine, const Call& call,
                        const std::function<void(const WorkerInfo&)>& body,
                        const std::function<void()>& conclude) {
  MessageRuntime& messages = engine.message_runtime();
  run_collective_call(engine, call, mark_of_mailboxes(messages), [&] {
    engine.observer().note_epoch(messages.run_epoch(body));
    conclude();
  });
}

void run_epoch(Engine& engine, const Call& call,
               const std::function<void(const WorkerInfo&)>& body) {
  run_epoch_and_then(engine, call, body, [] {});
}

void reduce_bytes(Engine& engine, const Call& call, std::string_view mine,
                  const CombineBytes& combine, const ReceiveBytes& receive) {
  run_collective_call(engine, call, {}, [&] {
    const Buffers all = all_reduce(engine.channel(), [&](const std::vector<Buffers>& children) {
      Buffer so_far = Buffer::copy_of(mine);
      for (const Buffers& child : children) {
        so_far = Buffer::copy_of(combine(so_far.text(), aligned(child.front()).text()));
      }
      return Buffers{so_far};
    });
    receive(aligned(all.front()).text());
  });
}

void broadcast_bytes(Engine& engine, const Call& call, std::string_view mine, int root,
                     const ReceiveBytes& receive) {
  run_collective_call(engine, call, {"the root", static_cast<std::uint64_t>(root)}, [&] {
    check_rank(name_action(call.name, call.line) + ": the root is", root, engine.size());
    const Buffers all = all_reduce(engine.channel(), [&](const std::vector<Buffers>& children) {
      if (engine.rank() == root) return Buffers{Buffer::copy_of(mine)};
      for (const Buffers& child : children) {
        if (!child.empty()) return child;
      }
      return Buffers();
    });
    receive(aligned(all.front()).text());
  });
}

void gather_bytes(Engine& engine, const Call& call, std::string_view mine,
                  const ReceiveBytes& receive) {
  run_collective_call(engine, call, {}, [&] {
    for (const Buffer& each : all_gather_buffers(engine.channel(), Buffer::copy_of(mine))) {
      receive(aligned(each).text());
    }
  });
}

}  // namespace hmr::detail
