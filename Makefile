# The everyday commands. CMake does the building; scripts/ holds the longer recipes.
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
BENCH ?=
CROSS ?= aarch64-macos x86_64-windows-gnu aarch64-linux-gnu
FUZZ ?= csv features members times files
FUZZ_SECONDS ?= 600
# How far the static analyser follows each function. Its own default, 225000, takes three times as long.
ANALYSER_NODES ?= 50000
export PYTHON

VENV := .venv
RELEASE := $(abspath $(BUILD))/release
REPORTS := $(abspath $(BUILD))/reports
C_FILES = $(shell find include src cli python tests bench examples -name '*.[ch]' -o -name '*.cpp')

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all demo install venv docs bench fuzz clean lint format wheel test-wheel cross
.PHONY: test test-setup test-c test-asan test-tsan test-tsan-beside-venv test-python test-arm test-oldest

packages = sh scripts/packages.sh
# These take a folder and CMake options.
configure = cmake -S . -B $1 --log-level=WARNING -DCMAKE_TARGET_MESSAGES=OFF $2
compile = $(configure) && cmake --build $1 --parallel $(JOBS)
# This takes a name and CMake options.
c_tests = $(call compile,$(BUILD)/$1,-DCATENC_BUILD_TESTS=ON $2) && \
	$(fixed_layout) ctest --test-dir $(BUILD)/$1 --parallel $(JOBS) --output-on-failure \
	--no-tests=error --test-output-size-passed 1000000 --output-junit $(REPORTS)/c-$1.xml
sanitize = -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 -DCMAKE_C_FLAGS_DEBUG=-g1 -DCATENC_SANITIZE=$1
# Sanitizers before GCC 14 cannot start under the wider address randomisation of newer kernels.
fixed_layout = $(shell setarch -R true 2>/dev/null && echo setarch -R)
# The workers share the cores, so OpenMP must not spin, and Spark's short jobs cannot repay the JVM's
# optimising compiler.
quick_start = env OMP_WAIT_POLICY=passive JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
pytest = $(quick_start) $(VENV)/bin/python -m pytest -q -n $(JOBS) --dist loadgroup
with_python = -DCATENC_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
release_tools = PATH="$(RELEASE)/bin:$$PATH" JOBS=$(JOBS)
ASAN := address,undefined,float-cast-overflow
FUZZER := $(ASAN),fuzzer-no-link

all:
	@$(packages) check build
	@$(call compile,$(BUILD))

demo:
	@$(packages) install build optional
	@$(MAKE) all
	@sh scripts/demo.sh $(BUILD)

install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

venv: $(VENV)/catenc-installed

# The Python files are used where they lie; a change to the C files builds the package again.
$(VENV)/catenc-installed: $(VENV)/installed $(filter include/% src/% cli/% python/%,$(C_FILES))
	$(VENV)/bin/python -m pip install --quiet --config-settings build-dir=$(BUILD)/wheel --editable ".[onnx,parquet,report,spark,sql]"
	@touch $@

$(VENV)/installed: pyproject.toml
	@$(packages) install build optional python
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
		"Python 3.11 or later is needed. Name one, as in: make venv PYTHON=python3.12")'
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet 'pip>=25.1'
	$(VENV)/bin/python -m pip install --quiet --group test --group lint --group docs --group bench
	@touch $@

test: test-tsan-beside-venv test-c test-asan test-python

# Installing the Python packages leaves a core idle, and these tests do not need them.
test-tsan-beside-venv: test-setup
	@$(MAKE) venv & $(MAKE) test-tsan; status=$$?; wait $$! && exit $$status

test-setup:
	@$(packages) install build optional test python java postgres
	@mkdir -p $(REPORTS)

test-c: test-setup venv
	@$(call c_tests,plain,$(with_python))

test-asan: test-setup venv
	@$(call c_tests,asan,$(call sanitize,$(ASAN)))
	CATENC_PROGRAM=$(abspath $(BUILD))/asan/catenc \
		$(fixed_layout) $(pytest) tests/cli --ignore-glob "*/test_parquet*" --junitxml $(REPORTS)/cli-asan.xml

test-tsan: test-setup
	@$(call c_tests,tsan,$(call sanitize,thread))

# With the C tests' build, which saves compiling again and asserts the invariants.
test-python: test-setup venv
	@$(call compile,$(BUILD)/plain,-DCATENC_BUILD_TESTS=ON $(with_python))
	CATENC_PROGRAM=$(abspath $(BUILD))/plain/catenc $(pytest) --junitxml $(REPORTS)/python.xml

# These expect what only newer libraries do. Of scikit-learn: None as missing and a splitter as cv in its
# encoders, a series' index and a name's error kept by set_output, a check of weights that suits two classes,
# a frame with a column called device, and today's trees. Also NumPy's StringDType, and pandas' closer std.
# test_producers.py builds its input with the newest types of every library.
NEED_NEWER := test_classes.py::test_ordinal_equals_scikit_learn \
	test_classes.py::test_target_equals_scikit_learn \
	test_named_columns.py::test_a_column_transformer_may_name_one_column \
	'test_mixed_tables.py::test_bad_parameters[encoder5' \
	'test_estimator_checks.py::test_common_checks[WOEEncoder]' \
	test_messages.py::test_new_groups_are_no_alarm_to_an_encoder_that_knows_the_groups \
	test_history_encoder.py::test_the_flights_example_gains \
	test_statistics.py::test_they_follow_pandas_on_many_rows_and_threads \
	test_invariance.py::test_whole_numbers_of_any_type_are_one_key

