# The everyday commands. CMake does the building; scripts/ holds the longer recipes.
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
VENV := .venv
export PYTHON

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all demo install clean

packages = sh scripts/packages.sh
# $(call compile,FOLDER,CMAKE OPTIONS[,TARGET])
compile = cmake -S . -B $1 --log-level=WARNING $2 && \
	cmake --build $1 --parallel $(JOBS) $(if $3,--target $3)

all:
	@$(packages) check build
	@$(call compile,$(BUILD))

demo:
	@$(packages) install build optional
	@$(MAKE) all
	@sh scripts/demo.sh $(BUILD)

install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

clean:
	rm -rf $(BUILD)
