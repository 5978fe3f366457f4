import pytest
import torch
from torch.nn import functional as F

from harness.backbones.linear import FEW_ROWS, constant, linear


@pytest.mark.parametrize("shape", [(), (1,), (5, 7), (FEW_ROWS + 1,)])
@pytest.mark.parametrize("frozen", [True, False])
def test_values_and_gradients_are_pytorchs(shape, frozen):
    x, bias = torch.randn(*shape, 48, requires_grad=True), torch.randn(20, requires_grad=True)
    weight = torch.randn(60, 48).chunk(3)[1]
    weight = constant(weight) if frozen else weight.requires_grad_()
    inputs = [tensor for tensor in (x, weight, bias) if tensor.requires_grad]

    def outcome(function):
        y = function(x.flip(-1), weight, bias).relu_()
        return y, *torch.autograd.grad(y.square().mean(), inputs)

    torch.testing.assert_close(outcome(linear), outcome(F.linear), atol=1e-4, rtol=1e-4)


def test_a_matrix_that_changes_is_read_afresh():
    x, weight = torch.randn(4, 16), torch.randn(8, 16)
    before = linear(x, weight)
    torch.testing.assert_close(linear(x, weight.mul_(2)), 2 * before)
