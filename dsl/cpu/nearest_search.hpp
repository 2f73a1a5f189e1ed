// The quick way through a textbook search for the nearest centre, which hmrc has recognized. Lane
// code first goes through the loops without a point, to list the centres. Each group of points is
// then screened against that list, and runs the loops themselves only if any answer is in doubt.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <hmr/cpu/lane_row.hpp>
#include <hmr/runtime/nearest.hpp>

namespace hmr::detail {

template <class T>
class NearestSearch {
 public:
  // `go_through_loops` makes the three calls below, and returns false if the record would fail.
  template <class Listing>
  void list_centres(std::size_t row_size, Listing go_through_loops) {
    if (row_size == row_size_) return;
    // Rows of many lengths would have the list made again and again.
    is_usable_ = !row_size_.has_value();
    row_size_ = row_size;
    is_usable_ = is_usable_ && go_through_loops() && is_usable_ && !is_open_ && width_ != 0 &&
                 answers_.size() >= kFewestCentres && first_ <= row_size &&
                 width_ <= row_size - first_;
    if (is_usable_) screen_ = NearestScreen<T>(coordinates_, width_);
  }

  void start_centre() {
    is_usable_ &= !is_open_;
    is_open_ = true;
    axes_ = 0;
  }

  // The two factors of a square must agree, and every centre must have the same run of positions.
  void add_axis(std::size_t position, double coordinate, std::size_t position_again,
                double coordinate_again) {
    if (coordinates_.empty()) first_ = position;
    is_usable_ = is_usable_ && position == first_ + axes_++ && position == position_again &&
                 coordinate == coordinate_again && coordinates_.size() < kMostCoordinates &&
                 coordinate >= Limits::lowest() && coordinate <= Limits::max() &&
                 static_cast<T>(coordinate) == coordinate;
    if (is_usable_) coordinates_.push_back(static_cast<T>(coordinate));
  }

  void end_centre(std::uint64_t answer) {
    if (answers_.empty()) width_ = axes_;
    is_usable_ &= axes_ == width_ && width_ != 0;
    is_open_ = false;
    if (is_usable_) answers_.push_back(answer);
  }

  // Returns whether each lane has one centre that is surely nearest, and nearer than `least`.
  template <class Sum>
  bool find(const LaneRow<T>& row, const Lanes<Sum>& least) {
    if (!is_usable_) return false;
    int differs = 0;
    HMR_EACH_LANE differs |= least[hmr_lane] != least[0] ? 1 : 0;
    std::uint64_t all = NearestScreen<T>::kUnsure;
    if (differs == 0 && least[0] > 0) {
      screen_.find(row[first_].values, nearest_.values,
                   static_cast<T>(std::min<Sum>(least[0], Limits::max())));
      all = 0;
      HMR_EACH_LANE all |= nearest_[hmr_lane];
    }
    const bool is_sure = all != NearestScreen<T>::kUnsure;
    credit_ += is_sure ? 1 : -1;  // a group in doubt has been done twice
    is_usable_ = credit_ > 0;
    return is_sure;
  }

  // Computes the distances of the centres that were found, with the roundings of the user's loop.
  // The host compiler drops this if the lambda has no more use for them.
  template <class Gap, class Square, class Sum>
  void measure(const LaneRow<T>& row, Lanes<Sum>& least) const {
    Lanes<Sum> sums{};
    for (std::size_t axis = 0; axis < width_; ++axis) {
      HMR_EACH_LANE {
        const Square gap = Gap{row[first_ + axis][hmr_lane]} -
                           Gap{coordinates_[nearest_[hmr_lane] * width_ + axis]};
        sums[hmr_lane] = static_cast<Sum>(sums[hmr_lane] + gap * gap);
      }
    }
    least = sums;
  }

  template <class Answer>
  void answer(Lanes<Answer>& best) const {
    HMR_EACH_LANE best[hmr_lane] = static_cast<Answer>(answers_[nearest_[hmr_lane]]);
  }

 private:
  using Limits = std::numeric_limits<T>;

  static constexpr std::size_t kFewestCentres =
      16;  // below that, `measure` costs more than is saved
  static constexpr std::size_t kMostCoordinates = std::size_t{1} << 22;

  Lanes<std::uint64_t> nearest_;
  std::optional<std::size_t> row_size_;
  bool is_usable_ = false;
  bool is_open_ = false;  // a centre has been started, and not ended
  int credit_ = 8;
  std::size_t first_ = 0;
  std::size_t width_ = 0;
  std::size_t axes_ = 0;
  std::vector<T> coordinates_;
  std::vector<std::uint64_t> answers_;
  NearestScreen<T> screen_;
};

}  // namespace hmr::detail
