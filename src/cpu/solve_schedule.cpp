// Runs of consecutive unknowns become tasks, and the levels of the tasks' graph become stages. On a mesh
// this gives a wavefront of mesh lines, with far fewer barriers than the rows' own levels would need, and
// with x and b read in runs.
#include "cpu/solve_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace smalti::detail::cpu {
namespace {

// Costs are in matrix entries.
constexpr Index row_cost = 3;
constexpr Index task_cost = 30;       // the cache misses at the start of a run
constexpr double barrier_cost = 600;  // for each doubling of the threads

struct Task {
  Index first;
  Index last;
  Index stage = 0;
  Index cost = task_cost;
};

/// A task ends after `longest` unknowns, or sooner where the chain through neighbouring unknowns breaks.
std::vector<Task> find_tasks(const LevelledTriangle& triangle, Index longest) {
  const LowerPattern& p = triangle.pattern;
  std::vector<Task> tasks;
  std::vector<Index> stage_of(p.rows);
  for (Index u = 0; u < p.rows;) {
    Task task{u, u};
    do {
      for (Index e = p.offsets[u]; e < p.offsets[u + 1]; ++e) {
        if (p.columns[e] < task.first) task.stage = std::max(task.stage, stage_of[p.columns[e]] + 1);
      }
      task.cost += p.offsets[u + 1] - p.offsets[u] + row_cost;
      ++u;
    } while (u < p.rows && u - task.first < longest &&
             (triangle.level[u] >= triangle.level[u - 1] || 8 * (u - task.first) < longest));
    task.last = u;
    std::fill(stage_of.begin() + task.first, stage_of.begin() + task.last, task.stage);
    tasks.push_back(task);
  }
  std::ranges::stable_sort(tasks, {}, &Task::stage);
  return tasks;
}

/// Deals each stage's tasks out in even parts, and gives the time that the schedule should take.
double deal(const std::vector<Task>& tasks, SolveSchedule& schedule) {
  double time = 0;
  for (auto task = tasks.begin(); task != tasks.end();) {
    const auto stage_end =
        std::find_if(task, tasks.end(), [&](const Task& t) { return t.stage != task->stage; });
    const Index total =
        std::accumulate(task, stage_end, Index{0}, [](Index sum, const Task& t) { return sum + t.cost; });
    Index dealt = 0;
    Index slowest = 0;
    for (int part = 1; part <= schedule.parts; ++part) {
      const Index before = dealt;
      for (; task != stage_end && dealt + task->cost / 2 <= total * part / schedule.parts; ++task) {
        for (Index u = task->first; u < task->last; ++u) schedule.order.push_back(u);
        dealt += task->cost;
      }
      schedule.starts.push_back(std::ssize(schedule.order));
      slowest = std::max(slowest, dealt - before);
    }
    time += static_cast<double>(slowest) + barrier_cost * std::log2(schedule.parts);
  }
  return time;
}

}  // namespace

SolveSchedule schedule_solve(const LevelledTriangle& triangle, int threads) {
  const LowerPattern& pattern = triangle.pattern;
  SolveSchedule best{1, std::vector<Index>(pattern.rows), {0, pattern.rows}};
  std::ranges::iota(best.order, Index{0});
  constexpr double margin = 0.8;  // the model is rough, so threads must win clearly
  double best_time = margin * static_cast<double>(pattern.entries + row_cost * pattern.rows);
  if (threads == 1 || best_time < 20 * barrier_cost) return best;

  for (const Index longest : {256, 64, 16, 1}) {
    const std::vector<Task> tasks = find_tasks(triangle, longest);
    for (int parts = threads; parts > 1; parts /= 2) {
      if (static_cast<double>(tasks.back().stage) * barrier_cost * std::log2(parts) > best_time) continue;
      SolveSchedule schedule{parts, {}, {0}};
      schedule.order.reserve(pattern.rows);
      if (const double time = deal(tasks, schedule); time < best_time) {
        best_time = time;
        best = std::move(schedule);
      }
    }
  }
  return best;
}

}  // namespace smalti::detail::cpu
