#include <gmock/gmock.h>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;
template <class T>
using Rows = std::vector<std::vector<T>>;

template <class T>
Rows<T> rows_of(const Context& cx, const std::string& path) {
  Rows<T> rows;
  const auto table = cx.read_table<T>(path).map([] HMR_FN(Span<T> row) { return row; });
  for (const Span<T> row : table.collect()) rows.emplace_back(row.begin(), row.end());
  return rows;
}

// A version 1 file, as NumPy's format description lays it out.
template <class T>
std::string npy(const std::string& type, const std::string& shape, const std::vector<T>& data,
                bool by_column = false) {
  std::string header = "{'descr': '" + type +
                       "', 'fortran_order': " + (by_column ? "True" : "False") + ", 'shape': (" +
                       shape + "), }";
  header.resize(117, ' ');
  return "\x93NUMPY\x01\x00\x76\x00"s + header + "\n" +
         std::string(reinterpret_cast<const char*>(data.data()), data.size() * sizeof(T));
}

const Setup kSmallSplits{{.threads = 2, .split_bytes = 5}};

TEST(ReadTable, EveryDialectGivesTheSameNumbers) {
  const std::vector<std::string> dialects{
      "1.5 -2\n3 4000\n",
      "  1.5\t -2  \n\n+3\t4e3",
      "\357\273\2771.5,-2\r\n3,4000\r\n,\r\n",
      "1.5, -2,\r3,\t4000,\r",
      "# a comment\n% another\nx y\n1.5 -2\n# more\n3 4000\n",
      "Results for 2024\n\n\"x, in m\",\"y\"\n\"1.5\",\"-2\"\n\"3\",\"4000\"\n",
      "x;y\n1,5;-2\n3;4000,0\n",
      "1,5\t-2,0\n3,0\t4000\n",
      npy<double>("<f8", "2, 2", {1.5, -2, 3, 4000}),
      npy<float>("<f4", "2, 2", {1.5, 3, -2, 4000}, true),
      npy<std::uint32_t>(">f4", "2, 2", {0xc03f, 0xc0, 0x4040, 0x7a45}),
  };
  on_clusters(kSmallSplits, [&](const Context& cx) {
    const SharedFolder folder(cx);
    for (const std::string& text : dialects) {
      EXPECT_EQ(rows_of<double>(cx, folder.file("table", text)),
                (Rows<double>{{1.5, -2}, {3, 4000}}))
          << text;
    }
  });
}

TEST(ReadTable, EdgesOfShapeAndRange) {
  on_clusters(kSmallSplits, [](const Context& cx) {
    const SharedFolder folder(cx);
    EXPECT_EQ(rows_of<float>(cx, folder.file("tiny", "1e-60\n")), Rows<float>{{0}});
    EXPECT_EQ(rows_of<float>(cx, folder.file("comments", "# nothing\n\n")), Rows<float>());
    EXPECT_EQ(rows_of<float>(cx, folder.file("no rows", npy<float>("<f4", "0, 3", {}))),
              Rows<float>());
    EXPECT_EQ(rows_of<int>(cx, folder.file("vector", npy<long>("<i8", "2,", {5, -6}))),
              (Rows<int>{{5}, {-6}}));
  });
}

TEST(ReadTable, AFaultIsNamedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"1\n2\nx\n4\n", ":3: column 1 is 'x', which is not a number"},
      {"1 2\n\n# note\n3\n", ":4: expected 2 numbers as in the first row, but found 1"},
      {"1,2,3\n4,,6\n", ":2: column 2 is empty"},
      {"1,2\n#N/A,4\n", ":2: column 1 is '#N/A'"},
      {"1x\n2\n", ":1: column 1 is '1x'"},
      {"1 2.5\n", ":1: column 2 is '2.5', which is not a 32-bit integer"},
      {"99999999999\n", ":1: column 1 is '99999999999', which is not a 32-bit integer"},
      {"1;2\n1,234;5\n", ":2: the comma in '1,234' may be a decimal mark or may group thousands"},
      {"only words\n", ":1: 'only words' is not a row of numbers"},
      {npy<double>("<f8", "2, 1", {1, 2.5}),
       ": row 2 has a number that does not fit a 32-bit integer"},
      {npy<int>("<i4", "2, 2", {1, 2, 3}),
       ": the header promises 2 x 2 numbers of 4 bytes, but 12 bytes follow"},
      {npy<int>("<i4", "4611686018427387904, 4", {}), ": the header promises"},
      {npy<int>("<i4", "1, 1, 1", {1}), ": the array has 3 dimensions"},
      {npy<int>("|O", "1,", {1}), ": the element type '|O' is not supported"},
      {"\x93NUMPY\x01", ": the .npy header is cut short"},
  };
  on_clusters(kSmallSplits, [&](const Context& cx) {
    const SharedFolder folder(cx);
    for (const auto& [text, message] : faults) {
      const std::string path = folder.file("table", text);
      EXPECT_THAT(error_of([&] { rows_of<int>(cx, path); }), HasSubstr(path + message));
    }
  });
}

TEST(ReadTable, AllFilesHaveOneWidth) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string two = folder.file("a", "1 2\n");
    const std::string three = folder.file("b", "1 2 3\n");
    EXPECT_EQ(error_of([&] { rows_of<int>(cx, folder.path()); }),
              three + " has 3 columns, but " + two + " has 2");
  });
}

}  // namespace
}  // namespace hmr::test
