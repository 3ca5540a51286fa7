// Each row of b is squeezed into words. A block of a pairs with every word of its row of b, and the pairs of
// one place are joined: in a bitmap where the rows are fairly full, and otherwise row by row or by a sort.
#include "blocks/footprint.hpp"

#include "blocks/launches.hpp"
#include "blocks/word_pairs.hpp"
#include "sparse/keys.hpp"

namespace smalti::detail::blocks {
namespace {

struct BeginsWord {
  Blocks b;
  SMALTI_FUNCTION Index operator()(Index p) const {
    return p == 0 || b.rows[p] != b.rows[p - 1] ||
           b.columns[p] >> column_bits != b.columns[p - 1] >> column_bits;
  }
};

struct MakeWord {
  Blocks b;
  const Index* words_before;
  Word* words;
  SMALTI_FUNCTION void operator()(Index first) const {
    if (!BeginsWord{b}(first)) return;
    Key bits = bit_of(b.columns[first]);
    for (Index p = first + 1; p < b.count && !BeginsWord{b}(p); ++p) bits |= bit_of(b.columns[p]);
    words[words_before[first]] = {bits, b.columns[first] >> column_bits,
                                  static_cast<unsigned>(first - b.begin(b.rows[first]))};
  }
};

/// The pairs of a block of a.
struct WordsOfRow {
  Blocks a, b;
  const Index* words_before;
  SMALTI_FUNCTION Index operator()(Index p) const {
    return words_before[b.end(a.columns[p])] - words_before[b.begin(a.columns[p])];
  }
};

/// Where the pairs of some rows go. Without `places`, `words` is a bitmap.
struct Sink {
  Index first_row, first_pair;
  int word_bits;
  Key* places;
  Key* words;

  SMALTI_FUNCTION void put(Index pair, Index row, unsigned number, Key bits) const {
    const Key place = static_cast<Key>(row - first_row) << word_bits | number;
    if (places == nullptr) {
      if ((atomic_load(words + place) & bits) != bits) atomic_fetch_or(words + place, bits);
    } else {
      places[pair - first_pair] = place;
      words[pair - first_pair] = bits;
    }
  }
};

struct PutProducts {
  Pairs pairs;
  Sink sink;
  Index first;

