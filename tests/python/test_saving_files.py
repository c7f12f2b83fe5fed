"""The library saves a file as the command line does."""

import os
import signal
import subprocess
import sys

import catenc
import pytest


@pytest.fixture
def model():
    return catenc.CountEncoder().fit({"shop": ["a", "a"]}).model_


def test_links_stay_even_before_their_file_exists(model, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "current").symlink_to("models/latest")
    (tmp_path / "models/latest").symlink_to("second")
    for _ in ("made", "replaced"):
        model.save(tmp_path / "current")
        assert (tmp_path / "current").is_symlink() and (tmp_path / "models/latest").is_symlink()
        assert catenc.load(tmp_path / "models/second").encode_row(["a"]) == [2]


def test_a_loop_of_links_is_an_error(model, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="symbolic links"):
        model.save(tmp_path / "loop")
    assert (tmp_path / "loop").is_symlink()


def test_a_replaced_file_keeps_its_owner_and_mode(model, tmp_path):
    path = tmp_path / "model"
    path.touch()
    path.chmod(0o660)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    old = path.stat()
    model.save(path)
    new = path.stat()
    assert (new.st_uid, new.st_gid, new.st_mode) == (old.st_uid, old.st_gid, old.st_mode)
    assert new.st_size > 0


def test_a_signal_during_a_save_leaves_no_temporary_file(model, tmp_path):
    model.save(tmp_path / "model")
    script = """
import resource, signal, catenc
model = catenc.load("model")
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
model.save("copy")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    assert done.returncode == -signal.SIGXFSZ
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
