import subprocess
import sys

PROGRAM = """
import linecache
from desktop_app.app import start as app
app._import_without_reading_sources()
import tabnanny
print([name for name in linecache.cache if name.endswith(".py")])
"""


def test_the_tray_keeps_no_source_of_what_it_imports():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).strip() == "[]"
