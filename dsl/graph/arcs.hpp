#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <hmr/runtime/graph.hpp>

namespace hmr {

// The arcs of one vertex, sorted by weight if the graph is weighted, and otherwise by neighbour. It
// is a range of the neighbours at their other ends, and is valid for as long as the graph is.
class Arcs {
 public:
  class Iterator {
   public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = Vertex;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Vertex;

    Iterator() = default;

    Vertex operator*() const { return (*this)[0]; }
    Vertex operator[](difference_type i) const {
      return wide_ != nullptr ? wide_[at_ + i] : narrow_[at_ + i];
    }
    Iterator& operator+=(difference_type steps) {
      at_ += steps;
      return *this;
    }
    Iterator& operator-=(difference_type steps) { return *this += -steps; }
    Iterator& operator++() { return *this += 1; }
    Iterator& operator--() { return *this -= 1; }
    Iterator operator++(int) { return ++*this - 1; }
    Iterator operator--(int) { return --*this + 1; }
    friend Iterator operator+(Iterator it, difference_type steps) { return it += steps; }
    friend Iterator operator+(difference_type steps, Iterator it) { return it += steps; }
    friend Iterator operator-(Iterator it, difference_type steps) { return it -= steps; }
    difference_type operator-(const Iterator& other) const { return at_ - other.at_; }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }
    std::strong_ordering operator<=>(const Iterator& other) const { return at_ <=> other.at_; }

   private:
    friend Arcs;

    const std::uint32_t* narrow_ = nullptr;
    const Vertex* wide_ = nullptr;
    difference_type at_ = 0;
  };

  Arcs(const detail::Adjacency& rows, std::size_t row)
      : weights_(rows.weights.data()), size_(rows.length(row)) {
    first_.narrow_ = rows.narrow_ends.data();
    first_.wide_ = rows.wide_ends.data();
    first_.at_ = static_cast<std::ptrdiff_t>(rows.starts[row]);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Vertex operator[](std::size_t i) const { return first_[static_cast<std::ptrdiff_t>(i)]; }
  [[nodiscard]] Iterator begin() const { return first_; }
  [[nodiscard]] Iterator end() const { return first_ + static_cast<std::ptrdiff_t>(size_); }
  // The weight is 1 if the graph is not weighted.
  [[nodiscard]] double weight(std::size_t i) const {
    return weights_ != nullptr ? (weights_ + first_.at_)[i] : 1;
  }

  // Calls `use` with a pointer to the neighbours as they are stored, in 32 bits or 64. It spares a
  // loop over them a test for each.
  template <class Use>
  // NOLINTNEXTLINE(modernize-use-nodiscard): `use` may return nothing
  [[gnu::always_inline]] auto with_ends(const Use& use) const {
    if (first_.wide_ != nullptr) [[unlikely]]
      return use(first_.wide_ + first_.at_);
    return use(first_.narrow_ + first_.at_);
  }

  void prefetch() const {
    with_ends([](const auto* ends) { __builtin_prefetch(ends); });
    if (weights_ != nullptr) __builtin_prefetch(weights_ + first_.at_);
  }

  // Those of the arcs that are lighter than `limit`.
  [[nodiscard]] Arcs lighter_than(double limit) const {
    Arcs light = *this;
    for (light.size_ = 0; light.size_ < size_ && weight(light.size_) < limit;) ++light.size_;
    return light;
  }

 private:
  Iterator first_;
  const double* weights_;
  std::size_t size_;
};

}  // namespace hmr
