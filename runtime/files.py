"""Writing files: all at once, and for no more readers than their text had before."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rewright.runtime.errors import SetupError

Sources = Sequence[Path | None]
"""The files and folders that a text came from. None stands for a pipe, a database or a program's memory."""
PRIVATE: Sources = (None,)

_OWNER, _GROUP, _OTHERS = stat.S_IRWXU, stat.S_IRWXG, stat.S_IRWXO


def write_whole(path: Path, text: str | Iterable[str], sources: Sources) -> None:
    with (
        replacing(path, sources) as unfinished,
        unfinished.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines([text] if isinstance(text, str) else text)


@contextmanager
def replacing(path: Path, sources: Sources) -> Iterator[Path]:
    """Give a file to write in its place. A reader finds the old one or the new one, whatever stops the writing."""
    target = Path(os.path.realpath(path))
    unfinished = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            prepare(unfinished, PRIVATE if target.exists() else sources)
            yield unfinished
            with unfinished.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                _take_over(unfinished, target.stat(), sources)
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}") from None


def prepare(path: Path, sources: Sources) -> None:
    """Make an empty file, or close an existing one to any further readers, before text is added to it."""
    try:
        path.touch(0o666 & _allowed(path, sources, _group_of_new_files(path.parent)), exist_ok=False)
    except FileExistsError:
        restrict(path, sources)


def restrict(path: Path, sources: Sources) -> None:
    """Close a file, or a folder and all in it, to whoever cannot read `sources`. It never adds a reader."""
    if not (sources and (path.is_file() or path.is_dir())):
        return
    found = path.stat()
    allowed = _allowed(path, sources, found.st_gid)
    for one in (path, *(path.rglob("*") if path.is_dir() else ())):
        if (one is path or not one.is_symlink()) and (mode := one.stat().st_mode) & ~allowed & (_GROUP | _OTHERS):
            one.chmod(stat.S_IMODE(mode) & (allowed | ~(_GROUP | _OTHERS)))


def _take_over(path: Path, old: os.stat_result, sources: Sources) -> None:
    """Whoever could read the file that is replaced can read this one, if its sources allow."""
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)) if os.name == "posix" else ():
        with suppress(OSError):
            os.chown(path, owner, group)
    group = path.stat().st_gid
    kept = _OWNER | _readers(old, group, stat.S_IRGRP, stat.S_IROTH)
    with suppress(PermissionError):  # Some file systems have no modes. The file is then still private, or as any other.
        path.chmod(old.st_mode & kept & _allowed(path, sources, group))


def _allowed(target: Path, sources: Sources, group: int) -> int:
    """The permissions that `target` may have, given its `group`."""
    allowed, above_target = _OWNER | _GROUP | _OTHERS, Path(os.path.realpath(target)).parents
    try:
        for source in sources:
            if source is None:
                return _OWNER
            real = Path(os.path.realpath(source.expanduser()))
            for path in (real, *(real.rglob("*") if real.is_dir() else ())):
                allowed &= _OWNER | _readers(path.stat(), group, stat.S_IRGRP, stat.S_IROTH)
            # A closed folder protects what is in it, and so has no part if the target is there too.
            for folder in (folder for folder in real.parents if folder not in above_target):
                allowed &= _OWNER | _readers(folder.stat(), group, stat.S_IXGRP, stat.S_IXOTH)
    except OSError:
        return _OWNER
    return allowed


def _readers(source: os.stat_result, group: int, group_bit: int, others_bit: int) -> int:
    """Which classes of a file with `group` hold only users who have this right to `source`."""
    by_group, by_others = bool(source.st_mode & group_bit), bool(source.st_mode & others_bit)
    if source.st_gid != group:
        by_group = by_others = by_group and by_others
    return _GROUP * by_group | _OTHERS * by_others


def _group_of_new_files(folder: Path) -> int:
    found = folder.stat()
    return found.st_gid if found.st_mode & stat.S_ISGID or os.name != "posix" else os.getegid()
