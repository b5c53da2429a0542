"""Sets Sayso up in .venv, with whatever it lacks, and starts it.

python3 packaging/start.py demo                      the demo, which needs no account
python3 packaging/start.py run [sayso arguments]     Sayso itself
python3 packaging/start.py test [pytest arguments]   style, types, import rules and tests
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an old Python meets first
    sys.exit("Sayso needs Python 3.11 or newer, which you can get from python.org.")

import hashlib
import importlib.util
import os
import platform
import signal
import subprocess
import sysconfig
import venv
from contextlib import redirect_stdout
from pathlib import Path

import linux_packages

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = PROGRAMS / "python"
NO_TEST_CHOSEN = 5
STAMP = VENV / "sayso-installed.txt"


def succeeds(*command: str | Path, quietly: bool = False) -> bool:
    """Runs a step of the set-up, leaving standard input and output to Sayso's own commands."""
    output = subprocess.DEVNULL if quietly else sys.stderr
    try:
        return subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=output) == 0
    except OSError:
        return False


def install_system_packages(*, for_tests: bool) -> None:
    needs = linux_packages.missing(for_tests=for_tests)
    if not STAMP.exists() and not importlib.util.find_spec("ensurepip"):
        needs["to keep Sayso's libraries apart from the system's"] = [f"python3.{sys.version_info[1]}-venv"]
    if needs and not linux_packages.install(needs):
        print("Going on without them. What depends on them will not work until they are installed.")


def program_in(folder: Path, name: str) -> Path:
    return folder / PROGRAMS.name / name


def create_environment(folder: Path) -> None:
    print(f"Creating {folder}")
    try:
        venv.create(folder, clear=True, symlinks=sys.platform != "win32", with_pip=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not create {folder}: {error}")


def install_into(folder: Path, *wanted: str) -> None:
    print("Installing Sayso's libraries. The first time, this downloads a few hundred megabytes.")
    python = program_in(folder, "python")
    pip: list[str | Path] = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    uv: list[str | Path] = [python, "-m", "uv", "pip", "install", "--quiet", "--python", folder]
    # uv is much quicker, but does not know the mirror or certificates that pip may be set up with.
    if not ((succeeds(*pip, "uv") and succeeds(*uv, *wanted)) or succeeds(*pip, *wanted)):
        sys.exit(f"The libraries could not be installed. {likely_cause()}")


def likely_cause() -> str:
    """Asked only after a failure, since the missing builds may have been published by now."""
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return (
            "Some are not published for Intel Macs. On a Mac with Apple silicon, "
            "use a Python that does not run under Rosetta."
        )
    if sysconfig.get_platform() == "win-arm64":
        return "Some are not published for Windows on ARM. Try the x64 Python from python.org."
    if sys.version_info >= (3, 15):
        version = f"Python 3.{sys.version_info[1]}"
        return f"Some are not published for {version} yet. Delete .venv and use Python 3.14."
    return "Check the message above and your connection."


def install_project(*, for_tests: bool) -> None:
    fingerprint = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    with_tests = f"{fingerprint} dev"
    wanted = with_tests if for_tests else fingerprint
    usable = succeeds(PYTHON, "-c", "import pip", quietly=True)
    if usable and STAMP.exists() and STAMP.read_text() in (wanted, with_tests):
        return
    if not usable:
        create_environment(VENV)
    STAMP.unlink(missing_ok=True)
    install_into(VENV, "--compile", "--editable", ".[dev]" if for_tests else ".")
    succeeds(PYTHON, "-m", "compileall", "-q", "agent", "connectors", "desktop_app", quietly=True)
    STAMP.write_text(wanted)


def test(arguments: list[str]) -> int:
    """Runs every check even when one fails, so that one run shows all that is wrong."""
    scripts = sorted(f"packaging/{script.name}" for script in (ROOT / "packaging").glob("*.py"))
    checks = {
        "ruff check": ["ruff", "check", "."],
        "ruff format": ["ruff", "format", "--check", "."],
        **{f"mypy for {system}": ["mypy", "--platform", system] for system in ("linux", "win32", "darwin")},
        "mypy on packaging": ["mypy", "--platform", "linux", *scripts],
        "import rules": ["lint-imports"],
        "tests": ["pytest", "-n", "2", "--dist", "worksteal", "-m", "not model", *arguments],
        # A model runs at low priority, so it would crawl beside other tests.
        "tests with real models": ["pytest", "-m", "model", *arguments],
    }
    env = os.environ | {"PATH": os.pathsep.join([str(PROGRAMS), linux_packages.SYSTEM_PATH])}
    passing, failed = (0, NO_TEST_CHOSEN) if arguments else (0,), []
    for name, (program, *options) in checks.items():
        print(f"\n== {name}", flush=True)
        if subprocess.call([PROGRAMS / program, *options], cwd=ROOT, env=env) not in passing:
            failed.append(name)
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    return 1 if failed else 0


def main(arguments: list[str]) -> int:
    command, *rest = arguments or [""]
    if command not in ("demo", "run", "test"):
        print(__doc__)
        return 0 if command in ("-h", "--help") else 2
    with redirect_stdout(sys.stderr):
        if sys.platform == "linux":
            install_system_packages(for_tests=command == "test")
        install_project(for_tests=command == "test")
    if command == "test":
        return test(rest)
    sayso = [str(PROGRAMS / "sayso"), *(["--demo"] if command == "demo" else []), *rest]
    if sys.platform != "win32":
        os.execv(sayso[0], sayso)
    # Windows has no exec. Ctrl+C reaches Sayso too, which decides when to end.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(sayso)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
