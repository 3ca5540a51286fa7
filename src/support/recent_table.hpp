// A cache of fixed size: endless new keys take no more memory.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <vector>

namespace smalti::detail {

/// Keys fall into sets of four, where a new one replaces the least recently used.
template <class Key, class Value, std::size_t Sets>
class RecentTable {
  static_assert(std::has_unique_object_representations_v<Key>, "keys are compared and hashed as bytes");

 public:
  /// The key's value, which is `make()` if it was not there. It stays valid until the next call.
  template <class Make>
  Value& find(const Key& key, const Make& make) {
    if (entries_.empty()) entries_.resize(Sets * ways);
    const std::string_view bytes(reinterpret_cast<const char*>(&key), sizeof key);
    Entry* const set = &entries_[std::hash<std::string_view>()(bytes) % Sets * ways];
    Entry* entry = std::find_if(set, set + ways, [&](const Entry& e) {
      return e.last_use != 0 && std::memcmp(&e.key, &key, sizeof key) == 0;
    });
    if (entry == set + ways) {
      entry = std::ranges::min_element(set, set + ways, {}, &Entry::last_use);
      entry->value = make();
      entry->key = key;
    }
    entry->last_use = ++uses_;
    return entry->value;
  }

 private:
  static constexpr std::size_t ways = 4;
  struct Entry {
    Key key{};
    Value value{};
    std::size_t last_use = 0;
  };
  std::vector<Entry> entries_;
  std::size_t uses_ = 0;
};

}  // namespace smalti::detail
