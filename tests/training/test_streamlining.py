from io import BytesIO

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="exporting needs the train extra")

import onnx  # noqa: E402
from onnx.reference import ReferenceEvaluator  # noqa: E402

from underfoot.training.streamlining import streamline  # noqa: E402


class Splitting(torch.nn.Module):
    def __init__(self, sizes, after, groups=1, is_read_whole=False):
        super().__init__()
        self.convolution = torch.nn.Conv2d(4, sum(sizes), 1, groups=groups)
        self.sizes, self.after, self.is_read_whole = sizes, after, is_read_whole

    def forward(self, x):
        whole = self.after(self.convolution(x))
        first, second = whole.split(self.sizes, 1)
        return torch.cat([(40 * second).softmax(1), first.softmax(-1), whole if self.is_read_whole else x], 1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("network", "convolutions"),
    [
        (Splitting([16, 32], torch.nn.SiLU()), 2),
        (Splitting([16, 16], torch.nn.Identity()), 2),
        (Splitting([8, 8], torch.nn.SiLU()), 1),
        (Splitting([16, 16], torch.nn.Softplus()), 1),
        (Splitting([16, 16], torch.nn.SiLU(), groups=2), 1),
        (Splitting([16, 16], torch.nn.SiLU(), is_read_whole=True), 1),
    ],
)
def test_the_answers_stay_as_they_are(network, convolutions):
    x, stored = 3 * torch.linspace(-1, 1, 120).reshape(2, 4, 3, 5).sin(), BytesIO()
    torch.onnx.export(network, (x,), stored, input_names=["x"], opset_version=17, dynamo=False)
    model = onnx.load_from_string(stored.getvalue())
    streamline(model.graph)
    onnx.checker.check_model(model)
    kinds = [node.op_type for node in model.graph.node]
    assert (kinds.count("Conv"), kinds.count("Softmax")) == (convolutions, 1)
    (answer,) = ReferenceEvaluator(model).run(None, {"x": x.numpy()})
    np.testing.assert_allclose(answer, network(x).detach(), atol=1e-4)
