"""Which of the files that PyInstaller finds go into the app, and under which licences."""

import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePath

_QT_PLUGINS_IN_USE = (
    r"platforms/(lib)?q(xcb|wayland|windows|cocoa|offscreen)|platformthemes/|styles/|iconengines/"
    r"|platforminputcontexts/lib(compose|ibus)|imageformats/(lib)?q(jpeg|svg)"
    r"|wayland-decoration-client/|wayland-shell-integration/libxdg"
)
_UNUSED = re.compile(
    rf"PySide6/(Qt/)?plugins/(?!{_QT_PLUGINS_IN_USE})"
    r"|PySide6/(Qt/)?translations/"
    r"|(^|/)(lib)?Qt6?(Network|Qml|Quick|Pdf|VirtualKeyboard|EglF|OpenGL|WlShell)"
    r"|opengl32sw\.dll|opencv_videoio_ffmpeg|cv2/data/.*\.xml"
    r"|(^|/)libonnxruntime\.(so\.)?\d|(^|/)onnxruntime\.dll"  # for C programs only
    r"|pycountry/locales/|direct_url\.json"
)
# Native libraries under the GPL that are known to ride along in wheels and in builds of Python.
_GPL = re.compile(r"(lib)?(readline|gdbm|x264|x265|postproc|rubberband|vidstab|xvidcore)\b")
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_INTRODUCTION = """Sayso comes with the software below, each under its own licence.

Qt and PySide6 are used under the GNU Lesser General Public License, version 3. Its text stands below under
fints, and that of the General Public License, to which it refers, under numpy. Their source code is
published by The Qt Company, and the other projects' at the addresses given. What is under the Lesser
licence is installed as separate files, which you may replace with your own versions. The notices for the
code inside Qt are in the file whose name ends in .spdx, beside Sayso's libraries.

caldav offers a choice of two licences, and is used under the Apache License, version 2.0. The text that
stands under it also applies to sentencepiece and to any other package that only names that licence.
"""


def is_used(name: str) -> bool:
    return not _UNUSED.search(name.replace("\\", "/"))


def refuse_gpl(names: Iterable[str]) -> None:
    if found := sorted(name for name in names if _GPL.match(PurePath(name).name)):
        sys.exit(f"These libraries are under the GPL and cannot be shipped with Sayso: {', '.join(found)}")


def licences(modules: Iterable[str]) -> str:
    """Of Python, and of each package that one of these modules comes from."""
    owners = metadata.packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], [])}
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    [python, *_] = [file for folder in places for file in folder.glob("LICENSE*.txt")]
    sections = [_INTRODUCTION, f"Python {sys.version.split()[0]}\n\n{python.read_text('utf-8')}"]
    sections += [_section(metadata.distribution(name)) for name in sorted(names, key=str.lower)]
    return f"\n\n{'=' * 100}\n".join(sections)


def _section(package: metadata.Distribution) -> str:
    fields = ("License-Expression", "License", "Home-page", "Project-URL")
    facts = [f"{field}: {value}" for field in fields for value in package.metadata.get_all(field) or []]
    files = [file for file in package.files or [] if _LICENCE_FILE.search(str(file))]
    texts = [
        Path(file.locate()).read_text("utf-8", "replace")
        for file in files
        if file.suffix not in (".py", ".pyc", ".pyi")
    ]
    return "\n\n".join([f"{package.name} {package.version}", "\n".join(facts), *dict.fromkeys(texts)])
