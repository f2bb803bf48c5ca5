"""Latent memory: a learned compressor turns recalled sessions and this run's steps into tokens that a policy reads."""

import os

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # before torch loads: else its idle threads spin, and starve OCR

from memw_nb.latent.ablation import ablate, ablate_transfer, flows
from memw_nb.latent.policy import load
from memw_nb.latent.training import train

__all__ = ["ablate", "ablate_transfer", "flows", "load", "train"]
