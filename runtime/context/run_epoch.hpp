#pragma once

#include <functional>

#include <hmr/runtime/mail.hpp>

namespace hmr::detail {

// Like run_epoch, but `conclude` then runs within the same collective call, so it can use the
// channel without the ranks agreeing on a call once more.
void run_epoch_and_then(Engine& engine, const Call& call,
                        const std::function<void(const WorkerInfo&)>& body,
                        const std::function<void()>& conclude);

}  // namespace hmr::detail