  SMALTI_FUNCTION void operator()(const Team& team, Index i) const {
    const Index p = first + i;
    const Index row = pairs.a.rows[p];
    const Index b_first = pairs.b.begin(pairs.a.columns[p]);
    const Word* words = pairs.words + pairs.words_before[b_first];
    const Index pair = pairs.pairs_before[p] + pairs.extra_before(row);
    parallel_for(ThreadVectorRange(team, pairs.pairs_before[p + 1] - pairs.pairs_before[p]), [&](Index w) {
      const Word word = words[w];
      sink.put(pair + w, row, word.number, pairs.admitted(p, b_first, word));
    });
  }
};

struct PutExtra {
  Pairs pairs;
  Sink sink;
  SMALTI_FUNCTION void operator()(Index p) const {
    const Index row = pairs.extra.rows[p];
    const unsigned column = pairs.extra.columns[p];
    sink.put(pairs.pairs_before[pairs.a.end(row)] + p, row, column >> column_bits, bit_of(column));
  }
};

/// Joins each run of one place into its first word, and clears the others.
struct JoinRuns {
  const Key* places;
  Key* words;
  Index count;
  SMALTI_FUNCTION void operator()(Index first) const {
    if (first > 0 && places[first - 1] == places[first]) return;
    Key bits = words[first];
    for (Index i = first + 1; i < count && places[i] == places[first]; ++i) {
      bits |= words[i];
      words[i] = 0;
    }
    words[first] = bits;
  }
};

/// Keeps the words that have a bit.
struct Compact {
  Sink from;
  Key* places;
  Key* words;
  SMALTI_FUNCTION void operator()(Index i, Index& count) const { count += from.words[i] != 0 ? 1 : 0; }
  SMALTI_FUNCTION void operator()(Index i, Index& count, bool final) const {
    if (final && from.words[i] != 0) {
      places[count] = from.places != nullptr ? from.places[i] : i;
      words[count] = from.words[i];
    }
    (*this)(i, count);
  }
};

Words words_of(const Frame& frame, const Footprint& f) {
  return {f.first_row, f.word_bits, f.places.data(), f.words.data(), frame.view()};
}

struct Measure {
  Words words;
  SMALTI_FUNCTION void operator()(Index w, Index& blocks, Index& elements) const {
    blocks += words.blocks(w);
    elements += words.elements(w);
  }
};

struct Weigh {
  Words words;
  Index block_bytes, element_bytes;
  SMALTI_FUNCTION Index operator()(Index w) const {
    constexpr Index most = Index{1} << 34;  // is a part by itself, and keeps the sums from overflowing
    return words.blocks(w) * block_bytes + smaller(words.elements(w), most) * element_bytes;
  }
};

struct ListBlocks {
  Words words;
  unsigned* rows;
  unsigned* columns;
  SMALTI_FUNCTION void operator()(Index w, Index& count) const { count += words.blocks(w); }
  SMALTI_FUNCTION void operator()(Index w, Index& count, bool final) const {
    if (!final) return (*this)(w, count);
    words.for_each_column(w, words.words[w], [&](unsigned column) {
      rows[count] = static_cast<unsigned>(words.row(w));
      columns[count++] = column;
    });
  }
};

void join_at_once(const Queue& q, const Pairs& pairs, Cut from, Cut to, bool bitmap, Footprint& f) {
  const int word_bits = f.word_bits;
  const Index slots = (to.at - from.at) << word_bits;
  const Index count = to.sum - from.sum;
  sparse::Keys all{{q, bitmap ? 0 : count},
                   bitmap ? sparse::zeros<Index>(q, slots) : Array<Index>(q, count),
                   bitmap ? slots : count};
  const auto sink = [&] {
    return Sink{from.at, from.sum, word_bits, all.keys.data(), reinterpret_cast<Key*>(all.numbers.data())};
  };
  const auto [first_a, last_a] = blocks_in(q, pairs.a, from.at, to.at);
  if (last_a > first_a) {
    sparse::for_each_row(q, "smalti::pair_words", last_a - first_a,
                         sparse::lanes_for(count, last_a - first_a), PutProducts{pairs, sink(), first_a});
  }
  const auto [first_extra, last_extra] = blocks_in(q, pairs.extra, from.at, to.at);
  parallel_for(q, "smalti::pair_blocks", RangePolicy(first_extra, last_extra), PutExtra{pairs, sink()});
  if (!bitmap) {
    sparse::sort(q, all, sparse::bits_for(slots), word_bits);
    parallel_for(q, "smalti::join_words", count, JoinRuns{sink().places, sink().words, count});
  }
  Index kept = 0;
  parallel_reduce(q, "smalti::count_words", all.count, Compact{sink()}, kept);
  f.places = {q, kept};
  f.words = {q, kept};
  parallel_scan(q, "smalti::keep_words", all.count, Compact{sink(), f.places.data(), f.words.data()});
}

Footprint join_pairs(const Queue& q, const Frame& frame, const Pairs& pairs, Cut from, Cut to) {
  Footprint f{from.at, word_bits_of(frame)};
  const bool bitmap = (to.at - from.at) << f.word_bits <= 2 * (to.sum - from.sum);
  if (bitmap || !join_row_by_row(q, pairs, to.at, f)) join_at_once(q, pairs, from, to, bitmap, f);
  parallel_reduce(q, "smalti::measure_words", f.words.size(), Measure{words_of(frame, f)}, f.blocks,
                  f.elements);
  return f;
}

}  // namespace

void find_footprints(const Queue& q, const Reach& reach, Index most_pairs,
                     const std::function<void(const Footprint&, Index, Index)>& take) {
  const auto& [frame, a, b, filter, extra] = reach;
  const Prefix words_before = prefix_sums(q, "smalti::count_words", b.count, BeginsWord{b});
  const Array<Word> words(q, words_before.total);
  parallel_for(q, "smalti::make_words", b.count, MakeWord{b, words_before.data(), words.data()});
  const Prefix before = prefix_sums(q, "smalti::count_pairs", a.count, WordsOfRow{a, b, words_before.data()});
  const Pairs pairs{a, b, extra, filter, words_before.data(), words.data(), before.data()};
  const Index all = before.total + extra.count;
  for_each_cut(
      q, pairs, {a.last_row, all}, [&] { return most_pairs; },
      [&](Cut from, Cut to) { take(join_pairs(q, frame, pairs, from, to), all - to.sum, all); });
}

SharedPattern pattern_of(const Queue& q, const Frame& frame, const std::vector<Footprint>& footprints) {
  Index count = 0;
  for (const Footprint& f : footprints) count += f.blocks;
  const Positions positions(q, count);
  for (Index done = 0; const Footprint& f : footprints) {
    parallel_scan(
        q, "smalti::list_blocks", f.words.size(),
        ListBlocks{words_of(frame, f), positions.rows.data() + done, positions.columns.data() + done});
    done += f.blocks;
  }
  return make_pattern(q, frame, positions);
}

void for_each_part(const Queue& q, const Frame& frame, const Footprint& f, ScalarType type,
                   const std::function<Index()>& most_bytes,
                   const std::function<void(const SharedPattern&)>& take) {
  const Words words = words_of(frame, f);
  const Prefix bytes = prefix_sums(q, "smalti::weigh_words", f.words.size(),
                                   Weigh{words, static_cast<Index>(bytes_for(type, 1, 0)), size_of(type)});
  for_each_cut(q, Stored{bytes.data()}, {f.words.size(), bytes.total}, most_bytes, [&](Cut from, Cut to) {
    const RangePolicy range(from.at, to.at);
    Index count = f.blocks;
    if (range.size() < f.words.size())
      parallel_reduce(q, "smalti::count_blocks", range, ListBlocks{words}, count);
    const Positions positions(q, count);
    const unsigned* rows = positions.rows.data();
    parallel_scan(q, "smalti::list_blocks", range,
                  ListBlocks{words, positions.rows.data(), positions.columns.data()});
    take(make_pattern(q, frame, positions, sparse::fetch(q, rows),
                      Index{sparse::fetch(q, rows + count - 1)} + 1));
  });
}

}  // namespace smalti::detail::blocks
