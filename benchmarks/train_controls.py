"""Train the network of memw_nb/perception/classifier.py on generated screens, and write its weights there.

    python benchmarks/photograph --tables GENERATED forms gtk_forms qt_forms
    python benchmarks/train_controls.py GENERATED

It sees no real program: controls.py judges it on those. New weights need a new `TOKENS_VERSION`. A whole new network
takes other borderline boxes for controls, so run every check on it. --only-disabled trains the layers for "disabled"
alone. The shipped weights were made so, with --steps 3000, on GTK's and Qt's screens and the first 350 web pages. Their
other layers saw 800 web pages with fewer pale and wide controls, and with no fields on bars or lists of suggestions.
"""

import argparse
import io
import json
import random
from pathlib import Path

import numpy as np
import onnx
import torch
from controls import fit
from PIL import Image
from torch import nn

from memw_nb.display import progress
from memw_nb.perception import classifier
from memw_nb.perception.boxes import centre, holds, inside
from memw_nb.perception.classifier import KINDS, STATES
from memw_nb.perception.detection import at_working_size
from memw_nb.perception.shapes import find_surfaces

BATCH = 128
LOSSY_SHARE = 0.06
"""Of the screens, which are saved as JPEG first."""
GOOD_FIT, POOR_FIT = 0.72, 0.6
"""A box that fits a control this well is that control, and one that fits this poorly is none. Others are left out."""
SHARED_MEASURES = 17
"""The rest serve "disabled" alone. They compare a box with its peers, and would let a page's layout decide its kind."""
UNKNOWN = -1


class Network(nn.Module):
    """For each box, a logit for each of `KINDS`, and one for each of `STATES`."""

    def __init__(self, measures):
        super().__init__()

        def layer(before, after, size):
            return nn.Conv2d(before, after, size, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()

        self.look = nn.Sequential(*layer(3, 16, 4), *layer(16, 32, 3), *layer(32, 48, 3))
        self.places = nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.Linear(48 * 4 * 8, 64), nn.ReLU())
        self.judge = nn.Sequential(
            nn.Linear(64 + 48 + SHARED_MEASURES, 128), nn.ReLU(), nn.Linear(128, len(KINDS) + len(STATES) - 1)
        )
        self.disabled = nn.Sequential(nn.Linear(128 + measures, 96), nn.ReLU(), nn.Linear(96, 1))

    def forward(self, patches, measures):
        features = self.look(patches * torch.rsqrt(patches.abs() + 4) / 8)  # a faint border counts beside black text
        shared = torch.cat([self.places(features), features.amax((2, 3)), measures[:, :SHARED_MEASURES]], 1)
        hidden = self.judge[:2](shared)
        disabled = self.disabled(torch.cat([hidden, measures], 1))
        logits = torch.cat([self.judge[2](hidden), disabled], 1)
        return logits[:, : len(KINDS)], logits[:, len(KINDS) :]


class WithOdds(nn.Sequential):
    def forward(self, patches, measures):
        kinds, states = self[0](patches, measures)
        return kinds.softmax(1), states.sigmoid()


def label(box, controls):
    """The kind's number, and 1, 0 or `UNKNOWN` for each state. A picture on a surface is a button."""
    near = [(fit(box, control), control) for control in controls if holds(control["box"], centre(box))]
    quality, control = max(near, key=lambda pair: pair[0], default=(0, None))
    if len([other for other in controls if inside(other["box"], box, 3)]) > 1:  # the outline of a group
        quality = 0
    if quality < GOOD_FIT:
        return [0 if quality < POOR_FIT else UNKNOWN, *[UNKNOWN] * len(STATES)]
    kind = control["kind"].replace("icon", "button")
    states = [int(state in control["flags"]) if own in (kind, None) else UNKNOWN for state, own in STATES.items()]
    return [KINDS.index(kind), *states]


