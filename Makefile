# Short names for tasks.py, which also works where there is no make.
PYTHON ?= python3
MINUTES ?= 5

.PHONY: train test lint

train:
	$(PYTHON) tasks.py train --minutes $(MINUTES)

test lint:
	$(PYTHON) tasks.py $@
