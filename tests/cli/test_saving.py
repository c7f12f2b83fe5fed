"""No run loses data: not to a power cut, a signal, a closed pipe, a second name or a second run."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest
from program import FEATURES, PROGRAM, catenc, files, long_table, write

FIT = ("fit", "train.csv", *FEATURES)
TABLE = long_table().encode()
HISTORY = ("--time", "t", "-f", "count(shop)", "--state", "state")
EVENT_COUNT = 50_000
EVENTS = b"shop,t\n" + b"a,1\n" * EVENT_COUNT


def shell(line):
    """The status and messages of a line in which `catenc` is the program."""
    script = f'catenc() {{ "$0" "$@"; }}; {line}'
    done = subprocess.run(["sh", "-c", script, PROGRAM], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stderr


@contextmanager
def under_way(*command, stdin=TABLE, **options):
    """A run that has read more than a pipe holds, and waits for the rest."""
    with subprocess.Popen(command, stdin=PIPE, stdout=DEVNULL, **options) as process:
        process.stdin.write(stdin)
        process.stdin.flush()
        yield process


def works(*command):
    return shutil.which(command[0]) and not subprocess.run(command, capture_output=True).returncode


def disk_steps(*arguments):
    """The syncs and renames of a run, each file going by its final name."""
    if not works("strace", "true"):
        pytest.skip("needs strace")
    trace = ["strace", "-fyo", "trace", "-e", "trace=fsync,/^rename"]
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # that check traces too
    subprocess.run([*trace, PROGRAM, *arguments, "-q"], check=True, env=environment)
    text = Path("trace").read_text().replace(f"{Path.cwd()}>", ".>").replace(f"{Path.cwd()}/", "")
    for temporary, name in re.findall(r'"(.*?\.tmp)", .*?"(.*?)"', text):
        text = text.replace(temporary, name)
    return [" ".join(step) for step in re.findall(r'(sync|rename)\w*\(.*?(?:\d<|")(.*?)[>"]', text)]


def test_a_model_and_its_folder_are_synced_but_not_a_table_that_can_be_made_again():
    Path("to").mkdir()
    steps = disk_steps(*FIT, "-o", "to/model", "--encoded", "out.csv")
    assert steps == ["sync to/model", "rename to/model", "sync to", "rename out.csv"]


def test_a_table_that_replaces_its_input_is_synced(model):
    steps = disk_steps("transform", model, "train.csv", "-o", "train.csv")
    assert steps == ["sync train.csv", "rename train.csv", "sync ."]


@pytest.mark.parametrize("outputs", ["-o -", "-o {}", "-o model --encoded {}"])
def test_a_closed_pipe_fails_but_for_a_table_on_standard_output(outputs):
    reader, writer = os.pipe()
    os.close(reader)
    command = [PROGRAM, *FIT, *outputs.format(f"/dev/fd/{writer}").split()]
    stdout = writer if outputs == "-o -" else DEVNULL
    done = subprocess.run(command, stdout=stdout, stderr=PIPE, pass_fds=[writer])
    os.close(writer)
    assert done.returncode == 1 and b"Broken pipe" in done.stderr
    assert list(files()) == ["train.csv"]


@pytest.mark.parametrize("name", ["USR1", "USR2", "ALRM", "VTALRM", "QUIT", "ABRT", "RTMIN"])
def test_no_signal_leaves_a_temporary_file(name):
    number = getattr(signal, f"SIG{name}", signal.SIGTERM)

    def prepare():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with under_way(PROGRAM, "fit", "-", *FEATURES, "-o", "model", preexec_fn=prepare) as process:
        assert len(files()) == 2
        process.send_signal(number)
        assert process.wait() == -number
    assert list(files()) == ["train.csv"]


def test_a_harmless_signal_is_harmless():
    with under_way(PROGRAM, "fit", "-", *FEATURES, "-qo", "model") as process:
        for number in (signal.SIGWINCH, signal.SIGCHLD, signal.SIGCONT, signal.SIGURG):
            process.send_signal(number)
    assert process.returncode == 0 and Path("model").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs namespaces")
def test_sigterm_ends_process_one():
    contain = ["unshare", "--map-root-user", "--pid", "--fork"]
    if not works(*contain, "true"):
        pytest.skip("needs namespaces")
    with under_way(*contain, PROGRAM, "fit", "-", *FEATURES, "-o", "model") as process:
        child = subprocess.check_output(["pgrep", "-P", str(process.pid)])
        os.kill(int(child), signal.SIGTERM)
        assert process.wait(10) == 128 + signal.SIGTERM
    assert list(files()) == ["train.csv"]


def test_no_file_takes_the_place_of_a_closed_stream():
    assert shell("catenc fit train.csv -f 'count(shop)' -o m --encoded - <&- >&-")[0] == 1
    assert list(files()) == ["train.csv"]


@pytest.mark.parametrize("again", ["part", "./part", "soft", "hard", "- < part"])
def test_a_part_under_a_second_name(again):
    for name in ("part", "copy"):
        catenc(*FIT[:4], "--partial", "-o", name)
    Path("soft").symlink_to("part")
    os.link("part", "hard")
    status, messages = shell(f"catenc merge -o model part copy {again}")
    assert status == 2 and '"part" is given twice' in messages
    catenc("merge", "part", "copy", "-o", "model")


@pytest.mark.parametrize(
    "line",
    [
        "fit - -f 'count(shop)' -o train.csv < train.csv",
        "fit train.csv -f 'count(shop)' -o - >> train.csv",
        "fit train.csv -f 'count(shop)' -o model --encoded - >> model",
        "fit train.csv -f 'count(shop)' -o - --encoded model >> model",
        "fit train.csv --features list -o ./list",
        "fit train.csv --features - -o new --encoded list < list",
        "history train.csv --time returned --features list -o list",
        "history train.csv --time returned --features list >> list",
        "history - --time returned --features list --state train.csv < train.csv",
        "history train.csv --time returned --features list --state model >> model",
        "transform - train.csv -o model < model",
        "transform model train.csv >> model",
        "inspect - -o model < model",
        "audit model - -o train.csv < train.csv",
        "merge - -o part < part",
        "merge part --partial -o - >> part",
    ],
)
def test_an_output_is_no_other_file_of_the_run(model, line):
    write("list", "count(shop)\n")
    catenc(*FIT[:4], "--partial", "-o", "part")
    before = files()
    status, messages = shell(f"catenc {line}")
    assert status == 2 and "is also" in messages
    assert files() == before


def test_transform_notices_a_file_that_changes(model):
    write("new.csv", TABLE)
    command = [PROGRAM, "transform", model, "new.csv"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        os.truncate("new.csv", TABLE.rindex(b"\n", 0, -1) + 1)
        _, messages = process.communicate()
    assert process.returncode == 1 and b"new.csv: the file changed" in messages


def test_two_merges_do_not_share_a_running_total():
    for name in ("total", "part"):
        catenc(*FIT[:4], "--partial", "-o", name)
    os.mkfifo("slow")
    into = ("--partial", "-qo", "total")
    first = subprocess.Popen([PROGRAM, "merge", "total", "slow", *into])
    with first, Path("slow").open("wb") as slow:
        assert "another run" in catenc("merge", "total", "part", *into, status=1).messages
        slow.write(Path("part").read_bytes())
    assert first.returncode == 0
    assert sorted(path.name for path in Path().iterdir()) == ["part", "slow", "total", "train.csv"]


def test_a_table_is_on_the_disk_before_the_state_moves_on():
    steps = disk_steps("history", write("day.csv", "shop,t\na,1\n"), *HISTORY, "-o", "out.csv")
    assert sorted(steps[:2]) == ["sync out.csv", "sync state"]
    assert steps[2:] == ["rename out.csv", "sync .", "rename state", "sync ."]


def events_in_state():
    asked = catenc("history", "-", *HISTORY, "--features-only", stdin="shop,t\na,9\n")
    return int(asked.text.split()[1])


@pytest.mark.parametrize("name", ["state", "link"])
def test_a_second_run_is_kept_from_the_state(name):
    Path("link").symlink_to("state")
    for _ in ("made", "replaced"):
        with under_way(PROGRAM, "history", "-", *HISTORY, "-q", stdin=EVENTS) as first:
            second = catenc("history", "-", *HISTORY[:-1], name, stdin=EVENTS, status=1)
            assert f'another run is updating "{name}"' in second.messages and not second.data
            catenc("history", "-", *HISTORY[:-1], "other", stdin="shop,t\na,1\n")
        assert first.returncode == 0
    assert events_in_state() == 2 * EVENT_COUNT
    assert sorted(files()) == ["link", "other", "state", "train.csv"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_lock_ends_with_its_run(number):
    with under_way(PROGRAM, "history", "-", *HISTORY, stdin=EVENTS) as process:
        process.send_signal(number)
        process.wait()
    assert number == signal.SIGKILL or list(files()) == ["train.csv"]
    assert events_in_state() == 0


def test_a_crowd_of_runs_loses_no_event():
    command = [PROGRAM, "history", write("day.csv", "shop,t\na,1\n"), *HISTORY, "-q"]
    runs = [subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) for _ in range(30)]
    succeeded = sum(run.wait() == 0 for run in runs)
    assert events_in_state() == succeeded > 0
