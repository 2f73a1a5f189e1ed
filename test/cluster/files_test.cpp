// read_lines, read_documents, and the two writers.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <random>
#include <thread>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> lines_of(const Context& cx, const std::string& path) {
  return to_strings(cx.read_lines(path).collect());
}

TEST(ReadLines, EverySplitSizeGivesTheSameLines) {
  for (std::size_t split = 1; split <= 16; ++split) {
    on_clusters({{.threads = 2, .split_bytes = split}}, [](const Context& cx) {
      const SharedFolder folder(cx);
      EXPECT_THAT(lines_of(cx, folder.file("text", "a\nbb\n\nccc\r\ndddd")),
                  ElementsAre("a", "bb", "", "ccc", "dddd"));
      EXPECT_THAT(lines_of(cx, folder.file("empty", "")), ElementsAre());
    });
  }
}

TEST(ReadLines, LinesMayBeLongerThanSplitsAndHoldAnyBytes) {
  std::mt19937 random(3);
  std::vector<std::string> lines(60);
  std::string text;
  for (std::string& line : lines) {
    line.resize(random() % 4 == 0 ? random() % 9000 : random() % 130);
    for (char& byte : line)
      byte = static_cast<char>(14 + random() % 253);  // wraps past \0 up to \n
    std::ranges::replace(line, '\n', '.');
    text += line + (random() % 2 == 0 ? "\n" : "\r\n");
  }
  for (const std::size_t split : {63, 1000}) {
    on_clusters({{.threads = 2, .split_bytes = split}}, [&](const Context& cx) {
      EXPECT_EQ(lines_of(cx, SharedFolder(cx).file("text", text)), lines);
    });
  }
}

TEST(ReadLines, FilesAsEditorsSaveThem) {
  on_clusters({{.threads = 1, .split_bytes = 2}}, [](const Context& cx) {
    const SharedFolder folder(cx);
    EXPECT_THAT(lines_of(cx, folder.file("mark", "\xef\xbb\xbfone\r\ntwo\r\n")),
                ElementsAre("one", "two"));
    EXPECT_THAT(lines_of(cx, folder.file("mac", "one\r\rtwo\r")), ElementsAre("one", "", "two"));
    EXPECT_THAT(lines_of(cx, folder.file("bytes", "caf\xe9 \xff\xfe\n")),
                ElementsAre("caf\xe9 \xff\xfe"));
    const std::string wide = folder.file("wide", std::string_view("\xff\xfeo\0k\0", 6));
    EXPECT_THAT(lines_of(cx, wide), ElementsAre("ok"));
    const std::string packed = folder.file("packed", "\x1f\x8b\x08 and so on");
    EXPECT_THAT(error_of([&] { lines_of(cx, packed); }), HasSubstr(packed + " is damaged"));
  });
}

TEST(ReadLines, FoldersGlobsAndLists) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    for (const char* name : {"b.txt", "a.txt", "c[1].log", ".hidden", "deep/d.txt"}) {
      std::ignore = folder.file(name, name);
    }
    EXPECT_THAT(lines_of(cx, folder.path()),
                ElementsAre("a.txt", "b.txt", "c[1].log", "deep/d.txt"));
    EXPECT_THAT(lines_of(cx, folder.path("*.txt")), ElementsAre("a.txt", "b.txt"));
    EXPECT_THAT(lines_of(cx, folder.path("c[1].log")), ElementsAre("c[1].log"));
    EXPECT_THAT(cx.read_lines({folder.path("deep"), folder.path("a.txt")}).collect(),
                ElementsAre("deep/d.txt", "a.txt"));
  });
}

TEST(ReadDocuments, EachFileIsOneRecordHoweverItWasSaved) {
  on_clusters({{.threads = 2, .split_bytes = 2}}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const std::vector<std::pair<std::string, std::string>> expected{
        {folder.file("a", "one\n\ntwo"), "one\n\ntwo"},
        {folder.file("b", ""), ""},
        {folder.file("c", std::string_view("\xff\xfeo\0k\0\r\0", 8)), "ok\n"},
        {folder.file("d", "\xef\xbb\xbfone\r\n\r\rtwo\r\n"), "one\n\n\ntwo\n"}};
    std::vector<std::pair<std::string, std::string>> found;
    for (const auto& [path, text] : cx.read_documents(folder.path("*")).collect()) {
      found.emplace_back(path, text);
    }
    EXPECT_EQ(found, expected);

    const auto refuse_empty = [](const Document& document) {
      if (document.text.empty()) fail("it is empty");
      return true;
    };
    EXPECT_THAT(error_of([&] { cx.read_documents(folder.path("*")).filter(refuse_empty).count(); }),
                HasSubstr(folder.path("b: it is empty")));
    const std::string huge = folder.file("e", "sparse");
    if (cx.is_root()) fs::resize_file(huge, (1U << 30) + 1);
    EXPECT_THAT(error_of([&] { cx.read_documents(huge).count(); }),
                HasSubstr(huge + ": a document may have 1024 MiB"));
  });
}

