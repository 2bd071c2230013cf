"""Evidence that the fast sampler draws from the declared model. All the data here is synthetic."""

from crossview.validation.subject import Subject
from crossview.validation.suite import Validation, validate

__all__ = ["Subject", "Validation", "validate"]
