import builtins
import io
import os

from rewright.runtime import settings

QUOTA = "/sys/fs/cgroup/cpu.max"


def test_a_containers_quota_bounds_the_threads(monkeypatch):
    real_open, exists = builtins.open, os.path.exists
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == QUOTA or exists(path))

    def opening(path, *further, **options):
        return io.StringIO("250000 100000") if path == QUOTA else real_open(path, *further, **options)

    monkeypatch.setattr(builtins, "open", opening)
    assert settings.threads() == 3
