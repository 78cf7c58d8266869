"""Finds the files that a cell saved. The bot itself never opens a path that the jail can write."""

from pathlib import Path

MAX_FILES = 10
MAX_BYTES = 40 * 2**20


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: dict[Path, tuple[int, int]] = {}

    def new_files(self, ignored: set[Path]) -> tuple[dict[str, bytes], list[str]]:
        """The files that are new or changed since the last call, and a line for any that are too much to send."""
        files: dict[str, bytes] = {}
        left_out = []
        for path in sorted(self._path.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(self._path).parts)
            if hidden or path.resolve() in ignored or not path.is_file():
                continue
            status = path.stat()
            if self._seen.get(path) == (stamp := (status.st_mtime_ns, status.st_size)):
                continue
            self._seen[path] = stamp
            if len(files) < MAX_FILES and status.st_size + sum(map(len, files.values())) <= MAX_BYTES:
                files["_".join(path.relative_to(self._path).parts)] = path.read_bytes()
            else:
                left_out.append(path.name)
        limit = f"a cell can send {MAX_FILES} files, of {MAX_BYTES // 2**20} MB in all"
        return files, [f"Not sent, because {limit}: {', '.join(left_out[:10])}"] if left_out else []
