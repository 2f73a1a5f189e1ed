#include "data/batch.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include <hmr/cpu/write_row.hpp>

#include "data/batch_builder.hpp"
#include "memory/slab.hpp"
#include "support/scratch.hpp"

namespace hmr::detail {
namespace {

using Row = std::pair<Str, int>;

std::vector<Batch> build(std::size_t batch_bytes, const std::vector<Row>& rows) {
  std::vector<Batch> batches;
  BatchBuilder builder(batch_bytes);
  Output& out =
      builder.start(kSchema<Row>, false, [&](Batch batch) { batches.push_back(std::move(batch)); });
  for (const Row& row : rows) write_row(out, 0, row);
  builder.finish();
  return batches;
}

TEST(Batch, ExpectedRowsAreWrittenWhereTheyStay) {
  Slab slab(std::make_shared<ChunkPool>());
  std::ignore = slab.allocate(ChunkPool::kChunkBytes);  // it serves only a job that is not small
  std::vector<long> read;
  BatchBuilder builder(160);
  Output& out = builder.start(
      kSchema<long>, false,
      [&](const Batch& batch) {
        EXPECT_EQ(slab.copy_in(batch.bytes()).data(), batch.bytes().data());
        for (std::size_t row = 0; row < batch.rows(); ++row)
          read.push_back(read_row<long>(batch.view().columns, row));
      },
      {}, [&](std::size_t bytes) { return slab.allocate(bytes); });
  std::vector<long> written(25);
  std::iota(written.begin(), written.end(), 0);
  builder.expect(written.size());
  for (const long number : written) write_row(out, 0, number);
  builder.finish();
  EXPECT_EQ(read, written);
}

TEST(ChunkPool, HandsOutAFreedChunkUntilItIsTrimmed) {
  const auto pool = std::make_shared<ChunkPool>();
  *pool->take() = std::byte{7};
  EXPECT_EQ(*pool->take(), std::byte{7});
  pool->keep_at_most(0);
  EXPECT_EQ(*pool->take(), std::byte{0});
}

TEST(Batch, ARowThatPassesTheLimitEndsItsBatch) {
  const std::string large(500, 'x');
  const auto batches = build(200, {{"a", 1}, {large, 2}, {"b", 3}});
  ASSERT_EQ(batches.size(), 2);
  EXPECT_EQ(read_row<Row>(batches[0].view().columns, 0), Row("a", 1));
  EXPECT_EQ(read_row<Row>(batches[0].view().columns, 1), Row(large, 2));
  EXPECT_EQ(read_row<Row>(batches[1].view().columns, 0), Row("b", 3));
}

TEST(Batch, DamageIsRefusedOrStaysWithinTheBytes) {
  const Buffer sound = build(4096, {{"one", 1}, {"", 2}, {"three", 3}}).front().bytes();
  EXPECT_THROW(Batch::decode(kSchema<std::pair<Str, float>>, sound), Error);
  EXPECT_THROW(Batch::decode(kSchema<Row>, sound.slice(0, sound.size() - 1)), Error);
  EXPECT_THROW(Batch::decode(kSchema<Row>, {}), Error);
  for (std::size_t bit = 0; bit < 8 * sound.size(); ++bit) {
    const Buffer damaged = Buffer::copy_of(sound.text());
    damaged.data()[bit / 8] ^= std::byte{1} << (bit % 8);
    test::error_of([&] {
      const Batch batch = Batch::decode(kSchema<Row>, damaged);
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        const Str text = read_row<Row>(batch.view().columns, row).first;
        EXPECT_TRUE(text.begin() >= damaged.chars() &&
                    text.end() <= damaged.chars() + damaged.size());
      }
    });
  }
}

}  // namespace
}  // namespace hmr::detail
