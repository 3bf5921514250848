import pytest
import torch

from scrim.errors import UserError
from scrim.hardware import nvidia
from scrim.hardware.cuda import cuda_support, require_cuda, stay_on_the_card
from tests.hardware.cards import CUDA_12_6, CUDA_13, GTX_1080, RTX_4070, RTX_5080, pretend


@pytest.mark.parametrize(
    ("card", "kernels"),
    [(RTX_4070, CUDA_13), (RTX_5080, CUDA_13), (GTX_1080, CUDA_12_6), (RTX_5080, ["compute_90"])],
)
def test_a_card_that_the_build_has_kernels_for_is_usable(monkeypatch, card, kernels):
    pretend(monkeypatch, card, kernels)
    assert cuda_support() == (True, None)


@pytest.mark.parametrize(
    ("card", "kernels", "cuda", "fix"),
    [
        (GTX_1080, CUDA_13, "13.0", "/cu126"),
        (RTX_5080, CUDA_12_6, "12.6", "/cu130"),
        (RTX_4070, None, None, "/cu130"),
        (GTX_1080, None, None, "/cu126"),
        (RTX_4070._replace(driver="560.94"), None, "13.0", "/cu126"),
        (RTX_5080._replace(driver="572.16"), None, "13.0", "Update NVIDIA's driver"),
        (nvidia.Card("GeForce GTX 780", (3, 5), "474.30"), None, None, "too old"),
    ],
)
def test_a_card_that_cannot_be_used_is_named_with_the_fix(monkeypatch, card, kernels, cuda, fix):
    pretend(monkeypatch, card, kernels, cuda)
    usable, problem = cuda_support()
    assert not usable and card.name in problem and fix in problem
    with pytest.raises(UserError, match=fix):
        require_cuda()


def test_no_card_or_a_hidden_one_is_no_problem(monkeypatch):
    pretend(monkeypatch, RTX_4070, None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert cuda_support() == (False, None)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setattr(nvidia, "cards", list)
    assert cuda_support() == (False, None)


@pytest.mark.posix
@pytest.mark.parametrize(
    ("script", "cards"),
    [
        ("echo 'NVIDIA GeForce GTX 1080, 6.1, 581.57'", [GTX_1080]),
        ("echo 'NVIDIA-SMI has failed'; exit 9", []),
        ("echo 'Tesla, [N/A], 470.1'", []),
    ],
)
def test_the_drivers_listing_is_read(monkeypatch, tmp_path, script, cards):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert nvidia.cards() == cards


@pytest.mark.parametrize(("system", "limits"), [("Windows", [0.59375]), ("Linux", [])])
def test_on_windows_pytorch_may_use_only_what_the_card_has_free(monkeypatch, system, limits):
    found = []
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (3 << 30, 8 << 30))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda: 2 << 30)
    monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", found.append)
    stay_on_the_card()
    assert found == limits  # of 8 GB: its own 2, and the free 3 less a quarter


@pytest.mark.cuda
def test_the_real_card_is_usable_and_the_driver_lists_it():
    assert cuda_support().usable
    assert torch.cuda.get_device_capability() in [card.capability for card in nvidia.cards()]
