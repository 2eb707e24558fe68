"""Pack both servers, their dependencies and the embedding model for a machine with no network."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# glibc 2.28 is that of RHEL 8, which most EDA machines run.
_LINUX = [f"manylinux_2_{minor}_x86_64" for minor in range(28, 4, -1)] + ["manylinux2014_x86_64"]
PLATFORMS = {
    "linux": ("x86_64-manylinux_2_28", _LINUX),
    "windows": ("x86_64-pc-windows-msvc", ["win_amd64"]),
}


def uv(*arguments, given=None):
    command = ["uv", "--quiet", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "text": True, "check": True}
    return subprocess.run(command, cwd=ROOT, input=given, **options).stdout


def gather_wheels(wheels, platform, python):
    uv("build", "--all-packages", "--wheel", "--out-dir", wheels)
    packages = ["--package", "vivado-agent-mcp", "--package", "vhdl-rag-mcp", "--extra", "server"]
    locked = uv("export", "--frozen", "--no-dev", "--no-emit-workspace", "--no-hashes", *packages)
    # pip would judge the markers by this machine, so uv settles them for the other one.
    triple, tags = PLATFORMS[platform]
    target = ["--python-version", python, "--only-binary", ":all:", "--no-deps"]
    pins = uv("pip", "compile", "-", "--python-platform", triple, *target, given=f"{locked}\npip")
    wanted = [line for line in pins.splitlines() if line[:1].isalnum()]
    target += [f"--platform={tag}" for tag in tags]
    uv("tool", "run", "pip", "download", "--quiet", "--dest", wheels, *target, *wanted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    here = "windows" if sys.platform == "win32" else "linux"
    parser.add_argument("--platform", choices=PLATFORMS, default=here)
    parser.add_argument("--python", default="{}.{}".format(*sys.version_info), help="such as 3.12")
    parser.add_argument("--output", type=Path, default=ROOT / "dist")
    options = parser.parse_args()

    name = f"fpga-mcp-{metadata.version('fpga-mcp-core')}-{options.platform}-py{options.python}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        gather_wheels(folder / "wheels", options.platform, options.python)
        fetch = [sys.executable, "-m", "vhdl_rag_mcp", "fetch-model", folder / "model"]
        subprocess.run(fetch, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(ROOT / "scripts" / "install_bundle.py", folder / "install.py")
        shutil.copy(ROOT / "LICENSE", folder)
        manifest = {"format": 1, "platform": options.platform, "python": options.python}
        (folder / "bundle.json").write_text(json.dumps(manifest))
        archive = shutil.make_archive(options.output.resolve() / name, "zip", scratch, name)
    print(f"{archive}\nUnpack it on the other machine, and run its install.py.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
