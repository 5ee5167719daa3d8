"""Logistic regression, for the linear recipes and the head that is solved for."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight


def spread(features: Any) -> float:
    """The root of the summed variances of a dense or sparse array. Dividing by it puts encoders on one scale."""
    variance = (features * features).sum() / features.shape[0] - (features.mean(axis=0) ** 2).sum()
    return float(np.sqrt(variance)) if variance > 1e-12 else 1.0


def fit_readout(
    features: Any, labels: np.ndarray, penalty: float = 0.1, importance: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (classes by features) and biases. Each class counts alike, unless `importance` weighs the rows."""
    importance = compute_sample_weight("balanced", labels) if importance is None else importance
    fitted = LogisticRegression(C=1 / penalty, max_iter=1000, tol=1e-5).fit(features, labels, importance)
    weights, bias = fitted.coef_, fitted.intercept_
    if len(weights) == 1:
        weights, bias = np.vstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
    return weights.astype(np.float32), bias.astype(np.float32)
