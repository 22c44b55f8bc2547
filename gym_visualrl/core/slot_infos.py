"""A simulation's info as Stable-Baselines3 wants it: a dict for each slot."""

import itertools
from typing import Any

import numpy as np

__all__ = ["SlotInfos"]


class SlotInfos:
    """`dicts` has each slot's present values of `fields`, and what is `shared`."""

    def __init__(self, fields: dict[str, np.ndarray], count: int, shared: dict[str, Any]) -> None:
        self._fields = fields
        self._shown = {name: field.copy() for name, field in fields.items()}
        # Most flags are false, and copying a dict is quicker than filling one.
        usual = dict.fromkeys(fields, False) | shared
        self.dicts = list(map(dict.copy, itertools.repeat(usual, count)))
        for name, values in self._shown.items():
            if values.dtype == bool:
                for index in values.nonzero()[0].tolist():
                    self.dicts[index][name] = True
            else:
                rows = values if values.ndim > 1 else values.tolist()
                for info, value in zip(self.dicts, rows, strict=True):
                    info[name] = value

    def update(self) -> None:
        """Bring the same dicts, and the same arrays in them, up to date."""
        for name, field in self._fields.items():
            shown = self._shown[name]
            if field.ndim == 1:
                for index in (field != shown).nonzero()[0].tolist():
                    self.dicts[index][name] = field.item(index)
            shown[...] = field
