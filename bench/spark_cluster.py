"""A standalone Spark cluster on loopback: a master, and two workers of one core each."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import DataFrame, SparkSession

HOST = "127.0.0.1"


@dataclass
class Cluster:
    spark: SparkSession
    workers: list[subprocess.Popen[bytes]]

    @contextlib.contextmanager
    def losing_an_executor(self, frame: DataFrame) -> Iterator[DataFrame]:
        """Gives the same rows, but the first worker's executor is killed while they are read."""
        worker = self.workers[0].pid
        with tempfile.TemporaryDirectory() as folder:
            mark = Path(folder, "killed")

            def kill_once(batches: Iterator[Any]) -> Iterator[Any]:
                for batch in batches:
                    yield batch
                    listed = subprocess.run(
                        ["ps", "-o", "pid=", "--ppid", str(worker)], capture_output=True
                    )
                    if listed.stdout and not mark.exists():
                        mark.touch()
                        os.kill(int(listed.stdout.split()[0]), signal.SIGKILL)

            yield frame.mapInArrow(kill_once, frame.schema)
            assert mark.exists(), "no executor was killed"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(port: int) -> None:
    for _ in range(1200):
        with contextlib.suppress(ConnectionError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.1)
    raise TimeoutError(f"Spark did not open port {port}")


@contextlib.contextmanager
def _daemon(folder: str, role: str, *words: str) -> Iterator[subprocess.Popen[bytes]]:
    launcher = Path(pyspark.__file__).with_name("bin") / "spark-class"
    name = f"org.apache.spark.deploy.{role.lower()}.{role}"
    with tempfile.TemporaryFile(dir=folder) as log:
        command = [str(launcher), name, "--host", HOST, "--webui-port", "0", *words]
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextlib.contextmanager
def cluster(memory: str = "1g") -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        os.environ |= {
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_LOCAL_DIRS": folder,
            "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_LOCAL_IP": HOST,
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        }
        port = free_port()
        url = f"spark://{HOST}:{port}"
        stack.enter_context(_daemon(folder, "Master", "--port", str(port)))
        wait_for(port)  # or the workers pause for many seconds before they try again
        sizes = ["--cores", "1", "--memory", memory]
        workers = [
            stack.enter_context(
                _daemon(folder, "Worker", *sizes, "--work-dir", f"{folder}/{n}", url)
            )
            for n in range(2)
        ]
        settings: dict[str, str | int | bool] = {
            "spark.master": url,
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.memory": memory,
            "spark.executor.memory": memory,
            "spark.cores.max": 2,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.sql.shuffle.partitions": 4,
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
            "spark.log.level": "ERROR",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
        }
        spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
        stack.callback(spark.stop)
        yield Cluster(spark, workers)
