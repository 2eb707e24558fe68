"""Prints a VCD as the Tcl that fills the stand-in's tables. Glitches and repeats are kept."""

import sys
from pathlib import Path

import pywellen


def main(path):
    wave = pywellen.Waveform(path)
    stamps = [line for line in Path(path).read_text().split("\n") if line.startswith("#")]
    print(f"set unit {wave.timescale.factor}{wave.timescale.unit}")
    print(f"set end {stamps[-1].split()[0][1:]}")
    for var in {var.full_name: var for var in wave.all_vars()}.values():
        width, name = var.bitwidth or 0, var.full_name.replace(".[", "[")
        changes = [(t, f"{v:0{width}b}" if isinstance(v, int) else v) for t, v in var.signal]
        times = " ".join(str(time) for time, _ in changes)
        values = " ".join(f"{{{str(v).upper() if width else v}}}" for _, v in changes)
        kind = "Real" if var.is_real else "Bits" if width else "String"
        name += f"[{width - 1}:0]" if width > 1 else ""
        print(f"declare {{{name}}} {kind} {width} {{{times}}} {{{values}}}")


if __name__ == "__main__":
    main(sys.argv[1])
