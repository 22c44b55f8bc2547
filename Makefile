# Every target makes the virtual environment that it needs, under .venv/.
PYTHON ?= python3
TORCH = torch==2.16.0
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
DEV = .venv/dev/bin

.PHONY: demo test types quick-tests test-slow docs surf benchmark benchmark-training baselines reproduce gallery compat
.DEFAULT_GOAL := demo
.SECONDARY:

VISUALRL = .venv/demo/bin/visualrl
demo: .venv/demo/ready
	$(VISUALRL) compare --env RetinaRobot-v0 --agents temporal-smoothing ppo random oracle \
		--seeds 1 --out runs/demo/retina
	$(VISUALRL) compare --env PhotoRoomHD-v0 --agents bovw-path view-planner oracle \
		--seeds 1 --eval-episodes 5 --env-kwargs '{"max_episode_steps": 1500}' --out runs/demo/room
	$(VISUALRL) train fast-ppo --env PhotoMaze-v0 --minutes 1 --out runs/demo/maze --resume
	$(VISUALRL) evaluate runs/demo/maze
	$(VISUALRL) record runs/demo/maze --env-kwargs '{"split": "test"}' --out runs/demo/maze.mp4 --overwrite

test: .venv/dev/ready
	$(DEV)/ruff check
	$(DEV)/ruff format --check
	$(MAKE) -j2 types quick-tests

types: .venv/dev/ready
	$(DEV)/mypy

quick-tests: .venv/dev/ready
	$(DEV)/pytest -n auto --dist worksteal -rsfE

test-slow: .venv/dev/ready
	$(DEV)/pytest -n auto -m slow

docs: .venv/docs/ready
	.venv/docs/bin/sphinx-build -q --fail-on-warning --fresh-env docs build/site
	.venv/docs/bin/jupytext -q --to ipynb docs/tutorial.md -o build/site/tutorial.ipynb

# The next four rewrite their tables and pictures in docs/.
benchmark: .venv/peers/ready .venv/memory-maze/ready
	xvfb-run -a .venv/peers/bin/python -m benchmarks.speed

# PufferLib pins another torch, and has no wheel for our Python. Only the Python in its wheel is used.
benchmark-training: .venv/trainers/ready
	.venv/trainers/bin/pip install -q --upgrade --target .venv/pufferlib --no-deps --python-version 3.12 \
		--only-binary :all: pufferlib-core==3.0.23
	PYTHONPATH=.venv/pufferlib .venv/trainers/bin/python -m benchmarks.training
	.venv/trainers/bin/python -m benchmarks.abilities

baselines: .venv/baselines/ready
	$(<D)/bin/python -m benchmarks.baselines
	$(<D)/bin/python -m benchmarks.planner
	$(<D)/bin/python -m benchmarks.studies
	$(<D)/bin/python -m benchmarks.rooms

reproduce: surf
	.venv/surf/bin/python -m benchmarks.reproductions
	.venv/surf/bin/python -m benchmarks.two_stages

gallery: .venv/dev/ready demo
	$(DEV)/python -m benchmarks.gallery

