"""Fitting a model's judge. It needs no torch."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from underfoot.arrays import FloatArray
from underfoot.detectors.appearance import Judge, judge_of
from underfoot.detectors.card import JUDGE_FILE, Card

MOST_STEPS = 300


def fit_judge(features: FloatArray, classes: np.ndarray, weights: FloatArray, penalty: FloatArray | float) -> Judge:
    """`classes` count from 0, and `weights` say how much each candidate counts.

    `penalty` is on the squares of the coefficients of standardised features: one for all, or one for each feature.
    """
    shares, count = (weights / weights.sum()).astype(np.float32), int(classes.max()) + 1
    mean = shares @ features
    spread = np.sqrt(shares @ (features - mean) ** 2) + 1e-6
    given = np.column_stack([(features - mean) / spread, np.ones(len(features))]).astype(np.float32)
    wanted = np.eye(count, dtype=np.float32)[classes]
    penalties = np.append(np.broadcast_to(penalty, features.shape[1]), 0)[:, None]

    def loss(flat: FloatArray) -> tuple[float, FloatArray]:
        coefficients = flat.reshape(-1, count)
        logs = log_softmax(given @ coefficients.astype(np.float32), axis=1)
        slope = given.T @ (shares[:, None] * (np.exp(logs) - wanted)) + penalties * coefficients
        return (penalties * coefficients**2).sum() / 2 - float(shares @ (logs * wanted).sum(axis=1)), slope.ravel()

    start = np.zeros(given.shape[1] * count)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS}).x.reshape(-1, count)
    coefficients = best[:-1] / spread[:, None]
    return Judge(coefficients, best[-1] - mean @ coefficients)


def save_judge(judge: Judge, folder: Path) -> Card:
    """Make it the judge of the model in `folder`."""
    card, stored = Card.load(folder), judge.as_bytes()
    (folder / JUDGE_FILE).write_bytes(stored)
    card = replace(card, files=card.files | {JUDGE_FILE: hashlib.sha256(stored).hexdigest()})
    card.save(folder)
    judge_of.cache_clear()
    return card
