// The budget, blocks, manifests and the heartbeat.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <future>
#include <random>

#include "base/checksum.hpp"
#include "base/limits.hpp"
#include "checkpoint/manifest.hpp"
#include "memory/budget.hpp"
#include "memory/external_partitioner.hpp"
#include "net/heartbeat.hpp"
#include "operators/join/join_index.hpp"
#include "support/scratch.hpp"

namespace hmr::detail {
namespace {

TEST(Budget, FollowsTheTightestCgroupOfEitherVersion) {
  const std::string root = test::make_folder();
  test::write_file(root + "/proc/self/cgroup", "0::/job/step\n");
  test::write_file(root + "/sys/fs/cgroup/job/step/memory.max", "max\n");
  test::write_file(root + "/sys/fs/cgroup/job/memory.max", "5000000\n");
  EXPECT_EQ(usable_memory(root), 5000000);
  test::write_file(root + "/proc/self/cgroup", "5:cpu:/job\n4:memory:/hidden/by/a/container\n");
  test::write_file(root + "/sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n");
  EXPECT_EQ(usable_memory(root), 7000000);
  std::filesystem::remove_all(root);
  EXPECT_GT(usable_memory(root), 7000000);
}

TEST(Blocks, ArePrivateCompressedIfThatPaysAndChecked) {
  const auto file = make_nameless_file(testing::TempDir(), "blocks");
  struct stat status{};
  fstat(file->descriptor(), &status);
  EXPECT_EQ(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
  EXPECT_EQ(status.st_nlink, 0);

  BlockFile blocks(file);
  std::string noise(5000, '\0');
  std::ranges::generate(noise, std::mt19937(1));
  for (const std::string& bytes : {std::string(5000, 'x'), noise}) {
    const Block block = blocks.append(Buffer::copy_of(bytes));
    EXPECT_EQ(block.stored_bytes == bytes.size(), bytes == noise);
    EXPECT_EQ(blocks.read(block).text(), bytes);
    file->write_at(block.offset + 3, "??");
    EXPECT_THAT(test::error_of([&] { return blocks.read(block); }),
                testing::HasSubstr("blocks is damaged"));
  }
}

TEST(Manifests, OneOfALaterFormatIsNotTakenForDamaged) {
  const std::string json = R"({"hmr_checkpoint":2})";
  EXPECT_THROW(decode_manifest(fmt::format("{}\n{:016x}\n", json, checksum_of(json)), "later"),
               LaterFormat);
  EXPECT_THAT(test::error_of([] {
                decode_manifest(encode_manifest({.files = {"part-/../../secret"}}), "hostile");
              }),
              testing::HasSubstr("hostile is damaged"));
}

constexpr ColumnType kByte{ElementKind::kUnsigned, 1, 1};

bool have_equal_bytes(const BatchView& a, std::size_t i, const BatchView& b, std::size_t j) {
  return a.columns[0].values[i] == b.columns[0].values[j];
}

TEST(ExternalPartitioner, SeparatesKeysThatHaveOneHash) {
  const auto sevens = [](const BatchView& batch, std::uint64_t* out) {
    std::fill_n(out, batch.rows, 7);
  };
  const Keying keying{1, sevens, have_equal_bytes, sevens, nullptr};
  const Batch batch({&kByte, 1}, 3000, std::array<std::uint64_t, 1>{}, false);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    batch.values(0)[row] = static_cast<std::byte>(row % 3);
  }
  std::vector<SpillableBatches> sides{SpillableBatches(batch.schema())};
  sides[0].add(ManagedBuffer(batch.bytes()));
  BufferManager buffer_manager({0, 0, 0}, testing::TempDir());
  std::vector<std::uint64_t> sizes;
  ExternalPartitioner(buffer_manager, 1000)
      .partition_by_key(sides, 1, keying,
                        [&](std::vector<SpillableBatches>& part, bool is_one_key) {
                          if (is_one_key) sizes.push_back(part[0].rows());
                        });
  EXPECT_THAT(sizes, testing::ElementsAre(1000, 1000, 1000));
}

// Every key has the same word, so only comparing the keys tells them apart.
TEST(JoinIndex, ChainsEqualKeysInOrderThoughTheirWordsCollide) {
  const auto zeros = [](const BatchView& batch, std::uint64_t* out) {
    std::fill_n(out, batch.rows, 0);
  };
  const auto batch_of = [](std::string_view keys) {
    Batch batch({&kByte, 1}, keys.size(), std::array<std::uint64_t, 1>{}, false);
    std::ranges::copy(std::as_bytes(std::span(keys)), batch.values(0));
    return batch;
  };
  const JoinIndex index(batch_of("abacab"), {1, zeros, have_equal_bytes, zeros, nullptr});
  std::string found;
  const Batch probe = batch_of("acxb");
  std::uint32_t row = 0;
  for (std::uint32_t match : index.first_matches(probe)) {
    for (; match != JoinIndex::kNoMatch; match = index.next_match(match, probe, row))
      found += std::to_string(match);
    ++row;
    found += ',';
  }
  EXPECT_EQ(found, "024,3,,15,");
  EXPECT_FALSE(index.has_unique_keys());
}

TEST(Heartbeat, CountsOnlySilenceAndListensUntilTheLastBeat) {
  constexpr int kLooksWhileAlive = 40;  // five times the limit
  std::atomic<int> looks = 0;
  std::promise<int> looks_at_silence;
  const auto every_other_look = [&]() -> std::optional<Heartbeat::Beat> {
    const int look = ++looks;
    return look <= 2 * kLooksWhileAlive && look % 2 == 1 ? std::optional(Heartbeat::kAlive)
                                                         : std::nullopt;
  };
  std::vector<Heartbeat::Beat> sent;
  {
    const Heartbeat heartbeat({[&](Heartbeat::Beat beat) { sent.push_back(beat); },
                               every_other_look, [&] { looks_at_silence.set_value(looks); }},
                              Heartbeat::Seconds(0.008));
  }
  EXPECT_GT(looks_at_silence.get_future().get(), 2 * kLooksWhileAlive);
  EXPECT_EQ(sent.back(), Heartbeat::kLast);
}

}  // namespace
}  // namespace hmr::detail
