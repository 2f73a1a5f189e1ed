#include "formats/parquet/column_reader.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "data/gather.hpp"
#include "formats/parquet/page_bytes.hpp"

namespace hmr::detail::parquet_file {
namespace {

bool has_no_gap(Selection rows) { return rows.back() - rows.front() + 1 == rows.size(); }

template <class T>
T* room_for(std::vector<T>& scratch, std::size_t count) {
  if (scratch.size() < count) scratch.resize(count);
  return scratch.data();
}

// `rows` may lie at or after `out` in the same array.
template <class Passes>
std::uint32_t* keep_passing(Selection rows, std::uint32_t* out, Passes passes) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    *out = rows[i];
    out += passes(i);
  }
  return out;
}

bool is_null(const Page& page, std::uint32_t row) {
  return !page.is_present.empty() && page.is_present[row - page.first_row] == 0;
}

}  // namespace

template <class Visit>
void ColumnReader::for_each_page(Selection rows, const Visit& visit) {
  for (std::size_t done = 0; done < rows.size();) {
    const Page& page = pages_.with_row(rows[done]);
    const Selection rest = rows.subspan(done);
    const Selection own(rest.begin(), std::ranges::lower_bound(rest, page.first_row + page.rows));
    visit(page, own, done);
    done += own.size();
  }
}

Selection ColumnReader::positions_of(const Page& page, Selection rows) {
  const std::uint32_t* const indices = page.index_array();
  const std::uint32_t first = page.first_row;
  if (indices != nullptr && has_no_gap(rows)) return {indices + rows.front() - first, rows.size()};
  std::uint32_t* const out = room_for(positions_, rows.size());
  if (indices != nullptr) {
    std::ranges::transform(rows, out, [=](std::uint32_t row) { return indices[row - first]; });
  } else {
    std::ranges::transform(rows, out, [=](std::uint32_t row) { return row - first; });
  }
  return {out, rows.size()};
}

[[gnu::flatten]] void ColumnReader::test_values(const ValueTest& test, const Values& values,
                                                Selection positions, std::uint8_t* passes) const {
  if (type_.kind == ElementKind::kChar) {
    std::ranges::transform(positions, passes, [&](std::uint32_t at) {
      const std::string_view text =
          type_.is_variable() ? values.runs[at] : std::string_view(values.bytes.chars() + at, 1);
      return test.keys != nullptr ? test.keys->may_contain(text) : test.predicate->passes(text);
    });
    return;
  }
  const auto test_each = [&](auto holds) {
    with_ordinal_type(type_, [&]<class T>(T /*zero*/) {
      const auto* const numbers = reinterpret_cast<const T*>(values.bytes.data());
      std::ranges::transform(positions, passes,
                             [=](std::uint32_t at) { return holds(ordinal_of(numbers[at])); });
    });
  };
  test.keys != nullptr ? test.keys->with_test(test_each) : test.predicate->with_test(test_each);
}

std::size_t ColumnReader::filter(ValueTest& test, std::span<std::uint32_t> rows) {
  std::uint32_t* end = rows.data();
  for_each_page(rows, [&](const Page& page, Selection own, std::size_t /*done*/) {
    const Values& values = *page.values;
    if (values.count == 0) return;
    // Testing the dictionary pays unless it has many more entries than there are rows to test.
    if (page.has_dictionary && test.by_entry.empty() && values.count <= rows.size()) {
      std::vector<std::uint32_t> entries(values.count);
      std::iota(entries.begin(), entries.end(), 0);
      test_values(test, values, entries, room_for(test.by_entry, values.count));
    }
    const std::uint32_t* const at = positions_of(page, own).data();
    std::uint32_t* const start = end;
    if (page.has_dictionary && !test.by_entry.empty()) {
      end = keep_passing(
          own, end, [at, passes = test.by_entry.data()](std::size_t i) { return passes[at[i]]; });
    } else {
      test_values(test, values, {at, own.size()}, room_for(passes_, own.size()));
      end = keep_passing(own, end, [passes = passes_.data()](std::size_t i) { return passes[i]; });
    }
    if (page.is_present.empty()) return;
    end =
        keep_passing({start, end}, start, [&](std::size_t i) { return !is_null(page, start[i]); });
  });
  return end - rows.data();
}

std::uint64_t ColumnReader::bytes_of(Selection rows) {
  if (!type_.is_variable()) return rows.size() * type_.row_bytes();
  std::uint64_t bytes = 0;
  for_each_page(rows, [&](const Page& page, Selection own, std::size_t /*done*/) {
    const Selection positions = positions_of(page, own);
    for (std::size_t i = 0; i < own.size(); ++i) {
      bytes += is_null(page, own[i]) ? 0 : page.values->runs[positions[i]].size();
    }
  });
  return bytes;
}

void ColumnReader::read(Selection rows, std::uint64_t bytes, std::byte* values,
                        std::uint64_t* offsets) {
  if (type_.is_variable()) offsets[0] = 0;
  for_each_page(rows, [&](const Page& page, Selection own, std::size_t done) {
    if (type_.is_variable()) {
      const Selection positions = positions_of(page, own);
      const std::string_view* const runs = page.values->runs.data();
      std::uint64_t end = offsets[done];
      for (std::size_t i = 0; i < own.size(); ++i) {
        const std::string_view run = runs[positions[i]];
        const std::size_t size = is_null(page, own[i]) ? 0 : run.size();
        if (size != 0)
          copy_run(values + end, bytes - end, reinterpret_cast<const std::byte*>(run.data()),
                   kSlack, size);
        offsets[done + i + 1] = end += size;
      }
      return;
    }
    const std::size_t width = type_.row_bytes();
    const SizedColumn from{{page.values->bytes.data(), nullptr}};
    std::byte* const to = values + done * width;
    if (page.index_array() == nullptr && has_no_gap(own)) {
      copy_slice(type_, from, own.front() - page.first_row, own.size(), to, nullptr);
    } else if (page.index_array() != nullptr && page.values->count != 0) {
      const auto cell_at = [from, rows = own.data(), indices = page.index_array(),
                            first = std::size_t{page.first_row}](std::size_t i) {
        return Cell{from, indices[rows[i] - first]};
      };
      gather(type_, own.size(), cell_at, 0, to, nullptr);
    } else if (page.values->count != 0) {
      gather(
          type_, own.size(),
          [from, at = positions_of(page, own).data()](std::size_t i) { return Cell{from, at[i]}; },
          0, to, nullptr);
    }
    for (std::size_t i = 0; !page.is_present.empty() && i < own.size(); ++i) {
      if (is_null(page, own[i])) std::memset(to + i * width, 0, width);
    }
  });
}

bool ColumnReader::read_presence(Selection rows, std::vector<std::uint8_t>& is_present) {
  is_present.clear();
  for_each_page(rows, [&](const Page& page, Selection own, std::size_t done) {
    if (page.is_present.empty()) return;
    is_present.resize(rows.size(), 1);
    std::ranges::transform(own, &is_present[done],
                           [&](std::uint32_t row) { return !is_null(page, row); });
  });
  return !is_present.empty();
}

}  // namespace hmr::detail::parquet_file
