"""The saved form of what clusters do to tests: sums over all clusters, and never one cluster's own numbers."""

from typing import Any

import numpy as np

from ogive.fitting.variance.covariance import Clustering, LeastDegrees
from ogive.fitting.variance.satterthwaite import EntryCovariance
from ogive.output.saved.json_fields import FieldError, Fields


def encode_clustering(clustering: Clustering | None) -> dict[str, Any] | None:
    """The field "clustering"."""
    if clustering is None:
        return None
    portable = clustering.portable
    entry: dict[str, Any] = {"model_root": portable.model_root.tolist(), "confined": portable.confined.T.tolist()}
    if isinstance(portable.degrees, EntryCovariance):
        entry["entry_covariance"] = portable.degrees.matrix[np.triu_indices(len(portable.degrees.matrix))].tolist()
    elif isinstance(portable.degrees, LeastDegrees):
        entry["coefficient_df"] = np.nan_to_num(portable.degrees.by_estimate).tolist()
    return entry


def decode_clustering(content: Fields, coefficients: int) -> Clustering | None:
    """The inverse of `encode_clustering`."""
    if content.get("clustering", dict, optional=True) is None:
        return None
    entry = content.within("clustering")
    root, confined = entry.matrix("model_root"), entry.matrix("confined")
    size = root.shape[1]
    if len(root) != coefficients or confined.size != len(confined) * size or content.get("df", float, True) is None:
        raise FieldError('"clustering" does not fit the coefficients')
    degrees: EntryCovariance | LeastDegrees | None = None
    if "entry_covariance" in entry.content:
        upper, entries = entry.each("entry_covariance", float), size * (size + 1) // 2
        if len(upper) != entries * (entries + 1) // 2:
            raise FieldError('"entry_covariance" has the wrong length')
        matrix = np.zeros((entries, entries))
        matrix[np.triu_indices(entries)] = matrix.T[np.triu_indices(entries)] = upper
        degrees = EntryCovariance(matrix)
    elif "coefficient_df" in entry.content:
        listed = np.array(entry.each("coefficient_df", float))
        if len(listed) != coefficients:
            raise FieldError('"coefficient_df" needs a number for each coefficient')
        degrees = LeastDegrees(np.where(listed > 0, listed, np.nan))
    return Clustering(root, confined.reshape(len(confined), size).T, degrees)
