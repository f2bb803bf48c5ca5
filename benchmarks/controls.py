"""Hand-set rules against a small convolutional network, at telling a control's kind and state from pixels alone.

It reads what `benchmarks/photograph --tables` writes; name `forms` and `geany` there too, for more to learn from. Both
start from the boxes that detection finds, and are judged on the held-out programs, which the network never sees.
"""

import json
from collections import Counter
from pathlib import Path

import cv2
import harness
import numpy as np
import torch
from PIL import Image
from torch import nn

import memw_nb as mw
from memw_nb.perception.boxes import area, centre, height, holds, inside, overlap, width
from memw_nb.perception.detection import detect
from memw_nb.perception.parts import Part
from memw_nb.perception.tokenise import tokens_of

KINDS, STATES = ("", "button", "field", "checkbox"), ("ticked", "disabled")
SCORED = (*KINDS[1:], "icon", *STATES)
RIM = np.array([-9, -5, -3, -2, -1, 0, 1, 2])
"""Where each side of a box is sampled, in pixels inwards. A border is one pixel thick whatever the box's size."""
METHODS = {"rules": (0, 1), "network": (1, 0.5), "veto": (0.02, 1)}
"""The chance up to which the network removes a control that the rules found, and that above which it adds its own."""
GENERATED_SHARE = 0.7


def load(path):
    truth = json.loads(path.read_text("utf-8"))
    truth["pixels"] = np.asarray(Image.open(path.with_suffix(".png")).convert("RGB"))
    truth["controls"] = [c for c in truth["controls"] if c["kind"] != "text" and is_judged(c["box"], truth)]
    return truth


def is_judged(box, truth):
    """Trees leave out windows behind, the ticks in menus, and the fields in a desktop table's header."""
    headers = [c["box"] for table in truth["tables"] for c in table["cells"] if c["header"] and "area" in truth]
    hidden = any(overlap(box, menu) for menu in truth["menus"]) or any(holds(h, centre(box)) for h in headers)
    return not hidden and inside(box, truth.get("area", box), 2)


def is_at(box, control):
    true = control["box"]
    if control["kind"] == "checkbox":  # on a desktop, its box takes in its label
        square = (*true[:2], min(true[2], true[0] + 1.3 * height(true)), true[3])
        return (
            holds(square, centre(box)) and 0.4 <= height(box) / height(true) <= 1.5 and width(box) < 1.5 * height(box)
        )
    return 3 * overlap(box, true) >= area(box) + area(true)  # intersection over union of a half


def candidates(detection, marks):
    """The low surfaces, and the marks that have a checkbox's size and shape."""
    unit = detection.edges.unit
    squares = (box for box in marks if 0.7 <= height(box) / unit <= 3.5 and 0.75 <= width(box) / height(box) <= 1.33)
    return {*squares, *(box for box in detection.surfaces if height(box) <= 9 * unit)}


def scaled(box, factor):
    return tuple(round(side * factor) for side in box)


