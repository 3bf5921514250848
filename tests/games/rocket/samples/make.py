"""Writes a Necto of width 8 with random weights, as TorchScript and as safetensors."""

import io
from zipfile import ZipFile

import torch
from safetensors.torch import save_file
from torch import nn
from torch.jit._trace import trace


class Parts(nn.Module):
    def __init__(self, **parts):
        super().__init__()
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, x):
        return self.net.output.linear(self.net.earl.query_preprocess(x))


def mlp(inputs):
    return nn.Sequential(nn.Linear(inputs, 8), nn.ReLU(), nn.Linear(8, 8), nn.ReLU())


torch.manual_seed(0)
attention = nn.MultiheadAttention(8, 4)
blocks = nn.ModuleList(
    [Parts(attention=attention, linear1=nn.Linear(8, 8), linear2=nn.Linear(8, 8))]
)
earl = Parts(query_preprocess=mlp(32), key_value_preprocess=mlp(24), blocks=blocks)
model = Parts(net=Parts(earl=earl, output=Parts(linear=nn.Linear(8, 12))))
traced = io.BytesIO(trace(model, torch.zeros(1, 32)).save_to_buffer())
with ZipFile(traced) as whole, ZipFile("tiny-necto.pt", "w") as kept:
    for entry in whole.infolist():
        if not entry.filename.endswith("debug_pkl"):  # those name this machine's folders
            kept.writestr(entry, whole.read(entry))
save_file(model.state_dict(), "tiny-necto.safetensors")
