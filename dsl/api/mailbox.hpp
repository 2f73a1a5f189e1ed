#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <hmr/api/context.hpp>
#include <hmr/api/worker.hpp>
#include <hmr/core/message.hpp>
#include <hmr/runtime/mail.hpp>

namespace hmr {

// A destination for messages of one type, with their handler. Every rank opens the same mailboxes
// in the same order, between epochs. All workers call `handler(Worker& me, const T& message)`
// concurrently, but each handles one message at a time. A handler may send.
template <class T>
class Mailbox {
  using Line = detail::SourceLine;

 public:
  explicit Mailbox(const Context& cx, Line line = Line::here())
      : raw_(detail::engine_of(cx), typeid(T),
             detail::is_plain_message<T>() ? sizeof(T) : detail::kFramed, line) {}
  template <class Handler>
  Mailbox(const Context& cx, Handler handler, Line line = Line::here()) : Mailbox(cx, line) {
    set_handler(std::move(handler), line);
  }
  // Handlers hold references to mailboxes, so a mailbox cannot be copied or moved.
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // Replaces the handler. Call it only between epochs.
  template <class Handler>
  void set_handler(Handler handler, Line line = Line::here()) {
    constexpr bool kFits = std::is_invocable_v<const Handler&, Worker&, const T&>;
    static_assert(kFits,
                  "a Mailbox<T>'s handler must take (hmr::Worker&, const T&), and cannot be "
                  "mutable, since all workers call it: keep its state in an hmr::PerWorker");
    if constexpr (kFits) {
      raw_.set_handler([kept = std::make_shared<const Handler>(std::move(handler)), line](
                           const detail::WorkerInfo& info, std::span<const std::byte> parcel) {
        detail::as_lambda_at(line, [&] { handle(*kept, info, parcel); });
      });
    }
  }

  // Both sends copy the message. In an epoch's body, they may run this worker's handlers.
  void send_to_worker(const Worker& me, std::size_t worker, const T& message) const {
    if constexpr (detail::is_plain_message<T>()) {
      raw_.send_plain(me.info_, worker, message);
    } else {
      const std::string_view frame = detail::FrameWriter::frame(message);
      raw_.post(me.info_, worker, frame.data(), frame.size());
    }
  }
  // Sends to that rank's first worker, so the handler may use state that the whole rank shares.
  void send_to_rank(const Worker& me, int rank, const T& message) const {
    send_to_worker(me, raw_.first_worker_of(rank), message);
  }

 private:
  template <class Handler>
  static void handle(const Handler& handler, const detail::WorkerInfo& info,
                     std::span<const std::byte> parcel) {
    Worker me(info);
    detail::for_each_message<T>(parcel, [&](const T& message) { handler(me, message); });
  }

  detail::RawMailbox raw_;
};

}  // namespace hmr
