"""One JVM for all the tests: a classic session, or with SPARK_TESTS_ON=connect a Connect server."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

from bench.spark_cluster import HOST, free_port, wait_for


@contextlib.contextmanager
def connect_server(settings, folder):
    """A process of its own, so that the client has no JVM to fall back on. Gives its address."""
    port = free_port()
    binding = {"spark.connect.grpc.binding.address": HOST, "spark.connect.grpc.binding.port": port}
    command = [Path(pyspark.__file__).with_name("bin") / "spark-submit"]
    command += [f"--conf={name}={value}" for name, value in (settings | binding).items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    server = subprocess.Popen(command, cwd=folder, start_new_session=True)
    try:
        wait_for(port)
        yield f"sc://{HOST}:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.master": "local[2,2]",  # two cores, and two tries for a task
        "spark.driver.host": HOST,
        "spark.driver.memory": "1g",
        "spark.local.dir": str(folder),
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        patch.setenv("SPARK_LOCAL_IP", HOST)
        if os.environ.get("SPARK_TESTS_ON") == "connect":
            patch.setenv("SPARK_REMOTE", stack.enter_context(connect_server(settings, folder)))
            settings = {}
        session = SparkSession.builder.config(map=settings).getOrCreate()
        stack.callback(session.stop)
        yield session
