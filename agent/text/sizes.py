"""Counts, sizes and file names for the log, which has no locale and takes only valid text."""

from connectors.visible import visible


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def size_in_words(size: int) -> str:
    for power, unit in ((12, "TB"), (9, "GB"), (6, "MB"), (3, "kB")):
        if size >= 10**power:
            return f"{size / 10**power:.1f} {unit}"
    return counted(size, "byte")


def shown(name: object) -> str:
    """On one line, so that a name cannot pass for two in a list."""
    return visible(str(name)).replace("\n", "‹U+000A›")
