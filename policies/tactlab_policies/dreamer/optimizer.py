"""LaProp with adaptive gradient clipping and a linear warm-up."""

import math
from collections.abc import Iterable
from functools import reduce

import torch
from torch import Tensor, nn

CLIP = 0.3
MIN_WEIGHT_NORM = 1e-3
MOMENTUM_DECAY, SQUARE_DECAY = 0.9, 0.999
EPSILON = 1e-20
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
USUAL_STEP = 0.2


class LaProp(nn.Module):
    """Unlike Adam, it divides by the root mean square first and applies momentum afterwards.

    A module, so that its state is saved and moved like weights.
    """

    updates: Tensor
    squares: Tensor
    momentum: Tensor
    scale: Tensor
    """Of the rate."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, warmup_updates: int) -> None:
        super().__init__()
        self._weights = [weight for weight in parameters if weight.requires_grad]
        self._sizes = [weight.numel() for weight in self._weights]
        self._rate, self._warmup_updates = rate, warmup_updates
        self._orthogonal: list[int] = []
        zeros = self._weights[0].new_zeros
        self.register_buffer("updates", zeros((), dtype=torch.int64))
        self.register_buffer("scale", zeros(()) + 1, persistent=False)
        for name in ("squares", "momentum"):
            self.register_buffer(name, zeros(sum(self._sizes)))
        self._gradient, self._step = zeros(2, sum(self._sizes))

    def orthogonalize(self, matrices: list[Tensor], boost: float) -> None:
        """These then move alike in every direction, so faint cues are learned with strong ones."""
        places = {id(weight): place for place, weight in enumerate(self._weights)}
        self._orthogonal = [places[id(matrix)] for matrix in matrices]
        self._boost = boost

    def step(self, loss: Tensor) -> Tensor:
        """Returns the gradient's norm before clipping. If that is not finite, no weight moves.

        It reads no value back from the device, so it can be part of a CUDA graph.
        """
        gradients = torch.autograd.grad(loss, self._weights, materialize_grads=True)
        with torch.no_grad():
            norms = torch.stack(torch._foreach_norm(gradients))
            limits = CLIP * torch.stack(torch._foreach_norm(self._weights)).clamp(MIN_WEIGHT_NORM)
            gradient = torch.cat([each.flatten() for each in gradients], out=self._gradient)
            shrink = (limits / norms).clamp(max=1)
            torch._foreach_mul_(gradient.split(self._sizes), shrink.unbind())
            total: Tensor = norms.norm()
            self._descend(gradient.nan_to_num_(0, 0, 0), total.isfinite())
            return total

    def _descend(self, gradient: Tensor, sound: Tensor) -> None:
        count = self.updates + 1
        self.updates += sound
        self.squares.mul_(SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - SQUARE_DECAY)
        root = torch.div(self.squares, 1 - SQUARE_DECAY**count, out=self._step)
        self.momentum.lerp_(gradient.div_(root.sqrt_().add_(EPSILON)), 1 - MOMENTUM_DECAY)
        rate = self._rate * self.scale * sound * (count / self._warmup_updates).clamp(max=1)
        flat = torch.mul(self.momentum, rate / (1 - MOMENTUM_DECAY**count), out=root)
        momenta = self.momentum.split(self._sizes)
        parts = zip(flat.split(self._sizes), self._weights, strict=True)
        steps = [part.view_as(weight) for part, weight in parts]
        for place in self._orthogonal:
            direction = orthogonalized(momenta[place].view_as(steps[place]))
            steps[place].copy_(direction).mul_(rate * self._boost)
        torch._foreach_sub_(self._weights, steps)


def orthogonalized(matrix: Tensor) -> Tensor:
    """The same singular vectors, with values near 1, by Muon's Newton-Schulz iteration. Then
    scaled so that its entries are as large as those of a usual step.

    Each round multiplies the matrix by a polynomial of its Gram matrix. Only these small squares
    are iterated on, which needs float32.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    gram = x @ x.T
    factors: list[Tensor] = []
    for _ in range(5):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic))
        factors[-1].diagonal().add_(linear)
    product = reduce(torch.mm, reversed(factors))
    return product.mul_(USUAL_STEP * math.sqrt(x.shape[1])) @ x
