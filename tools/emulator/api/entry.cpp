#include "api/entry.hpp"

#include <cstdio>

namespace hmr::emulator {
namespace {

struct Start {
  Platform* platform = nullptr;
  Error error{};
};

Start start_platform() {
  try {
    const Settings settings = read_settings();
    if (!settings.visible_devices.empty()) return {new Platform(settings, api_mutex())};
    return {nullptr, {cudaErrorNoDevice, "HMR_EMULATOR_GPUS or CUDA_VISIBLE_DEVICES leaves none"}};
  } catch (const Error& error) {
    // Many programs take any failure here to mean that there is no GPU, and go on in silence.
    std::fprintf(stderr, "HMR emulator: %s\n", error.detail.c_str());
    return {nullptr, error};
  }
}

}  // namespace

// These are used before main and after it, so they are made on demand and never destroyed.
FairMutex& api_mutex() {
  static auto& mutex = *new FairMutex;
  return mutex;
}

Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

Platform& platform() {
  static const Start& start = *new Start(start_platform());
  if (start.platform == nullptr) fail(start.error.code, {start.error.detail});
  return *start.platform;
}

}  // namespace hmr::emulator
