"""Pictures of training, and of the compressor's attention."""

from typing import Any

import pandas as pd
import torch
from matplotlib.figure import Figure

from memw_nb.latent.network import QUERIES, PolicyNetwork
from memw_nb.latent.stories import STRETCH, Story
from memw_nb.latent.trajectories import Move
from memw_nb.plots import axes

CURVES = ("screens", "steps", "imitation", "confidence", "analogy", "preference")
LONGEST_LABEL = 26


def losses(table: pd.DataFrame, ax: Any) -> Figure:
    figure, ax = axes(ax, (8, 3.8))
    for name in (name for name in CURVES if name in table):
        curve = table[name].dropna()
        ax.plot(curve.rolling(max(len(curve) // 20, 1), min_periods=1, center=True).mean(), label=name)
    for start, stage in table["stage"].drop_duplicates().items():
        ax.axvline(start, color="#999999", linewidth=0.8)
        ax.text(start, 1.01, stage, transform=ax.get_xaxis_transform(), rotation=60, rotation_mode="anchor")
    ax.set(xlabel="update", ylabel="loss, smoothed", yscale="log")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


@torch.no_grad()
def attention(network: PolicyNetwork, story: Story, start: int, ax: Any) -> Figure:
    count = len(story.steps)
    if isinstance(start, bool) or not isinstance(start, int) or not 0 <= start < count:
        raise IndexError(f"There is no step {start!r}: the session has {count} with an action, counted from 0")
    stretch = story.stretch(start, min(start + STRETCH, count), is_recalled=True)
    weights = network.compressor([stretch], network.embed).attention[0].cpu().numpy()
    labels = []
    for position in range(stretch.start, stretch.stop):
        labels.append(f"{position}. {_in_words(story.trajectory.moves[position])}"[:LONGEST_LABEL])
        labels += [f"then: {token.text or token.kind}"[:LONGEST_LABEL] for token in story.changes[position]]
    labels.append(story.trajectory.outcome if stretch.stop == count else "goes on")
    figure, ax = axes(ax, (6.5, 1.2 + 0.24 * len(labels)))
    image = ax.imshow(weights.T, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    for tick in ax.get_yticklabels():
        tick.set_color("#888888" if tick.get_text().startswith("then: ") else tick.get_color())
    ax.set(xticks=range(QUERIES), xlabel="latent token")
    figure.colorbar(image, ax=ax, label="attention")
    return figure


def _in_words(move: Move) -> str:
    target = move.target and (move.target.text or move.target.kind)
    return f"{move.kind} {f'{{{move.name}}}' if move.name else target or move.text}"
