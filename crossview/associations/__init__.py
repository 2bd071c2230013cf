"""Which words go with authors' numeric attributes, by multi-output regression with structured sparsity."""

from crossview.associations.analysis import Associations, find_associations
from crossview.associations.lasso import MultiOutputLasso, MultiOutputLassoCV, lasso_path
from crossview.associations.settings import AssociationSettings

__all__ = [
    "AssociationSettings",
    "Associations",
    "MultiOutputLasso",
    "MultiOutputLassoCV",
    "find_associations",
    "lasso_path",
]
