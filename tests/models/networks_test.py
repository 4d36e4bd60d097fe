"""Whole networks, and the layers of tf-keras, frozen and compiled. `make test-models` runs this."""

import os
import shutil
from pathlib import Path

import lowered
import numpy as np
import pytest
from applications import FAMILIES
from inference import store
from inference.cases import load_case, weight_bytes

FOLDER = Path(os.environ["TFOPS_MODELS"])
HERE = Path(__file__).parent
SMALL = ["mlp", "transformer", "lstm"]
PRETRAINED = ["minilm", "distilbert", "vit"]
GROUPS = "dense activations convolutions pooling norms attention lstm gru shapes".split()
LAYERS = [f"layers_tf_keras_{group}" for group in GROUPS]
NETWORKS = [*SMALL, *FAMILIES, *PRETRAINED]
# The script that writes them, their names, and whether it needs tf-keras.
SOURCES = [
    (store.HERE / "models.py", SMALL, False),
    (HERE / "applications.py", FAMILIES, False),
    (store.HERE / "pretrained.py", PRETRAINED, True),
    (HERE.parent / "interop/layer_models.py", LAYERS, True),
]
TOLERANCE = 2e-4


@pytest.fixture(scope="module", autouse=True)
def exports(request):
    """Writes the models that the chosen tests lack, with one process for each script."""
    calls = [item.callspec for item in request.session.items if hasattr(item, "callspec")]
    wanted = {call.params["name"] for call in calls}
    for script, names, tf_keras in SOURCES:
        store.export(script, FOLDER, [name for name in names if name in wanted], tf_keras)


def test_each_family_of_keras_applications_is_listed():
    import keras

    def family(builder):
        return getattr(keras.applications, builder).__module__.rstrip("0123456789")

    builders = [name for name in dir(keras.applications) if name[0].isupper()]
    listed = {family(builder) for builder, _, _ in FAMILIES.values()}
    assert {family(builder) for builder in builders} == listed


@pytest.mark.parametrize("name", NETWORKS)
def test_the_expected_output_depends_on_the_input(name):
    (output,) = load_case(FOLDER / name)[1].values()
    assert np.abs(output[0] - output[1]).max() > 100 * TOLERANCE * np.abs(output).max()


@pytest.mark.parametrize("name", NETWORKS + LAYERS)
def test_frozen_equals_keras(run, name, tmp_path):
    lowered.assert_frozen_equals_python(run, FOLDER / name, tmp_path, TOLERANCE)
    assert not lowered.ops_on_engine(run, FOLDER / name)


@pytest.mark.parametrize("name", NETWORKS + LAYERS)
def test_compiled_equals_keras_and_is_little_more_than_its_weights(run, name, tmp_path):
    program = lowered.assert_compiled_equals_python(run, FOLDER / name, tmp_path, TOLERANCE)
    size = program.stat().st_size
    shutil.rmtree(tmp_path)  # the weights as C take up to a gigabyte
    assert size <= weight_bytes(FOLDER / name) + 300_000
