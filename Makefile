# Each target sets up what it needs in .env/ and writes its results to out/. Pass options in ARGS.
RUN := tools/ros-env

.PHONY: demo test lint bench demo-gazebo test-gazebo

demo:
	$(RUN) python -m ricci_planner_ros.demo home $(ARGS)

test:
	$(RUN) python -m pytest $(ARGS)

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
