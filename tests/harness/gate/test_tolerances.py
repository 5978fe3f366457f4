import pytest

from harness.config import load_config
from harness.gate.tolerances import Tolerances


def test_a_variant_may_move_as_far_as_its_full_models_seeds_do(workspace):
    seeds = {"pure": [0.6, 0.7, 0.8], "pure-blind": [0.7, 0.7], "unifd": [0.7, 0.7]}
    accepted = {
        ("toy", method, seed): {"reversed_accuracy": value}
        for method, values in seeds.items()
        for seed, value in enumerate(values)
    }
    tolerances = Tolerances(load_config(), "demo", accepted)
    assert tolerances.of("toy", "pure-blind", "reversed_accuracy") == pytest.approx(0.3)
    assert tolerances.of("toy", "unifd", "reversed_accuracy") == 0.05
    assert tolerances.of("toy", "pure-blind", "first_train_loss") == 0.002
