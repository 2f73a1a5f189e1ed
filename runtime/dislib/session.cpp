#include "dislib/session.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "exec/process.hpp"

namespace hmr::detail {
namespace {

constexpr std::array kCollectiveNames{
    "shmem_barrier_all",   "shmem_int_allsum",    "shmem_long_allsum",
    "shmem_long_allmin",   "shmem_long_allmax",   "shmem_double_allsum",
    "shmem_double_allmin", "shmem_double_allmax", "shmem_finalize"};

}  // namespace

DislibSession::DislibSession(EnginePtr engine)
    : engine_(std::move(engine)),
      box_(engine_->message_runtime().open_box("shmem_send", kFramed)),
      send_buffers_(box_->send_buffers.data()),
      direct_ranks_(engine_->message_runtime().routes().is_direct() ? size() : 0),
      rank_(engine_->rank()) {
  if (size() > 1 << kRankBits) {
    throw Error(fmt::format("shmem_init: there can be {} processes at most", 1 << kRankBits));
  }
  box_->handler = [this](const WorkerInfo& /*info*/, std::span<const std::byte> parcel) {
    handle(parcel);
  };
  begin_epoch();
}

void DislibSession::register_handler(Handler handler, int id) {
  if (static_cast<unsigned>(id) >= kHandlers) {
    throw Error(fmt::format("shmem_register_handler: the id is {}, but must be from 0 to {}", id,
                            kHandlers - 1));
  }
  handlers_[id] = handler;
}

void DislibSession::send(const void* data, int id, int size, int pe) {
  if (pe < 0 || pe >= this->size()) {
    throw Error(fmt::format("shmem_send: a message was sent to rank {}, but the ranks are 0 to {}",
                            pe, this->size() - 1));
  }
  if (static_cast<unsigned>(id) >= kHandlers) {
    throw Error(fmt::format("shmem_send: the handler's id is {}, but must be from 0 to {}", id,
                            kHandlers - 1));
  }
  if (size < 0) throw Error(fmt::format("shmem_send: the size is {}", size));
  if (size > 0 && data == nullptr) throw Error("shmem_send: the data is a null pointer");
  const Header header = header_for(id, size);
  frame_.resize(header.frame_bytes);
  std::memcpy(frame_.data(), &header, sizeof(header));
  if (size > 0) std::memcpy(frame_.data() + sizeof(header), data, size);
  if (!worker_) throw Error("shmem_send was called after shmem_finalize");
  worker_->post(*box_, pe, frame_.data(), frame_.size());
}

void DislibSession::run_collective(Collective collective,
                                   const std::function<void(Channel&)>& between) {
  const auto end_reason = static_cast<unsigned>(collective);
  const char* name = kCollectiveNames.at(end_reason);
  if (is_in_handler_) throw Error(fmt::format("{} cannot be called in a handler", name));
  if (!worker_) throw Error(fmt::format("{} was called after shmem_finalize", name));
  epoch_->set_end_reason(end_reason);
  is_in_collective_ = true;
  handle_early_messages();
  worker_->serve_to_end();  // NOLINT(bugprone-unchecked-optional-access): only finalizing resets it
  is_in_collective_ = false;
  if (const std::uint64_t others = epoch_->conclude() & ~(std::uint64_t{1} << end_reason)) {
    throw Error(fmt::format("this rank is at {}, but another is at {}", name,
                            kCollectiveNames.at(std::countr_zero(others))));
  }
  worker_.reset();
  if (between) between(engine_->channel());
  if (collective != Collective::kFinalize) begin_epoch();
}

void DislibSession::begin_epoch() {
  epoch_ = engine_->message_runtime().begin_epoch();
  worker_.emplace(*epoch_, 0);
}

void DislibSession::handle(std::span<const std::byte> parcel) noexcept try {
  is_in_handler_ = true;
  // The parcel is this rank's alone, and a handler may write to its data.
  auto* at = const_cast<std::byte*>(parcel.data());
  std::byte* const end = at + parcel.size();
  for (Header header{}; at != end && early_.empty(); at += header.frame_bytes) {
    std::memcpy(&header, at, sizeof(header));
    const Handler handler = handlers_[header.id];
    if (handler == nullptr) {
      if (!is_in_collective_) break;
      throw Error(fmt::format("rank {} has sent a message for handler {}, which is not registered",
                              +header.from, +header.id));
    }
    handler(header.from, at + sizeof(header),
            static_cast<int>(header.frame_bytes - sizeof(header) - header.padding));
  }
  early_.insert(early_.end(), at, end);
  is_in_handler_ = false;
} catch (...) {
  abandon_job();
}

void DislibSession::handle_early_messages() {
  const std::vector<std::byte> early = std::exchange(early_, {});
  if (worker_) worker_->as_handler([&] { handle(early); });
}

}  // namespace hmr::detail
