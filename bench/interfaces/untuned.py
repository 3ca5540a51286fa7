"""Times the Python package and the command line on cases that a seed picks, and checks each result."""

import argparse
import operator
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
from compare import Library, libraries, seconds

import smalti

Case = tuple[str, Callable[..., Any], Callable[..., Any], tuple[Any, ...]]

SCIPY_PROGRAM = """
import sys
from scipy.io import mmread, mmwrite
mmwrite(sys.argv[3], mmread(sys.argv[1], spmatrix=False).tocsr() @ mmread(sys.argv[2]))
"""


class Cases:
    def __init__(self, library: Library, seed: int) -> None:
        self.library = library
        self.module = import_module(library.name.partition(".")[0])
        self.random = np.random.default_rng(seed)

    def spread(self, most: int) -> int:
        """From 1 to `most`, with every octave as likely."""
        return int((most + 1) ** self.random.random())

    def view(self, dtype: str, count: int, rows: int, cols: int) -> Any:
        """Items that are packed, transposed, or every other column of wider ones."""
        kind = self.random.integers(3)
        shape = (count, cols, rows) if kind == 1 else (count, rows, cols * (2 if kind == 2 else 1))
        whole = self.library.array(self.random.uniform(-1, 1, shape).astype(dtype))
        return whole.swapaxes(1, 2) if kind == 1 else whole[:, :, ::2] if kind == 2 else whole

    def skewed(self, dtype: str) -> Any:
        rows = 100 * self.spread(500)
        lengths = np.minimum(self.spread(10) * (1 + self.random.pareto(1.5, rows)), rows).astype(int)
        where = np.repeat(np.arange(rows), lengths), self.random.integers(rows, size=lengths.sum())
        return sp.csr_matrix((self.random.uniform(-1, 1, lengths.sum()).astype(dtype), where), (rows, rows))

    def sparse(self, a: Any) -> Any:
        if self.module.__name__ == "torch":
            arrays = (self.library.array(x) for x in (a.indptr, a.indices, a.data))
            return self.module.sparse_csr_tensor(*arrays, a.shape)
        return a if self.module is np else import_module("cupyx.scipy.sparse").csr_matrix(a)

    def round(self, dtype: str) -> Iterator[Case]:
        count, m, n, k = self.spread(256), self.spread(100), self.spread(100), self.spread(100)
        factors = self.view(dtype, count, m, k), self.view(dtype, count, k, n)
        yield "matmul", smalti.matmul, operator.matmul, factors
        squares = self.view(dtype, count, m, m) + self.library.array(m * np.eye(m, dtype=dtype) * 2)
        yield "inv", smalti.inv, self.module.linalg.inv, (squares,)
        a = self.skewed(dtype)
        x = self.view(dtype, 1, a.shape[1], self.spread(32))[0]
        yield "spmm", smalti.spmm, operator.matmul, (self.sparse(a), x)


def report(name: str, times: list[tuple[float, float]]) -> None:
    """Takes smalti's time and the peer's for each case."""
    ratios = [peer / own for own, peer in times]
    own, peer = times[ratios.index(min(ratios))]
    print(
        f"{name:16} mean {statistics.geometric_mean(ratios):5.2f},",
        f"least {peer / own:5.2f} ({own * 1e6:.0f} µs),",
        f"{sum(ratio < 0.9 for ratio in ratios)} of {len(ratios)} under 0.9",
    )


def compare_package(library: Library, seed: int) -> None:
    cases = Cases(library, seed)
    times = defaultdict(list)
    for dtype in 5 * ("float32", "float64", "complex64", "complex128"):
        for name, ours, theirs, arguments in cases.round(dtype):
            found, expected = (library.numpy(call(*arguments)) for call in (ours, theirs))
            limit = 1000 * np.finfo(dtype).eps * abs(expected).max()
            np.testing.assert_allclose(found, expected, rtol=0, atol=limit)
            own, peer = (seconds(call, arguments, library.wait, 5) for call in (ours, theirs))
            times[name].append((own, peer))
    for name, pairs in times.items():
        report(f"{cases.module.__name__} {name}", pairs)


def compare_program(program: Path, device: str, seed: int) -> None:
    """`smalti multiply` from files to a file, beside SciPy in this process and as a program of its own."""
    cases = Cases(libraries("cpu")[0], seed)
    times = []
    with tempfile.TemporaryDirectory() as folder:
        a, x, own_file, peer_file = (Path(folder, name + ".mtx") for name in ("a", "x", "own", "peer"))

        def run(*command: Any) -> None:
            subprocess.run([str(word) for word in command], check=True, capture_output=True)

        calls = (
            lambda: run(program, "multiply", a, x, "-o", own_file, "--device", device),
            lambda: scipy.io.mmwrite(
                peer_file, scipy.io.mmread(a, spmatrix=False).tocsr() @ scipy.io.mmread(x)
            ),
            lambda: run(sys.executable, "-c", SCIPY_PROGRAM, a, x, peer_file),
        )
        for _ in range(8):
            matrix = cases.skewed("float64")
            scipy.io.mmwrite(a, matrix)
            scipy.io.mmwrite(x, cases.random.uniform(-1, 1, (matrix.shape[1], cases.spread(32))))
            times.append([seconds(call, (), lambda: None, 1) for call in calls])
            np.testing.assert_allclose(scipy.io.mmread(own_file), scipy.io.mmread(peer_file), atol=1e-10)
    report("smalti multiply, over SciPy in a running process", [(own, peer) for own, peer, _ in times])
    report("smalti multiply, over a SciPy program", [(own, peer) for own, _, peer in times])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, help="the program smalti, to time it too")
    options = parser.parse_args()
    for library in libraries(options.device):
        compare_package(library, options.seed)
    if options.program:
        compare_program(options.program, options.device, options.seed)


if __name__ == "__main__":
    main()