def describe(detection, boxes):
    """The network's inputs: a patch of each box with its surroundings, and measures of it and of the marks on it."""
    unit, sides = detection.edges.unit, np.array(boxes, np.float32)
    xs, ys = samples(sides[:, 0], sides[:, 2], 16), samples(sides[:, 1], sides[:, 3], 8)
    grid = [each.reshape(-1, xs.shape[1]) for each in np.broadcast_arrays(xs[:, None], ys[:, :, None])]
    patches = cv2.remap(detection.edges.pixels, *grid, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    patches = patches.reshape(len(boxes), -1, xs.shape[1], 3).astype(np.float32)
    ground = np.median(patches[:, [2, -3], ::4], axis=(1, 2), keepdims=True)
    patches = (patches - ground) * np.where(ground.mean(3, keepdims=True) < 110, -1 / 64, 1 / 64).astype(np.float32)
    patches /= np.sqrt(np.abs(patches)) + 1e-6  # so that a faint border counts beside black text

    marks = np.array([mark for line in detection.lines for mark in line], np.float32).reshape(-1, 4)
    x, y = (marks[:, :2] + marks[:, 2:]).T / 2
    on, which = np.nonzero((x > sides[:, :1]) & (x < sides[:, 2:3]) & (y > sides[:, 1:2]) & (y < sides[:, 3:]))
    size = sides[:, 2:] - sides[:, :2]
    margins = np.tile(size, 2)
    np.minimum.at(margins, on, np.maximum((marks[which] - sides[on]) * [1, 1, -1, -1], 0).astype(np.float32))
    lopsided = (margins[:, :2] - margins[:, 2:]) / (margins[:, :2] + margins[:, 2:] + unit)
    counts = np.bincount(on, minlength=len(boxes))
    measures = [np.log(size / unit), np.log1p(margins / unit), lopsided, np.abs(lopsided), np.log1p(counts)]
    return patches.transpose(0, 3, 1, 2), np.column_stack(measures).astype(np.float32)


def samples(starts, ends, count):
    first, last = starts[:, None], ends[:, None] - 1
    inner = first + RIM[-1] + (last - first - 2 * RIM[-1]) * np.arange(1, count + 1) / (count + 1)
    return np.hstack([first + RIM, inner, last - RIM[::-1]]).astype(np.float32)


class Network(nn.Module):
    """For each box, a number for each of `KINDS` and then for each of `STATES`."""

    def __init__(self):
        super().__init__()
        layers = [nn.Conv2d(before, after, 3, stride=2, padding=1) for before, after in ((3, 16), (16, 24), (24, 32))]
        self.look = nn.Sequential(*(each for layer in layers for each in (layer, nn.ReLU())), nn.Flatten())
        self.judge = nn.Sequential(nn.Linear(32 * 3 * 4 + 11, 64), nn.ReLU(), nn.Linear(64, len(KINDS) + len(STATES)))

    def forward(self, patches, measures):
        return self.judge(torch.cat([self.look(patches), measures], 1)).split(len(KINDS), 1)


def examples(truth):
    """Each candidate's inputs, its kind and states, and its program. A picture on a surface counts as a button."""
    detection = detect(truth["pixels"])
    boxes = sorted(candidates(detection, [mark for line in detection.lines for mark in line]))
    if not (boxes := [box for box in boxes if is_judged(scaled(box, detection.zoom), truth)]):
        return None
    labels = np.zeros((len(boxes), 1 + len(STATES)), np.int64)
    for row, box in zip(labels, boxes, strict=True):
        for control in truth["controls"]:
            kind = "button" if control["kind"] == "icon" else control["kind"]
            if is_at(scaled(box, detection.zoom), control) and (kind == "checkbox" or box in detection.surfaces):
                row[:] = KINDS.index(kind), *(state in control["flags"] for state in STATES)
    return *describe(detection, boxes), labels, [truth["program"]] * len(boxes)


def train(paths, steps):
    torch.manual_seed(0)
    *arrays, programs = map(np.concatenate, zip(*filter(None, map(examples, map(load, paths))), strict=True))
    patches, measures, labels = map(torch.from_numpy, arrays)
    chances = torch.zeros(len(labels))
    for program in (names := set(programs)):  # real programs count alike, and rare kinds for more
        own = torch.from_numpy(programs == program)
        rarity = labels[own, 0].bincount()[labels[own, 0]] ** -0.5
        share = GENERATED_SHARE if program == "forms" else (1 - GENERATED_SHARE) / len(names - {"forms"})
        chances[own] = share * rarity / rarity.sum()
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for batch in torch.multinomial(chances, steps * 128, replacement=True).view(steps, -1):
        seen = patches[batch][:, torch.randperm(3)] * torch.empty(len(batch), 1, 1, 1).uniform_(0.85, 1.15)
        seen += 0.04 * torch.randn(seen.shape[1:])
        kinds, states = network(seen, measures[batch] + 0.1 * torch.randn_like(measures[batch]))
        loss = nn.functional.cross_entropy(kinds, labels[batch, 0], label_smoothing=0.02)
        loss += nn.functional.binary_cross_entropy_with_logits(states, labels[batch, 1:].float(), labels[batch, :1] > 0)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network


@torch.inference_mode()
def opinions(network, detection, tokens):
    """By the box of each candidate, and of each control of the rules: the chance of each kind, and its states."""
    marks = [scaled(t.box, 1 / detection.zoom) for t in tokens if t.kind != "text" or len(t.text) <= 1]
    own = [scaled(token.box, 1 / detection.zoom) for token in tokens if token.kind in KINDS]
    if not (boxes := sorted(candidates(detection, marks).union(own))):
        return {}
    kinds, states = network(*map(torch.from_numpy, describe(detection, boxes)))
    flags = [{state for state, on in zip(STATES, row, strict=True) if on} for row in (states > 0).tolist()]
    return dict(
        zip((scaled(b, detection.zoom) for b in boxes), zip(kinds.softmax(1).numpy(), flags, strict=True), strict=True)
    )


def corrected(tokens, opinions, remove, add):
    parts = []
    for token in tokens:
        if token.kind not in KINDS or not remove or opinions[token.box][0][KINDS.index(token.kind)] > remove:
            parts.append(token)
        elif token.kind != "field":
            parts.append(Part("text" if token.kind == "button" else "icon", token.text, token.ink or token.box))
    for box, (chances, flags) in sorted(opinions.items(), key=lambda each: -each[1][0][1:].max()):
        kind, on = KINDS[1 + chances[1:].argmax()], [part for part in parts if inside(part.box, box, 3)]
        is_taken = any(p.kind in KINDS and 2 * overlap(box, p.box) > min(area(box), area(p.box)) for p in parts)
        if chances[1:].max() > add and not is_taken and (kind != "button" or any(part.kind == "text" for part in on)):
            parts = [part for part in parts if kind == "field" or part not in on]
            parts.append(Part(kind, "", box, flags if kind == "checkbox" else flags - {"ticked"}))
    return parts


def tally(tokens, truth):
    """How many controls and states are true, how many were claimed, and how many of those rightly."""
    counts, left = Counter(), list(truth["controls"])

    def names(kind, flags):
        return {kind, *(state for state in STATES if state in flags and kind != "icon")}

    for control in left:
        counts.update(f"{name} true" for name in names(control["kind"], control["flags"]))
    for token in (t for t in tokens if t.kind in SCORED and is_judged(t.box, truth)):
        here = (c for c in left if c["kind"] == token.kind and holds(c["box"], centre(token.box)))
        control = next((c for c in here if token.kind == "icon" or is_at(token.box, c)), None)
        claimed = names(token.kind, token.flags)
        counts.update(f"{name} claimed" for name in claimed)
        if control:
            left.remove(control)
            counts.update(f"{name} right" for name in claimed & names(control["kind"], control["flags"]))
    return counts


def compare(taught, judged, steps):
    network, counts, times = train(taught, steps), {method: Counter() for method in METHODS}, []
    for truth in map(load, judged):
        tokens, detection = tokens_of(mw.Frame(Image.fromarray(truth["pixels"]))), detect(truth["pixels"])
        found = opinions(network, detection, tokens)
        times.append(harness.seconds(opinions, network, detection, tokens))
        for method, limits in METHODS.items():
            counts[method] += tally(corrected(tokens, found, *limits), truth)
    return counts, float(np.median(times))


def f1(counts, name):
    return 2 * counts[f"{name} right"] / max(1, counts[f"{name} true"] + counts[f"{name} claimed"])


def main():
    parser = harness.options(__doc__)
    parser.add_argument("corpus", type=Path, nargs="+", help="folders of photographs")
    parser.add_argument("--leave-out", nargs="+", metavar="PROGRAM", help="judge on these, to choose settings by")
    args = parser.parse_args()
    paths = sorted(path for folder in args.corpus for path in folder.glob("[!.]*/*.json"))
    taught = [path for path in paths if path.parent.name not in (args.leave_out or ())]
    held_out = sorted(path for folder in args.corpus for path in folder.glob("held-out/[!.]*/*.json"))
    judged = [path for path in paths if path not in taught] if args.leave_out else held_out
    if not taught or not judged:
        parser.error("no screens to learn from, or none to judge on: run benchmarks/photograph --tables first")
    taught, judged, steps = (taught[::20], judged[::6], 100) if args.quick else (taught, judged, 4000)
    torch.set_num_threads(1)
    results = harness.Results("controls", args.quick, args.resume)
    counts, seconds = results.once(" ".join(args.leave_out or ["held out"]), lambda: compare(taught, judged, steps))
    counts = {method: Counter(each) for method, each in counts.items()}
    print(harness.hardware())
    print(f"Trained on {len(taught)} screens, judged on {len(judged)}; the network takes {1000 * seconds:.1f} ms each")
    print(f"{'F1 (right, false)':<20}" + "".join(f"{method:<18}" for method in METHODS))
    for name in SCORED:
        rows = [(f1(c, name), c[f"{name} right"], c[f"{name} claimed"] - c[f"{name} right"]) for c in counts.values()]
        print(
            f"{name:<10}{counts['rules'][f'{name} true']:<10}"
            + "".join("{:.2f} ({}, {})".format(*r).ljust(18) for r in rows)
        )
    means = [f"{method} {np.mean([f1(c, kind) for kind in KINDS[1:]]):.3f}" for method, c in counts.items()]
    print("Mean F1 of buttons, fields and checkboxes:", ", ".join(means))


if __name__ == "__main__":
    main()
