"""The saved form of what clusters do to tests: sums over all clusters, and never one cluster's own numbers."""

import numpy as np

from ogive.common.arrays import Floats
from ogive.fitting.variance.covariance import Clustering, LeastDegrees
from ogive.fitting.variance.satterthwaite import EntryCovariance
from ogive.output.saved.version_2 import ClusteringFields, FieldError, Matrix, ModelFields


def encode_clustering(clustering: Clustering | None) -> ClusteringFields | None:
    """The field "clustering"."""
    if clustering is None:
        return None
    portable = clustering.portable
    entry: ClusteringFields = {"model_root": portable.model_root.tolist(), "confined": portable.confined.T.tolist()}
    if isinstance(portable.degrees, EntryCovariance):
        entry["entry_covariance"] = portable.degrees.matrix[np.triu_indices(len(portable.degrees.matrix))].tolist()
    elif isinstance(portable.degrees, LeastDegrees):
        entry["coefficient_df"] = np.nan_to_num(portable.degrees.by_estimate).tolist()
    return entry


def decode_matrix(rows: Matrix, name: str) -> Floats:
    """The rows of the field of this name, which may be none, as an array."""
    if len(set(map(len, rows))) > 1:
        raise FieldError(f'"{name}" is not a matrix of numbers')
    return np.array(rows, dtype=float).reshape(len(rows), len(rows[0]) if rows else 0)


def decode_clustering(content: ModelFields, coefficients: int) -> Clustering | None:
    """The inverse of `encode_clustering`."""
    if (entry := content["clustering"]) is None:
        return None
    root, confined = decode_matrix(entry["model_root"], "model_root"), decode_matrix(entry["confined"], "confined")
    size = root.shape[1]
    if len(root) != coefficients or confined.size != len(confined) * size:
        raise FieldError('"clustering" does not fit the coefficients')
    degrees: EntryCovariance | LeastDegrees | None = None
    if "entry_covariance" in entry:
        upper, entries = entry["entry_covariance"], size * (size + 1) // 2
        if len(upper) != entries * (entries + 1) // 2:
            raise FieldError('"entry_covariance" has the wrong length')
        matrix = np.zeros((entries, entries))
        matrix[np.triu_indices(entries)] = matrix.T[np.triu_indices(entries)] = upper
        degrees = EntryCovariance(matrix)
    elif "coefficient_df" in entry:
        listed = np.array(entry["coefficient_df"])
        if len(listed) != coefficients:
            raise FieldError('"coefficient_df" needs a number for each coefficient')
        degrees = LeastDegrees(np.where(listed > 0, listed, np.nan))
    if degrees is not None and content["df"] is None:
        raise FieldError('"clustering" needs "df"')
    return Clustering(root, confined.reshape(len(confined), size).T, degrees)
