"""Locks that a forked child can use.

Only the thread that forks lives on in the child, so a lock that another held would stay held. The
fork cannot wait for such locks, since their holder may be reading a stream that waits for the fork.
It waits only for calls into the core (see handles.c). The child then takes back the unfinished
call, as if it had failed.
"""

import os
import sys
import threading
import weakref
from typing import Any

_SHARED: "weakref.WeakValueDictionary[int, Shared]" = weakref.WeakValueDictionary()
_LOCKS: dict[int, Any] = {}


class Shared:
    """Something at which threads take turns."""

    def _start_turns(self) -> None:
        self._lock = threading.RLock()
        _SHARED[id(self)] = self

    def _take_back(self) -> None:
        """Undoes the call in progress, if there is one."""
        raise NotImplementedError


def lock_of(owner: object) -> Any:
    """A lock that is no part of its owner, which can so be cloned and pickled."""
    made = threading.RLock()
    if (lock := _LOCKS.setdefault(id(owner), made)) is made:
        weakref.finalize(owner, _LOCKS.pop, id(owner), None)
    return lock


def _after_fork() -> None:
    _LOCKS.update({owner: threading.RLock() for owner in list(_LOCKS)})
    for shared in list(_SHARED.values()):
        if shared._lock.acquire(blocking=False):
            shared._lock.release()
        else:
            shared._lock = threading.RLock()
            shared._take_back()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
