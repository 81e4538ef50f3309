"""Writes the file that `crates/reader` loads."""

from pathlib import Path

import numpy as np
import torch
from blend import Blend
from network import Network
from safetensors.numpy import save
from torch import Tensor
from vocabulary import Vocabulary
from word_filter import Filter

# The reader takes its sums eight at a time.
OUTPUTS = 8
FAMILIAR_BITS = 20


def floats(*numbers: float) -> np.ndarray:
    return np.array(numbers, dtype=np.float32)


def of_layer(name: str, weight: Tensor, bias: Tensor) -> dict[str, np.ndarray]:
    """A row for each input."""
    missing = -len(bias) % OUTPUTS
    return {
        f"{name}.weight": np.pad(weight.detach().numpy().T, [(0, 0), (0, missing)]),
        f"{name}.bias": np.pad(bias.detach().numpy(), (0, missing)),
    }


@torch.inference_mode()
def of_network(network: Network) -> dict[str, np.ndarray]:
    words = network.eval().words(torch.arange(len(network.meanings))).numpy()
    # A few outliers are clipped, so that the rest keep their precision.
    scale = float(np.quantile(np.abs(words), 0.9999)) / 127
    tensors = {
        "words": np.clip(np.round(words / scale), -127, 127).astype(np.int8),
        "words.scale": floats(scale),
        "quoted": network.quoted.detach().numpy(),
    }
    for name, way in [("onward", network.onward), ("backward", network.backward)]:
        tensors |= of_layer(f"{name}.word", way.weight_ih_l0, way.bias_ih_l0)
        tensors |= of_layer(f"{name}.state", way.weight_hh_l0, way.bias_hh_l0)
    for name, layer in [("hidden", network.hidden), ("output", network.output)]:
        tensors |= of_layer(name, layer.weight, layer.bias)
    return tensors


def familiar_bits(vocabulary: Vocabulary) -> np.ndarray:
    bits = np.zeros(1 << FAMILIAR_BITS, dtype=bool)
    bits[[key >> (64 - FAMILIAR_BITS) for row, key in vocabulary.keys.items() if row <= vocabulary.familiar]] = True
    return np.packbits(bits, bitorder="little")


def write(
    path: Path, index: bytes, vocabulary: Vocabulary, word_filter: Filter, network: Network, blend: Blend
) -> None:
    tensors = of_network(network) | {
        "vocabulary": np.frombuffer(index, dtype=np.uint8),
        "filter.familiar": familiar_bits(vocabulary),
        "filter.table": word_filter.table,
        "filter.settings": floats(word_filter.scale, word_filter.bias, *blend.cuts),
        "blend": floats(*blend.weights),
        "thresholds": floats(blend.plausible, blend.alarm, blend.block),
    }
    path.write_bytes(save({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}))
