// The checks and error handling that surround every action and collective.
#pragma once

#include <string>

#include "base/subnormals.hpp"
#include "exec/engine.hpp"
#include "exec/process.hpp"

namespace hmr::detail {

inline std::string name_action(const std::string& name, SourceLine line) {
  return name + " (" + to_string(line) + ")";
}

// Runs `body` once all ranks agree on `action` and on `marks()`. An hmr::Error is thrown on all
// ranks. Any other exception has struck only this rank, which then has to abort the job.
template <class Marks, class Body>
auto run_collective(Engine& engine, const std::string& action, const Marks& marks,
                    const Body& body) {
  if (!engine.is_own_thread()) {
    throw Error(action +
                ": only the thread that made the Context may call an action, and no lambda");
  }
  const Observer::ActionScope scope(engine.observer(), action);
  bool& has_failed = engine.checkpoint_state().has_last_action_failed = false;
  try {
    if (engine.size() > 1) engine.cluster().agree(action, marks());
    const SubnormalScope subnormals;
    return body();
  } catch (const GpuError&) {  // thrown outside a phase, so the other ranks do not know
    has_failed = true;
    if (engine.size() > 1) abandon_job();
    throw;
  } catch (const Error& error) {
    has_failed = true;
    engine.observer().note_error(describe(error));
    Fault fault = current_fault();
    if (fault.names_lambda || (!fault.is_from_task && fault.rank == Fault::kNoRank)) throw;
    fault.action = action;
    fault.raise();
  } catch (...) {
    has_failed = true;
    if (engine.size() > 1) abandon_job();
    current_fault().raise();
  }
}

}  // namespace hmr::detail
