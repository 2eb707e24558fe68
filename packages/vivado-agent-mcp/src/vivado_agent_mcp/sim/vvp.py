"""Makes a compiled Icarus image log `$finish` and `$stop`.

Before release 12 it logs neither, so an end cannot be told from running out of events.
"""

import re
import sys
from pathlib import Path

_ENDING = re.compile(rb'(?m)^( +%vpi_call\S* \d+ \d+) "(\$finish|\$stop)"')
# The empty $display ends a line that $write has left open.
_LOGGED = rb'\1 "$display" {0 0 0};\n\1 "$info", "\2 called" {0 0 0};\n\g<0>'

if __name__ == "__main__":
    image = Path(sys.argv[1])
    image.write_bytes(_ENDING.sub(_LOGGED, image.read_bytes()))
