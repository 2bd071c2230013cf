"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something in the user's files or settings needs their attention.

    The message is one line that names the cause and, where there is one, the fix.
    """
