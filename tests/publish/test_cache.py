"""A rebuild runs only the pages that could have changed, and never shows stale output."""

import re
import subprocess
import sys

import pytest
from scratch import make_book, page_of, save

from kernelbook.publish._run import cache
from kernelbook.publish._run.cache import Cache
from kernelbook.publish._run.runner import run_page

IN_A_CHILD = """import subprocess, sys
code = "import library; print(library.VALUE)"
print(subprocess.check_output([sys.executable, "-c", code], text=True))"""
STOPPED_CLOCK = "import os; os.times = lambda: os.times_result([0] * 5)\n"


def printed(run):
    assert not run.error, run.error
    return "".join(output.text for output in run.notebook.cells[-1].outputs).strip()


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("import library; print(library.VALUE)", "book/library.py"),
        ("import numpy; print(numpy.loadtxt('../data.txt', dtype=str)[2])", "data.txt"),
        (IN_A_CHILD, "book/library.py"),
        (STOPPED_CLOCK + IN_A_CHILD, "book/library.py"),
    ],
    ids=["module", "data", "another process", "a process too short to time"],
)
def test_a_page_runs_again_when_what_it_read_changes(tmp_path, code, file):
    page, runs = save(page_of(code), tmp_path / "book" / "page.ipynb"), Cache(tmp_path)
    source = tmp_path / file
    source.write_text("VALUE = 1")
    assert printed(run_page(page, runs)) == "1"
    again = run_page(page, runs)
    assert again.is_reused and printed(again) == "1"
    source.write_text("VALUE = 22")
    assert printed(run_page(page, runs)) == "22"


def test_a_page_that_lists_a_folder_sees_a_new_file(tmp_path):
    page = save(page_of("import glob; print(len(glob.glob('*.csv')))"), tmp_path / "a/page.ipynb")
    assert printed(run_page(page, Cache(tmp_path))) == "0"
    page.with_name("new.csv").touch()
    assert printed(run_page(page, Cache(tmp_path))) == "1"


def test_a_file_that_changes_during_the_run_is_read_again(tmp_path):
    code = "print(open('n.txt').read()); _ = open('n.txt', 'w').write('2')"
    page = save(page_of(code), tmp_path / "a" / "page.ipynb")
    page.with_name("n.txt").write_text("1")
    assert [printed(run_page(page, Cache(tmp_path))) for _ in range(2)] == ["1", "2"]


def test_a_page_depends_on_the_modules_that_it_used_and_on_versions(tmp_path, monkeypatch):
    page = save(page_of("from kernelbook.datasets import make_sine"), tmp_path / "a/page.ipynb")
    runs, state = Cache(tmp_path), cache._state
    run_page(page, runs)

    def is_reused_after_editing(package):
        monkeypatch.setattr(cache, "_state", lambda p: "new" if package in p.parts else state(p))
        return runs.restore(page, page_of("from kernelbook.datasets import make_sine"))

    assert is_reused_after_editing("rvm") and not is_reused_after_editing("datasets")
    monkeypatch.setattr(cache, "_environment", lambda: [("numpy", "99")])
    assert not is_reused_after_editing("rvm")


def test_plain_rebuild_runs_what_changed_and_repeats_its_warnings(tmp_path):
    def build():
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
        result = subprocess.run([*command, "build", "."], cwd=tmp_path, capture_output=True)
        log = (result.stdout + result.stderr).decode(errors="replace")
        assert result.returncode and "careful" in log and "nowhere" in log, log
        return set(re.findall(r"\d s  book/part/(\w+)", log))

    def html(name):
        return (tmp_path / f"_build/html/book/part/{name}.html").read_text(encoding="utf-8")

    warns = page_of("import warnings; warnings.warn('careful')", prose="# A\n{ref}`nowhere`")
    reads = page_of("import library; print('value', library.VALUE)")
    pages = {"warns": warns, "reads": reads, "code": page_of("1"), "prose": page_of("6 * 70707")}
    folder = make_book(tmp_path, pages) / "book" / "part"
    (folder / "library.py").write_text("VALUE = 1")
    assert build() == set(pages)

    (folder / "library.py").write_text("VALUE = 22")
    save(page_of("6 * 80808"), folder / "code.ipynb")
    save(page_of("6 * 70707", prose="# Reworded"), folder / "prose.ipynb")
    assert build() == {"reads", "code"}
    assert "value 22" in html("reads") and "484848" in html("code")
    assert "Reworded" in html("prose") and "424242" in html("prose")
