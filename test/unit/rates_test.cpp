// The cost model, and the files that feed it.
#include <gmock/gmock.h>

#include <filesystem>

#include "exec/calibration.hpp"
#include "plan/predict.hpp"
#include "sched/device_choice.hpp"
#include "support/scratch.hpp"

namespace hmr::detail {
namespace {

using testing::HasSubstr;

TEST(DeviceChoice, AKindIsLeftOutOnlyWhereItCannotHelp) {
  const auto use = [](const Forecast& forecast, std::uint64_t splits, double least_gpu_split = 0) {
    return choose_device_use(forecast, {splits, 10, 1, least_gpu_split}).use;
  };
  EXPECT_EQ(use({}, 1000), DeviceUse::kFastest);
  EXPECT_EQ(use({}, 0), DeviceUse::kCpus);
  const Forecast even{.cpu_split = 1e-3, .gpu_split = 1e-4, .gpu_task = 1e-3};
  EXPECT_EQ(use(even, 10), DeviceUse::kCpus);  // done before a launch is
  EXPECT_EQ(use(even, 1000), DeviceUse::kFastest);
  EXPECT_EQ(use({.cpu_split = 1e-3, .gpu_split = 1e-6}, 100'000), DeviceUse::kGpus);
  EXPECT_EQ(use({.cpu_split = 1e-3, .gpu_split = 1e-6, .upload = 1e-2}, 100'000), DeviceUse::kCpus);
  EXPECT_EQ(use({.cpu_split = 1e-3, .gpu_split = 1e-6, .gpu_start = 1}, 9000), DeviceUse::kCpus);
  EXPECT_EQ(use({.cpu_split = 1e-3, .gpu_split = 1e-6, .gpu_start = 1}, 11'000),
            DeviceUse::kFastest);
  EXPECT_EQ(use({.cpu_split = 1e-3}, 100'000, 1e-6), DeviceUse::kFastest);  // not yet known
  EXPECT_EQ(use({.cpu_split = 1e-3}, 100'000, 1e-2), DeviceUse::kCpus);
  // Where sharing saves less than its launches cost, the faster kind runs alone.
  EXPECT_EQ(use(even, 30), DeviceUse::kCpus);
  EXPECT_EQ(use({.cpu_split = 1e-3, .gpu_split = 5e-5, .gpu_task = 1e-3}, 50), DeviceUse::kGpus);
  EXPECT_EQ(use({.cpu_split = 1e-3, .gpu_split = 1e-5, .upload = 4e-5, .gpu_task = 1e-3}, 50),
            DeviceUse::kCpus);
}

plan::PlanContext facts_with_a_gpu() {
  return {.machine = {.gpus = 1,
                      .gpu = GpuRates{.start = 0.5, .task = 1e-3, .bus = 1e9, .kernel = 1e12}}};
}

TEST(Predict, ALoopPaysOffAGpusStartAndAnUpload) {
  plan::PlanContext context = facts_with_a_gpu();
  plan::Scan scan{.name = "",
                  .stored = std::make_shared<MaterializedDataset>(),
                  .bytes = 2'000'000'000,
                  .splits = 100};
  const auto forecast = [&] { return plan::predict("work", plan::input_of(scan), context); };
  EXPECT_DOUBLE_EQ(forecast().gpu_start, 0.5);
  EXPECT_DOUBLE_EQ(forecast().upload, 0.02);
  scan.stored->share_on_gpus = 0.5;
  context.profile.seconds_on_cpus = scan.stored->seconds_on_cpus = 0.375;
  EXPECT_DOUBLE_EQ(forecast().gpu_start, 0.125);
  EXPECT_DOUBLE_EQ(forecast().upload, 0.01);
  context.profile.seconds_on_cpus = scan.stored->seconds_on_cpus = 1;
  EXPECT_LT(forecast().gpu_start, 1e-12);
  EXPECT_EQ(forecast().upload, 0);
}

TEST(Predict, TheCpusMustMakeUpForIndexingAJoin) {
  plan::PlanContext context = facts_with_a_gpu();
  context.machine.cores = 10;
  context.machine.gpus_have_started = true;
  const plan::Input input{.splits = 1000, .bytes = 1'000'000'000, .absent_share = 0};
  // The cores alone need 4 s, and the GPU 0.5 s. Sharing saves a ninth of that.
  plan::learn("join", input, {.on_cpus = {4, 100}, .on_gpus = {0.451, 900, 1}}, context);
  const auto use_with_setup = [&](double seconds) {
    context.profile.works["join"].cpu_setup = seconds;
    return choose_device_use(plan::predict("join", input, context), {1000, 10, 1}).use;
  };
  EXPECT_EQ(use_with_setup(0.01), DeviceUse::kFastest);
  EXPECT_EQ(use_with_setup(0.1), DeviceUse::kGpus);
}

TEST(Predict, ASavedProfileCountsTheRoundsToCome) {
  plan::PlanContext context = facts_with_a_gpu();
  const plan::Input input{.splits = 10, .bytes = 1'000'000};
  for (int round = 0; round < 4; ++round)
    plan::learn("work", input, {.on_cpus = {0.125, 10}}, context);
  EXPECT_DOUBLE_EQ(plan::predict("work", input, context).gpu_start, 0.5);
  context.profile.works["work"] = context.profile.works["work"].for_next_job();
  EXPECT_DOUBLE_EQ(plan::predict("work", input, context).gpu_start, 0.125);
  EXPECT_NEAR(plan::predict("work", {.splits = 1, .bytes = 1000}, context).gpu_start, 0.5, 1e-3);
}

TEST(Predict, AGpusRateLeavesOutTheUploadTheLaunchesAndItsFirstRun) {
  plan::PlanContext context = facts_with_a_gpu();
  const plan::Input input{.splits = 100, .bytes = 100'000'000};
  const plan::Observed observed{
      .on_cpus = {0.03, 20}, .on_gpus = {0.245, 80, 5}, .uploaded_bytes = 80'000'000};
  plan::learn("work", input, observed, context);
  EXPECT_DOUBLE_EQ(plan::predict("work", input, context).cpu_split, 0.0015);
  EXPECT_EQ(plan::predict("work", input, context).gpu_split, 0);
  plan::learn("work", input, observed, context);
  EXPECT_NEAR(plan::predict("work", input, context).gpu_split, 0.002, 1e-9);
  plan::learn("work", input, {.on_cpus = {100, 100}}, context);  // it has become another work
  EXPECT_EQ(plan::predict("work", input, context).gpu_split, 0);
}

TEST(Predict, AFirstRunCountsIfTheGpuBeatsTheCoresEvenThen) {
  plan::PlanContext context = facts_with_a_gpu();
  context.machine.cores = 10;
  const plan::Input input{.splits = 100, .bytes = 100'000'000};
  plan::learn("fast", input, {.on_cpus = {2, 20}, .on_gpus = {0.721, 80, 1}}, context);
  plan::learn("slow", input, {.on_cpus = {2, 20}, .on_gpus = {0.881, 80, 1}}, context);
  EXPECT_NEAR(plan::predict("fast", input, context).gpu_split, 0.009, 1e-9);
  EXPECT_EQ(plan::predict("slow", input, context).gpu_split, 0);
}

TEST(GpuCalibration, ALaterRunKnowsTheGpusWithoutAskingCuda) {
  const std::string folder = test::make_folder();
  int asked = 0;
  const auto survey = [&](const std::string& key) {
    const GpuSurvey found = GpuCalibration(folder + "/new").survey(key, [&] {
      ++asked;
      return GpuSurvey{{{"A", "1", 80}, {"A", "2", 80}}, {}};
    });
    EXPECT_EQ(found.visible.size(), 2);
    EXPECT_EQ(found.visible.at(1).memory, 80);
    EXPECT_NE(found.visible.at(0).uuid, found.visible.at(1).uuid);
    return asked;
  };
  EXPECT_EQ(survey("boot 1"), 1);
  GpuCalibration(folder + "/new").record("A", {1, 2, 3, 4});
  EXPECT_EQ(survey("boot 1"), 1);
  EXPECT_EQ(survey("boot 2"), 2);
  EXPECT_EQ(survey(""), 3);
  EXPECT_EQ(survey(""), 4);
  EXPECT_EQ(GpuCalibration(folder + "/new").rates_of("A").value_or(GpuRates()).bus, 3);
  EXPECT_FALSE(GpuCalibration(folder + "/new").rates_of("B"));

  test::write_file(*std::filesystem::directory_iterator(folder + "/new"), "{\"hmr_calibr");
  EXPECT_EQ(survey("boot 2"), 5);
  test::write_file(folder + "/file", "");
  GpuCalibration unwritable(folder + "/file");
  unwritable.record("A", {1, 2, 3, 4});
  EXPECT_TRUE(unwritable.rates_of("A"));
  std::filesystem::remove_all(folder);
}

TEST(Profile, TheFirstFormatOpens) {
  const std::string path = HMR_TEST_INPUTS "/profile_1.json";
  const SavedProfile profile = read_profile(path);
  ASSERT_EQ(profile.entries.size(), 1);
  EXPECT_EQ(profile.gpu_name, "Some GPU");
  EXPECT_THAT(profile.entries[0].rates, testing::FieldsAre(2e-9, 1e-11, 2, 3.0, true, 30, 0, 0));
  EXPECT_EQ(to_json(profile), test::read_file(path));
}

TEST(Profile, AnotherFileIsRefusedWithTheCause) {
  const std::string folder = test::make_folder();
  const auto error_for = [&](const std::string& text) {
    test::write_file(folder + "/p", text);
    return test::error_of([&] { read_profile(folder + "/p"); });
  };
  EXPECT_EQ(error_for(""), "no error");
  EXPECT_EQ(error_for("\xef\xbb\xbf{\"hmr_profile\": 1,\r\n\"gpu\": \"\", \"stages\": {}}\r\n"),
            "no error");
  EXPECT_THAT(error_for("a,b\n1,2\n"),
              HasSubstr("/p is not a profile: parse error at line 1, column 1"));
  EXPECT_THAT(error_for("{}"), HasSubstr("'hmr_profile' not found"));
  EXPECT_THAT(error_for("\xff\xfe{"), HasSubstr("UTF-16"));
  EXPECT_THAT(error_for(R"({"hmr_profile": 2})"), HasSubstr("its format is 2"));
  EXPECT_THAT(
      error_for(R"({"hmr_profile": 1, "gpu": "", "stages": {"s": {"cpu_seconds_per_byte": -1}}})"),
      HasSubstr("cpu_seconds_per_byte is -1, in the stage 's'"));
  EXPECT_THAT(error_for(std::string((16 << 20) + 1, ' ')), HasSubstr("larger than 16 MiB"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace hmr::detail
