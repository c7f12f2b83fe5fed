"""An sdist, a wheel built from it alone, and that wheel at work outside the checkout."""

import site
import sys
import sysconfig
import zipfile
from pathlib import Path

import catenc
from toolchain import ROOT, run

CARRIED = ("py.typed", "_core.pyi", "_evaluation/report.html", "spark/__init__.py")


def test_a_wheel_from_the_sdist_installs_the_package_and_the_program(tmp_path):
    # Optimising would take most of this test's time, and adds nothing to what it shows.
    unoptimised = "-Ccmake.build-type=None"
    run(sys.executable, "-m", "build", "--no-isolation", unoptimised, "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*-cp311-abi3-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {f"catenc/{name}" for name in CARRIED} <= set(names)
    assert {name.split("/")[0].split("-")[0] for name in names} == {"catenc"}

    home = tmp_path / "environment"
    python = home / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", home)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    # A folder named this way lends its packages, but not its own hook for the editable install.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    fit = f"catenc fit '{ROOT}/examples/train.csv' -f 'count(shop)' -o model && catenc --version"
    assert catenc.__version__ in run("/bin/sh", "-c", fit, cwd=tmp_path, PATH=home / "bin")
    script = """if True:
        import catenc
        print(catenc.__file__, catenc.load("model").encode_row(["A"]))
        print(catenc.CountEncoder().fit_transform([["A"]]))
    """
    expected = f"{packages}/catenc/__init__.py [8.0]\n[[1.]]\n"
    assert run(python, "-c", script, cwd=tmp_path) == expected
