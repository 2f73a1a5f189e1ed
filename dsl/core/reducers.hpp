// Predefined reducers, and the small functions that operators are composed of. They need no HMR_FN.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include <hmr/core/compare.hpp>
#include <hmr/core/read.hpp>
#include <hmr/core/stage.hpp>

namespace hmr {

// The state from which the mean and the variance of some numbers follow. `+` merges two states.
class Moments {
 public:
  constexpr Moments() = default;
  HMR_PORTABLE constexpr explicit Moments(double value) : count_(1), mean_(value) {}

  [[nodiscard]] HMR_PORTABLE constexpr std::int64_t count() const { return count_; }
  // Each is NaN if there are too few numbers.
  [[nodiscard]] HMR_PORTABLE constexpr double mean() const { return count_ > 0 ? mean_ : kNan; }
  [[nodiscard]] HMR_PORTABLE constexpr double variance() const { return squares_over(count_); }
  [[nodiscard]] HMR_PORTABLE constexpr double sample_variance() const {
    return squares_over(count_ - 1);
  }

  // It adds squared distances from the mean, which lose nothing when the mean is far from zero.
  HMR_PORTABLE friend constexpr Moments operator+(Moments a, const Moments& b) {
    if (a.count_ == 0 || b.count_ == 0) return a.count_ == 0 ? b : a;
    const double gap = b.mean_ - a.mean_;
    const double shift =
        gap * static_cast<double>(b.count_) / static_cast<double>(a.count_ + b.count_);
    a.squares_ += b.squares_ + gap * shift * static_cast<double>(a.count_);
    a.mean_ += shift;
    a.count_ += b.count_;
    return a;
  }

  [[nodiscard]] HMR_PORTABLE auto hmr_fields() const { return std::tie(count_, mean_, squares_); }

 private:
  static constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

  [[nodiscard]] HMR_PORTABLE constexpr double squares_over(std::int64_t count) const {
    return count > 0 ? squares_ / static_cast<double>(count) : kNan;
  }

  std::int64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

namespace detail {

// The base of HMR's own functions that may need a CPU. They depend on their arguments alone.
struct LibraryFunction {};

// Each of these says whether a GPU can run it on a T. The operators of a user's type are not there.
template <class T>
inline constexpr bool kIsVocabulary =
    Scalar<T> || Spelt<T> || std::is_same_v<T, Str> || std::is_same_v<T, Moments>;
template <class A, class B>
inline constexpr bool kIsVocabulary<std::pair<A, B>> = kIsVocabulary<A> && kIsVocabulary<B>;
template <class T>
inline constexpr bool kIsVocabulary<std::optional<T>> = kIsVocabulary<T>;

template <class... Types>
inline constexpr bool kIsVocabulary<std::tuple<Types...>> = (kIsVocabulary<Types> && ...);
template <Array T>
inline constexpr bool kIsVocabulary<T> = kIsVocabulary<typename ArrayShape<T>::Element>;
template <Ticks T>
  requires(!HasFieldList<T>)
inline constexpr bool kIsVocabulary<T> =
    Scalar<typename T::rep> && (requires { typename T::clock; } || requires { T::zero(); });

template <class T>
concept HasOwnSum =
    requires(T& value) { requires std::is_convertible_v<decltype(value + value), T>; };

// hmr::plus adds such a type field by field.
template <class T>
concept SumsByField =
    !HasOwnSum<T> && (kIsA<T, std::pair> || kIsA<T, std::tuple> || std::is_aggregate_v<T>);

// Whether hmr::plus calls no operator of the user's on a T. hmrc's own parse cannot see the fields
// of a struct, so they count as such, and `add_into` makes sure that they are.
template <class T>
constexpr bool has_builtin_sum() {
  if constexpr (!SumsByField<T>) {
    return kIsVocabulary<T> && !std::is_same_v<T, Str>;
  } else if constexpr (Array<T>) {
    return has_builtin_sum<typename ArrayShape<T>::Element>();
  } else {
    bool all = true;
    if constexpr (!std::is_aggregate_v<T>) {
      for_each_part_type<T>(
          [&]<class Part>(std::type_identity<Part>) { all &= has_builtin_sum<Part>(); });
    }
    return all;
  }
}

template <class T>
HMR_PORTABLE void add_into(T& sum, const T& term) {
  if constexpr (Ticks<T> && requires { T(sum.count()); }) {
    sum = T(add_exactly(sum.count(), term.count()));
  } else if constexpr (std::is_same_v<T, bool>) {
    sum = convert_exactly<bool>(sum + term);
  } else if constexpr (!SumsByField<T>) {
    static_assert(
        HasOwnSum<T>,
        "hmr::plus needs numbers, an operator+ that gives the values' own type, or a pair, "
        "tuple, array or struct of those: pass a lambda instead");
    if constexpr (HasOwnSum<T>) detail::replace(sum, detail::add_exactly(sum, term));
  } else if constexpr (Array<T>) {
    for (std::size_t i = 0; i != ArrayShape<T>::kSize; ++i) detail::add_into(sum[i], term[i]);
  } else {
    const auto sums = detail::fields_of(sum);
    const auto terms = detail::fields_of(term);
    for_each_index<std::tuple_size_v<FieldsOf<T>>>([&](auto index) {
      constexpr std::size_t kField = decltype(index)::value;
      using Field = std::remove_cvref_t<std::tuple_element_t<kField, FieldsOf<T>>>;
      static_assert(!std::is_aggregate_v<T> || has_builtin_sum<Field>(),
                    "hmr::plus adds a struct field by field only if all its fields are numbers: "
                    "give it an operator+, or pass a lambda");
      detail::add_into(const_cast<Field&>(std::get<kField>(sums)), std::get<kField>(terms));
    });
  }
}

struct Plus {
  template <class T>
  static constexpr bool kIsPortableFor = has_builtin_sum<T>();

