"""Every kind of layer and op that must lower does, and gives what Python gives."""

import layer_models
import lowered
import op_models
import pytest

WRITERS = {name: module.write for module in [layer_models, op_models] for name in module.MODELS}
LOOP = "layers_v1_loop"
TOLERANCE = 2e-5


@pytest.fixture(scope="module", params=[name for name in WRITERS if name != LOOP])
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("layers") / request.param
    WRITERS[request.param](request.param, path)
    return path


def test_nothing_stays_on_the_engine(run, model):
    assert not lowered.ops_on_engine(run, model)


def test_frozen_equals_python(run, model, tmp_path):
    lowered.assert_frozen_equals_python(run, model, tmp_path, TOLERANCE)


def test_compiled_equals_python(run, model, tmp_path):
    """The frozen form takes the widest path, so this takes the one that builds soonest."""
    flags = ["-DNET_INSTRUCTIONS_PORTABLE"]
    lowered.assert_compiled_equals_python(run, model, tmp_path, TOLERANCE, flags)


def test_a_loop_of_switch_and_merge_runs_frozen_and_does_not_compile(run, tmp_path):
    model = tmp_path / "model"
    op_models.write(LOOP, model)
    lowered.assert_frozen_equals_python(run, model, tmp_path / "results", TOLERANCE)
    assert lowered.ops_on_engine(run, model)
    done = run("bin/tfops", "compile", model, "--name=net", "--output-dir", tmp_path, check=False)
    assert done.returncode == 1
    assert "Exit" in done.stderr
    assert not list(tmp_path.glob("net.*"))
