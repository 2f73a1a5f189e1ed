// Compressed files, archives and encodings.
#include <random>

#include "files/packing.hpp"

namespace hmr::test {
namespace {

using namespace std::string_literals;

constexpr std::array kFilters{"gzip", "zstd", "xz", "lzma", "bzip2", "lz4"};

TEST(PackedInput, EveryLayerIsUnpacked) {
  const std::string text = "to be\nor not\n";
  const Members play{{"act/", ""}, {"act/1.txt", "to be"}, {"act/2.txt", "or not\n"}};
  std::vector<std::string> files{
      archived("ustar", play),
      archived("v7tar", play),
      archived("pax", play, "gzip"),
      archived("gnutar", play, "xz"),
      archived("zip", play),
      archived("ustar", {play[1]}) + archived("ustar", {play[2]}),
      archived("zip", {{"play.tgz", archived("ustar", play, "gzip")}}),
      archived("ustar", {{"1.gz", packed_by("gzip", "to be")},
                         {"empty", ""},
                         {"2", "\xff\xfeo\0r\0 \0n\0o\0t\0"s}}),
      archived("zip",
               {{"__MACOSX/a", "x"}, {"./.DS_Store", "x"}, {"o/_temporary/a", "x"}, {"./a", text}}),
      packed_by("gzip", packed_by("gzip", text)),
      packed_by("zstd", packed_by("bzip2", packed_by("gzip", text))),
      packed_by("gzip", text) + std::string(100'000, '\0')};
  for (const char* filter : kFilters) {
    // libarchive 3.6 crashes if it is to write an empty lz4 frame.
    const std::string empty = filter == "lz4"s
                                  ? "\x04\x22\x4d\x18\x64\x40\xa7\0\0\0\0\x05\x5d\xcc\x02"s
                                  : packed_by(filter, "");
    files.push_back(archived("ustar", {{"empty", empty}, {"play", text}}));
    files.push_back(packed_by(filter, text));
    if (filter != "lzma"s)
      files.push_back(packed_by(filter, "to be\nor") + packed_by(filter, " not"));
  }
  on_clusters({{.threads = 2, .split_bytes = 3}}, [&](const Context& cx) {
    const SharedFolder folder(cx);
    for (std::size_t i = 0; i < files.size(); ++i) {
      EXPECT_THAT(lines_in(cx, folder.file("play", files[i])), ElementsAre("to be", "or not")) << i;
    }
  });
}

TEST(PackedInput, EachMemberIsAFileOfItsOwn) {
  const std::string zip = archived("zip", {{"a.csv", "n\n1\n2"}, {"d/b.csv", "n\n3\nx\n"}});
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    const std::vector paths{folder.file("0", "n\n0\n"), folder.file("1.zip", zip),
                            folder.file("2", "n\n4\n")};
    const Counter bad(cx);
    EXPECT_THAT(
        cx.read_csv<long>(paths, {.header = true, .bad_rows = BadRows::skip(bad)}).collect(),
        ElementsAre(0, 1, 2, 3, 4));
    EXPECT_EQ(bad.value(), 1);
    EXPECT_THAT(error_of([&] { cx.read_csv<long>(paths, {.header = true}).count(); }),
                HasSubstr("1.zip/d/b.csv:3: "));
    EXPECT_EQ(cx.read_documents(paths).collect()[1].path, paths[1] + "/a.csv");
  });
}

TEST(PackedInput, WhatCannotBeReadIsNamed) {
  std::string deep = "text";
  for (int i = 0; i < 9; ++i) deep = packed_by("gzip", deep);
  const std::vector<std::array<std::string, 3>> cases{
      {"a", archived("7zip", {{"a", "text"}}), "a is a 7z archive"},
      {"a", packed_by("compress", "text"), "a is compressed with compress"},
      {"a.br", "\x8b\x01text\x03", "a.br is compressed with Brotli"},
      {"a", archived("zip", {{"xl/sheet.xml", "<a/>"}, {"[Content_Types].xml", "<a/>"}}),
       "a is a workbook"},
      {"a", packed_by("gzip", archived("zip", {{"a", "text"}})), "a is a zip archive within"},
      {"a", archived("ustar", {{"b", "text"}, {"c", "->b"}}), "a/c is a link"},
      {"a", archived("ustar", {{"b/", ""}}), "there are no files in"},
      {"a", deep, "a is packed more than 8 times"},
      {"a",
       "\xff\xfe"
       "a\0\n\0\0\xd8"
       "b\0"s,
       "a:2: this is not valid UTF-16"},
      {"a",
       "\xff\xfe"
       "a\0b"s,
       "a:1: this is not valid UTF-16"}};
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [name, bytes, message] : cases) {
      const std::string path = folder.file(name, bytes);
      EXPECT_THAT(error_of([&] { lines_in(cx, path); }), HasSubstr(message));
    }
  });
}

TEST(PackedInput, AByteOrderMarkAloneChoosesTheEncoding) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    EXPECT_THAT(lines_in(cx, folder.file("no zeros", "\xff\xfe\x2d\x4e\x87\x65")),
                ElementsAre("中文"));
    EXPECT_THAT(lines_in(cx, folder.file("32", "\0\0\xfe\xff\0\0\0\xe9"s)), ElementsAre("é"));
    const std::vector paths{folder.file("latin", "\xe9\n"),
                            folder.file("marked", "\xef\xbb\xbfé\n")};
    EXPECT_THAT(cx.read_csv<std::string>(paths, {.header = false, .encoding = "latin1"}).collect(),
                ElementsAre("é", "é"));
  });
}