def examples(path):
    """The patches, measures and labels of one screen's candidates."""
    picture, rng = Image.open(path.with_suffix(".png")).convert("RGB"), random.Random(path.name)
    if rng.random() < LOSSY_SHARE:
        picture.save(saved := io.BytesIO(), "JPEG", quality=rng.randint(70, 92))
        picture = Image.open(saved)
    edges, zoom = at_working_size(np.asarray(picture))
    boxes = classifier.candidates(edges, [surface.box for surface in find_surfaces(edges)])
    controls = json.loads(path.read_text("utf-8"))["controls"]
    labels = np.array([label([side * zoom for side in box], controls) for box in boxes])
    patches, measures = classifier.describe(edges, boxes)
    known = labels[:, 0] != UNKNOWN
    return patches[known].astype(np.float16), measures[known], labels[known]


def varied(patches, measures, is_control):
    """In other contrasts, with some noise, and with other neighbours above and below a control."""
    count, patches = len(patches), patches.float()
    for rows, strangers in ((slice(2), slice(12, 14)), (slice(-2, None), slice(16, 18))):
        crowded = is_control & (torch.rand(count) < 0.12)
        patches[crowded, :, rows] = patches[:, :, strangers].roll(1, 0)[crowded]
    grey = patches.mean(1, keepdim=True)
    patches = grey + (patches - grey) * torch.empty(count, 1, 1, 1).uniform_(0.7, 1.2)
    patches *= torch.empty(count, 1, 1, 1).uniform_(0.9, 1.1)
    return patches + 0.6 * torch.randn(patches.shape[1:]), measures + 0.06 * torch.randn_like(measures)


def keep_shipped(network):
    """Give the network the shipped weights, fixed, in all layers but those for "disabled"."""
    shipped = {
        w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in onnx.load(classifier.WEIGHTS).graph.initializer
    }
    kernels = [weights for name, weights in shipped.items() if "Conv" in name or "look" in name]
    for i, (weight, bias) in enumerate(zip(kernels[::2], kernels[1::2], strict=True)):  # the export folded the norms in
        network.look[3 * i].weight, network.look[3 * i].bias = nn.Parameter(weight), nn.Parameter(bias)
        network.look[3 * i + 1] = nn.Identity()
    for name, weights in network.named_parameters():
        if name.startswith(("places", "judge")):
            weights.data = shipped[f"0.{name}"][: len(weights)]
        weights.requires_grad = name.startswith("disabled")


def train(patches, measures, labels, steps, only_disabled):
    torch.manual_seed(0)
    network = Network(measures.shape[1]).to(memory_format=torch.channels_last)
    if only_disabled:
        keep_shipped(network)
        patches, measures, labels = (column[labels[:, 0] > 0] for column in (patches, measures, labels))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for batch in progress(torch.randint(len(labels), (steps, BATCH)), "Training"):
        kinds, states = network(*varied(patches[batch], measures[batch], labels[batch, 0] > 0))
        wanted = labels[batch, 1:]
        loss = nn.functional.cross_entropy(kinds, labels[batch, 0], label_smoothing=0.02)
        loss += 3 * nn.functional.binary_cross_entropy_with_logits(states, 0.01 + 0.98 * wanted, wanted != UNKNOWN)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def export(network, patches, measures, path):
    inputs, outputs = ["patches", "measures"], ["kinds", "states"]
    batched = {name: {0: "boxes"} for name in inputs + outputs}
    sample = patches[:2].float(), measures[:2]
    torch.onnx.export(
        WithOdds(network).eval(),
        sample,
        path,
        input_names=inputs,
        output_names=outputs,
        dynamic_axes=batched,
        dynamo=False,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("generated", type=Path)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--only-disabled", action="store_true")
    parser.add_argument("--out", type=Path, default=classifier.WEIGHTS)
    args = parser.parse_args()
    if not (paths := sorted(args.generated.glob("*forms/*.json"))):
        parser.error(f"{args.generated} has no generated screens: run benchmarks/photograph first")
    columns = zip(*map(examples, progress(paths, "Screens")), strict=True)
    patches, measures, labels = (torch.from_numpy(np.concatenate(column)) for column in columns)
    export(train(patches, measures, labels, args.steps, args.only_disabled), patches, measures, args.out)
    print(f"Trained on {len(labels)} boxes of {len(paths)} screens")


if __name__ == "__main__":
    main()
