"""Nested state, such as torch's `state_dict`, as plain arrays, so that saving it needs no pickle."""

import json
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

__all__ = ["Arrays", "from_arrays", "to_arrays", "within"]

type Arrays = dict[str, np.ndarray]


def to_arrays(tree: Any, name: str) -> Arrays:
    """Dicts, lists and tuples of arrays, tensors, numbers, text and None. Every key begins with `name`."""
    arrays: Arrays = {}
    torch = sys.modules.get("torch")

    def outline(node: Any) -> Any:
        if isinstance(node, Mapping):
            return {"dict": [[outline(key), outline(value)] for key, value in node.items()]}
        if isinstance(node, list | tuple):
            return {"list" if isinstance(node, list) else "tuple": [outline(item) for item in node]}
        key = f"{name}/{len(arrays)}"
        if torch and isinstance(node, torch.Tensor):
            plain = node.detach().cpu()
            arrays[key] = (plain.float() if plain.dtype == torch.bfloat16 else plain).numpy()
            return {"tensor": key}
        if isinstance(node, np.ndarray | np.generic) and not node.dtype.hasobject:
            arrays[key] = np.asarray(node)
            return {"array" if isinstance(node, np.ndarray) else "scalar": key}
        if node is None or isinstance(node, str | int | float):
            return node
        raise ValueError(f"a {type(node).__name__} cannot be saved: use arrays, tensors, numbers and text")

    text = json.dumps(outline(tree))
    return arrays | {name: np.frombuffer(text.encode(), np.uint8)}


def from_arrays(arrays: Arrays, name: str) -> Any:
    """The tree that `to_arrays` was given."""

    def build(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        if kind == "dict":
            return {build(key): build(value) for key, value in content}
        if kind in ("list", "tuple"):
            return (list if kind == "list" else tuple)(map(build, content))
        if kind == "tensor":
            import torch

            return torch.tensor(arrays[content])
        return arrays[content] if kind == "array" else arrays[content][()]

    return build(json.loads(arrays[name].tobytes()))


def within(arrays: Arrays, folder: str) -> Arrays:
    """The arrays whose names begin with `folder/`, without that."""
    start = f"{folder}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
