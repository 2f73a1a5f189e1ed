// Which files a path stands for, and files that change while they are read.
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <mutex>

#include "files/packing.hpp"
#include "io/file_system.hpp"

namespace hmr::test {
namespace {

struct Numbered {
  long id;
};

// Each file holds its own name. Returns the lines that the path gives, or the error.
std::string listed_by(const std::vector<std::string>& files, const std::string& path) {
  std::string result;
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const std::string& name : files) write_file(folder.path(name), name);
    const std::string error = error_of([&] {
      for (const std::string& line : lines_in(cx, folder.path(path))) result += line + ' ';
    });
    if (error == "no error") return;
    result = error;
    for (std::size_t at = 0; (at = result.find(folder.path())) != std::string::npos;) {
      result.erase(at, folder.path().size());
    }
  });
  return result;
}

TEST(Paths, AFileAmongManyIsInspectedByAnyRank) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    std::vector<long> numbers;
    for (long i = 1000; i < 1200; ++i) {
      // The files differ in their columns, so each needs its own header.
      const std::string text = std::to_string(i);
      if (cx.is_root())
        write_file(folder.path(text + ".csv"),
                   i % 2 == 0 ? "id,x\n" + text + ",0\n" : "x;id\n0;" + text + "\n");
      numbers.push_back(i);
    }
    barrier(cx);
    const auto ids = [&] {
      return to_vector(cx.read_csv<Numbered>(folder.path()).map(&Numbered::id).collect());
    };
    EXPECT_EQ(ids(), numbers);
    const std::string odd = folder.file("1190.csv", "x,y\n1,2\n");
    EXPECT_THAT(error_of(ids), testing::HasSubstr(odd));
  });
}

TEST(Paths, EveryNameInBracesMustBeThere) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{b,a}.log", "a.log b.log "},
      {"{a,{b,d/e}}.log", "a.log b.log d/e.log "},
      {"{a,c}.log", "no file matches c.log, which {a,c}.log asks for"},
      {"{a,{b,c}}.log", "no file matches c.log, which {a,{b,c}}.log asks for"},
      {"{d,f}/*.log", "no file matches f/*.log, which {d,f}/*.log asks for"},
      {"{x,y}.log", "no file matches {x,y}.log"},
      {"*.{log,txt}", "a.log b.log "},
      {"{*.log,*.txt,a*}", "a.log b.log "},
      {"*/{e,f}.log", "no file matches */f.log, which */{e,f}.log asks for"},
      {"\\{*", "{x} "}};
  for (const auto& [path, expected] : cases) {
    EXPECT_EQ(listed_by({"a.log", "b.log", "d/e.log", "{x}"}, path), expected) << path;
  }
}

TEST(Paths, WhatAJobKeepsBesideItsPartsIsNoData) {
  const std::vector<std::string> files{
      "o/part-0",        "o/_temporary/0/part-0", "o/_committed_9", "o/_metadata",   "o/_other",
      "o/_day=1/part-1", "src/__init__.py",       "src/main.py",    "empty/_SUCCESS"};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"o", "o/_day=1/part-1 o/part-0 "},
      {"o/*", "o/_day=1/part-1 o/part-0 "},
      {"o/*/*/part-*", "no file matches o/*/*/part-*"},
      {"o/_metadata", "o/_metadata "},
      {"o/_c*", "o/_committed_9 "},
      {"o/_temporary", "o/_temporary/0/part-0 "},
      {"src", "src/__init__.py src/main.py "},
      {"src/*.py", "src/__init__.py src/main.py "},
      {"empty", ""}};
  for (const auto& [path, expected] : cases) EXPECT_EQ(listed_by(files, path), expected) << path;
  EXPECT_EQ(listed_by({"b/_intro", "b/part-one"}, "b"), "b/_intro b/part-one ");
}

TEST(Paths, ADeltaTableIsRefusedOnceItHasRemovedAFile) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    std::ignore = folder.file("t/part-0", "row");
    std::ignore = folder.file("t/_delta_log/0.json", R"({"add":{"path":"part-0"}})");
    EXPECT_EQ(cx.read_lines(folder.path("t")).count(), 1);
    std::ignore = folder.file("t/_delta_log/1.json", R"({"remove":{"path":"part-0"}})");
    EXPECT_THAT(error_of([&] { cx.read_lines(folder.path("t")).count(); }),
                testing::HasSubstr("is a Delta table"));
  });
}

TEST(Paths, AFileThatChangesDuringAnActionIsAnError) {
  namespace fs = std::filesystem;
  std::string ones;
  std::string twos;
  for (int i = 0; i < 2000; ++i) {
    ones += "1\n";
    twos += "2\n";
  }
  const auto overwrite = [&](const std::string& path) {
    std::fstream(path, std::ios::in | std::ios::out) << twos;
  };
  const std::vector<std::function<void(const std::string&)>> changes{
      overwrite,
      [&](const std::string& path) {
        const auto time = fs::last_write_time(path);
        overwrite(path);
        fs::last_write_time(path, time);
      },
      [&](const std::string& path) {
        write_file(path + ".new", twos);
        fs::last_write_time(path + ".new", fs::last_write_time(path));
        fs::rename(path + ".new", path);
      }};
  for (const auto& change : changes) {
    on_clusters({{.threads = 1, .split_bytes = 100}}, [&](const Context& cx) {
      const SharedFolder folder(cx);
      const std::string path = folder.file("numbers", ones);
      std::once_flag once;
      const auto value_of = [&](Str line) {
        std::call_once(once, [&] {
          if (mkdir(folder.path("changed").c_str(), S_IRWXU) == 0) change(path);
        });
        return long{line[0] - '0'};
      };
      const std::string error =
          error_of([&] { EXPECT_EQ(cx.read_lines(path).map(value_of).sum(), 2000); });
      // Other ranks may have read all of the old version by the time that one changes it.
      if (cx.size() == 1 || error != "no error") {
        EXPECT_THAT(error, HasSubstr(path + " has changed"));
      }
    });
  }
}

TEST(Paths, OnlyPipesDevicesAndDescriptorsAreStreams) {
  std::string in_memory = "/dev/shm/hmr-test-XXXXXX";
  const int descriptor = mkstemp(in_memory.data());
  ASSERT_GE(descriptor, 0);
  EXPECT_FALSE(detail::is_stream(in_memory));
  EXPECT_TRUE(detail::is_stream("/dev/fd/" + std::to_string(descriptor)));
  close(descriptor);
  unlink(in_memory.c_str());
  EXPECT_FALSE(detail::is_stream(in_memory));
  EXPECT_FALSE(detail::is_stream("/dev/fd/99/file_in_a_folder"));
  for (const char* path : {"-", "/dev/null", "/dev/stdout", "/proc/self/status"}) {
    EXPECT_TRUE(detail::is_stream(path)) << path;
  }
}

}  // namespace
}  // namespace hmr::test
