// A map, a set and a counter whose entries are spread over the job's workers by the hash of their
// keys, as in YGM. Like mailboxes, they are made on all ranks in the same order, between epochs.
// Workers change them by messages, which take effect in any order before the epoch ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include <hmr/api/mailbox.hpp>
#include <hmr/api/per_worker.hpp>
#include <hmr/core/compare.hpp>

namespace hmr {
namespace detail {

// What the three containers share.
template <class K, class V>
class DistributedTable {
  static_assert(!kHasViews<K> && !kHasViews<V>,
                "a distributed container outlives its messages, so it cannot hold a view: use "
                "std::string for hmr::Str, and std::vector for hmr::Span");

 public:
  void erase(const Worker& me, const K& key) const {
    erasures_.send_to_worker(me, me.owner_of(key), key);
  }

  // Returns the value of a key that this worker owns, or null. It is for a handler of a message
  // that was sent to `me.owner_of(key)`, and is valid until that worker next sends.
  [[nodiscard]] V* find(const Worker& me, const K& key) {
    if (me.owner_of(key) != me.id()) {
      throw Error("find: the key belongs to another worker, so send a message to me.owner_of(key)");
    }
    const auto found = parts_[me].find(key);
    return found == parts_[me].end() ? nullptr : &found->second;
  }

  // An action that returns the number of keys on all ranks.
  [[nodiscard]] std::uint64_t size(SourceLine line = SourceLine::here()) const {
    std::uint64_t mine = 0;
    for (const Part& part : parts_) mine += part.size();
    return cx_.all_reduce(mine, plus, line);
  }

 protected:
  DistributedTable(const Context& cx, SourceLine line)
      : cx_(cx),
        parts_(cx),
        erasures_(cx, [this](Worker& me, const K& key) { parts_[me].erase(key); }, line) {}

  // Returns the key's value, and whether it is new.
  std::pair<V&, bool> find_or_add(const Worker& me, const K& key, const V& value) {
    const auto [entry, is_new] = parts_[me].try_emplace(key, value);
    return {entry->second, is_new};
  }

  // Returns a snapshot, with the record `make(key, value)` for each entry.
  template <class Record, class Make>
  [[nodiscard]] Dataset<Record> snapshot(const Make& make) const {
    std::vector<Record> mine;
    for (const Part& part : parts_) {
      for (const auto& [key, value] : part) mine.push_back(make(key, value));
    }
    return cx_.from_local(mine);
  }

 private:
  struct Hash {
    std::size_t operator()(const K& key) const { return detail::hash_key(key); }
  };
  struct Equal {
    bool operator()(const K& a, const K& b) const {
      return detail::compare_keys<Comparing::kForEquality>(a, b) == 0;
    }
  };
  using Part = std::unordered_map<K, V, Hash, Equal>;

  const Context& cx_;
  PerWorker<Part> parts_;
  Mailbox<K> erasures_;
};

}  // namespace detail

template <class K, class V>
class DistributedMap : public detail::DistributedTable<K, V> {
  using Line = detail::SourceLine;

 public:
  using Entry = std::pair<K, V>;

  // A new value for a key replaces the old one.
  explicit DistributedMap(const Context& cx, Line line = Line::here())
      : DistributedMap(cx, [](const V& /*old*/, const V& value) { return value; }, line) {}

  // A key's value becomes `combine(old, new)`.
  template <class Combine>
    requires std::is_invocable_v<const Combine&, const V&, const V&>
  DistributedMap(const Context& cx, Combine combine, Line line = Line::here())
      : detail::DistributedTable<K, V>(cx, line), insertions_(cx, line) {
    const auto add = [this, combine](Worker& me, const Entry& entry) {
      const auto [value, is_new] = this->find_or_add(me, entry.first, entry.second);
      if (!is_new) value = detail::reduce_into(combine, value, entry.second);
    };
    insertions_.set_handler(add, line);
  }

  void insert(const Worker& me, const K& key, const V& value) const {
    insertions_.send_to_worker(me, me.owner_of(key), {key, value});
  }

  [[nodiscard]] Dataset<Entry> to_dataset() const {
    return this->template snapshot<Entry>(
        [](const K& key, const V& value) { return Entry(key, value); });
  }

 private:
  Mailbox<Entry> insertions_;
};

template <class K>
class DistributedSet : detail::DistributedTable<K, bool> {
  using Table = detail::DistributedTable<K, bool>;

 public:
  explicit DistributedSet(const Context& cx, detail::SourceLine line = detail::SourceLine::here())
      : Table(cx, line),
        insertions_(
            cx, [this](Worker& me, const K& key) { this->find_or_add(me, key, true); }, line) {}

  using Table::erase;
  using Table::size;

  void insert(const Worker& me, const K& key) const {
    insertions_.send_to_worker(me, me.owner_of(key), key);
  }
  // The worker must own the key.
  [[nodiscard]] bool contains(const Worker& me, const K& key) {
    return this->find(me, key) != nullptr;
  }

  [[nodiscard]] Dataset<K> to_dataset() const {
    return this->template snapshot<K>([](const K& key, bool /*value*/) { return key; });
  }

 private:
  Mailbox<K> insertions_;
};

// Counts how often each key is added. A count that overflows is an error.
template <class K>
class DistributedCounter : public DistributedMap<K, std::int64_t> {
 public:
  explicit DistributedCounter(const Context& cx,
                              detail::SourceLine line = detail::SourceLine::here())
      : DistributedMap<K, std::int64_t>(cx, plus, line) {}

  void add(const Worker& me, const K& key, std::int64_t count = 1) const {
    this->insert(me, key, count);
  }
};

}  // namespace hmr
