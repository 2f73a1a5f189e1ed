#include "base/settings.hpp"

#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace hmr::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Settings, AFieldBeatsItsVariable) {
  const Config config = resolve_settings({.threads = 3}, {{"HMR_THREADS", "8"},
                                                          {"HMR_SPLIT_BYTES", "64k"},
                                                          {"HMR_DEVICES", "cpu"},
                                                          {"HMR_STATS", ""}});
  EXPECT_EQ(config.threads, 3);
  EXPECT_EQ(config.split_bytes, 65536);
  EXPECT_EQ(config.devices, Devices::kCpu);
  EXPECT_EQ(config.stats, std::nullopt);
}

TEST(Settings, ABadValueIsAnErrorThatSaysWhatIsValid) {
  const auto error_for = [](const char* name, const char* value) {
    return test::error_of([&] { resolve_settings({}, {{name, value}}); });
  };
  for (const char* value : {"0", "-1", "two", "2.5", "2 ", "1025", "99999999999"}) {
    EXPECT_THAT(error_for("HMR_THREADS", value),
                HasSubstr("is not valid: give a whole number from 1 to 1024"));
  }
  for (const char* value : {"0", "-1", "K", "4X", "4KM", "99999999999T"}) {
    EXPECT_THAT(error_for("HMR_SPLIT_BYTES", value), HasSubstr("such as 4096, 64K or 8M"));
  }
  EXPECT_EQ(error_for("HMR_DEVICES", "tpu"),
            "HMR_DEVICES='tpu' is not valid: give one of auto, cpu, gpu, hybrid");
  EXPECT_THAT(test::error_of([] { resolve_settings({.split_bytes = 0}, {}); }),
              HasSubstr("Config: 0 is not valid"));
}

TEST(Settings, OnlyLikelyMistakesGetAWarning) {
  EXPECT_THAT(setting_warnings({{"HMR_DIR", "x"},
                                {"HMR_TRACE", "t"},
                                {"HMR_NUM_THREADS", "2"},
                                {"HMR_THREADS", "2"},
                                {"hmr_stat", "x"}}),
              ElementsAre("HMR_NUM_THREADS is not a setting; did you mean HMR_THREADS?",
                          "hmr_stat is not a setting; did you mean HMR_STATS?"));
  EXPECT_THAT(
      setting_warnings({{"HMR_EMULATOR_MEMORY", "2G"},
                        {"HMR_EMULATOR_MEMROY", "2G"},
                        {"HMR_GPU_ARCH", "90"},
                        {"HMR_JOB_ID", "x"}}),
      ElementsAre("HMR_EMULATOR_MEMROY is not a setting; did you mean HMR_EMULATOR_MEMORY?"));
}

}  // namespace
}  // namespace hmr::detail
