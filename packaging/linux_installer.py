"""The Debian package and the portable archive."""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import linux_packages
from building import BUILD, DIST, FROZEN, LICENCES, PACKAGING, PROJECT, ROOT, VERSION, emptied, place, run

PROGRAM = FROZEN / "sayso"
_ICON = ROOT / "resources" / "icons" / "sayso.svg"
_ENTRY = PACKAGING / "linux" / "sayso.desktop"
_TOOLS = ["binutils", "dpkg-dev", "libwayland-client0", "libwayland-cursor0", "libxcb-util1", "python3-venv"]
# Qt loads this only where GTK is already installed.
_OPTIONAL = "libqgtk3.so"
_CONTROL = """Package: sayso
Version: {version}
Architecture: {architecture}
Maintainer: The Sayso project
Installed-Size: {kilobytes}
Depends: {libraries}, ca-certificates, tzdata
Recommends: gnome-keyring | kwalletmanager | keepassxc, xdg-utils
Section: mail
Priority: optional
Description: {description}
 Sayso sits in the tray and reads your mail and files on your own computer.
 Nothing is sent, paid or deleted until you approve it in its dialog.
"""


def install_tools() -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("Build this on Debian or Ubuntu. The portable archive then runs on other distributions too.")
    needs = linux_packages.missing(for_tests=False)
    if absent := [name for name in _TOOLS if not _is_installed(name)]:
        needs["to build the package"] = absent
    if needs and not linux_packages.install(needs):
        sys.exit("The build needs those packages.")


def wrap() -> list[Path]:
    os.umask(0o022)
    run("chmod", "-R", "u=rwX,go=rX", FROZEN)
    made = [_deb(), _portable()]
    if key := os.environ.get("SAYSO_GPG_KEY"):
        for file in made:
            run("gpg", "--batch", "--yes", "--armor", "--local-user", key, "--detach-sign", file)
    return made


def _deb() -> Path:
    tree = emptied(BUILD / "deb")
    shutil.copytree(FROZEN, tree / "usr/lib/sayso", symlinks=True, copy_function=os.link)
    (tree / "usr/bin").mkdir(parents=True)
    (tree / "usr/bin/sayso").symlink_to("../lib/sayso/sayso")
    place(_ENTRY, tree / "usr/share/applications/sayso.desktop")
    place(_ICON, tree / "usr/share/icons/hicolor/scalable/apps/sayso.svg")
    place(ROOT / "LICENSE", tree / "usr/share/doc/sayso/copyright")
    place(LICENCES, tree / "usr/share/doc/sayso" / LICENCES.name)
    (tree / "DEBIAN").mkdir()
    run("chmod", "-R", "u=rwX,go=rX", tree)
    architecture = _output("dpkg", "--print-architecture")
    control = _CONTROL.format(
        version=VERSION,
        architecture=architecture,
        kilobytes=_output("du", "-sk", "--apparent-size", tree).split()[0],
        libraries=_system_libraries(tree / "usr/lib/sayso"),
        description=PROJECT["description"].rstrip("."),
    )
    (tree / "DEBIAN/control").write_text(control, "utf-8")
    package = DIST / f"sayso_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", tree, package)
    return package


def _system_libraries(app: Path) -> str:
    """The packages, with their least versions, of each library that the app links to and does not bring."""
    files = [file for file in app.rglob("*.so*") if not file.is_symlink() and file.name != _OPTIONAL]
    own = {f"-l{file.parent}" for file in files}
    # The tool insists on running in what looks like a source package.
    folder = emptied(BUILD / "shlibdeps")
    (emptied(folder / "debian") / "control").touch()
    options = ["-O", "--ignore-missing-info", "--warnings=0", *sorted(own)]
    return _output("dpkg-shlibdeps", *options, app / "sayso", *files, cwd=folder).partition("=")[2]


def _portable() -> Path:
    def unowned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = "root"
        return entry

    archive = DIST / f"sayso-{VERSION}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(FROZEN, "sayso", filter=unowned)
        for file in (_ENTRY, _ICON, _ENTRY.with_name("add-to-menu"), LICENCES, ROOT / "LICENSE"):
            tar.add(file, f"sayso/{file.name}", filter=unowned)
    return archive


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, check=False).stdout.startswith(b"installed")


def _output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()
