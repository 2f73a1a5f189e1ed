#include "source/decoded_files.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "base/arithmetic.hpp"
#include "io/decoder_pool.hpp"
#include "io/encoding.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {

// Kept chunks may take three eighths of the free memory budget. The pool and the copies of decoders
// may take one eighth each. The rest is for the stage's output.
struct FileDecoder::Shared {
  static constexpr std::uint64_t kCopyBytes = std::uint64_t{48} << 10;  // zlib's state and window
  static constexpr std::uint64_t kHighRatio = 8;  // text seldom shrinks by more
  static constexpr std::uint64_t kChunksPerSplit = 4;

  Shared(DecodeOptions options, BufferManager& buffer_manager, int workers,
         std::uint64_t encoded_bytes)
      : options(std::move(options)),
        buffer_manager(buffer_manager),
        room(room_left_in(buffer_manager)),
        pool(room / 8, workers),
        most_copies(room / 8 / kCopyBytes + 1),
        chunks_per_copy(std::max(kChunksPerSplit,
                                 encoded_bytes / kDecodedChunkBytes * kHighRatio / most_copies)) {}

  // Finds the free memory budget, to within an eighth.
  static std::uint64_t room_left_in(BufferManager& buffer_manager) {
    const SpillArena arena(buffer_manager, SpillArena::kTransient);
    std::uint64_t room = buffer_manager.budget().for_records;
    while (room != 0 && !arena.has_room_for(room)) room = room / 8 * 7;
    return room;
  }

  // The pool is counted from the first chunk that is not kept, since it is empty until then.
  bool may_keep(std::uint64_t bytes) {
    const std::uint64_t with_these = kept_bytes += bytes;
    if (with_these <= room / 8 * 3) return true;
    std::call_once(has_charged_pool, [&] {
      pool_charge = buffer_manager.charge(std::min(pool.capacity(), room / 8));
    });
    return false;
  }

  DecodeOptions options;
  BufferManager& buffer_manager;
  std::uint64_t room;
  DecoderPool pool;
  std::once_flag has_charged_pool;
  std::shared_ptr<const Charge> pool_charge;
  std::uint64_t most_copies;
  std::uint64_t chunks_per_copy;
  std::atomic<std::uint64_t> kept_bytes = 0;
  std::atomic<std::uint64_t> copies = 0;
  std::atomic<std::uint64_t> files = 0;
};

namespace {

// The decoded bytes of one file. The members of an archive follow each other with no gap.
class DecodedContent {
 public:
  DecodedContent(InputFile encoded, std::shared_ptr<FileDecoder::Shared> shared)
      : encoded_(std::move(encoded)), shared_(std::move(shared)), id_(shared_->files++) {}

  // For the first pass. Only the last chunk may be short, and `reader` stands just after `chunk`.
  void append(const Buffer& chunk, const DecodingReader& reader) {
    if (size_ == kept_.size() * kDecodedChunkBytes && shared_->may_keep(chunk.size())) {
      kept_.push_back(shared_->buffer_manager.hold(chunk));
    }
    size_ += chunk.size();
    if (chunk.size() != kDecodedChunkBytes) return;
    const std::uint64_t next = size_ / kDecodedChunkBytes;
    if (next <= kept_.size() || next % shared_->chunks_per_copy != 0) return;
    std::unique_ptr<DecodingReader> copy = reader.copy();
    if (!copy || ++shared_->copies > shared_->most_copies) return;
    starts_.emplace(next, Start{std::move(copy),
                                shared_->buffer_manager.charge(FileDecoder::Shared::kCopyBytes)});
  }

  void read_at(std::uint64_t offset, void* out, std::size_t size) const {
    const auto take = [&](std::uint64_t index, const Buffer& chunk) {
      const std::uint64_t start = index * kDecodedChunkBytes;
      const std::uint64_t from = std::max(offset, start);
      chunk.text().copy(static_cast<char*>(out) + (from - offset), offset + size - from,
                        from - start);
    };
    if (size == 0) return;
    std::uint64_t index = offset / kDecodedChunkBytes;
    const std::uint64_t end = divide_up(offset + size, kDecodedChunkBytes);
    for (; index < end && index < kept_.size(); ++index) take(index, kept_[index].load());
    if (index == end) return;
    if (wasted_chunks_ > kMostWastedPasses * divide_up(size_, kDecodedChunkBytes)) {
      return spilled().read_at(offset, out, size);
    }
    wasted_chunks_ += shared_->pool.read(as_encoded(), index, end, take);
  }

 private:
  struct Start {
    std::unique_ptr<DecodingReader> reader;
    std::shared_ptr<const Charge> charge;
  };

  // A reader that jumps to and fro, as that of an array in Fortran order does, would take quadratic
  // time. After this much waste the file is decoded into a spill file.
  static constexpr std::uint64_t kMostWastedPasses = 16;

  [[nodiscard]] std::unique_ptr<DecodingReader> open_at(std::uint64_t chunk) const {
    return chunk == 0 ? std::make_unique<DecodingReader>(encoded_, shared_->options)
                      : starts_.at(chunk).reader->copy();
  }

