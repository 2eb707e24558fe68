"""A stand-in for Verdi: a real Tcl interpreter with NPI commands that serve a real waveform.

Its "FSDB" is a VCD under that name. Its design database is a folder with a `design.tcl`.
"""

import shlex
import sys
from pathlib import Path


def install(home, tclsh="tclsh"):
    """Make `home` a VERDI_HOME."""
    launcher = home / "bin" / "verdi"
    launcher.parent.mkdir(parents=True)
    words = shlex.join([str(tclsh), str(Path(__file__).with_name("novas.tcl")), sys.executable])
    # As in the real one, the launcher is a wrapper that stays beside the real process.
    launcher.write_text(f'#!/bin/sh\n{words} "$@"\n')
    launcher.chmod(0o755)
    converter = launcher.with_name("vcd2fsdb")
    converter.write_text('#!/bin/sh\n[ "$2" = -o ] && cp "$1" "$3"\n')
    converter.chmod(0o755)
    return home
