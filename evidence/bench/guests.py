"""PyTorch and CuPy as contenders, working on the benchmark's own buffers."""

import ctypes
import functools
import importlib.util
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

# Queues an add on a stream, given the addresses of d_a, d_b, d_c, h_a, h_b, h_c.
Add = Callable[[int, tuple[int, ...], int], None]


class Contender(NamedTuple):
    name: str
    kernel_only: bool
    add: Add


def on_device(address: int, n: int) -> SimpleNamespace:
    """Device memory, in the form that both libraries can wrap without a copy."""
    interface = {"shape": (n,), "typestr": "<f4", "data": (address, False)}
    return SimpleNamespace(__cuda_array_interface__=interface | {"version": 2})


def from_torch(torch: Any) -> list[Contender]:
    @functools.cache
    def wrap(stream: int, arrays: tuple[int, ...], n: int) -> list[Any]:
        device = [torch.as_tensor(on_device(at, n), device="cuda") for at in arrays[:3]]
        buffers = [(ctypes.c_float * n).from_address(at) for at in arrays[3:]]
        host = [torch.frombuffer(each, dtype=torch.float32) for each in buffers]
        torch.cuda.set_stream(torch.cuda.ExternalStream(stream))
        return device + host

    def kernel(stream: int, arrays: tuple[int, ...], n: int) -> None:
        a, b, c = wrap(stream, arrays, n)[:3]
        torch.add(a, b, out=c)

    def with_copies(stream: int, arrays: tuple[int, ...], n: int) -> None:
        a, b, c, host_a, host_b, host_c = wrap(stream, arrays, n)
        a.copy_(host_a, non_blocking=True)
        b.copy_(host_b, non_blocking=True)
        torch.add(a, b, out=c)
        host_c.copy_(c, non_blocking=True)

    return [
        Contender("PyTorch", True, kernel),
        Contender("PyTorch", False, with_copies),
    ]


def from_cupy(cupy: Any) -> list[Contender]:
    @functools.cache
    def wrap(stream: int, arrays: tuple[int, ...], n: int) -> list[Any]:
        device = [cupy.asarray(on_device(at, n)) for at in arrays[:3]]
        return [cupy.cuda.ExternalStream(stream), *device]

    def kernel(stream: int, arrays: tuple[int, ...], n: int) -> None:
        on_stream, a, b, c = wrap(stream, arrays, n)
        with on_stream:
            cupy.add(a, b, out=c)

    return [Contender("CuPy", True, kernel)]


def installed() -> list[Contender]:
    """The contenders whose libraries are here. Prints each library's version."""
    contenders = []
    for name, make in (("torch", from_torch), ("cupy", from_cupy)):
        if importlib.util.find_spec(name) is None:
            print(f"{name}: not installed")
        else:
            library = importlib.import_module(name)
            print(f"{name} {library.__version__}")
            contenders += make(library)
    return contenders
