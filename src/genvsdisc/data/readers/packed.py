"""A file's bytes, out of its zip archive or its compression. They are first measured, so that too
many never fill memory."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Container
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from genvsdisc.data.readers import limits
from genvsdisc.errors import UserError

COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {  # by how such a file starts
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def _only_file(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """macOS adds hidden files to an archive."""
    files = [
        part
        for part in archive.infolist()
        if not (part.is_dir() or PurePosixPath(part.filename).name.startswith("."))
    ]
    if len(files) != 1 or files[0].flag_bits & 1:  # the flag of encryption
        names = ", ".join(part.filename for part in files[:10]) or "nothing"
        raise UserError(
            f"{path} holds {names}, and an archive must hold one file, with no password. Unpack "
            "it, and give the file that you mean."
        )
    limits.require_bytes(path, files[0].file_size)
    return files[0]


def unpacked(path: Path, *, binary: Container[str], json: Container[str]) -> tuple[bytes, str]:
    """The bytes, and the suffix that tells their format. Those of `binary` and `json` formats are
    measured in their own ways."""
    limits.require_bytes(path, path.stat().st_size)
    with path.open("rb") as raw:
        source = raw if raw.seekable() else io.BufferedReader(io.BytesIO(raw.read()))  # a pipe
        name, start = path.name.lower(), source.peek(16)
        file: IO[bytes] = source
        if start.startswith(b"PK\x03\x04") and not name.endswith(".xlsx"):
            archive = zipfile.ZipFile(source)
            part = _only_file(path, archive)
            name, file = part.filename.lower(), archive.open(part)
        for pattern, opener in COMPRESSIONS.items():
            if re.match(pattern, start):
                file = opener(source)
        suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", name)).suffix
        if suffix in (".tar", ".tgz"):
            raise UserError(f"{path} is a tar archive. Unpack it, and give the file that you mean.")
        blocks = iter(partial(file.read, limits.BLOCK_BYTES), b"")
        if suffix in binary:
            for _ in blocks:
                limits.require_bytes(path, file.tell())
        else:
            limits.scan(path, blocks, is_json=suffix in json)
        file.seek(0)
        return file.read(), suffix
