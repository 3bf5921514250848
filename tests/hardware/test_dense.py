import pytest
import torch
from torch.nn.functional import linear

from scrim.hardware import dense as module
from scrim.hardware.dense import BLOCK, dense, whole_blocks


@pytest.fixture
def onednn_rows(monkeypatch):
    """Takes AMD's path on any CPU, and notes the rows of each product that goes that way."""
    rows, real = [], module._onednn
    monkeypatch.setattr(module, "RECENT_AMD", True)
    monkeypatch.setattr(module, "_onednn", lambda x, *rest: rows.append(len(x)) or real(x, *rest))
    return rows


def layer(*shape, outputs):
    generator = torch.Generator().manual_seed(0)
    shapes = [shape, (outputs, shape[-1]), (outputs,)]
    return [torch.randn(size, generator=generator, requires_grad=True) for size in shapes]


@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("outputs", [1, 9, 40])
@pytest.mark.parametrize("shape", [(2 * BLOCK, 20), (BLOCK, 5, 20)])
def test_onednn_gives_the_outputs_and_gradients_of_pytorch(onednn_rows, shape, outputs, relu):
    tensors = layer(*shape, outputs=outputs)
    ours, plain = dense(*tensors, relu), linear(*tensors).relu() if relu else linear(*tensors)
    assert onednn_rows
    for loss in (lambda y: y.sin().sum(), torch.sum):  # the second's gradient is a broadcast
        found, wanted = (
            (y, *torch.autograd.grad(loss(y), tensors, retain_graph=True)) for y in (ours, plain)
        )
        torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)


def test_onednn_meets_few_shapes_whatever_the_batches(onednn_rows):
    x, weight, bias = layer(3 * BLOCK, 4, outputs=3)
    with torch.no_grad():
        for rows in range(3 * BLOCK):
            wanted = linear(x[:rows], weight, bias)
            torch.testing.assert_close(dense(x[:rows], weight, bias), wanted)
            torch.testing.assert_close(dense(whole_blocks(x[:rows]), weight, bias)[:rows], wanted)
    assert set(onednn_rows) == {BLOCK, 2 * BLOCK, 3 * BLOCK}
