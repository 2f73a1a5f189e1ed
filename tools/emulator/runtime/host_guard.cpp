#include "runtime/host_guard.hpp"

#include <unistd.h>

#include <csignal>

namespace hmr::emulator {
namespace {

const Memory* guarded_memory = nullptr;
struct sigaction earlier_action;

void on_segmentation_fault(int signal, siginfo_t* info, void* context) {
  const Address address = address_of(info->si_addr);
  const bool sent = info->si_code <= 0;  // by kill or raise, and so with no address
  if (!sent && guarded_memory->is_device_address(address)) {
    // This allocates, which is safe: the allocator never touches such an address.
    const std::string text = join({"HMR emulator: the host used a device pointer: ", Hex{address},
                                   " is ", guarded_memory->describe(address), "\n"});
    [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
  }
  if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
    sigaction(signal, &earlier_action, nullptr);  // the instruction then faults again
    if (sent) std::raise(signal);
  } else if ((earlier_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_action.sa_sigaction(signal, info, context);
  } else {
    earlier_action.sa_handler(signal);
  }
}

}  // namespace

void guard_against_host_access(const Memory& memory) {
  guarded_memory = &memory;
  struct sigaction action = {};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_action);
}

}  // namespace hmr::emulator