  template <class T>
  HMR_PORTABLE T operator()(const T& a, const T& b) const {
    if constexpr (std::is_class_v<T> && HasOwnSum<T> && !Ticks<T>) {
      return detail::add_exactly(a, b);
    } else {
      T sum = a;
      detail::add_into(sum, b);
      return sum;
    }
  }
};

// Of equal values it keeps the first. An empty optional stands for no value at all.
template <class Sign>
struct Extreme {
  template <class T>
  static constexpr bool kIsPortableFor = kIsVocabulary<T>;

  template <class T>
  HMR_PORTABLE T operator()(const T& a, const T& b) const {
    if constexpr (kIsA<T, std::optional>) {
      if (!a || !b) return a ? a : b;
    }
    return Sign::kSign * detail::compare_keys<Comparing::kForOrder>(b, a) > 0 ? b : a;
  }
};
struct Least {
  static constexpr int kSign = -1;
};
struct Greatest {
  static constexpr int kSign = 1;
};

struct MovesFields {
  template <class T>
  static constexpr bool kIsPortableFor = true;
};

// No job has enough records to overflow a count, so a GPU need not check its atomic sums.
struct AddCounts : MovesFields {
  HMR_PORTABLE std::int64_t operator()(std::int64_t a, std::int64_t b) const { return a + b; }
};

struct FirstOf : MovesFields {
  template <class A, class B>
  HMR_PORTABLE const A& operator()(const std::pair<A, B>& pair) const {
    return pair.first;
  }
};

struct SecondOf : MovesFields {
  template <class A, class B>
  HMR_PORTABLE const B& operator()(const std::pair<A, B>& pair) const {
    return pair.second;
  }
};

struct PairWithOne : MovesFields {
  template <class T>
  HMR_PORTABLE std::pair<T, std::int64_t> operator()(const T& record) const {
    return {record, 1};
  }
};

struct One : MovesFields {
  template <class T>
  HMR_PORTABLE std::int64_t operator()(const T& /*record*/) const {
    return 1;
  }
};

struct Same : MovesFields {
  template <class T>
  HMR_PORTABLE const T& operator()(const T& record) const {
    return record;  // NOLINT(bugprone-return-const-ref-from-parameter): its callers copy it at once
  }
};

template <class U>
struct ConvertTo : MovesFields {
  template <class T>
  HMR_PORTABLE U operator()(const T& record) const {
    if constexpr (std::is_same_v<U, Moments>) {
      return U(static_cast<double>(record));
    } else {
      return U(record);
    }
  }
};

}  // namespace detail

inline constexpr detail::Plus plus;
inline constexpr detail::Extreme<detail::Least> minimum;
inline constexpr detail::Extreme<detail::Greatest> maximum;

}  // namespace hmr