TEST(ReadLines, APipeCanBeReadTwice) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    std::jthread writer;
    if (cx.is_root()) {
      EXPECT_EQ(mkfifo(folder.path("pipe").c_str(), S_IRWXU), 0);
      writer = std::jthread([&] { write_file(folder.path("pipe"), "one\ntwo\n"); });
    }
    const auto lines = cx.read_lines(folder.path("pipe"));
    EXPECT_EQ(lines.count(), 2);
    EXPECT_THAT(lines.collect(), ElementsAre("one", "two"));
  });
}

TEST(ReadLines, WhatIsMissingIsNamed) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const auto error_for = [&](const std::string& name) {
      return error_of([&] { lines_of(cx, folder.path(name)); });
    };
    EXPECT_EQ(error_for("gone"),
              "cannot read " + folder.path("gone") + ": No such file or directory");
    EXPECT_EQ(error_for("*.txt"), "no file matches " + folder.path("*.txt"));
    EXPECT_EQ(error_for(""), "there are no files in " + folder.path());
    barrier(cx);
    if (cx.is_root()) fs::create_directory_symlink(".", folder.path("loop"));
    EXPECT_THAT(error_for(""), HasSubstr("loop: it links to a folder that holds it"));
  });
}

struct Row {
  Str name;
  std::optional<std::pair<int, char>> extra;
  std::array<float, 2> pair;
  bool flag;
};

TEST(Write, FieldsAreFlattened) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const auto rows = cx.parallelize(std::vector<Row>{{"\"a\\", {{-1, 'x'}}, {0.1F, 1e5F}, true},
                                                      {"", {}, {1e30F, -0.0F}, false}});
    rows.write_tsv(folder.path("tabs"));
    rows.write_lines(folder.path("blanks"));
    EXPECT_EQ(read_file(folder.path("tabs")), "\"a\\\t-1\tx\t0.1\t100000\t1\n\t\t\t1e+30\t-0\t0\n");
    EXPECT_EQ(read_file(folder.path("blanks")), "\"a\\ -1 x 0.1 100000 1\n   1e+30 -0 0\n");
  });
}

TEST(Write, ManySplitsArriveInOrder) {
  std::string expected;
  for (int i = 0; i < 2000; ++i) expected += std::to_string(i) + "\n";
  on_clusters({{.threads = 2, .split_bytes = 40}, kTiny}, [&](const Context& cx) {
    const SharedFolder folder(cx);
    cx.range(0, 2000).write_lines(folder.path("out"));
    EXPECT_EQ(read_file(folder.path("out")), expected);
    cx.read_lines(folder.path("out")).write_lines(folder.path("copy"));
    EXPECT_EQ(read_file(folder.path("copy")), expected);
    cx.range(0, 0).write_lines(folder.path("none"));
    EXPECT_EQ(fs::file_size(folder.path("none")), 0);
  });
}

TEST(Write, AFailedJobLeavesTheOldFileAndNothingElse) {
  on_clusters({{.threads = 2, .split_bytes = 8}}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string old = folder.file("old", "precious");
    const auto texts = cx.range(0, 200).map([](long i) { return i == 199 ? "a\tb" : "fine"; });
    for (const std::string& path : {old, folder.path("new")}) {
      EXPECT_THAT(error_of([&] { texts.write_tsv(path); }),
                  HasSubstr("the field 'a\\x09b' holds a tab"));
    }
    EXPECT_EQ(read_file(old), "precious");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    EXPECT_EQ(error_of([&] { texts.write_lines(folder.path("no/such")); }),
              "cannot write " + folder.path("no/such") + ": No such file or directory");
    EXPECT_EQ(error_of([&] { texts.write_lines("/dev/full"); }),
              "cannot write /dev/full: No space left on device");
  });
}

TEST(Write, KeepsALinkAndThePermissions) {
  on_clusters({}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string target = folder.file("target", "old");
    if (cx.is_root()) {
      fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
      fs::create_symlink("target", folder.path("link"));
    }
    cx.range(1, 2).write_lines(folder.path("link"));
    EXPECT_TRUE(fs::is_symlink(folder.path("link")));
    EXPECT_EQ(read_file(target), "1\n");
    EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  });
}

}  // namespace
}  // namespace hmr::test
