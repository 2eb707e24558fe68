import pytest

from tests.vhdl_rag.team import Repo, write
from vhdl_rag_mcp.sources import model
from vhdl_rag_mcp.sources.git import redact
from vhdl_rag_mcp.sources.worktree import WorkTree


def listed(root, *exclude):
    return sorted(WorkTree(root, exclude).snapshot().entries)


def test_untracked_files_and_submodules_count_and_ignored_ones_do_not(tmp_path):
    library = Repo(tmp_path / "library", {"lib.vhd": "", ".gitignore": "*.tmp"})
    repo = Repo(tmp_path / "repo", {"a.vhd": "", "gone.vhd": "", ".gitignore": "out/"})
    repo.git("submodule", "add", "-q", library.url, "ip")
    repo.commit()
    repo.write({"新 [1].vhd": "", "out/x.vhd": "", "ip/x.tmp": "", "gone.vhd": None})
    assert listed(repo.path, "*.git*") == ["a.vhd", "ip/lib.vhd", "新 [1].vhd"]
    tree = WorkTree(repo.path)
    assert tree.committed(tree.snapshot())["ip/lib.vhd"] == model.blob_id(b"")


def test_a_subfolder_is_its_own_project_even_if_ignored(tmp_path):
    repo = Repo(tmp_path / "r", {"hw/a.vhd": "", "hw/a.tmp": "", ".gitignore": "*.tmp\nout/"})
    repo.write({"out/b.vhd": ""})
    assert listed(repo.path / "hw") == ["a.vhd"]
    assert listed(repo.path / "out") == ["b.vhd"]


def test_a_repository_with_no_commit_yet(tmp_path):
    repo = Repo(tmp_path / "new")
    repo.write({"a.vhd": ""})
    tree = WorkTree(repo.path)
    snapshot = tree.snapshot()
    assert (snapshot.commit, list(snapshot.entries), tree.committed(snapshot)) == (
        "",
        ["a.vhd"],
        {},
    )


def test_a_plain_folder_may_hold_repositories(tmp_path):
    write(tmp_path, {"a.vhd": "", ".venv/b.py": "", "p.runs/synth_1/top.v": ""})
    Repo(tmp_path / "ip", {"c.vhd": "", "d.tmp": "", ".gitignore": "*.tmp"})
    assert listed(tmp_path) == [".venv/", "a.vhd", "ip/.gitignore", "ip/c.vhd", "p.runs/"]


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "MAX_FILES", 2)
    write(tmp_path, dict.fromkeys("abc", ""))
    with pytest.raises(model.SourceError, match="exclude"):
        listed(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "path", "excluded"),
    [
        ("sim", "sim/a/b.vhd", True),
        ("sim/", "sim/b.vhd", True),
        ("sim", "simple/b.vhd", False),
        ("sim", "ip/sim/b.vhd", False),
        ("*/sim", "ip/x/sim/b.vhd", True),
        ("**/sim/**", "sim/b.vhd", True),
        ("*.hex", "a/b/c.hex", True),
        ("ip\\old [1]", "ip/old [1]/a.vhd", True),
    ],
)
def test_exclude_patterns(pattern, path, excluded):
    assert model.is_excluded(path, (pattern,)) == excluded


@pytest.mark.parametrize("url", ["https://me:p@ss/word@host/x.git", "https://host/x.git?token=1"])
def test_urls_lose_their_credentials(url):
    assert redact(f"fatal: '{url}' failed") == "fatal: 'https://host/x.git' failed"


def test_a_local_url_has_no_credentials_to_lose():
    assert redact("file:///ci/job@2/ip.git") == "file:///ci/job@2/ip.git"