  [[nodiscard]] DecoderPool::EncodedFile as_encoded() const {
    const auto start_for = [this](std::uint64_t chunk) -> std::uint64_t {
      const auto after = starts_.upper_bound(chunk);
      return after == starts_.begin() ? 0 : std::prev(after)->first;
    };
    return {id_, size_, start_for, [this](std::uint64_t chunk) { return open_at(chunk); }};
  }

  [[nodiscard]] const File& spilled() const {
    const std::scoped_lock lock(spill_mutex_);
    if (spill_file_) return *spill_file_;
    const std::shared_ptr<const File> file = shared_->buffer_manager.make_file();
    const std::unique_ptr<DecodingReader> reader = open_at(0);
    const Buffer room(kDecodedChunkBytes);
    for (std::uint64_t at = 0; at < size_; at += room.size()) {
      const Buffer chunk = room.slice(0, std::min<std::uint64_t>(room.size(), size_ - at));
      read_across_files(*reader, chunk);
      file->write(chunk.text());
    }
    shared_->buffer_manager.count_spill(size_);
    spill_file_ = file;
    return *spill_file_;
  }

  InputFile encoded_;
  std::shared_ptr<FileDecoder::Shared> shared_;
  std::uint64_t id_;
  std::uint64_t size_ = 0;
  std::vector<ManagedBuffer> kept_;        // the first chunks
  std::map<std::uint64_t, Start> starts_;  // by their next chunk
  mutable std::atomic<std::uint64_t> wasted_chunks_ = 0;
  mutable std::mutex spill_mutex_;
  mutable std::shared_ptr<const File> spill_file_;
};

// The part of such content that is one file.
class DecodedFile final : public ReadableFile {
 public:
  DecodedFile(std::shared_ptr<const DecodedContent> content, std::uint64_t start)
      : content_(std::move(content)), start_(start) {}

  void read_at(std::uint64_t offset, void* out, std::size_t count) const override {
    content_->read_at(start_ + offset, out, count);
  }
  [[nodiscard]] FileStatus status() const override { return {.size = size}; }

  std::uint64_t size = 0;

 private:
  std::shared_ptr<const DecodedContent> content_;
  std::uint64_t start_;
};

// Decodes a file once, and lists the files that it holds.
class FirstPass {
 public:
  FirstPass(const InputFile& encoded, const std::shared_ptr<FileDecoder::Shared>& shared)
      : reader_(encoded, shared->options),
        content_(std::make_shared<DecodedContent>(encoded, shared)),
        is_text_(shared->options.is_text) {}

  std::vector<InputFile> run(int rank) {
    std::vector<InputFile> files;
    for (std::uint64_t start = 0; auto name = reader_.next_file(); start += files.back().size) {
      const auto decoded = std::make_shared<DecodedFile>(content_, start);
      read_file(files.emplace_back(InputFile{*name, 0, rank, decoded}));
      decoded->size = files.back().size;
    }
    append_chunk();
    return files;
  }

 private:
  void read_file(InputFile& file) try {
    bool has_lines = is_text_;
    std::uint64_t unbroken = 0;  // the bytes since the last piece that had a line end
    while (const std::size_t count =
               reader_.read(chunk_.chars() + filled_, chunk_.size() - filled_)) {
      const std::string_view piece = chunk_.text().substr(filled_, count);
      if (file.size == 0 && piece.starts_with("\x93NUMPY")) has_lines = false;
      const bool ends_line = !has_lines || piece.find('\n') != std::string_view::npos ||
                             piece.find('\r') != std::string_view::npos;
      unbroken = ends_line ? 0 : unbroken + count;
      file.size += count;
      filled_ += count;
      // A small compressed file may expand to one enormous line.
      if (filled_ == chunk_.size() || unbroken > kMaxLineBytes) append_chunk();
      if (unbroken > kMaxLineBytes) throw_long_line(file, {}, file.size - unbroken, kMaxLineBytes);
    }
  } catch (const InvalidText& error) {
    append_chunk();
    fail_at(file, {}, file.size, error.what());
  }

  void append_chunk() {
    const std::size_t size = std::exchange(filled_, 0);
    if (size == 0) return;
    content_->append(size == chunk_.size() ? std::exchange(chunk_, Buffer(size))
                                           : Buffer::copy_of(chunk_.text().substr(0, size)),
                     reader_);
  }

  DecodingReader reader_;
  std::shared_ptr<DecodedContent> content_;
  bool is_text_;
  Buffer chunk_{kDecodedChunkBytes};
  std::size_t filled_ = 0;
};

}  // namespace

FileDecoder::FileDecoder(DecodeOptions options, BufferManager& buffer_manager, int workers,
                         std::uint64_t encoded_bytes)
    : shared_(
          std::make_shared<Shared>(std::move(options), buffer_manager, workers, encoded_bytes)) {}

std::vector<InputFile> FileDecoder::decode(const InputFile& file, int rank) const {
  std::vector<InputFile> files = FirstPass(file, shared_).run(rank);
  if (files.empty()) throw Error("there are no files in " + file.name);
  return files;
}

}  // namespace hmr::detail
