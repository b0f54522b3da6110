"""Work on its way to another process."""

import pickle
import sys

import cloudpickle

from resample_cli.engine.fingerprint import is_users_own, named_modules, own_modules
from resample_cli.engine.task import Work


def pack(work: Work, with_own_code: bool = False) -> bytes:
    """`with_own_code` is for another machine, which does not have the user's modules."""
    names: set[str] = set()
    if with_own_code:
        named = {name for model in work.job.models for name in named_modules(model)}
        named |= {work.job.tuning.metric.module} if work.job.tuning else set()
        names = {name for root in filter(is_users_own, named) for name in own_modules(root)[0]}
    modules = [sys.modules[name] for name in names if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(work))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def unpack(packed: bytes) -> Work:
    work: Work = pickle.loads(packed)
    return work
