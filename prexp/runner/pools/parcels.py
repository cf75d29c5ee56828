"""Python objects on their way between processes. Arrays go through the pipe without being copied first."""

import marshal
import pickle
import struct
import sys
import sysconfig
from collections.abc import Sequence
from io import BytesIO, RawIOBase
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

# A pickle, followed by the memory of its arrays.
Parcel = Sequence[bytes | bytearray | memoryview]

_NUMBER = struct.Struct("<Q")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        # cloudpickle would drop the code's file name, by which a failure shows the user's own lines.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def packed(value: object) -> Parcel:
    """Lambdas and a notebook's classes can be packed too."""
    buffers: list[pickle.PickleBuffer] = []
    file = BytesIO()
    _Pickler(file, protocol=5, buffer_callback=buffers.append).dump(value)
    return [file.getvalue(), *(buffer.raw() for buffer in buffers)]


def packed_with_code(value: object) -> Parcel:
    """With the user's classes and functions as this process has them, which may differ from their files."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in users_modules().items() if name not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return packed(value)
    except Exception:
        pass  # such as a module that holds a lock or a connection: the worker imports it from its file
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return packed(value)


def unpacked(parcel: Parcel) -> Any:
    """The arrays use the parcel's memory."""
    return pickle.loads(parcel[0], buffers=parcel[1:])


def users_modules() -> dict[str, ModuleType]:
    """The imported modules that are plain Python, and part of neither prexp nor an installed library."""
    found, libraries = {}, {"prexp", "__main__", "__mp_main__", *sys.stdlib_module_names}
    for name, module in sys.modules.copy().items():
        package = name.partition(".")[0]
        if package in libraries or type(module) is not ModuleType or vars(module).get("__name__") != name:
            continue
        if file := vars(module).get("__file__"):
            installed = "site-packages" in file or "dist-packages" in file
            if installed or file.startswith(_STANDARD_LIBRARY) or not file.endswith(".py"):
                libraries.add(package)
            else:
                found[name] = module
    return {name: module for name, module in found.items() if name.partition(".")[0] not in libraries}


def send(pipe: RawIOBase, parcel: Parcel) -> None:
    """Raises OSError if the other end has gone."""
    sizes = [len(parcel), *map(len, parcel)]
    for part in (b"".join(map(_NUMBER.pack, sizes)), *parcel):
        rest = memoryview(part)
        while rest:
            rest = rest[pipe.write(rest) :]


def receive(pipe: RawIOBase) -> Parcel:
    """Raises EOFError if the other end has gone."""
    (count,) = _NUMBER.unpack(_read(pipe, _NUMBER.size))
    return [_read(pipe, size) for (size,) in _NUMBER.iter_unpack(_read(pipe, count * _NUMBER.size))]


def _read(pipe: RawIOBase, size: int) -> bytearray:
    content = bytearray(size)
    rest = memoryview(content)
    while rest:
        if not (count := pipe.readinto(rest)):
            raise EOFError
        rest = rest[count:]
    return content