# An environment whose OpenCV has SURF. SURF is patented: read docs/ueno.md first.
OPENCV = opencv-contrib-python-headless
surf: .venv/surf/ready .venv/surf-wheel/built
	.venv/surf/bin/pip install -q --force-reinstall --no-deps .venv/surf-wheel/*.whl

# Only the modules that this project uses are built. Pip's cache could hold a build without SURF.
.venv/surf-wheel/built: | .venv/surf/ready
	ENABLE_CONTRIB=1 ENABLE_HEADLESS=1 CMAKE_ARGS="-DOPENCV_ENABLE_NONFREE=ON \
		-DBUILD_LIST=core,imgproc,features,xfeatures2d,python3 -DWITH_IPP=OFF -DWITH_ADE=OFF -DWITH_FFMPEG=OFF \
		-DOPENCV_SKIP_FEATURES2D_DOWNLOADING=ON -DCPU_DISPATCH=" \
		.venv/surf/bin/pip wheel --no-cache-dir --no-deps --no-binary $(OPENCV) -w $(@D) $(OPENCV)==5.1.0.95
	touch $@

# What each environment installs beside a CPU build of torch.
demo_needs = -c constraints.txt -e ".[agents]"
surf_needs = -c constraints.txt -e ".[agents]"
docs_needs = -c constraints.txt -e ".[agents,docs]"
dev_needs = -c constraints.txt -e ".[dev]"
baselines_needs = $(dev_needs)
dev_if_possible = mahotas
# PyBullet has no wheels, so these are the compiler's flags. Unoptimised, it builds in two minutes.
dev_bullet = -O0
baselines_bullet = -O3
peers_bullet = -O3
trainers_bullet = -O3
# The benchmark times start-up and memory, so it needs the bytecode that users' installs have.
peers_needs = --compile -c constraints.txt -e ".[agents,surf]" vizdoom==1.3.4 miniworld==2.1.0 envpool==1.2.7
trainers_needs = --compile -c constraints.txt -e ".[agents,surf]" sb3-contrib sbx-rl==0.28.0 nvidia-ml-py psutil pyro-ppl rich-argparse
sb3_needs = -e . stable-baselines3==2.9.2
rl_zoo_needs = -e . rl_zoo3==2.9.2
torchrl_needs = -e . torchrl==0.15.1
tianshou_needs = -e . tianshou==2.1.0
skrl_needs = -e . skrl==2.1.1
rllib_needs = -e . "ray[rllib]==2.61.0"
minari_needs = -e ".[agents]" "minari[create,hdf5]==0.6.0"

# PyBullet is compiled while the rest is downloaded.
WITHOUT_IT = echo "That cannot be built here, so its tests will be skipped"
.venv/%/ready: pyproject.toml constraints.txt
	$(MAKE) -j2 $(@D)/packages $($*_bullet:%=.venv/bullet%/tried)
	$(if $($*_bullet),$(@D)/bin/pip install -q .venv/bullet$($*_bullet)/*.whl || $(WITHOUT_IT))
	touch $@

# Where torch's own index cannot be reached, PyPI's build serves, which on Linux brings 5 GB of CUDA.
.venv/%/packages: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install -q --no-compile $(TORCH) --index-url $(TORCH_CPU_INDEX) --retries 1 2>/dev/null || \
		$(@D)/bin/pip install -q --no-compile --no-cache-dir $(TORCH)
	$(@D)/bin/pip install -q --no-compile $($*_needs)
	$(if $($*_if_possible),$(@D)/bin/pip install -q -c constraints.txt $($*_if_possible) || $(WITHOUT_IT))
	touch $@

# It is built where it can see NumPy, without which it hands over each frame as a tuple.
.venv/bullet%/tried: constraints.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install -q --no-compile -c constraints.txt numpy setuptools
	-CFLAGS="$* -w" CXXFLAGS="$* -w" $(@D)/bin/pip wheel -q -c constraints.txt --no-cache-dir --no-deps \
		--no-build-isolation -w $(@D) pybullet
	touch $@

# Memory Maze needs labmaze, whose last wheels are for Python 3.12.
MEMORY_MAZE_PYTHON ?= python3.12
.venv/memory-maze/ready:
	$(MEMORY_MAZE_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install -q memory-maze==1.0.3 gym==0.26.2
	touch $@

# Other libraries, then the base install from wheels alone on pairs of Python and Gymnasium versions.
LIBRARIES = sb3 rl_zoo torchrl tianshou skrl rllib minari
MATRIX = 3.14-0.29.1 3.14-1.1.1 3.14-1.2.2 3.15-1.4.0

compat: $(LIBRARIES:%=example-%) $(MATRIX:%=matrix-%)

example-%: .venv/%/ready
	.venv/$*/bin/python examples/with_$*.py

example-minari: .venv/minari/ready
	.venv/minari/bin/visualrl train view-planner --env PhotoRoom-v0 --out .venv/minari/run --overwrite
	rm -rf .venv/minari/datasets
	MINARI_DATASETS_PATH="$(CURDIR)"/.venv/minari/datasets \
		.venv/minari/bin/python examples/with_minari.py .venv/minari/run visualrl/room-v0

matrix-%:
	python$(word 1,$(subst -, ,$*)) -m venv --clear .venv/$@
	.venv/$@/bin/pip install -q --no-compile --only-binary :all: . pytest hypothesis \
		gymnasium==$(word 2,$(subst -, ,$*))
	.venv/$@/bin/pytest -q -o pythonpath= $(addprefix tests/envs/test_,conformance.py pinned.py vector.py)
