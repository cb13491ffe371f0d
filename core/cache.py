"""Large values that a process keeps, and brings up to date instead of making them again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass
class _Slot(Generic[Value]):
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Value | None = None
    size: int = 0


class RefreshingCache(Generic[Value]):
    """Beyond its limits it drops the values used least recently, but never the one asked for."""

    def __init__(self, size_of: Callable[[Value], int], most_size: int, most_keys: int = 500) -> None:
        self._size_of, self._most_size, self._most_keys = size_of, most_size, most_keys
        self._slots: OrderedDict[Hashable, _Slot[Value]] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._slots

    def get(self, key: Hashable, refresh: Callable[[Value | None], Value]) -> Value:
        """What `refresh` makes of the value kept, if any. Threads take turns at a key, and at no other."""
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            size = sum(each.size for each in self._slots.values())
            while len(self._slots) > (1 if size > self._most_size else self._most_keys):
                size -= self._slots.popitem(last=False)[1].size
        with slot.lock:
            slot.value = value = refresh(slot.value)
            slot.size = self._size_of(value)
            return value
