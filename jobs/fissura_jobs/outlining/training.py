"""Training the outline model: on simulated cracks, then also on real ones that it has outlined."""

import logging
import os
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from fissura_jobs.augmentation.brushes import Tile
from fissura_jobs.outlining.network import OutlineNet
from fissura_jobs.outlining.scenes import Scenes
from fissura_jobs.outlining.surfaces import SIDE_PX
from fissura_jobs.training.pacing import pace

log = logging.getLogger(__name__)

_LEARNING_RATE = 4e-3
_ROUNDS = (0.27, 0.23, 0.5)
_LEAST_SURE_PX = 100


def train(
    sound: Sequence[Tile], cracked: Sequence[Tile], steps: int, batch: int, seed: int = 0
) -> tuple[OutlineNet, int]:
    """The network, and how many of the cracked tiles it learnt from. It uses a GPU if it can."""
    torch.manual_seed(seed)
    cv2.setNumThreads(1)  # A worker that is forked while OpenCV has threads hangs.
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = OutlineNet()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    outlined: list[tuple[Tile, Tile]] = []
    for number, share in enumerate(_ROUNDS):
        if number:
            outlines = ((tile, _outline(network, tile, device)) for tile in map(_fitted, cracked))
            outlined = [(tile, outline) for tile, outline in outlines if outline.any()]
            log.info("%d of %d cracked tiles are outlined", len(outlined), len(cracked))
        scenes = Scenes(sound, outlined, len(_ROUNDS) * seed + number)
        _fit(network, scenes, round(steps * share), batch, device)
    return network.cpu(), len(outlined)


def _fit(network: OutlineNet, scenes: Scenes, steps: int, batch: int, device: torch.device) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    on_gpu = device.type == "cuda"
    workers = (os.cpu_count() or 1) - 1 if on_gpu else 0
    in_half = on_gpu or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    batches = torch.utils.data.DataLoader(scenes, batch, num_workers=workers, pin_memory=on_gpu)
    network.train()
    for step, (tiles, outlines) in zip(range(steps), batches, strict=False):
        with torch.autocast(device.type, torch.bfloat16, enabled=in_half):
            logits = network(tiles.to(device, non_blocking=True))
        loss = _loss(logits.float(), outlines.to(device, non_blocking=True) / 255)
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * pace(step, steps)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        if step % 1000 == 0:
            log.info("Step %d of %d: loss %.3f", step, steps, loss.item())
    network.eval()


def _loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy, and the overlap in each tile, in which a hairline counts as much as a gap."""
    found, cracks = logits[:, 0].sigmoid(), wanted[:, 0]
    apart = (found - cracks).square().sum((1, 2))
    sizes = (found.square() + cracks.square()).sum((1, 2))
    entropy = nn.functional.binary_cross_entropy_with_logits(logits, wanted)
    return 6 * entropy + (apart / (sizes + 200)).mean()


def _fitted(tile: Tile) -> Tile:
    return np.asarray(cv2.resize(tile, (SIDE_PX, SIDE_PX)), np.uint8)


def _outline(network: OutlineNet, tile: Tile, device: torch.device) -> Tile:
    """The tile is known to be cracked, so what is only likely counts if it joins what is sure."""
    turned = torch.tensor(np.stack([np.rot90(tile, turn) for turn in range(4)]), device=device)
    with torch.no_grad():
        answers = network(turned)[:, 0].sigmoid().cpu().numpy()
    likely = np.mean([np.rot90(answer, -turn) for turn, answer in enumerate(answers)], axis=0)
    count, patches = cv2.connectedComponents((likely > 0.08).astype(np.uint8))
    sure = np.bincount(patches[likely > 0.3], minlength=count)
    kept = (sure > 20) & (sure.sum() >= _LEAST_SURE_PX)
    # Against the peak nearby, so that a faint outline gets surer but no wider.
    peaks = cv2.dilate(likely, np.ones((7, 7), np.uint8)).clip(0.25)
    return np.asarray(likely / peaks * kept[patches] * 255, np.uint8)
