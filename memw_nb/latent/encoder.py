"""The learned encoder: one Transformer over a screen's tokens, and one over the last few steps."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot, softplus

from memw_nb.latent import screens
from memw_nb.latent.columns import NAME_SIZE, SEEN, WHAT
from memw_nb.latent.layers import Layer, feed_forward, padded, tensors
from memw_nb.latent.screens import Sheet, sheet
from memw_nb.perception.encoders import Run
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import Frame

WIDTH, SPAN = 32, 4
ACTIONS = (None, "click", "drag", "scroll", "type", "key", "wait")


class EncoderNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed_token = feed_forward(len(SEEN), 2 * WIDTH, WIDTH)
        self.over_tokens = nn.ModuleList(Layer(WIDTH, 2, len(screens.RELATIONS)) for _ in range(2))
        self.weigh_token = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2))
        self.embed_step = nn.Linear(len(ACTIONS) * SPAN, WIDTH)
        self.over_steps = Layer(WIDTH, 2, 1)
        self.weigh_step = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 + 16))

    def screens(self, sheets: Sequence[Sheet]) -> tuple[Tensor, Tensor]:
        """Each screen's embedding, which is two weighted sums of its tokens' vectors; and those weights."""
        rows, present = padded([each.rows[:, : WHAT["name"].stop] for each in sheets])
        windows = padded([np.array([-1 if t.window is None else t.window for t in s.tokens], int) for s in sheets])[0]
        related = screens.relations(padded([each.boxes for each in sheets])[0], rows[..., WHAT["name"]], windows)
        given, relations, mask = tensors(self, rows, related, present)
        tokens = self.embed_token(given[..., : len(SEEN)])
        for layer in self.over_tokens:
            tokens = layer(tokens, relations, mask)
        weights = softplus(self.weigh_token(tokens)) * mask[..., None]
        sums = normalize(weights.transpose(1, 2) @ given[..., WHAT["name"]] + 1e-4, dim=-1)  # never zero, if blank
        return normalize(sums.flatten(1), dim=-1), weights / (weights.amax(1, keepdim=True) + 1e-6)

    def steps(self, runs: Sequence[Run]) -> Tensor:
        """The embedding of each run's last steps: a weighted sum of their screens, and of the order of things."""
        embeddings, present = padded([np.array(run[-SPAN:][::-1], np.float32) for run, _ in runs])
        latest = ([ACTIONS.index(k) if k in ACTIONS else 0 for k in run[-SPAN:][::-1]] for _, run in runs)
        kinds = padded(list(map(np.array, latest)))[0]
        seen, codes, mask = tensors(self, embeddings, kinds * SPAN + np.arange(kinds.shape[1]), present)
        steps = self.embed_step(one_hot(codes.long(), len(ACTIONS) * SPAN).float())
        outputs = self.weigh_step(self.over_steps(steps, (seen @ seen.transpose(1, 2))[:, :, None], mask))
        now, past = (softplus(outputs[..., :2]).transpose(1, 2) * mask[:, None] @ seen).unbind(1)
        order = (outputs[..., 2:] * mask[..., None]).sum(1).repeat(1, 2 * NAME_SIZE // 16) / 16
        return normalize(now + past.roll(NAME_SIZE // 3, -1) + order, dim=-1)


class LatentEncoder:
    """For `encoder=` of `mw.Memory`, `mw.discover` and `mw.perceive`. It reads tokens, not pixels. 256 numbers."""

    def __init__(self, network: EncoderNetwork) -> None:
        self._network = network
        weights = b"".join(tensor.cpu().numpy().tobytes() for _, tensor in sorted(network.state_dict().items()))
        self.name = f"latent-{hashlib.sha256(weights).hexdigest()[:12]}"

    @torch.no_grad()
    def encode(self, frame: Frame, tokens: Sequence[Token]) -> np.ndarray:
        return self._network.screens([sheet(tuple(tokens))])[0][0].cpu().numpy()

    @torch.no_grad()
    def encode_steps(self, runs: Sequence[Run]) -> np.ndarray:
        """A row for each run of steps. A memory recalls by it when it is asked with steps."""
        return self._network.steps(runs).cpu().numpy()

    def __repr__(self) -> str:
        return f"<Encoder {self.name}>"
