// What the writers and the log of bad rows must not harm, and the compression that a name asks for.
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "files/packing.hpp"

namespace hmr::test {
namespace {

namespace fs = std::filesystem;

TEST(Output, NeverChangesAnInput) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string own = folder.file("in/own.txt", "a\nb\n");
    if (cx.is_root()) {
      fs::create_symlink(own, folder.path("soft"));
      fs::create_hard_link(own, folder.path("hard"));
      fs::create_directory_symlink("in", folder.path("alias"));
      fs::create_symlink("in/new.txt", folder.path("dangling"));
    }
    const std::vector<std::pair<std::string, std::string>> refused{
        {"in/own.txt", "in/../in/./own.txt"},
        {"in/own.txt", "soft"},
        {"soft", "hard"},
        {"in/own.txt", "alias/own.txt"},
        {"in", "in/own.txt"},
        {"in/*", "hard"},
        {"in", "alias/new"},
        {"in", "in/parts/"},
        {"in", "dangling"},
        {"in/*.txt", "in/new.txt"},
        {"in/{own.txt,*/*.txt}", "in/parts/"},
        {"i*/*.{csv,txt}", "alias/new.csv"}};
    for (const auto& [input, output] : refused) {
      const std::string path = folder.path(output);
      const auto lines = cx.read_lines(folder.path(input));
      EXPECT_THAT(error_of([&] { lines.write_lines(path); }), HasSubstr("cannot write " + path))
          << input;
    }
    const auto cached = cx.read_lines(own).cache();
    EXPECT_EQ(cached.count(), 2);
    const auto again = cached.union_with(cached).cache();
    EXPECT_EQ(again.count(), 4);
    EXPECT_THAT(error_of([&] { again.write_lines(own); }), HasSubstr("it is the input " + own));
    EXPECT_EQ(read_file(own), "a\nb\n");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path("in")), {}), 1);

    cx.read_lines(folder.path("in/*.txt")).write_lines(folder.path("in/new.csv"));
    cx.read_lines(folder.path("in")).write_lines(folder.path("in/.hidden"));
    EXPECT_EQ(read_file(folder.path("in/.hidden")), "a\nb\na\nb\n");
  });
}

TEST(Output, TheLogOfBadRowsReplacesNoInputAndNoOtherOutput) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string one = folder.file("one", "1\n");
    const std::string two = folder.file("two", "2\n");
    const std::string log = folder.path("log");
    const Counter bad(cx);
    const auto read = [&](const std::string& path, const std::string& aside) {
      return cx.read_jsonl<long>(path, {.bad_rows = BadRows::set_aside(aside, bad)});
    };
    EXPECT_THAT(error_of([&] { read(one, one).count(); }), HasSubstr("cannot write " + one));
    EXPECT_THAT(error_of([&] { read(one, two).union_with(read(two, log)).count(); }),
                HasSubstr("cannot write " + two));
    EXPECT_THAT(error_of([&] { read(one, log).union_with(read(two, log)).count(); }),
                HasSubstr("also writes " + log));
    EXPECT_THAT(error_of([&] { read(one, log).write_lines(log); }),
                HasSubstr("also writes " + log));
    EXPECT_EQ(read_file(one) + read_file(two), "1\n2\n");
  });
}

TEST(Output, TheLogOfBadRowsIsWholeAfterAnActionThatReadsOnlyAPart) {
  constexpr int kRows = 60'000;
  std::string text;
  for (int i = 0; i < kRows; ++i) text += i % 3 == 0 ? "1\n" : "x" + std::to_string(i) + "\n";
  on_clusters({{.threads = 2, .split_bytes = 20'000, .memory = 2 << 20}}, [&](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string input = folder.file("input", text);
    for (const std::string name : {"log", "log.gz"}) {
      const std::string log = folder.path(name);
      const Counter bad(cx);
      const auto rows = cx.read_jsonl<long>(input, {.bad_rows = BadRows::set_aside(log, bad)});
      EXPECT_EQ(rows.count(), kRows / 3);
      EXPECT_EQ(bad.value(), kRows / 3 * 2);
      EXPECT_EQ(rows.take(3).size(), 3);
      if (!cx.is_root()) continue;
      std::istringstream lines(unpacked_by(name == "log" ? "none" : "gzip", log));
      int right = 0;
      for (std::string why, row; std::getline(lines, why) && std::getline(lines, row);) {
        const int index = right / 2 * 3 + right % 2 + 1;
        right += row == "x" + std::to_string(index) &&
                 why.starts_with("# " + input + ":" + std::to_string(index + 1) + ": ");
      }
      EXPECT_EQ(right, kRows / 3 * 2);
    }
    const Counter bad(cx);
    const JsonlOptions options{.bad_rows = BadRows::set_aside(folder.path("log"), bad)};
    EXPECT_EQ(cx.read_jsonl<long>(folder.file("input", "1\n"), options).count(), 1);
    EXPECT_EQ(read_file(folder.path("log")), "");
  });
}

TEST(Output, IsCompressedAsItsNameSays) {
  using Numbers = Dataset<long>;
  const std::vector<std::function<void(const Numbers&, const std::string&)>> writers{
      [](const Numbers& all, const std::string& path) { all.write_lines(path); },
      [](const Numbers& all, const std::string& path) { all.write_tsv(path); },
      [](const Numbers& all, const std::string& path) { all.write_jsonl(path); },
      [](const Numbers& all, const std::string& path) { all.write_csv(path, {.columns = {"n"}}); },
      [](const Numbers& all, const std::string& path) { all.write_binary(path); }};
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [name, filter] : {std::pair("o.gz", "gzip"), std::pair("o.ZST", "zstd")}) {
      for (const long count : {0, 3000}) {
        const Numbers numbers = cx.range(0, count);
        for (const auto& write : writers) {
          write(numbers, folder.path("plain"));
          write(numbers, folder.path(name));
          EXPECT_EQ(unpacked_by(filter, folder.path(name)), read_file(folder.path("plain")));
          barrier(cx);
        }
        EXPECT_EQ(cx.read_binary<long>(folder.path(name)).sum(), numbers.sum());
      }
    }
    cx.range(0, 3000).write_csv(folder.path("parts.gz/"), {.columns = {"n"}});
    EXPECT_THAT(unpacked_by("gzip", folder.path("parts.gz/part-00000000.csv.gz")),
                testing::StartsWith("n\n0\n1\n"));
    EXPECT_EQ(cx.read_csv<long>(folder.path("parts.gz"), {.header = true}).count(), 3000);
  });
}

