"""Files that OneDrive, iCloud Drive and the like list but keep online. Reading one downloads it."""

import os

# FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_OPEN and FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS.
_ON_WINDOWS = 0x1000 | 0x40000 | 0x400000
_ON_MACOS = 0x40000000  # SF_DATALESS


def is_online_only(status: os.stat_result) -> bool:
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & _ON_WINDOWS or flags & _ON_MACOS)
