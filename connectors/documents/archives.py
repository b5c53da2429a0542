"""The files in a zip."""

import io
import zipfile

from connectors.errors import SaysoError


def is_zip(name: str, data: bytes) -> bool:
    """Office files are zips too, under other names."""
    return name.lower().endswith(".zip") and data.startswith(b"PK\x03\x04")


def files_in(data: bytes, most_files: int, most_bytes: int) -> list[tuple[str, bytes]]:
    """By name. A zip inside stays packed, since that could go on without end."""
    unpack = "Unpack it, and use its files."
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # macOS adds a file of its own for each one that it packs.
            files = [
                one for one in archive.infolist() if not one.is_dir() and "__MACOSX/" not in one.filename
            ]
            # zipfile never hands out more than the size that an entry declares.
            if len(files) > most_files or sum(file.file_size for file in files) > most_bytes:
                limit = f"{most_files:,} files or {most_bytes // 1_000_000} MB"
                raise SaysoError(f"This zip file holds more than {limit}.", unpack)
            if any(file.flag_bits & 1 for file in files):
                raise SaysoError("This zip file is locked with a password.", unpack)
            return [(file.filename, archive.read(file)) for file in sorted(files, key=lambda f: f.filename)]
    except SaysoError:
        raise
    except Exception as error:  # each way of packing has its own errors
        raise SaysoError("This zip file is damaged.", "Ask for a new copy.") from error