# Python 3.11 is the only one that all of these releases have wheels for.
test-oldest: PYTHON = python3.11
test-oldest: VENV = $(BUILD)/oldest
test-oldest: all
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet 'pip>=25.1'
	$(VENV)/bin/python -m pip install --quiet --group test --group oldest
	$(VENV)/bin/python -m pip install --quiet --config-settings build-dir=$(VENV)/wheel .
	$(VENV)/bin/python -m pip install --quiet --no-deps --upgrade --target $(VENV)/frames --group oldest-frames
	PYTHONPATH=$(VENV)/frames $(pytest) tests/python/test_versions.py -k null
	CATENC_PROGRAM=$(abspath $(BUILD))/catenc $(pytest) tests/python tests/released \
		--ignore tests/python/test_producers.py $(NEED_NEWER:%=--deselect tests/python/%)

$(RELEASE)/installed: pyproject.toml
	@$(packages) install build python sources
	test -x $(RELEASE)/bin/pip || $(PYTHON) -m venv $(RELEASE)
	$(RELEASE)/bin/python -m pip install --quiet 'pip>=25.1'
	$(RELEASE)/bin/python -m pip install --quiet --group release
	@touch $@

wheel: $(RELEASE)/installed
	@$(release_tools) sh scripts/wheel.sh $(BUILD)

test-wheel: wheel
	@$(packages) install optional git
	$(release_tools) python -m pytest -q tests/check_installs.py

cross: $(RELEASE)/installed
	@$(packages) install $(if $(findstring linux,$(CROSS)),arm) $(if $(findstring windows,$(CROSS)),wine)
	@for target in $(CROSS); do $(release_tools) sh scripts/cross.sh $(BUILD) $$target || exit 1; done

# `make test` runs the same file on a classic session of the newest Spark.
.PHONY: test-spark-3 test-spark-connect
test-spark-3: PYTHON = python3.11
test-spark-connect: SPARK_TESTS_ON = connect
test-spark-3 test-spark-connect: VENV = $(BUILD)/$(@:test-%=%)
test-spark-3 test-spark-connect:
	@$(packages) install build optional python java
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet 'pip>=25.1'
	$(VENV)/bin/python -m pip install --quiet pytest pytest-xdist --group $(@:test-%=%) \
		--config-settings build-dir=$(VENV)/wheel --editable ".[spark]"
	SPARK_TESTS_ON=$(SPARK_TESTS_ON) $(quick_start) $(VENV)/bin/python -m pytest -q tests/spark/test_spark.py

test-arm:
	@$(MAKE) cross CROSS=aarch64-linux-gnu

docs: venv
	$(VENV)/bin/mkdocs build --site-dir $(abspath $(BUILD))/site

lint: venv docs
	@$(packages) install build optional test lint
	@$(call configure,$(BUILD)/plain,-DCATENC_BUILD_TESTS=ON $(with_python))
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	@echo clang-tidy; printf '%s\n' $(filter-out %.h,$(C_FILES)) | xargs -P $(JOBS) -n 1 \
		clang-tidy --quiet -p $(BUILD)/plain --extra-arg=-fno-caret-diagnostics \
		$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES))
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

format: venv
	@$(packages) install lint
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format

# For example: make bench BENCH="W6 --rows 500000"
bench: venv
	@$(packages) install build optional bench java
	@$(MAKE) all
	@cmake --build $(BUILD) --target row_latency
	CATENC_PROGRAM=$(abspath $(BUILD))/catenc $(VENV)/bin/python -m bench $(BENCH)

# An input that finds a fault lands in tests/fuzz/inputs, where the tests then run it.
fuzz:
	@$(packages) install build optional test fuzz
	@$(call configure,$(BUILD)/fuzz,-DCATENC_BUILD_TESTS=ON -DCMAKE_C_COMPILER=clang \
		-DCMAKE_CXX_COMPILER=clang++ $(call sanitize,$(FUZZER)))
	@cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target $(FUZZ:%=fuzz_%)
	@mkdir -p $(FUZZ:%=$(BUILD)/fuzz/corpus/%) $(BUILD)/fuzz/corpus/files tests/fuzz/inputs/files
	@cp $(foreach kind,model tally history,tests/released/*/*.$(kind)) tests/format2/all.* $(BUILD)/fuzz/corpus/files
	@for name in $(FUZZ); do $(fixed_layout) $(BUILD)/fuzz/tests/fuzz/fuzz_$$name \
		-max_total_time=$(FUZZ_SECONDS) -timeout=10 -dict=tests/fuzz/words.dict \
		-artifact_prefix=tests/fuzz/inputs/$$name/ \
		$(BUILD)/fuzz/corpus/$$name tests/fuzz/inputs/$$name || exit 1; done

clean:
	rm -rf $(BUILD)