TEST(Output, WhatCannotBeCommittedIsRefusedBeforeAnyRecord) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    fs::create_symlink("loop", folder.path("loop"));
    const auto numbers = cx.range(0, 1).map([](long i) {
      ADD_FAILURE() << "a record was computed";
      return i;
    });
    const std::string too_long(300, 'n');
    for (const std::string& name :
         std::vector<std::string>{"o.xz", "o.zip", "o.tar.gz", "o.bz2/", "loop", "loop/", too_long,
                                  too_long + "/", "no/such/"}) {
      EXPECT_THAT(error_of([&] { numbers.write_lines(folder.path(name)); }),
                  HasSubstr("cannot write " + folder.path(name)));
    }
    EXPECT_THAT(error_of([&] { numbers.write_npy(folder.path("o.npy.gz")); }),
                HasSubstr("write_npy writes no .gz files"));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  });
}

TEST(Output, WriteLinesRefusesALineBreak) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const auto write = [&](const std::string& text) {
      cx.parallelize(std::vector{text}).write_lines(folder.path("o"));
    };
    for (const char* text : {"x\ny\nz", "x\n"}) {
      EXPECT_THAT(error_of([&] { write(text); }), HasSubstr("holds a line break"));
    }
    EXPECT_TRUE(fs::is_empty(folder.path()));
    write("x\ry\tz\r");
    EXPECT_THAT(lines_in(cx, folder.path("o")), ElementsAre("x\ry\tz\r"));
  });
}

// As the kernel stores one: its version, and then the tag, rights and id of each entry.
std::string acl_with_reader(std::uint32_t user) {
  struct Entry {
    std::uint16_t tag;
    std::uint16_t rights;
    std::uint32_t id = UINT32_MAX;
  };
  const struct {
    std::uint32_t version;
    std::array<Entry, 5> entries;
  } acl{2, {{{0x01, 7}, {0x02, 4, user}, {0x04, 0}, {0x10, 4}, {0x20, 0}}}};
  return {reinterpret_cast<const char*>(&acl), sizeof(acl)};
}

auto permissions_of(const std::string& path) {
  struct stat status{};
  EXPECT_EQ(stat(path.c_str(), &status), 0);
  const auto attribute = [&](const char* name) {
    std::string value(256, '\0');
    value.resize(std::max<ssize_t>(0, getxattr(path.c_str(), name, value.data(), value.size())));
    return value;
  };
  return std::tuple(status.st_mode, status.st_uid, status.st_gid,
                    attribute("system.posix_acl_access"), attribute("system.posix_acl_default"));
}

// Owners are tried where the test runs as root, and access lists where the file system has them.
TEST(Output, KeepsThePermissionsOfWhatItReplaces) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::vector paths{folder.file("private", "old"), folder.file("listed", "old"),
                            folder.path("team/")};
    if (cx.is_root()) {
      const auto set_acl = [](const std::string& path, const char* name, std::uint32_t user) {
        const std::string acl = acl_with_reader(user);
        setxattr(path.c_str(), name, acl.data(), acl.size(), 0);
      };
      fs::create_directory(paths[2]);
      for (const std::string& path : paths) std::ignore = chown(path.c_str(), 1000, 50);
      chmod(paths[0].c_str(), 0640);
      chmod(paths[2].c_str(), 02750);
      set_acl(paths[1], "system.posix_acl_access", 1001);
      set_acl(paths[2], "system.posix_acl_default", 1002);
      set_acl(folder.path(), "system.posix_acl_default", 1003);
    }
    barrier(cx);
    for (const std::string& path : paths) {
      const auto before = permissions_of(path);
      cx.range(0, 2).write_lines(path);
      EXPECT_EQ(permissions_of(path), before) << path;
      EXPECT_THAT(lines_in(cx, path), ElementsAre("0", "1"));
    }
    EXPECT_EQ(std::get<2>(permissions_of(paths[2] + "part-00000000.txt")),
              std::get<2>(permissions_of(paths[2])));
  });
}

}  // namespace
}  // namespace hmr::test
