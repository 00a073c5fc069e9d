# Each target sets up what it needs in .env/ and writes its results to out/. Pass options in ARGS.
RUN := tools/ros-env
CONDA ?= $(shell command -v micromamba || command -v mamba || echo conda)

.PHONY: demo test lives test-oldest lint bench demo-gazebo test-gazebo

demo:
	$(RUN) python -m ricci_planner_ros.demo home $(ARGS)

test:
	$(RUN) python -m pytest $(ARGS)

lives:
	PYTHONPATH=$(CURDIR)/test OMP_NUM_THREADS=1 $(RUN) python -m lives $(ARGS)

# Humble's versions. The last line marks the environment as whole.
.env/oldest/ready:
	$(CONDA) create -y -q -p $(CURDIR)/$(@D) --override-channels -c conda-forge python=3.10 pip
	$(@D)/bin/python -m pip install -q numpy==1.21.5 scipy==1.8.0 pillow pytest pyyaml
	touch $@

test-oldest: .env/oldest/ready
	$(<D)/bin/python -m pytest -W error::FutureWarning test/core test/control test/formats test/sensors $(ARGS)

lint:
	$(RUN) ruff check . tools/ros-env
	$(RUN) ruff format --check . tools/ros-env
	$(RUN) mypy
	$(RUN) lint-imports --no-cache

bench:
	$(RUN) python -m benchmarks.run $(ARGS)

demo-gazebo:
	$(RUN) --gazebo python -m ricci_planner_ros.demo home --gazebo $(ARGS)

test-gazebo:
	$(RUN) --gazebo python -m pytest -m gazebo test/gazebo $(ARGS)
