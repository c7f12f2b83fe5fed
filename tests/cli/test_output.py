"""Outputs are whole or as they were, wherever they go."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path
from subprocess import PIPE

import pytest
from program import FEATURES, PROGRAM, TRAIN, catenc, files, long_table, write

FIT = ("fit", "train.csv", *FEATURES, "-o", "model")


@pytest.fixture
def old_files():
    write("train.csv", long_table())
    write("model", "old model")
    write("out.csv", "old rows")
    return files()


def test_bad_data_leaves_the_old_files(old_files):
    table = long_table() + "ragged\n"
    catenc("fit", "-", *FIT[2:], "--encoded", "out.csv", stdin=table, status=1)
    assert files() == old_files


def test_a_write_that_fails_leaves_the_old_files(old_files):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    result = catenc(*FIT, "--encoded", "out.csv", status=1, preexec_fn=limit_file_size)
    assert 'cannot write "out.csv"' in result.messages
    assert files() == old_files


@pytest.mark.parametrize(("model", "rows"), [("model", "/dev/full"), ("/dev/full", "out.csv")])
def test_a_full_disk_for_one_output_leaves_the_other(old_files, model, rows):
    result = catenc(*FIT[:-1], model, "--encoded", rows, status=1)
    assert "No space left" in result.messages
    assert files() == old_files


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_files(old_files, number):
    command = [PROGRAM, "fit", "-", *FIT[2:], "--encoded", "out.csv"]
    with subprocess.Popen(
        command, stdin=PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        process.stdin.write(old_files["train.csv"])
        process.stdin.flush()
        assert len(files()) == len(old_files) + 2
        process.send_signal(number)
        assert process.wait() == -number
    assert files() == old_files


def test_a_file_that_changes_between_the_passes(old_files):
    with subprocess.Popen([PROGRAM, *FIT, "--encoded", "-"], stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        with Path("train.csv").open("a") as table:
            table.write("late,row,1,1\n")
        _, messages = process.communicate()
    assert process.returncode == 1
    assert b"train.csv: the file changed" in messages
    assert Path("model").read_text() == "old model"


def test_a_closed_pipe_is_success_and_the_model_is_saved(old_files):
    for command in ((*FIT, "--encoded", "-"), ("transform", "model", "train.csv")):
        with subprocess.Popen([PROGRAM, *command, "-q"], stdout=PIPE, stderr=PIPE) as process:
            assert process.stdout.readline().startswith(b"shop,city")
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert "40000" in catenc("inspect", "model").text


def test_links_are_written_through(model):
    Path("folder").mkdir()
    Path("folder/link").symlink_to("real.csv")
    for _ in ("made", "replaced"):
        catenc("transform", model, "train.csv", "-o", "folder/link")
        assert Path("folder/link").is_symlink()
        assert Path("folder/real.csv").read_bytes() == catenc("transform", model, "train.csv").data


def test_permissions_follow_the_umask_or_the_old_file():
    catenc(*FIT, umask=0o027)
    assert Path("model").stat().st_mode & 0o777 == 0o640
    Path("model").chmod(0o604)
    catenc(*FIT)
    assert Path("model").stat().st_mode & 0o777 == 0o604


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_keeps_appending(model, path):
    with Path(write("log", "before\n")).open("a") as log:
        subprocess.run(
            [PROGRAM, "transform", model, "train.csv", "-qo", path], stdout=log, check=True
        )
    assert Path("log").read_text().startswith("before\nshop,city")


def test_a_fifo_is_written_and_not_replaced(model):
    os.mkfifo("fifo")
    with subprocess.Popen([PROGRAM, "transform", model, "train.csv", "-qo", "fifo"]):
        assert Path("fifo").read_bytes() == catenc("transform", model, "train.csv").data
    assert Path("fifo").is_fifo()


def test_a_table_can_be_encoded_in_place(model):
    expected = catenc("transform", model, "train.csv").data
    catenc("transform", model, "train.csv", "-o", "train.csv")
    assert Path("train.csv").read_bytes() == expected


def test_outputs_that_would_destroy_a_file_are_refused(model):
    before = files()
    catenc(*FIT[:-1], "./train.csv", status=2)
    catenc(*FIT[:-1], "new", "--encoded", "./new", status=2)
    catenc("transform", model, "train.csv", "-o", model, status=2)
    with Path("train.csv").open("a") as table:
        assert (
            subprocess.run([PROGRAM, "transform", model, "train.csv"], stdout=table).returncode == 2
        )
    assert files() == before


def test_an_output_in_a_folder_that_is_absent():
    assert '"absent/model": No such file' in catenc(*FIT[:-1], "absent/model", status=1).messages


def test_a_long_job_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [PROGRAM, "fit", "-", *FIT[2:]]
    with subprocess.Popen(command, stdin=PIPE, stderr=theirs) as process:
        process.stdin.write(long_table().encode())
        time.sleep(0.6)
        process.stdin.write(TRAIN.split("\n", 1)[1].encode())
    assert b"Counting" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
