"""The one PyInstaller recipe, for all three systems. build.py runs it."""

import os
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)

import contents
import icons
from building import FROZEN, ICONS, LICENCES, PACKAGING, PROJECT, ROOT, VERSION, emptied, run

from connectors.installation import APP_ID, DISTRIBUTION

# PyInstaller follows import statements, and these load their parts by name.
LOADED_BY_NAME = ["desktop_app", "agent", "connectors", "resources", "anyascii", "stdnum", "dns.rdtypes"]
LOADED_BY_NAME += ["ftfy.bad_codecs", *(["Xlib"] if sys.platform == "linux" else [])]
WITH_DATA = ["resources", "anyascii", "rapidocr", "sepaxml", "desktop_notifier"]
# Libraries import these for features that Sayso does not use.
LEFT_OUT = [
    "PySide6.QtNetwork", "readline", "_curses", "_dbm", "_gdbm", "tkinter", "huggingface_hub", "setuptools",
    "pip", "uv", "PIL._avif", "PIL.ImageQt", "zstandard.backend_cffi", "zstandard._cffi",
]  # fmt: skip
UNDER_THE_LGPL = ["PySide6", "shiboken6", "fints", "enum_tools", "Xlib"]
UNDER_THE_LGPL += ["recurring_ical_events", "x_wr_timezone"]

migrations = (ROOT / "agent" / "store" / "migrations").rglob("*.py")
found = Analysis(
    [str(PACKAGING / "frozen_start.py")],
    pathex=[str(ROOT)],
    hiddenimports=[
        *(module for package in LOADED_BY_NAME for module in collect_submodules(package)),
        "rapidocr.main",
        "alembic.op",
        "alembic.context",
    ],
    datas=[
        *(entry for package in WITH_DATA for entry in collect_data_files(package)),
        # Alembic reads them as files.
        *((file, file.parent.relative_to(ROOT)) for file in migrations),
        *copy_metadata(DISTRIBUTION, recursive=True),
    ],
    excludes=LEFT_OUT,
    module_collection_mode=dict.fromkeys(UNDER_THE_LGPL, "py"),
)
if sys.platform == "linux":
    # The distribution keeps its own libraries up to date, OpenSSL above all.
    found.exclude_system_libraries()
found.binaries = [entry for entry in found.binaries if contents.is_used(entry[0])]
found.datas = [entry for entry in found.datas if contents.is_used(entry[0])]
contents.refuse_gpl(entry[0] for entry in found.binaries)
modules = [entry[0] for entry in found.pure] + [Path(entry[0]).parts[0] for entry in found.binaries]
LICENCES.write_text(contents.licences([*modules, *UNDER_THE_LGPL, "PyInstaller"]), "utf-8")
found.datas.append((LICENCES.name, str(LICENCES), "DATA"))
icons.write(ROOT / "resources" / "icons" / "sayso.svg", emptied(ICONS))
code = PYZ(found.pure)


def program(name, **options):
    utf8 = [("X utf8", None, "OPTION")]
    return EXE(code, found.scripts, utf8, name=name, exclude_binaries=True, upx=False, **options)


def windows_details():
    """Task Manager and the file's properties show these."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    texts = {"FileDescription": "Sayso", "ProductName": "Sayso", "ProductVersion": VERSION}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 1200])])
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


if sys.platform == "win32":
    looks = {"icon": str(ICONS / "sayso.ico"), "version": windows_details()}
    programs = [program("sayso", **looks), program("sayso-tray", console=False, **looks)]
elif sys.platform == "darwin":
    # With no identity, PyInstaller signs ad hoc.
    identity = os.environ.get("SAYSO_MACOS_IDENTITY") or None
    entitlements = str(PACKAGING / "macos" / "entitlements.plist")
    programs = [program("sayso", console=False, codesign_identity=identity, entitlements_file=entitlements)]
else:
    programs = [program("sayso")]
folder = COLLECT(*programs, found.binaries, found.datas, name="sayso", upx=False)

if sys.platform == "linux":
    # Most of each is debug data. Stripping all would break those that their wheels have patched.
    heavy = [*FROZEN.glob("*/xllamacpp/*.so"), *FROZEN.glob("*/zstandard/*.so"), *FROZEN.glob("*/libpython*")]
    run("strip", "--strip-debug", *heavy)

if sys.platform == "darwin":
    import platform

    from PyInstaller.building.osx import BUNDLE

    BUNDLE(
        folder,
        name="Sayso.app",
        icon=str(ICONS / "sayso.icns"),
        bundle_identifier=APP_ID,
        version=VERSION,
        info_plist={
            "CFBundleVersion": VERSION,
            "CFBundleGetInfoString": PROJECT["description"],
            "LSApplicationCategoryType": "public.app-category.productivity",
            # The libraries were chosen for the system that built them.
            "LSMinimumSystemVersion": f"{platform.mac_ver()[0].partition('.')[0]}.0",
            "LSUIElement": True,  # in the menu bar, not in the Dock
        },
    )
