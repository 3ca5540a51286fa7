"""Times the Python package against C++, NumPy, PyTorch and CuPy, and checks each result."""

import argparse
import contextlib
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

import smalti

RANDOM = np.random.default_rng(0)


@dataclass
class Library:
    name: str
    array: Callable[[Any], Any]
    numpy: Callable[[Any], Any]
    matmul: Callable[..., Any]
    wait: Callable[[], None] = lambda: None
    stream: Callable[[], Any] = contextlib.nullcontext


def libraries(device: str) -> list[Library]:
    if device == "cpu":
        return [Library("numpy.matmul", np.array, np.asarray, np.matmul)]
    torch, cupy = import_module("torch"), import_module("cupy")
    return [
        Library(
            "torch.bmm",
            lambda a: torch.tensor(a, device="cuda"),
            lambda a: a.cpu().numpy(),
            torch.bmm,
            torch.cuda.synchronize,
            lambda: torch.cuda.stream(torch.cuda.Stream()),
        ),
        Library(
            "cupy.matmul",
            cupy.array,
            cupy.asnumpy,
            cupy.matmul,
            cupy.cuda.Device().synchronize,
            lambda: cupy.cuda.Stream(non_blocking=True),
        ),
    ]


def seconds(
    call: Callable[..., Any], arguments: tuple[Any, ...], wait: Callable[[], None], calls: int
) -> float:
    """The median time of a call, with the device's work."""
    times = []
    for _ in range(9):
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            call(*arguments)
        wait()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[2:])


def host_seconds(library: Library, a: Any, out: Any) -> float:
    """The median time for which a call keeps the host, measured as bench-calls does."""
    times, matmul, calls = [], smalti.matmul, range(200)
    b = a + 0
    for _ in range(301):
        library.wait()
        start = time.perf_counter()
        for _ in calls:
            matmul(a, b, out)
        times.append((time.perf_counter() - start) / len(calls))
    return statistics.median(times)


def compare_calls(device: str, program: Path) -> None:
    lines = subprocess.run([program, device], check=True, capture_output=True).stdout.splitlines()
    times = {row.pop("op"): row for row in map(json.loads, lines)}
    print(f"Calls on 4 x 4 operands on {times['gemm']['device']}, in µs of the host's time")
    for library in libraries(device):
        with library.stream():
            a, out = library.array(np.ones((4, 4))), library.array(np.zeros((4, 4)))
            name = f"Python, {library.name.partition('.')[0]}"
            times["gemm"][name] = host_seconds(library, a, out)
            times["gemm"][f"{name}, new result"] = host_seconds(library, a, None)
            np.testing.assert_equal(library.numpy(out), 4)
    for op, row in times.items():
        del row["device"]
        for language, cost in row.items():
            print(f"  {op:8} {language:26} {cost * 1e6:6.3f} {(cost - row['C++']) * 1e6:+7.3f}")


def compare_products(device: str) -> None:
    print("Batched products in double, in µs: the peer, smalti, and their ratio")
    for library in libraries(device):
        for side in (8, 13):
            for count in (1_000, 100_000) if device == "cpu" else (100_000, 400_000):
                a, b = (library.array(RANDOM.uniform(-1, 1, (count, side, side))) for _ in range(2))
                expected = library.matmul(a, b)
                np.testing.assert_allclose(
                    library.numpy(smalti.matmul(a, b)[::97]), library.numpy(expected[::97]), atol=1e-13
                )
                for form, out in (("new result", None), ("out", expected)):
                    calls = 3 if device == "cpu" and count > 1_000 else 20
                    peer, own = (
                        seconds(lambda *x, f=f: f(*x[:2], out=x[2]), (a, b, out), library.wait, calls)
                        for f in (library.matmul, smalti.matmul)
                    )
                    case = f"{side}³ x {count}, {form}"
                    print(
                        f"  {library.name:13} {case:28} {peer * 1e6:9.1f} {own * 1e6:9.1f} {peer / own:6.2f}"
                    )


def dominant_lower(path: Path) -> Any:
    """The file's lower pattern with random values and a dominant diagonal, as in smalti-bench."""
    strict = sp.csr_array(sp.tril(scipy.io.mmread(path, spmatrix=False), -1))
    strict.data = RANDOM.uniform(-1, 1, strict.nnz)
    return sp.csr_matrix(strict + sp.diags_array(1 + abs(strict).sum(axis=1)))


def compare_solves(paths: list[Path]) -> None:
    cupy, sparse = import_module("cupy"), import_module("cupyx.scipy.sparse")
    peer_solve = import_module("cupyx.scipy.sparse.linalg").spsolve_triangular
    wait = cupy.cuda.Device().synchronize
    print("Triangular solves in µs: CuPy, which analyses each time; smalti; their ratio; smalti's analysis")
    ratios = []
    for path in paths:
        a = sparse.csr_matrix(dominant_lower(path))
        b = cupy.array(RANDOM.uniform(-1, 1, a.shape[0]))
        solver = smalti.TriangularSolver(a)
        np.testing.assert_allclose(solver.solve(b).get(), peer_solve(a, b).get(), atol=1e-12)
        peer, own = seconds(peer_solve, (a, b), wait, 2), seconds(solver.solve, (b,), wait, 20)
        setup = seconds(smalti.TriangularSolver, (a,), wait, 1)
        ratios.append(peer / own)
        print(f"  {path.name:24} {peer * 1e6:9.1f} {own * 1e6:9.1f} {ratios[-1]:6.1f} {setup * 1e6:9.1f}")
    print(f"  geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=0, help="smalti's, on the CPU")
    parser.add_argument("--calls", type=Path, help="the program bench-calls, to compare the cost of a call")
    parser.add_argument("matrices", nargs="*", type=Path, help="Matrix Market files, for solves on a GPU")
    options = parser.parse_args()
    if options.matrices and options.device != "cuda":
        parser.error("the solves are compared with CuPy's, so matrices need --device cuda")
    smalti.set_num_threads(options.threads)
    if options.calls:
        compare_calls(options.device, options.calls)
    compare_products(options.device)
    if options.matrices:
        compare_solves(options.matrices)


if __name__ == "__main__":
    main()
