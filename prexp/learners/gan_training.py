"""Trains a classifier as the discriminator of a GAN whose generator matches its hidden features."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from prexp.core.networks import best_device, one_torch_thread

_BATCH = 64
_LATENT, _GENERATOR_WIDTH = 64, 256
# The classifier's inputs are centred, and scaled to a root mean square length of this times the cube root of
# their number. That was found by trial: the noise must blur a narrow table more than a large image.
_INPUT_LENGTH = 1.3
_INPUT_NOISE, _HIDDEN_NOISE = 0.3, 0.5


class _NormalisedLayer(nn.Module):
    """Weight normalisation: a unit's direction and its gain are learnt apart."""

    def __init__(self, inputs: int, outputs: int, learns_gain: bool) -> None:
        super().__init__()
        self.directions = nn.Parameter(0.1 * torch.randn(outputs, inputs))
        self.gains = nn.Parameter(torch.ones(outputs), requires_grad=learns_gain)
        self.biases = nn.Parameter(torch.zeros(outputs))

    def scales(self) -> Tensor:
        return self.gains / self.directions.norm(dim=1)

    def forward(self, values: Tensor) -> Tensor:
        return functional.linear(values, self.directions) * self.scales() + self.biases


class _Classifier(nn.Module):
    """The logit of "fake" is held at 0. Hidden gains are fixed, or they would drown the noise."""

    def __init__(self, rows: np.ndarray, widths: Sequence[int], classes: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.tensor(rows.mean(axis=0), dtype=torch.float32))
        length = float(np.sqrt(rows.var(axis=0).sum())) or 1
        self.stretch = _INPUT_LENGTH * rows.shape[1] ** (1 / 3) / length
        self.hidden = nn.ModuleList(
            _NormalisedLayer(inputs, outputs, False) for inputs, outputs in pairwise([rows.shape[1], *widths])
        )
        self.top = _NormalisedLayer(widths[-1], classes, True)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The last hidden features, and the logits."""
        noisy = _with_noise((rows - self.centre) * self.stretch, _INPUT_NOISE)
        for layer in self.hidden:
            features = functional.relu(layer(noisy))
            noisy = _with_noise(features, _HIDDEN_NOISE)
        return features, self.top(noisy)

    def as_arrays(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The weights and biases of a plain perceptron that gives the same logits, without the noise."""
        layers = [
            (_array(layer.directions.T * layer.scales()), _array(layer.biases))
            for layer in (*self.hidden, self.top)
        ]
        weights, biases = layers[0][0] * self.stretch, layers[0][1]
        return [(weights, biases - _array(self.centre) @ weights), *layers[1:]]


def _with_noise(values: Tensor, deviation: float) -> Tensor:
    return values.add(torch.randn_like(values), alpha=deviation)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().astype(float)


def _generator(rows: np.ndarray) -> nn.Sequential:
    """Its first fakes lie around the mean row."""
    layers: list[nn.Module] = []
    for inputs in (_LATENT, _GENERATOR_WIDTH):
        layers += [
            nn.Linear(inputs, _GENERATOR_WIDTH, bias=False),
            nn.BatchNorm1d(_GENERATOR_WIDTH),
            nn.ReLU(),
        ]
    last = nn.Linear(_GENERATOR_WIDTH, rows.shape[1])
    last.bias.data = torch.tensor(rows.mean(axis=0), dtype=torch.float32).logit(0.01)
    return nn.Sequential(*layers, last, nn.Sigmoid())


def classifier_loss(labelled: Tensor, codes: Tensor, real: Tensor, fake: Tensor) -> Tensor:
    """From the logits of three batches. The log odds that a row is real are the log-sum-exp of its logits."""
    taken_for_fake = functional.softplus(-real.logsumexp(dim=1)).mean()
    taken_for_real = functional.softplus(fake.logsumexp(dim=1)).mean()
    return functional.cross_entropy(labelled, codes) + (taken_for_fake + taken_for_real) / 2


def trained_layers(
    rows: np.ndarray,
    labelled: np.ndarray,
    codes: np.ndarray,
    widths: Sequence[int],
    steps: int,
    learning_rate: float,
    seed: int,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The classifier's weights and biases. `rows` are all the real ones, with values from 0 to 1."""
    device = best_device()
    with one_torch_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        classifier = _Classifier(rows, widths, int(codes.max()) + 1).to(device)
        generator = _generator(rows).to(device)
        real, known = (torch.tensor(part, dtype=torch.float32, device=device) for part in (rows, labelled))
        targets = torch.tensor(codes, device=device)
        of_classifier = [one for one in classifier.parameters() if one.requires_grad]
        of_generator = list(generator.parameters())
        optimiser = torch.optim.Adam([*of_classifier, *of_generator], betas=(0.5, 0.999), fused=True)
        for step in range(steps):
            # The rate falls to 0 over the last third, so that the two networks settle.
            optimiser.param_groups[0]["lr"] = learning_rate * min(1, 3 * (1 - step / steps))
            some_known, some_real = (
                torch.randint(len(part), (_BATCH,), device=device) for part in (known, real)
            )
            features, logits = classifier(torch.cat([known[some_known], real[some_real]]))
            fakes = generator(torch.randn(_BATCH, _LATENT, device=device))
            fake_features, fake_logits = classifier(fakes)
            loss = classifier_loss(logits[:_BATCH], targets[some_known], logits[_BATCH:], fake_logits)
            mismatch = functional.mse_loss(fake_features.mean(dim=0), features[_BATCH:].detach().mean(dim=0))
            optimiser.zero_grad()
            loss.backward(inputs=of_classifier, retain_graph=True)
            mismatch.backward(inputs=of_generator)
            optimiser.step()
    return classifier.as_arrays()
