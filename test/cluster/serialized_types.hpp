// The user's types of serialization_test.cpp: one for each way in which a struct can be awkward.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "support/draw.hpp"

namespace hmr::test::types {

struct Empty {
  bool operator==(const Empty&) const = default;
};

template <class T>
class Holder {
 public:
  void redraw(Random& random) { fill(random, held_); }
  bool operator==(const Holder&) const = default;

 protected:
  ~Holder() = default;

 private:
  T held_{};
};

template <class... Types>
class Mixed : Empty, private Holder<Types>..., protected std::pair<char, long> {
 public:
  static Mixed draw(Random& random) {
    Mixed made;
    (made.Holder<Types>::redraw(random), ...);
    fill(random, made.first, made.second, made.own_);
    return made;
  }
  bool operator==(const Mixed&) const = default;

 private:
  std::string own_;
};

// It has an allocator among its arguments, as a container has.
template <class T, class Allocator = std::allocator<T>>
struct Labelled : std::vector<T, Allocator> {
  int label = 0;
  static Labelled draw(Random& random) {
    return {random.draw<std::vector<T>>(), random.draw<int>()};
  }
  bool operator==(const Labelled&) const = default;
};

using Containers =
    std::tuple<std::vector<bool>, std::deque<std::u16string>, std::list<std::vector<long double>>,
               std::multimap<bool, std::set<Str, std::greater<>>>,
               std::unordered_map<int, std::unordered_multiset<short>>>;
using Numbers =
    std::tuple<std::complex<float>, std::chrono::milliseconds, std::chrono::sys_seconds, std::byte>;
using Choice = std::variant<std::monostate, int, Str, int, std::array<std::optional<double>, 2>,
                            std::variant<std::string, std::map<int, int>>>;

struct Json {
  std::variant<std::monostate, double, Str, std::vector<Json>, std::map<std::string, Json>> value;
  std::optional<std::vector<Json>> notes;

  static Json draw(Random& random) {
    Json made;
    fill(random, made.value, made.notes);
    return made;
  }
  bool operator==(const Json&) const = default;
};

template <class Derived>
class Tagged {
 public:
  bool operator==(const Tagged&) const = default;

 private:
  friend Derived;
  Tagged() = default;
  ~Tagged() = default;
};

// None of the next four has a default constructor.
class Name : Tagged<Name> {
 public:
  explicit Name(std::string text) : text_(std::move(text)) {}
  static Name draw(Random& random) { return Name(random.draw<std::string>()); }
  bool operator==(const Name&) const = default;

 private:
  std::string text_;
  std::string ends_[2] = {text_.substr(0, 1), "."};
};

class Alias : public Name {
 public:
  using Name::Name;
  static Alias draw(Random& random) {
    Alias made(random.draw<std::string>());
    fill(random, made.uses_);
    return made;
  }
  bool operator==(const Alias&) const = default;

 private:
  int uses_ = 0;
};

template <class... Bases>
struct Joined : Bases... {
  explicit Joined(Bases... bases) : Bases(std::move(bases))... {}
  static Joined draw(Random& random) { return Joined{random.draw<Bases>()...}; }
  bool operator==(const Joined&) const = default;
};

struct Team {
  std::array<Name, 2> founders;
  short scores[2][2];
  std::variant<Alias, Joined<Name, Empty>> lead;
  std::vector<Team> parts;

  static Team draw(Random& random) {
    return {random.draw<decltype(founders)>(),
            {{1, random.draw<short>()}, {random.draw<short>(), 4}},
            random.draw<decltype(lead)>(),
            random.draw<decltype(parts)>()};
  }
  bool operator==(const Team&) const = default;
};

// It can only be moved, and is never empty.
template <class T>
class Buffer {
 public:
  explicit Buffer(Span<T> values) : size_(values.size()), values_(new T[size_]) {
    if (values.empty()) fail("an empty buffer");
    std::copy(values.begin(), values.end(), values_.get());
  }
  static Buffer draw(Random& random) {
    auto values = random.draw<std::vector<T>>();
    values.push_back(1);
    return Buffer(values);
  }
  [[nodiscard]] Span<T> values() const { return {values_.get(), size_}; }
  auto operator<=>(const Buffer& other) const { return values()[0] <=> other.values()[0]; }

 private:
  std::size_t size_;
  std::unique_ptr<T[]> values_;
};

// Its stand-in holds more of its own kind.
struct Node {
  int value = 0;
  std::shared_ptr<const Node> next;

  static Node draw(Random& random) {
    Node made{random.draw<int>(), nullptr};
    if (random.below(3) != 0) made.next = std::make_shared<const Node>(draw(random));
    return made;
  }
  bool operator==(const Node& other) const {
    return value == other.value && (next && other.next ? *next == *other.next : next == other.next);
  }
};

struct Hooks {
  Str label;
  Buffer<int> first;
  std::vector<Buffer<float>> more;
  std::optional<Node> list;

  static Hooks draw(Random& random) {
    return {random.draw<Str>(), random.draw<Buffer<int>>(), random.draw<decltype(more)>(),
            random.draw<decltype(list)>()};
  }
  bool operator==(const Hooks& other) const {
    return label == other.label && first.values() == other.first.values() && list == other.list &&
           std::ranges::equal(more, other.more, {}, &Buffer<float>::values, &Buffer<float>::values);
  }
};

}  // namespace hmr::test::types

template <class T>
struct hmr::Serializer<hmr::test::types::Buffer<T>> {
  struct Saved {
    Span<T> values;
  };
  static auto save(const test::types::Buffer<T>& buffer) { return Saved{buffer.values()}; }
  static auto load(Saved saved) { return test::types::Buffer<T>(saved.values); }
};

template <>
struct hmr::Serializer<hmr::test::types::Node> {
  using Node = test::types::Node;
  using Saved = std::pair<int, std::optional<Node>>;
  static Saved save(const Node& node) {
    return {node.value, node.next ? std::optional(*node.next) : std::nullopt};
  }
  static Node load(const Saved& saved) {
    return {saved.first, saved.second ? std::make_shared<const Node>(*saved.second) : nullptr};
  }
};