// Each file has two members, so that one cut or damaged between them is tried too.
TEST(PackedInput, NoCutAndNoDamageGivesOtherText) {
  const std::string first = numbered_lines(30);
  const std::string second = "the end\n";
  struct Case {
    std::string bytes;
    std::size_t whole_at;  // a cut here leaves a sound file
  };
  std::vector<Case> cases{{archived("zip", {{"a", first}, {"b", second}}), 0},
                          {archived("ustar", {{"a", first}, {"b", second}}, "gzip"), 0}};
  for (const char* filter : {"gzip", "xz", "bzip2", "lz4"}) {
    cases.push_back(
        {packed_by(filter, first) + packed_by(filter, second), packed_by(filter, first).size()});
  }
  constexpr std::size_t kSignatureBytes = 10;
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    const std::vector<std::string> whole = lines_in(cx, folder.file("plain", first + second));
    const auto expect_whole_or_error = [&](const std::string& bytes) {
      const std::string path = folder.file("packed", bytes);
      const std::string error = error_of([&] { EXPECT_EQ(lines_in(cx, path), whole); });
      EXPECT_THAT(error, testing::AnyOf("no error", HasSubstr(path)));
    };
    std::mt19937 random(1);
    for (const auto& [bytes, whole_at] : cases) {
      for (std::size_t at = kSignatureBytes; at < bytes.size(); at += 1 + random() % 4) {
        SCOPED_TRACE(testing::Message() << "byte " << at << " of " << bytes.substr(0, 2));
        if (at != whole_at) expect_whole_or_error(bytes.substr(0, at));
        std::string damaged = bytes;
        damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8);
        expect_whole_or_error(damaged);
      }
    }
    const std::string tar = archived("ustar", {{"a", first}, {"b", second}});
    for (std::size_t size = 512; size < tar.size(); size += 256) {
      expect_whole_or_error(tar.substr(0, size));
    }
  });
}

std::string bgzf_block(const std::string& text) {
  std::string block = packed_by("gzip", text);
  block[3] = 4;  // it has an extra field
  const std::size_t last_byte = block.size() + 7;
  return block.insert(
      10, "\6\0BC\2\0"s + static_cast<char>(last_byte) + static_cast<char>(last_byte >> 8));
}

TEST(PackedInput, BgzfMustEndWithItsEmptyBlock) {
  const std::string blocks = bgzf_block("@a\nAC\n+\nFF\n") + bgzf_block("@b\nGT\n+\nFF\n");
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    EXPECT_EQ(cx.read_sequences(folder.file("whole", blocks + bgzf_block(""))).count(), 2);
    EXPECT_THAT(error_of([&] { cx.read_sequences(folder.file("cut", blocks)).count(); }),
                HasSubstr("cut is cut short"));
  });
}

// Any use of the folder for spill files fails, since the test removes it.
TEST(PackedInput, MoreThanTheBudgetIsReadWithoutDisk) {
  constexpr long kRows = 1'500'000;
  constexpr long kSum = kRows * (kRows - 1) / 2;
  const std::string text = numbered_lines(kRows);
  const std::size_t half = text.find("\n750000\n") + 1;
  const std::vector files{
      packed_by("gzip", text), packed_by("zstd", text),
      archived("ustar", {{"a", text.substr(0, half)}, {"b", text.substr(half)}}, "lz4")};
  const std::string with_bad_row = packed_by("zstd", text + "x\n");
  for (const int ranks : {1, 2}) {
    const std::string spill_dir = make_folder();
    const Config config{.threads = 2, .memory = 8 << 20, .spill_dir = spill_dir};
    on_cluster_of(ranks, {config}, [&](const Context& cx) {
      const SharedFolder folder(cx);
      if (cx.is_root()) std::filesystem::remove(spill_dir);
      for (const std::string& bytes : files) {
        const auto numbers = cx.read_csv<long>(folder.file("packed", bytes));
        EXPECT_EQ(numbers.sum(), kSum);
        numbers.with({.split_bytes = 100'000}).write_lines(folder.path("copy"));
        EXPECT_TRUE(read_file(folder.path("copy")) == text);
      }
      EXPECT_THAT(error_of([&] { cx.read_csv<long>(folder.file("bad", with_bad_row)).sum(); }),
                  HasSubstr("bad:1500001: "));
    });
  }
}

// Every split of such an array has a piece in each column, all over the file.
TEST(PackedInput, AnArrayInFortranOrderIsReadBeyondTheBudget) {
  constexpr int kRows = 100'000;
  constexpr int kColumns = 40;
  std::string header = "{'descr': '<i4', 'fortran_order': True, 'shape': (100000, 40), }";
  header.resize(117, ' ');
  std::string npy = "\x93NUMPY\1\0\x76\0"s + header + '\n';
  for (int i = 0; i < kRows * kColumns; ++i)
    npy.append(reinterpret_cast<const char*>(&i), sizeof(i));
  on_cluster_of(1, {{.threads = 1, .memory = 4 << 20}}, [&](const Context& cx) {
    const SharedFolder folder(cx);
    const auto rows = cx.read_table<int>(folder.file("npy", packed_by("zstd", npy)));
    const auto is_right = [](Span<int> row) {
      return row[kColumns - 1] == row[0] + (kColumns - 1) * kRows;
    };
    EXPECT_EQ(rows.with({.split_bytes = 1 << 18}).filter(is_right).count(), kRows);
  });
}

}  // namespace
}  // namespace hmr::test
