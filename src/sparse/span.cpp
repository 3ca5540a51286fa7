// A team walks back from one sampled row, a level at a time, and counts the unknowns that it has reached and
// not yet passed. After d levels, that is the length of the row in R, were it at depth d of its group.
#include "sparse/span.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "sparse/row_teams.hpp"

namespace smalti::detail::sparse {
namespace {

constexpr Index most_samples = 128;
constexpr int longest_row = 2048;  // of R; a walk stops there
constexpr int word_bits = 32;

struct Sample {
  unsigned level, last_reader;
  int length;  // in the triangle
};
struct AtDepth {
  int fill;   // the row's entries in R
  int inner;  // its own entries within the group
};

struct Walk {
  RankedTriangle a;
  const unsigned* last_readers;
  Index words;
  Index depths;
  unsigned* marks;  // for each sample, a bit for each rank
  Sample* samples;
  AtDepth* curves;

  /// Marks what a row reads, and gives how many of those are new.
  SMALTI_FUNCTION int pass(const Team& team, unsigned* own, Index rank) const {
    int fresh = 0;
    parallel_reduce(
        ThreadVectorRange(team, a.pattern.offsets[rank], a.pattern.left_end(rank)),
        [&](Index e, int& count) {
          const unsigned column = a.pattern.columns[e];
          const unsigned bit = 1U << column % word_bits;
          if ((atomic_fetch_or(own + column / word_bits, bit) & bit) == 0) ++count;
        },
        fresh);
    return fresh;
  }

  SMALTI_FUNCTION void operator()(const Team& team) const {
    const Index s = team.league_rank();
    // Evenly spaced ranks could all fall on one kind of row of a mesh.
    const Index stretch = a.pattern.rows / team.league_size();
    const Index rank = s * stretch + (s * 2654435761) % 1000003 % stretch;
    const Index level = a.level[rank];
    const Index end = a.pattern.left_end(rank);
    unsigned* own = marks + s * words;
    single(PerTeam(team), [&] {
      samples[s] = {a.level[rank], last_readers[rank], static_cast<int>(end - a.pattern.offsets[rank])};
      own[rank / word_bits] = 1U << rank % word_bits;
    });
    team.team_barrier();

    int fill = 1;
    for (Index depth = 0; depth < depths; ++depth) {
      const Index first = a.level_starts[larger<Index>(level - depth, 0)];
      const Index last = depth > level || fill > longest_row ? first : a.level_starts[level - depth + 1];
      int change = 0;
      parallel_reduce(
          TeamThreadRange(team, first / word_bits, divide_up(last, word_bits)),
          [&](Index word, int& sum) {
            unsigned bits = 0;
            single(PerThread(team), [&](unsigned& read) { read = atomic_load(own + word); }, bits);
            for (Index at = word * word_bits; bits != 0; bits >>= 1U, ++at) {
              if (bits % 2 != 0 && at >= first && at < last) sum += pass(team, own, at) - 1;
            }
          },
          change);
      fill += change;
      single(PerTeam(team), [&] {
        curves[s * depths + depth] = {fill, static_cast<int>(end - a.pattern.find(rank, first))};
      });
      team.team_barrier();
    }
  }
};

/// What a span should come to.
struct Estimate {
  SlicedShape shape;
  double fill = 0;  // the entries of R
  double work = 0;  // the terms that make them
};

class Survey {
 public:
  Survey(const Queue& q, const RankedTriangle& a, const Array<unsigned>& last_readers, Index depths)
      : a_(a), depths_(depths) {
    const Index count = smaller(most_samples, a.pattern.rows);
    const Index words = divide_up(a.pattern.rows, word_bits);
    const Array<unsigned> marks = zeros<unsigned>(q, count * words);
    const Array<Sample> samples(q, count);
    const Array<AtDepth> curves(q, count * depths);
    parallel_for(q, "smalti::sample_fill", TeamPolicy<LaunchBounds<256>>(count, auto_size, 8),
                 Walk{a, last_readers.data(), words, depths, marks.data(), samples.data(), curves.data()});
    samples_ = fetch(q, samples.data(), samples.size());
    curves_ = fetch(q, curves.data(), curves.size());
  }

  /// Nothing if a row grows too long.
  std::optional<Estimate> estimate(Span span) const {
    const double each = static_cast<double>(a_.pattern.rows) / static_cast<double>(samples_.size());
    const Index groups = divide_up(a_.levels, span.levels);
    Estimate e;
    double rows = 0;
    double entries = 0;
    double squares = 0;
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      const Sample& sample = samples_[s];
      const AtDepth at = curves_[s * depths_ + sample.level % span.levels];
      if (sample.level < span.levels) {
        rows += each;
        entries += each * sample.length;
        continue;
      }
      if (at.fill > longest_row) return std::nullopt;
      const bool condensed =
          span.condenses_all || sample.last_reader / span.levels > sample.level / span.levels;
      rows += 2 * each;
      entries += each * (at.inner + 1 + (condensed ? at.fill : sample.length));
      e.fill += each * at.fill;
      e.work += each * at.fill * larger(at.inner, 1);
      squares += each * at.fill * at.fill;
    }
    e.shape.rows = std::llround(rows);
    constexpr double padding = 1.15;
    e.shape.entries = std::llround(padding * entries);
    e.shape.levels = groups - 1 + (span.condenses_all ? 1 : 2) * Index{span.levels};
    e.shape.path_entries = static_cast<double>(groups - 1) * squares / larger(e.fill, 1.0);
    return e;
  }

 private:
  RankedTriangle a_;
  Index depths_;
  std::vector<Sample> samples_;
  std::vector<AtDepth> curves_;
};

/// Each depth takes a few launches and waits, and each term is sorted once.
double setup_microseconds(Span span, const Estimate& e) { return 1000 + 150.0 * span.levels + e.work * 1e-4; }

double bytes_of(const Estimate& e, ScalarType type) {
  constexpr double per_row = 24;  // numbers and offsets, in R and in the slices
  const auto size = static_cast<double>(size_of(type));
  return (e.fill + static_cast<double>(e.shape.entries)) * (size + 4) +
         static_cast<double>(e.shape.rows) * (size + per_row);
}

}  // namespace

std::vector<Span> rank_spans(const Queue& q, ScalarType type, const RankedTriangle& a,
                             const Array<unsigned>& last_readers, const MergeBudget& budget) {
  // The levels of a merged system are fewest at the square root.
  const auto longest = static_cast<Index>(smaller(1.2 * std::sqrt(static_cast<double>(a.levels)), 1024.0));
  const Survey survey(q, a, last_readers, longest);
  std::vector<std::pair<double, Span>> found;
  for (unsigned levels = 2; levels <= longest; levels += larger(1U, std::bit_floor(levels) / 4)) {
    for (const Span span : {Span{levels, true}, Span{levels, false}}) {
      const std::optional<Estimate> e = survey.estimate(span);
      if (!e || bytes_of(*e, type) > static_cast<double>(budget.bytes)) continue;
      const double time =
          budget.microseconds(e->shape) + setup_microseconds(span, *e) / static_cast<double>(budget.solves);
      constexpr double margin = 0.9;  // the model is rough, so merging must win clearly
      if (time < margin * budget.to_beat) found.emplace_back(time, span);
    }
  }
  std::ranges::stable_sort(found, {}, &std::pair<double, Span>::first);
  std::vector<Span> spans;
  for (const auto& candidate : found) spans.push_back(candidate.second);
  return spans;
}

}  // namespace smalti::detail::sparse
