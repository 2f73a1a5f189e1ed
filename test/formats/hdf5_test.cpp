#include <gmock/gmock.h>

#include <numeric>

#include "formats/made_inputs.hpp"
#include "support/cluster.hpp"

namespace hmr::test {
namespace {

class Hdf5 : public testing::Test {
 protected:
  void SetUp() override {
#ifndef HMR_HAS_FORMATS
    GTEST_SKIP() << "run tools/add-formats";
#endif
  }

  template <class T>
  static std::vector<T> elements(const Context& cx, const std::string& path, const char* name) {
    std::vector<T> all;
    for (const Span<T> row : cx.read_hdf5<T>(path, name).collect())
      all.insert(all.end(), row.begin(), row.end());
    return all;
  }
};

TEST_F(Hdf5, ReadsWhatOtherProgramsWrite) {
  on_clusters({{.threads = 2, .split_bytes = 100}}, [](const Context& cx) {
    const std::string path = made("foreign.h5");
    std::vector<double> cube(600);
    std::iota(cube.begin(), cube.end(), 0);
    EXPECT_EQ(elements<double>(cx, path, "cube"), cube);
    EXPECT_EQ(cx.read_hdf5<float>(path, "/cube").count(), 100);
    EXPECT_THAT(elements<double>(cx, path, "packed"),
                testing::ElementsAre(10, testing::IsNan(), 11));
    EXPECT_THAT(elements<int>(cx, path, "packed"), testing::ElementsAre(0, 1, 2));
  });
}

TEST_F(Hdf5, WritingKeepsTheOtherDatasetsEvenIfItFails) {
  on_clusters([](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string path = folder.path("out.h5");
    const auto pairs = cx.range(0, 3000).map([] HMR_FN(long i) { return std::array{i, -i}; });
    cx.range(0, 9).write_hdf5(path, "step/pairs");
    cx.range(0, 0).write_hdf5(path, "none");
    pairs.write_hdf5(path, "step/pairs");
    EXPECT_THAT(error_of([&] { pairs.write_hdf5(path, "step"); }),
                testing::HasSubstr("would be lost"));
    const auto bad = cx.range(0, 3000).map([] HMR_FN(long i) {
      if (i == 2000) fail("bad");
      return i;
    });
    EXPECT_THAT(error_of([&] { bad.write_hdf5(path, "step/pairs"); }), testing::HasSubstr("bad"));

    std::vector<long> wanted;
    for (long i = 0; i < 3000; ++i) wanted.insert(wanted.end(), {i, -i});
    EXPECT_EQ(elements<long>(cx, path, "step/pairs"), wanted);
    EXPECT_EQ(cx.read_hdf5<long>(path, "none").count(), 0);
  });
}

TEST_F(Hdf5, BadInputIsAnErrorThatNamesItsCause) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string good = made("foreign.h5");
    const std::string notes = folder.file("notes", "some text\n");
    for (const auto& [path, name, cause] : std::vector<std::array<std::string, 3>>{
             {good, "other", "It has: cube packed text"},
             {good, "text", "not integers or floats"},
             {notes, "x", "not an HDF5 file"},
             {folder.file("old.nc", "CDF\1...."), "x", "classic NetCDF"},
             {folder.file("cut.h5", read_file(good).substr(0, 3000)), "cube", "truncated"}}) {
      EXPECT_THAT(error_of([&] { cx.read_hdf5<double>(path, name).count(); }),
                  testing::AllOf(testing::HasSubstr(path), testing::HasSubstr(cause)));
    }
    EXPECT_THAT(error_of([&] { cx.read_hdf5<std::int8_t>(good, "cube").count(); }),
                testing::HasSubstr("cube"));
    EXPECT_THAT(error_of([&] { cx.range(0, 9).write_hdf5(notes, "x"); }),
                testing::HasSubstr("not an HDF5 file"));
    EXPECT_EQ(read_file(notes), "some text\n");
  });
}

}  // namespace
}  // namespace hmr::test
