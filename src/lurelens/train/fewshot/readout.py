"""Logistic regression, the last step of every few-shot method."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

INVERSE_PENALTY = 10.0  # for features whose variances add up to one


def spread(features: Any) -> float:
    """The root of the summed variances of a dense or sparse array. Dividing by it puts encoders on one scale."""
    variance = (features * features).sum() / features.shape[0] - (features.mean(axis=0) ** 2).sum()
    return float(np.sqrt(variance)) if variance > 1e-12 else 1.0


def fit_readout(features: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (classes by features) and biases."""
    fitted = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=1000, tol=1e-6).fit(
        features, labels
    )
    weights, bias = fitted.coef_, fitted.intercept_
    if len(weights) == 1:
        weights, bias = np.vstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
    return weights.astype(np.float32), bias.astype(np.float32)
