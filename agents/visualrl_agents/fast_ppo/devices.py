"""Where the network runs, and in which type of number."""

import torch

__all__ = ["choose_device", "choose_dtype", "is_missing"]


def choose_device(name: str) -> torch.device:
    """The device of this name, or an error that says why it cannot be used."""
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise ValueError(f'device must be "cpu", "cuda" or the like of "cuda:1", not {name!r}')
    if is_missing(device):
        raise ValueError(f'torch finds no device {name!r} here: pass device="cpu"')
    return device


def is_missing(device: torch.device) -> bool:
    """Whether it is a GPU that this machine, or this build of torch, lacks."""
    return device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Without instructions for bfloat16, torch emulates it, and that is slower than float32."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        quick = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        abilities = torch.cpu.get_capabilities()
        quick = abilities.get("avx512_bf16", False) and torch.backends.mkldnn.is_available()
    return torch.bfloat16 if quick else torch.float32
