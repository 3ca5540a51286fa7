// What a tiling of GEMM should cost. One block's demand on each resource is counted in cycles of its
// multiprocessor, and the result is a soft maximum of those and of the block's latency, which the resident
// blocks share. The weights were fitted to timings of random shapes on an H100.
#include <cmath>

#include "cuda/gemm_selection.hpp"

namespace smalti::detail::cuda {
double W[24] = {13,  36, 40,  12,  6, 1.3, 2.5, 1.0, 1200, 400, 6,  1.0,
                1.0, 4,  0.5, 1.0, 8, 0.5, 20,  1,   1,    1,   150};

double estimated_cycles(const GemmForm& form, const GemmTiling& t) {
  const auto type = static_cast<ScalarType>(form.type);
  const auto size = static_cast<double>(size_of(type));
  const bool tensor = t.tensor != 0;
  const bool staged = t.stages != 0;
  const auto m = static_cast<double>(form.m);
  const auto n = static_cast<double>(form.n);
  const auto k = static_cast<double>(form.k);
  const double row_tiles = std::ceil(m / t.rows());
  const double col_tiles = std::ceil(n / t.cols());
  const double items = t.teams / (row_tiles * col_tiles);
  const double warps = static_cast<double>(t.threads()) / warp_size;
  const double steps = std::ceil(k / step_depth(form, tensor));
  const double stages = staged ? std::ceil(k / t.depth) : 0;

  // Bytes. A run that starts or ends inside a sector moves all of it.
  const double output = m * n * size * items * (form.beta_is_zero != 0 ? 1 : 2);
  const double from_memory = (m + n) * k * size * items + output;
  const auto overhang = [&](const Staging& s, int lines) {
    return staged && s.one_run == 0 && s.aligned == 0
               ? 1 + W[18] / (size * (s.along_k != 0 ? t.depth : lines))
               : 1.0;
  };
  const double input =
      (m * col_tiles * overhang(t.a, t.rows()) + n * row_tiles * overhang(t.b, t.cols())) * k * size * items;
  const double store_run = size * (tensor ? smaller(8.0, m) : t.workers_m);
  const bool whole_sectors =
      form.c.aligned != 0 && std::fmod(store_run, 32) == 0 && std::fmod(m * size, 32) == 0;
  const double stored = output * (t.stage_output != 0 || whole_sectors ? 1 : 1 + W[7] * 32 / store_run);

  // Instructions of one warp.
  const double loads = steps * (t.atoms_m * (tensor ? 2 : 1) + t.atoms_n) * (tensor && size == 2 ? 2 : 1);
  const double products = steps * t.atoms_m * t.atoms_n * (is_complex_type(type) ? 4 : 1);
  const double results = t.atoms_m * t.atoms_n * (tensor ? 4 : 1);
  const bool simple_copies = t.a.one_run != 0 && t.b.one_run != 0;
  const double copies = staged ? std::ceil(input / (chunk_bytes * t.threads()) / stages + W[19]) * stages : 0;
  const double instructions = W[2] + loads * (size == 2 ? 2 : 1) + products +
                              copies * (simple_copies ? W[16] : W[3]) + results * W[4] + stages * W[13] * 4;

  const bool wide = type == ScalarType::f64 || type == ScalarType::c64;
  const double arithmetic = warps * products * (tensor ? (wide ? 4 : 0.5) : (wide ? 0.5 : 0.25)) * W[11];
  const double passes = larger(1.0, size / 4) * (tensor ? 1 : W[17]);
  const double data_path = warps * loads * passes * (staged ? W[5] : W[6] * (tensor ? 1 : W[20] * 2)) +
                           (input + stored * W[21]) / 128 * W[12];
  const double round_trips = staged ? (stages - 1) / (t.stages - 1) : steps / smaller(t.unroll, 4) - 1;
  const double latency = W[8] + larger(0.0, round_trips) * W[9] +
                         larger(instructions * W[10], arithmetic * W[15]) +
                         input / larger(stages, 1.0) / W[1] * W[14] * 2;

  double total = 0;
  for (const double cycles : {from_memory / W[0], (input + stored) / W[1], warps * instructions / 4,
                              arithmetic, data_path, latency / t.resident, W[22]}) {
    total += cycles * cycles * cycles * cycles;
  }
  return std::sqrt(std::sqrt(total)) / items;
}

}  // namespace smalti::detail::cuda
